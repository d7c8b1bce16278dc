/* quantity.h: reads the numbers with units that people type. */
#ifndef BASE_QUANTITY_H
#define BASE_QUANTITY_H

#include <stdbool.h>
#include <stdint.h>

/* Such as 250ms, 30s, 2m, 1.5h or a number of seconds; from 1 ns to `longest_ns`. */
bool quantity_read_duration(const char *text, uint64_t longest_ns, uint64_t *ns);
/* Such as 5 or 5%, which give 0.05. */
bool quantity_read_share(const char *text, double *share);

#endif
