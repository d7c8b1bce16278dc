/* install.h: finds our own files from the program's place, so that a copied tree works. */
#ifndef BASE_INSTALL_H
#define BASE_INSTALL_H

#include <limits.h>

/* The running program; "" if that is unknown. */
void install_program(char path[PATH_MAX]);
/* `relative` starts at the folder above bin/. Fills in the path; returns 0 if it is readable. */
int install_find(const char *relative, char path[PATH_MAX]);

#endif
