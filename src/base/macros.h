/* macros.h: small helpers that C lacks. */
#ifndef BASE_MACROS_H
#define BASE_MACROS_H

#include <sys/param.h> /* MIN and MAX */

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

#endif
