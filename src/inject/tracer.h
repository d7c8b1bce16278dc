/* tracer.h: turns CUPTI on, and collects from it. One thread at a time. */
#ifndef INJECT_TRACER_H
#define INJECT_TRACER_H

#include "channel/settings.h"

/* If it cannot, a notice says why and the other functions do nothing. */
void tracer_start(enum graph_mode mode);
/* Many times a second. */
void tracer_check(void);
/* Collects the records of finished work. It can block for long. */
void tracer_flush(void);
/* At exit: collects everything, and counts unfinished work as lost. False if records may remain. */
bool tracer_finish(void);

#endif
