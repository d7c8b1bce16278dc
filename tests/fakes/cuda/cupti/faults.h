/* faults.h: the ways in which a test can make CUPTI misbehave. */
#ifndef FAKES_CUPTI_FAULTS_H
#define FAKES_CUPTI_FAULTS_H

#include "stand_in.h"

extern struct faults {
    _Atomic bool hang_flush;   /* A flush does not return while this is set. */
    _Atomic bool keep_buffers; /* No buffer is given back while this is set. */
    _Atomic uint64_t dropped;  /* Not yet reported. */
} faults;

#endif
