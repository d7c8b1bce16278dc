/* gpu.h: what each thread of the program holds on the GPU. */
#ifndef FAKES_PROGRAM_GPU_H
#define FAKES_PROGRAM_GPU_H

#include "program/script.h"

#define CHECK(call) gpu_check(call, #call)
void gpu_check(CUresult result, const char *call);

/* The thread's stream on the device of the option `device`, which it makes current. */
CUstream gpu_stream(words arguments);
/* Where the thread keeps the executable graph with that number. */
CUgraphExec *gpu_graph(const char *number);
/* Ends the context of the option `device`, and with it the thread's stream there. */
void gpu_reset(words arguments);
/* Before a thread ends. */
void gpu_release(void);

#endif
