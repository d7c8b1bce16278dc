#include "channel/console.h"

#include "base/macros.h"

#include <stdatomic.h>
#include <string.h>

void console_ring_add(struct console_ring *ring, const char *bytes, size_t size)
{
    size_t at = ring->written % CONSOLE_RING_SIZE, first = MIN(size, CONSOLE_RING_SIZE - at);
    memcpy(ring->bytes + at, bytes, first);
    memcpy(ring->bytes, bytes + first, size - first);
    ring->written += size;
}

bool console_ring_copy(struct console_ring *ring, uint64_t from, char *out, size_t size)
{
    size_t at = from % CONSOLE_RING_SIZE, first = MIN(size, CONSOLE_RING_SIZE - at);
    memcpy(out, ring->bytes + at, first);
    memcpy(out + first, ring->bytes, size - first);
    /* Adding 0, so that the copy comes before it. The writer may be inside one more chunk. */
    uint64_t written = atomic_fetch_add(&ring->written, 0);
    return written + CONSOLE_CHUNK_MAX - from <= CONSOLE_RING_SIZE;
}
