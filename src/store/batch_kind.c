#include "store/batch_kind.h"

#include "base/text.h"

#include <stdio.h>
#include <string.h>

#define UP_TO " up to"

const char *batch_phase_name(enum batch_phase phase)
{
    static const char *const names[PHASE_COUNT] = {
        [PHASE_DECODE] = "decode",
        [PHASE_PREFILL] = "prefill",
        [PHASE_UNKNOWN] = "unknown",
    };
    return names[phase];
}

int batch_kind_compare(struct batch_kind a, struct batch_kind b)
{
    if (a.phase != b.phase)
        return a.phase < b.phase ? -1 : 1;
    return a.size != b.size ? (a.size < b.size ? -1 : 1) : a.is_bound - b.is_bound;
}

struct batch_name batch_kind_name(struct batch_kind kind)
{
    struct batch_name name;
    string_copy(name.text, sizeof(name.text), batch_phase_name(kind.phase));
    if (kind.size)
        snprintf(name.text, sizeof(name.text), "%s%s %u", batch_phase_name(kind.phase),
                 kind.is_bound ? UP_TO : "", kind.size);
    return name;
}

bool batch_kind_parse(const char *name, struct batch_kind *out)
{
    const char *last_space = strrchr(name, ' ');
    uint64_t size = 0;
    if (last_space && string_to_u64(last_space + 1, UINT32_MAX, &size) < 0)
        return false;
    for (enum batch_phase phase = 0; phase < PHASE_COUNT; phase++) {
        *out = (struct batch_kind){ phase, (uint32_t)size, strstr(name, UP_TO) != NULL };
        if (strcmp(batch_kind_name(*out).text, name) == 0)
            return true;
    }
    return false;
}
