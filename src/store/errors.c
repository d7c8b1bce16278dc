#include "store/errors.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/utf8.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define OWN_PREFIX "Graphsignal " GRAPHSIGNAL_VERSION ": "

static void free_error(struct error *error)
{
    tags_clear(&error->tags);
    free(error->message);
    free(error->exception);
    free(error);
}

static char *copy_cut(const char *text, size_t most)
{
    return text ? strndup(text, utf8_prefix_size(text, most)) : NULL;
}

static void keep_served(struct list *errors)
{
    if (errors->count <= ERRORS_SERVED)
        return;
    void **last_unserved = &errors->items[errors->count - ERRORS_SERVED - 1];
    struct error *error = *last_unserved;
    if (error->stays) {
        last_unserved[0] = last_unserved[1];
        last_unserved[1] = error;
    }
}

void errors_add_copy(struct list *errors, const struct error *source)
{
    struct error *error = calloc(1, sizeof(*error));
    if (!error)
        return;
    error->level = source->level;
    error->message = copy_cut(source->message, ERROR_MESSAGE_MAX);
    error->exception = copy_cut(source->exception, ERROR_EXCEPTION_MAX);
    error->log_ns = source->log_ns;
    tags_set_all(&error->tags, &source->tags);
    if (!error->message || list_add(errors, error) < 0)
        free_error(error);
    keep_served(errors);
    if (errors->count > ERRORS_KEPT)
        free_error(list_remove_at(errors, 0));
}

static bool is_same_text(const char *left, const char *right)
{
    return left && right ? strcmp(left, right) == 0 : left == right;
}

bool errors_fold(struct list *errors, const struct error *repeat)
{
    for (size_t i = errors->count; i-- > 0;) {
        struct error *error = errors->items[i];
        if (is_same_text(error->message, repeat->message) &&
            is_same_text(error->exception, repeat->exception)) {
            const char *repeats = tags_get(&error->tags, "repeats");
            tags_set_number(&error->tags, "repeats",
                            1 + (repeats ? strtoll(repeats, NULL, 10) : 0));
            return true;
        }
        if (error->stays) /* Those before it are of an earlier burst. */
            break;
    }
    return false;
}

void errors_keep_latest(struct list *errors)
{
    for (size_t i = 0; i < errors->count; i++)
        ((struct error *)errors->items[i])->stays = i + 1 == errors->count;
}

void errors_add(struct list *errors, enum error_level level, const struct tags *tags,
                const char *message)
{
    errors_add_copy(errors, &(struct error){ .level = level,
                                             .message = (char *)message,
                                             .log_ns = clock_unix_ns(),
                                             .tags = *tags });
}

void errors_add_own(struct list *errors, enum error_level level, const struct tags *tags,
                    const char *format, ...)
{
    char message[ERROR_MESSAGE_MAX] = OWN_PREFIX;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message + strlen(OWN_PREFIX), sizeof(message) - strlen(OWN_PREFIX), format,
              arguments);
    va_end(arguments);
    for (size_t i = 0; i < errors->count; i++)
        if (strcmp(((struct error *)errors->items[i])->message, message) == 0)
            return;

    struct tags own = { 0 };
    if (tags)
        tags_set_all(&own, tags);
    tags_set(&own, "scope.name", "watcher");
    tags_set(&own, "logger", "graphsignal");
    tags_set_number(&own, "watcher.pid", getpid());
    errors_add(errors, level, &own, message);
    tags_clear(&own);
    log_debug("%s", message + strlen(OWN_PREFIX));
}

void errors_retract_own(struct list *errors, const char *start)
{
    for (size_t i = errors->count; i-- > 0;) {
        const char *message = ((struct error *)errors->items[i])->message;
        if (string_starts_with(message, OWN_PREFIX) &&
            string_starts_with(message + strlen(OWN_PREFIX), start))
            free_error(list_remove_at(errors, i));
    }
}

const char *error_level_name(enum error_level level)
{
    return level == LEVEL_ERROR ? "error" : "warning";
}

void errors_clear(struct list *errors)
{
    for (size_t i = 0; i < errors->count; i++)
        free_error(errors->items[i]);
    list_clear(errors);
}
