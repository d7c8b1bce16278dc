/* modules.c: PTX, which is accepted unread unless the compiler is turned off. */
#include "driver/call.h"
#include "driver/devices.h"

#include <stdlib.h>

CUresult cuModuleLoadData(CUmodule *module, const void *image)
{
    ENTER(call, cuModuleLoadData, module, image);
    if (!current_context)
        return call_exit(&call, CUDA_ERROR_INVALID_CONTEXT);
    /* A caller that knows only the real driver has given its work no duration. */
    fake_cuda_script(&(struct fake_script){ .duration_ns = 1000 });
    *module = NULL;
    return call_exit(&call, getenv("CUDA_DISABLE_PTX_JIT") ? CUDA_ERROR_JIT_COMPILATION_DISABLED
                                                           : CUDA_SUCCESS);
}
