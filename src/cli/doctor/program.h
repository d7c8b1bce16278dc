/* program.h: learns what would decide a command's CUPTI, without running the command. */
#ifndef CLI_DOCTOR_PROGRAM_H
#define CLI_DOCTOR_PROGRAM_H

#include "base/list.h"

#include <limits.h>
#include <stdbool.h>

struct program {
    char path[PATH_MAX];   /* As exec would get it, with its links. */
    char python[PATH_MAX]; /* The interpreter, if it is Python or a Python script; else "". */
};

/* Looks on PATH. False if there is no such executable file. */
bool program_find(struct program *program, const char *name);
/* Adds the paths of the CUDA libraries that it links, which the caller frees. False without ldd. */
bool program_list_cuda_libraries(const struct program *program, struct list *paths);

#endif
