/* cupti_api.h: the CUPTI functions that we call, from the workload's own copy. */
#ifndef INJECT_CUPTI_CUPTI_API_H
#define INJECT_CUPTI_CUPTI_API_H

#include "base/cupti_versions.h"
#include "base/symbols.h"

#include <cupti.h>

/* Those that are not required are NULL in older versions. */
#define CUPTI_FUNCTIONS(X)                                                                         \
    X(cuptiGetVersion, true)                                                                       \
    X(cuptiGetResultString, true)                                                                  \
    X(cuptiSubscribe, true)                                                                        \
    X(cuptiUnsubscribe, true)                                                                      \
    X(cuptiEnableCallback, true)                                                                   \
    X(cuptiGetCallbackName, false)                                                                 \
    X(cuptiGetDeviceId, true)                                                                      \
    X(cuptiGetStreamIdEx, false)                                                                   \
    X(cuptiGetGraphId, true)                                                                       \
    X(cuptiGetGraphExecId, false)                                                                  \
    X(cuptiGetGraphNodeId, false)                                                                  \
    X(cuptiActivityGetAttribute, true)                                                             \
    X(cuptiActivitySetAttribute, true)                                                             \
    X(cuptiActivityRegisterCallbacks, true)                                                        \
    X(cuptiActivityEnable, true)                                                                   \
    X(cuptiActivityDisable, true)                                                                  \
    X(cuptiActivityFlushAll, true)                                                                 \
    X(cuptiActivityGetNextRecord, true)                                                            \
    X(cuptiActivityGetNumDroppedRecords, true)

struct cupti {
#define X(name, required) SYMBOL_MEMBER(name);
    CUPTI_FUNCTIONS(X)
#undef X
    uint32_t version;
};

extern struct cupti cupti;

/* On failure, a notice says what is missing and how to get it. */
bool cupti_load(void);
const char *cupti_result_name(CUptiResult result);

#endif
