#include "base/install.h"

#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <unistd.h>

void install_program(char path[PATH_MAX])
{
    if (!realpath("/proc/self/exe", path) && !realpath((const char *)getauxval(AT_EXECFN), path))
        path[0] = '\0';
}

int install_find(const char *relative, char path[PATH_MAX])
{
    char program[PATH_MAX];
    install_program(program);
    if (snprintf(path, PATH_MAX, "%s/%s", dirname(dirname(program)), relative) >= PATH_MAX)
        return -ENAMETOOLONG;
    return access(path, R_OK) < 0 ? -errno : 0;
}
