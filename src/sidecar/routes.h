/* routes.h: what each path of the HTTP endpoint answers. */
#ifndef SIDECAR_ROUTES_H
#define SIDECAR_ROUTES_H

#include "sidecar/collector.h"

struct reply {
    int status;
    const char *content_type;
    struct text body;
};

struct route {
    const char *path;
    bool needs_token;
    /* The reply comes to it as 200 and JSON. `query` is NULL if there is none. */
    void (*answer)(struct collector *collector, const char *query, struct reply *reply);
};

/* NULL for an unknown path. */
const struct route *route_find(const char *path);
void reply_error(struct reply *reply, int status, const char *message);

#endif
