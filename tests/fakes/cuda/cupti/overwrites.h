/*
 * overwrites.h: a graph goes on writing timestamps to where its last traced launch by nodes put
 * them. Its kernels then seem to last until its latest launch, unless they were read in time.
 */
#ifndef FAKES_CUPTI_OVERWRITES_H
#define FAKES_CUPTI_OVERWRITES_H

#include "stand_in.h"

void overwrites_note(const struct fake_work *work, bool is_traced);
void overwrites_apply(uint8_t *buffer, size_t valid_size);

#endif
