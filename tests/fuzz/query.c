/* Any query is read within its limits, or refused with a reason. */
#include "sidecar/query.h"
#include "fuzz.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *string = strndup((const char *)data, size);
    struct query query;
    struct text reason = { 0 };
    bool is_good = query_parse(string, ~(unsigned)(size % 2 ? QUERY_LAST : 0), &query, &reason);
    REQUIRE(is_good == !reason.length);
    if (is_good) {
        REQUIRE(memchr(query.name, '\0', sizeof(query.name)));
        REQUIRE(memchr(query.pid, '\0', sizeof(query.pid)));
        REQUIRE(size % 2 == 0 || !query.last_ns);
    }
    text_clear(&reason);
    free(string);
    return 0;
}
