/* functions.h: kernels. Every name exists, in every module, for as long as the process. */
#ifndef FAKES_DRIVER_FUNCTIONS_H
#define FAKES_DRIVER_FUNCTIONS_H

struct CUfunc_st {
    char *symbol; /* A copy, which a test may overwrite as reloading a module would. */
    char name[];
};

#endif
