#include "base/quantity.h"

#include "base/clock.h"
#include "base/macros.h"

#include <stdlib.h>
#include <string.h>

/* Returns what follows a plain decimal number, or NULL if there is none. */
static const char *read_decimal(const char *text, double *number)
{
    char *end;
    *number = strtod(text, &end);
    return end != text && end == text + strspn(text, "0123456789.") ? end : NULL;
}

bool quantity_read_duration(const char *text, uint64_t longest_ns, uint64_t *ns)
{
    static const struct {
        const char *name;
        uint64_t ns;
    } units[] = { { "", NS_PER_S },
                  { "ms", NS_PER_MS },
                  { "s", NS_PER_S },
                  { "m", 60 * NS_PER_S },
                  { "h", 3600 * NS_PER_S } };
    double number;
    const char *unit = read_decimal(text, &number);
    for (size_t i = 0; unit && i < COUNT_OF(units); i++) {
        double product = number * (double)units[i].ns;
        if (strcmp(unit, units[i].name) == 0 && product >= 1 && product <= (double)longest_ns) {
            *ns = (uint64_t)product;
            return true;
        }
    }
    return false;
}

bool quantity_read_share(const char *text, double *share)
{
    double percent;
    const char *sign = read_decimal(text, &percent);
    if (!sign || (sign[0] && strcmp(sign, "%") != 0))
        return false;
    *share = percent / 100;
    return true;
}
