/* listener.h: the HTTP endpoint's listening socket. */
#ifndef LAUNCHER_LISTENER_H
#define LAUNCHER_LISTENER_H

#include "channel/settings.h"

/* Returns the descriptor, or says what is wrong and returns a negative errno. */
int listener_open(const struct settings *settings);

#endif
