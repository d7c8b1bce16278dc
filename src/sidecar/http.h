/* http.h: the HTTP server: its limits, its checks, and the sending of replies. */
#ifndef SIDECAR_HTTP_H
#define SIDECAR_HTTP_H

#include "sidecar/collector.h"

struct http;

/* Takes the listening socket. Returns 0 or a negative errno. */
int http_open(struct http **out, struct event_base *base, int socket, struct collector *collector);
/* Accepts NULL. */
void http_close(struct http *http);

#endif
