/* probe_name.h: a probe's type, name and tags, packed into the name of a ledger row. */
#ifndef LEDGER_PROBE_NAME_H
#define LEDGER_PROBE_NAME_H

#include "base/text.h"

#include <graphsignal/probe_abi.h>

/* A process can have several registries, and their number keeps equal probes apart. */
void probe_name_pack(const graphsignal_probe_entry *entry, unsigned registry, struct text *out);
/* Fills the type, name and tags. False if the text is not such a name. */
bool probe_name_unpack(const char *packed, graphsignal_probe_entry *out);

#endif
