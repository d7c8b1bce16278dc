#include "sidecar/routes.h"

#include "formats/json_writer.h"
#include "formats/signals_json.h"

#include <string.h>

static void answer_health(struct collector *collector, const char *query, struct reply *reply)
{
    (void)collector, (void)query;
    text_add(&reply->body, "{\"status\": \"ok\"}");
}

static void answer_signals(struct collector *collector, const char *query, struct reply *reply)
{
    (void)query;
    signals_json_write(collector_current(collector), &(struct selection){ 0 }, &reply->body);
}

static void answer_run(struct collector *collector, const char *query, struct reply *reply)
{
    (void)query;
    saved_run_write(collector_current(collector), &reply->body);
}

static const struct route routes[] = {
    { "/health", false, answer_health },
    { "/signals", true, answer_signals },
    { "/run", true, answer_run },
};

const struct route *route_find(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(routes); i++)
        if (strcmp(routes[i].path, path) == 0)
            return &routes[i];
    return NULL;
}

void reply_error(struct reply *reply, int status, const char *message)
{
    struct text quoted = { 0 };
    json_put_string(&quoted, NULL, message);
    text_clear(&reply->body);
    text_printf(&reply->body, "{\"error\": %s}", text_string(&quoted));
    text_clear(&quoted);
    reply->status = status;
    reply->content_type = "application/json";
}
