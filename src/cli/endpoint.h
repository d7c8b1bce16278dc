/* endpoint.h: the HTTP endpoint of a live run, as its clients see it. */
#ifndef CLI_ENDPOINT_H
#define CLI_ENDPOINT_H

#include "base/text.h"
#include "cli/live_run.h"

#define ENDPOINT_TIMEOUT_MS 30000

struct endpoint {
    char host[256];
    uint16_t port;
    char path[1024];  /* From a URL; "" for none and for "/". */
    char query[1024]; /* From a URL, without its "?". */
    size_t max_bytes; /* Of a reply. */
    int timeout_ms;   /* For a whole request. */
};

bool endpoint_is_url(const char *word);
/* Returns false after adding the cause to `problem`. */
bool endpoint_from_url(struct endpoint *endpoint, const char *url, struct text *problem);
void endpoint_from_address(struct endpoint *endpoint, const char *host, uint16_t port);
void endpoint_from_run(struct endpoint *endpoint, const struct live_run *run);

/*
 * Asks for `path` with the endpoint's query and `query`, which may be NULL. Returns the HTTP
 * status, or 0 without a reply. With 200 it fills `body`; otherwise it adds the cause to `problem`.
 */
int endpoint_get(const struct endpoint *endpoint, const char *path, const char *query,
                 struct text *body, struct text *problem);

#endif
