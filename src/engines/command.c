#include "engines/command.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>

static bool is_one_of(const char *word, const char *first, const char *second)
{
    return strcmp(word, first) == 0 || strcmp(word, second) == 0;
}

/* Behind Python and its options comes the module or the script. */
static char *const *program_of(char *const *command)
{
    if (!string_starts_with(basename(command[0]), "python"))
        return command;
    for (command++; *command && (*command)[0] == '-'; command++) {
        if (strcmp(*command, "-m") == 0)
            return command + 1;
        if (is_one_of(*command, "-W", "-X") && command[1])
            command++;
    }
    return command;
}

static bool starts_as(char *const *words, const char *pattern)
{
    for (; *pattern; words++) {
        size_t length = strcspn(pattern, " ");
        const char *word = *words ? basename(*words) : "";
        if (strlen(word) != length || strncmp(word, pattern, length) != 0)
            return false;
        pattern += length + (pattern[length] == ' ');
    }
    return true;
}

const struct engine_kind *engine_recognise(char *const *command)
{
    for (const struct engine_kind *kind = engine_kinds; kind->name; kind++)
        for (const char *const *pattern = kind->commands; *pattern; pattern++)
            if (starts_as(program_of(command), *pattern))
                return kind;
    return NULL;
}

/* The last one wins, as in the engines. NULL if the flag is absent; "" if it ends the command. */
static const char *value_of(char *const *command, const char *flag, const char *variable)
{
    const char *value = variable ? getenv(variable) : NULL;
    for (size_t length = strlen(flag); *command; command++) {
        if (strcmp(*command, flag) == 0)
            value = command[1] ? command[1] : "";
        else if (string_starts_with(*command, flag) && (*command)[length] == '=')
            value = *command + length + 1;
    }
    return value;
}

void engine_target_complete(struct engine_target *target, char *const *command)
{
    const struct engine_kind *kind = target->kind;
    target->path_prefix = "";
    if (!kind)
        return;
    const char *port = value_of(command, "--port", kind->port_variable);
    uint64_t number;
    if (port && string_to_u64(port, UINT16_MAX, &number) == 0)
        target->ports[0] = (uint16_t)number;
    else
        memcpy(target->ports, kind->default_ports, sizeof(target->ports));

    const char *prefix = value_of(command, "--api-prefix", kind->prefix_variable);
    if (prefix)
        target->path_prefix = prefix;
    target->key = value_of(command, "--api-key", kind->key_variable);
    for (const char *const *flag = kind->obstacles; *flag && !target->metrics_port; flag++)
        if (value_of(command, *flag, NULL))
            target->obstacle = *flag;
}

char **engine_switch_metrics_on(const struct engine_target *target, char *const *command)
{
    static const struct engine_kind unchanged;
    const struct engine_kind *kind = target->kind && !target->obstacle ? target->kind : &unchanged;
    if (kind->switch_variable)
        setenv(kind->switch_variable, "1", 0);
    if (engine_recognise(command) != kind) /* A script may refuse a flag that it does not know. */
        kind = &unchanged;

    size_t count = 0, kept = 0;
    while (command[count])
        count++;
    char **words = calloc(count + 2, sizeof(*words));
    if (!words)
        return NULL;
    for (size_t i = 0; i < count; i++)
        if (!kind->removed_flag || strcmp(command[i], kind->removed_flag) != 0)
            words[kept++] = command[i];
    if (kind->added_flag && !value_of(command, kind->added_flag, NULL))
        words[kept] = (char *)kind->added_flag;
    return words;
}
