/* Any words, one to a line, are read or refused, and values that pass are within their bounds. */
#include "cli/options.h"
#include "base/macros.h"
#include "fuzz.h"

#include <math.h>
#include <string.h>

enum {
    PORT,
    FOR,
    ABOVE
};
static const struct option options[] = {
    [PORT] = { "--port", NULL, "PORT", NULL, "A number" },
    [FOR] = { "--for", NULL, "TIME", NULL, "A duration" },
    [ABOVE] = { "--above", NULL, "PERCENT", NULL, "A share" },
    { "--output", "-o", "FILE", NULL, "A text" },
    { "--quiet", NULL, NULL, NULL, NULL },
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *lines = strndup((const char *)data, size), *rest = lines, *words[64] = { 0 };
    for (size_t i = 0; rest && i + 1 < COUNT_OF(words); i++)
        words[i] = strsep(&rest, "\n");
    const struct usage usage = { "fuzz", "Text.", options, COUNT_OF(options), size % 2 };
    struct option_value values[COUNT_OF(options)];
    if (options_read(&usage, words, values) == OPTIONS_READ) {
        uint64_t port = 1, ns = 1;
        double share = 0;
        REQUIRE(!option_to_u64(&values[PORT], 1, 65535, &port) || (port >= 1 && port <= 65535));
        REQUIRE(!option_to_duration(&values[FOR], &ns) || ns > 0);
        REQUIRE(!option_to_share(&values[ABOVE], &share) || (isfinite(share) && share >= 0));
    }
    free(lines);
    return 0;
}
