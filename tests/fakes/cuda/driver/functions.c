#include "driver/functions.h"

#include "base/table.h"
#include "driver/call.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct table functions;

static CUfunction add_function(const char *name)
{
    size_t size = strlen(name) + 1;
    CUfunction function = malloc(sizeof(*function) + 2 * size);
    if (!function)
        return NULL;
    memcpy(function->name, name, size);
    function->symbol = memcpy(function->name + size, name, size);
    if (table_add(&functions, function->name, function) == 0)
        return function;
    free(function);
    return NULL;
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name)
{
    ENTER(call, cuModuleGetFunction, function, module, name);
    pthread_mutex_lock(&lock);
    if (!(*function = table_get(&functions, name)))
        *function = add_function(name);
    pthread_mutex_unlock(&lock);
    return call_exit(&call, *function ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY);
}

CUresult cuFuncGetName(const char **name, CUfunction function)
{
    *name = function->symbol;
    return CUDA_SUCCESS;
}
