/*
 * lull.h: gives our thread a moment in which no graph call is under way.
 *
 * If a kind of activity is switched while a graph is being launched by nodes, CUPTI 12.8 can hang
 * the process, and CUPTI 13 never uses its buffers on the GPU again.
 */
#ifndef INJECT_CUPTI_LULL_H
#define INJECT_CUPTI_LULL_H

/* Before any other. */
void lull_init(void);
/* From one thread at a time. It can wait for long, and holds calls up only briefly meanwhile. */
void lull_begin(void);
void lull_end(void);

/* From the callbacks. An exit without its entry is ignored. */
void lull_enter_call(void);
void lull_leave_call(void);

#endif
