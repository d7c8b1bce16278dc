/* clients.h: bounds the HTTP connections, and what each can make us hold; libevent does neither. */
#ifndef SIDECAR_CLIENTS_H
#define SIDECAR_CLIENTS_H

struct clients;
struct evconnlistener;
struct evhttp;

/* Returns 0 or a negative errno. */
int clients_open(struct clients **out, struct evhttp *server, struct evconnlistener *listener);
/* Accepts NULL. */
void clients_close(struct clients *clients);

#endif
