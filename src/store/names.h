/* names.h: one copy of each frame name, since all ranks of a job run the same long-named kernels.
 */
#ifndef STORE_NAMES_H
#define STORE_NAMES_H

#include "base/table.h"

/* Returns the shared copy, or NULL without memory. Each is released as often as it was taken. */
const char *names_take(struct table *names, const char *name);
void names_release(struct table *names, const char *name);

#endif
