/* Any bytes over the start of each part of a ledger give no fault, and only whole names. */
#include "base/macros.h"
#include "fuzz.h"
#include "ledger/layout.h"
#include "ledger/reader.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define NAMES_SIZE 4096
#define PLACE(member) offsetof(struct ledger_memory, member)

static const size_t places[] = { PLACE(flushed),         PLACE(rows),
                                 PLACE(events_reserved), PLACE(status_sequence),
                                 PLACE(open_waits),      sizeof(struct ledger_memory) };

static void on_row(void *context, const struct ledger_change *change)
{
    REQUIRE(change->family < LEDGER_FAMILY_COUNT);
    REQUIRE(!change->name || strlen(change->name) <= LEDGER_STORED_NAME_MAX);
    *change->note = context;
}

static void on_event(void *context, const struct ledger_sighting *sighting)
{
    REQUIRE(sighting->family == LEDGER_FAMILY_COUNT || sighting->note == context);
}

static void read_all(struct ledger_reader *reader)
{
    static struct ledger_status status;
    struct ledger_counters counters;
    struct ledger_open_wait waits[LEDGER_OPEN_WAITS];
    ledger_reader_rows(reader, true, on_row, reader);
    ledger_reader_counters(reader, &counters);
    ledger_reader_status(reader, &status);
    ledger_reader_events(reader, true, on_event, reader);
    for (size_t i = ledger_reader_open_waits(reader, waits); i--;)
        REQUIRE(waits[i].kind < LEDGER_WAIT_COUNT);
}

/* The input is a list of writes: a place, an offset in fours, a length and the bytes. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct ledger_reader *reader;
    int fd = memfd_create("ledger", MFD_ALLOW_SEALING);
    REQUIRE(ftruncate(fd, sizeof(struct ledger_memory) + NAMES_SIZE) == 0);
    REQUIRE(fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK) == 0);
    REQUIRE(write(fd, &(uint64_t){ LEDGER_MAGIC }, sizeof(uint64_t)) > 0);
    REQUIRE(ledger_reader_open(&reader, fd) == 0);
    for (size_t at = 0; at + 3 < size; at += 3 + data[at + 2]) {
        size_t offset = places[data[at] % COUNT_OF(places)] + (size_t)4 * data[at + 1];
        REQUIRE(pwrite(fd, data + at + 3, MIN(data[at + 2], size - at - 3), (off_t)offset) >= 0);
        if (data[at] >= 128)
            read_all(reader);
    }
    read_all(reader);
    ledger_reader_close(reader);
    return 0;
}
