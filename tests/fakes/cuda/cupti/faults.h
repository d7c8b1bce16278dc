/* faults.h: the ways in which a test can make CUPTI misbehave. */
#ifndef FAKES_CUPTI_FAULTS_H
#define FAKES_CUPTI_FAULTS_H

#include "stand_in.h"

extern struct faults {
    _Atomic bool hang_flush;    /* A flush does not return while this is set. */
    _Atomic bool keep_buffers;  /* No buffer is given back while this is set. */
    _Atomic bool guard_records; /* Each is read from a copy that ends at a page that faults. */
    _Atomic bool
        odd_records; /* Each follows one of a kind never asked for, and has device INT_MAX. */
    _Atomic bool borrow_names;   /* A kernel's name is the driver's, which an unload frees. */
    _Atomic bool slow_switches;  /* Turning a callback on or off takes a while. */
    _Atomic bool slow_enable;    /* So does turning kernels on. */
    _Atomic uint64_t unreadable; /* This many buffers end in a record that cannot be stepped to. */
    _Atomic uint64_t dropped;    /* Not yet reported. */
} faults;

#endif
