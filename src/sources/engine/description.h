/* description.h: the engine's resource: its name, version and settings, without credentials. */
#ifndef SOURCES_ENGINE_DESCRIPTION_H
#define SOURCES_ENGINE_DESCRIPTION_H

#include "store/store.h"

#define ENGINE_CONFIG_MAX 65536

/* `info` is what the engine says of itself: a JSON object, or else it is ignored. NULL without
 * memory. */
struct resource *engine_describe(struct store *store, const char *name, const char *info);

#endif
