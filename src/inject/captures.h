/* captures.h: whether any stream is being captured into a graph, as far as we saw it begin. */
#ifndef INJECT_CAPTURES_H
#define INJECT_CAPTURES_H

#include "inject/cupti_api.h"

bool captures_are_open(void);
void captures_on_begin(const CUpti_CallbackData *call);
void captures_on_end(const CUpti_CallbackData *call);
/* Whether any has begun. */
bool captures_were_made(void);

#endif
