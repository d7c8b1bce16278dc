/* environment.h: the few variables that injection needs. */
#ifndef LAUNCHER_ENVIRONMENT_H
#define LAUNCHER_ENVIRONMENT_H

#include "channel/run.h"

/* Sets them for our children. Returns NULL, or why the library will not be injected. */
const char *environment_prepare(const struct run *run);

#endif
