/* call.h: numbers each driver call, and tells the attached tool of its entry and exit. */
#ifndef FAKES_DRIVER_CALL_H
#define FAKES_DRIVER_CALL_H

#include "stand_in.h"

struct call {
    CUpti_CallbackId id;
    CUpti_CallbackData data;
    uint64_t tool_data;
};

/* Declares and enters a call of `function`, with the parameters that follow. */
#define ENTER(variable, function, ...)                                                             \
    struct call variable;                                                                          \
    call_enter(&(variable), CUPTI_DRIVER_TRACE_CBID_##function, #function,                         \
               &(function##_params){ __VA_ARGS__ })

void call_enter(struct call *call, CUpti_CallbackId id, const char *name, const void *params);
/* Returns `result`. */
CUresult call_exit(struct call *call, CUresult result);

/* Before any tool has attached, one that does nothing. */
const struct fake_tool *attached_tool(void);

#endif
