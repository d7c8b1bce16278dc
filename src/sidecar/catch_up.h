/* catch_up.h: brings what is read only now and then up to the present, for a recording. */
#ifndef SIDECAR_CATCH_UP_H
#define SIDECAR_CATCH_UP_H

#include "sources/cuda/source.h"
#include "sources/engine/source.h"
#include "sources/nvml/source.h"
#include "sources/system/source.h"

struct catch_up;

struct recorded_sources {
    struct cuda_source *cuda;
    struct engine_source *engine;
    struct nvml_source *nvml;
    struct system_source *system;
};

/* From now on it answers each REQUEST_CATCH_UP. Returns 0 or -ENOMEM. */
int catch_up_open(struct catch_up **out, struct event_base *base, struct recorded_sources sources);
/* Accepts NULL. */
void catch_up_close(struct catch_up *catch_up);

#endif
