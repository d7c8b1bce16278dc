#include "channel/settings.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <strings.h>

#define PPM_PER_PERCENT UINT64_C(10000)
#define SPACES " \t\r\n"

static const char *const mode_names[GRAPH_MODE_COUNT] = { "graph", "node", "auto" };

const char *graph_mode_name(enum graph_mode mode)
{
    return mode_names[mode];
}

int graph_mode_parse(const char *name, enum graph_mode *out)
{
    name += strspn(name, SPACES);
    for (int mode = 0; mode < GRAPH_MODE_COUNT; mode++) {
        size_t length = strlen(mode_names[mode]);
        if (strncasecmp(name, mode_names[mode], length) == 0 &&
            !name[length + strspn(name + length, SPACES)]) {
            *out = mode;
            return 0;
        }
    }
    return -EINVAL;
}

/* By hand, since strtod() follows the workload's locale. */
int sample_parse(const char *text, uint32_t *ppm)
{
    uint64_t value = 0;
    for (; isdigit((unsigned char)*text) && value < PPM_PER_PERCENT * 100; text++)
        value = value * 10 + (uint64_t)(*text - '0') * PPM_PER_PERCENT;
    if (*text == '.')
        for (uint64_t unit = PPM_PER_PERCENT / 10; isdigit((unsigned char)*++text); unit /= 10)
            value += (uint64_t)(*text - '0') * unit;
    if (text[*text == '%'] || value < PPM_PER_PERCENT / 100 || value > 50 * PPM_PER_PERCENT)
        return -EINVAL;
    *ppm = (uint32_t)value;
    return 0;
}
