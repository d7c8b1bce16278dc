/* identity.h: tells the ledger who this process is: its rank, its title and its GPUs. */
#ifndef INJECT_IDENTITY_H
#define INJECT_IDENTITY_H

#include <stdbool.h>
#include <stdint.h>

void identity_record_start(void);
void identity_refresh_title(void);
/* Never from a callback. Cheap when nothing has changed. False until the driver has answered. */
bool identity_refresh_devices(void);
/* For when CUPTI is not there to tell: takes those with an active primary context as used. */
void identity_look_for_contexts(void);
/* From any thread. An ordinal out of range is ignored. */
void identity_use_device(uint32_t ordinal);

#endif
