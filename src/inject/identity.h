/* identity.h: tells the ledger who this process is: its rank, its title and its GPUs. */
#ifndef INJECT_IDENTITY_H
#define INJECT_IDENTITY_H

#include <stdint.h>

void identity_record_start(void);
void identity_refresh_title(void);
/* Calls the driver, so never from a callback. Cheap when nothing has changed. */
void identity_refresh_devices(void);
/* From any thread. An ordinal out of range is ignored. */
void identity_use_device(uint32_t ordinal);

#endif
