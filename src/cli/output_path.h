/* output_path.h: checks a file that the user wants written, before any work starts. */
#ifndef CLI_OUTPUT_PATH_H
#define CLI_OUTPUT_PATH_H

#include "base/text.h"

#include <limits.h>
#include <stdbool.h>

/* Follows links, so that they stay links. Says what is wrong and returns false if it will not do.
 */
bool output_path_resolve(const char *given, char resolved[PATH_MAX]);
/* Writes a resolved path, and clears the text. Says what is wrong and returns false. */
bool output_path_write(const char *path, struct text *content);

#endif
