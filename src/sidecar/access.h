/* access.h: who may read the HTTP endpoint. */
#ifndef SIDECAR_ACCESS_H
#define SIDECAR_ACCESS_H

#include <stdbool.h>

bool access_socket_is_loopback(int socket);
/*
 * Whether a Host header names this machine. A web page can point its own name at 127.0.0.1, but its
 * requests then still carry that name.
 */
bool access_host_is_loopback(const char *header);
/* `header` is the Authorization header, or NULL. */
bool access_token_matches(const char *token, const char *header);

#endif
