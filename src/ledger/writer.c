#include "ledger/writer.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/macros.h"
#include "base/own_fd.h"
#include "ledger/layout.h"
#include "ledger/size_class.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#define INDEX_SLOTS 524288
#define RECENT_SLOTS 8192
_Static_assert(LEDGER_ROWS <= INDEX_SLOTS / 2, "the index needs free slots");

static const union ledger_detail rest;

struct ledger_writer {
    struct ledger_memory *memory;
    char *names;
    struct own_fd fd;
    pthread_mutex_t lock;
    size_t names_used;
    size_t names_size;
    uint32_t row_count;
    uint32_t family_rows[LEDGER_FAMILY_COUNT];
    uint32_t other_rows[LEDGER_FAMILY_COUNT]; /* They come first. */
    uint32_t other_count;
    uint32_t parts_left;          /* Parts never take the room of names. */
    uint16_t shapes[LEDGER_ROWS]; /* How many parts with a limit per parent each row has. */
    /* Both hold row numbers; 0 is free, since the first rows are the families' "other". */
    uint32_t index[INDEX_SLOTS];   /* By the name's text, or by the parent and the detail. */
    uint32_t recent[RECENT_SLOTS]; /* By the name's address, which may be reused for another. */
    char cut_name[LEDGER_STORED_NAME_MAX + 1];
};

static int grow_names(struct ledger_writer *writer)
{
    size_t size = sizeof(*writer->memory) + writer->names_size + LEDGER_NAMES_STEP;
    struct rlimit limit;
    /* Growing past the limit would not just fail: it would kill the process with SIGXFSZ. */
    if (writer->names_size >= LEDGER_NAMES_MAX ||
        (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < size))
        return -EFBIG;
    if (ftruncate(own_fd_get(&writer->fd), (off_t)size) < 0)
        return -errno;
    writer->names_size += LEDGER_NAMES_STEP;
    return 0;
}

static uint32_t publish_row(struct ledger_writer *writer, enum ledger_family family,
                            uint32_t parent)
{
    writer->memory->rows[writer->row_count].family = family;
    writer->memory->rows[writer->row_count].parent = parent;
    writer->family_rows[family]++;
    atomic_store_explicit(&writer->memory->row_count, writer->row_count + 1, memory_order_release);
    return writer->row_count++;
}

static uint32_t append_row(struct ledger_writer *writer, enum ledger_family family,
                           const char *name, size_t length)
{
    struct ledger_row *row = &writer->memory->rows[writer->row_count];
    row->name_offset = (uint32_t)writer->names_used;
    row->name_length = (uint32_t)length;
    memcpy(writer->names + writer->names_used, name, length + 1);
    writer->names_used += length + 1;
    return publish_row(writer, family, LEDGER_NO_ROW);
}

int ledger_writer_open(struct ledger_writer **out)
{
    struct ledger_writer *writer = calloc(1, sizeof(*writer));
    if (!writer)
        return -ENOMEM;
    int fd = fd_keep_off_stdio(memfd_create("graphsignal", MFD_CLOEXEC | MFD_ALLOW_SEALING));
    own_fd_set(&writer->fd, fd);
    int err = fd < 0 ? fd : grow_names(writer);
    if (err)
        goto fail;

    /* Mapped past its end once and for all, so that growing never moves it. */
    size_t size = sizeof(*writer->memory) + LEDGER_NAMES_MAX;
    if (fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_SEAL) < 0 ||
        (writer->memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)) ==
            MAP_FAILED) {
        err = -errno;
        goto fail;
    }
    madvise(writer->memory, size, MADV_DONTDUMP);
    writer->names = (char *)(writer->memory + 1);
    writer->memory->magic = LEDGER_MAGIC;
    pthread_mutex_init(&writer->lock, NULL);
    writer->parts_left = LEDGER_ROWS;
    for (int family = 0; family < LEDGER_FAMILY_COUNT; family++) {
        if (!ledger_family_is_named(family))
            continue;
        writer->other_rows[family] = append_row(writer, family, "other", strlen("other"));
        writer->other_count++;
        writer->parts_left -= ledger_families[family].most_rows + 1;
    }
    *out = writer;
    return 0;
fail:
    own_fd_close(&writer->fd);
    free(writer);
    return err;
}

int ledger_writer_fd(struct ledger_writer *writer)
{
    return own_fd_get(&writer->fd);
}

void ledger_writer_close_fd(struct ledger_writer *writer)
{
    own_fd_close(&writer->fd);
}

void ledger_writer_discard(struct ledger_writer *writer)
{
    if (!writer)
        return;
    own_fd_close(&writer->fd);
    munmap(writer->memory, sizeof(*writer->memory) + LEDGER_NAMES_MAX);
    free(writer);
}

void ledger_writer_lock(struct ledger_writer *writer)
{
    pthread_mutex_lock(&writer->lock);
}

void ledger_writer_unlock(struct ledger_writer *writer)
{
    pthread_mutex_unlock(&writer->lock);
}

static bool row_is(const struct ledger_writer *writer, uint32_t number, enum ledger_family family,
                   const char *name)
{
    const struct ledger_row *row = &writer->memory->rows[number];
    /* The offset is checked so that a stray write to the ledger cannot become a crash of ours. */
    return row->family == family && row->name_offset < writer->names_used &&
           strcmp(writer->names + row->name_offset, name) == 0;
}

static uint32_t find_or_add(struct ledger_writer *writer, enum ledger_family family,
                            const char *name)
{
    size_t length = strlen(name);
    uint64_t hash = hash_bytes(name, length);
    if (length > LEDGER_NAME_MAX) {
        snprintf(writer->cut_name, sizeof(writer->cut_name), "%.*s#%016" PRIx64, LEDGER_NAME_MAX,
                 name, hash);
        name = writer->cut_name;
        length = LEDGER_STORED_NAME_MAX;
    }

    uint32_t *slot;
    for (hash += family; *(slot = &writer->index[hash % INDEX_SLOTS]); hash++)
        if (row_is(writer, *slot, family, name))
            return *slot;

    if (writer->family_rows[family] > ledger_families[family].most_rows ||
        (length >= writer->names_size - writer->names_used && grow_names(writer) < 0))
        return writer->other_rows[family];
    return *slot = append_row(writer, family, name, length);
}

uint32_t ledger_writer_row(struct ledger_writer *writer, enum ledger_family family,
                           const char *name)
{
    uint32_t *recent = &writer->recent[hash_u64((uintptr_t)name) % RECENT_SLOTS];
    if (*recent < writer->other_count || !row_is(writer, *recent, family, name))
        *recent = find_or_add(writer, family, name);
    return *recent;
}

bool ledger_writer_is_other(const struct ledger_writer *writer, uint32_t row)
{
    return row < writer->other_count;
}

/* The slot that has the part's row, or the free one where it belongs. */
static uint32_t *slot_of_part(struct ledger_writer *writer, enum ledger_family family,
                              uint32_t parent, const union ledger_detail *detail)
{
    uint64_t hash = (uint64_t)parent << 8 | family;
    for (size_t i = 0; i < COUNT_OF(detail->words); i++)
        hash = hash * 1000003 + detail->words[i];
    uint32_t *slot;
    for (hash = hash_u64(hash); *(slot = &writer->index[hash % INDEX_SLOTS]); hash++) {
        const struct ledger_row *row = &writer->memory->rows[*slot];
        if (row->parent == parent && row->family == family &&
            memcmp(row->detail.words, detail->words, sizeof(detail->words)) == 0)
            break;
    }
    return slot;
}

uint32_t ledger_writer_find_part(struct ledger_writer *writer, enum ledger_family family,
                                 uint32_t parent, const union ledger_detail *detail)
{
    uint32_t row = *slot_of_part(writer, family, parent, detail);
    return row ? row : LEDGER_NO_ROW;
}

/* The row for a part that finds no room for one of its own. */
static uint32_t coarser_part(struct ledger_writer *writer, enum ledger_family family,
                             uint32_t parent, const union ledger_detail *detail)
{
    if (ledger_family_has(family, LEDGER_IS_PROBE))
        return LEDGER_NO_ROW;
    if (family != LEDGER_KERNEL_SHAPE)
        return ledger_writer_part(writer, family, parent, &rest);
    union ledger_detail size = size_class_of(detail);
    return ledger_writer_part(writer, LEDGER_KERNEL_SIZE, parent, &size);
}

uint32_t ledger_writer_part(struct ledger_writer *writer, enum ledger_family family,
                            uint32_t parent, const union ledger_detail *detail)
{
    if (family == LEDGER_NO_FAMILY)
        return LEDGER_NO_ROW;
    uint32_t *slot = slot_of_part(writer, family, parent, detail);
    if (*slot)
        return *slot;

    uint16_t per_parent = ledger_families[family].most_per_parent;
    if (memcmp(detail->words, rest.words, sizeof(rest.words)) != 0 &&
        (writer->family_rows[family] >= ledger_families[family].most_rows ||
         (per_parent && writer->shapes[parent] >= per_parent)))
        return coarser_part(writer, family, parent, detail);
    if (!writer->parts_left)
        return LEDGER_NO_ROW;
    writer->parts_left--;
    writer->shapes[parent] += per_parent != 0;
    writer->memory->rows[writer->row_count].detail = *detail;
    return *slot = publish_row(writer, family, parent);
}

static void copy_words(_Atomic uint64_t *target, const void *source, size_t words)
{
    for (size_t i = 0; i < words; i++) {
        uint64_t word;
        memcpy(&word, (const char *)source + i * sizeof(word), sizeof(word));
        atomic_store_explicit(&target[i], word, memory_order_release);
    }
}

static void store_words(_Atomic uint64_t *sequence, _Atomic uint64_t *target, const void *source,
                        size_t words)
{
    uint64_t before = atomic_load_explicit(sequence, memory_order_relaxed);
    atomic_store_explicit(sequence, before + 1, memory_order_relaxed);
    copy_words(target, source, words);
    atomic_store_explicit(sequence, before + 2, memory_order_release);
}

void ledger_writer_add(struct ledger_writer *writer, uint32_t number, uint64_t nanoseconds,
                       uint64_t bytes)
{
    if (number == LEDGER_NO_ROW)
        return;
    struct ledger_row *row = &writer->memory->rows[number];
    struct ledger_totals totals;
    memcpy(&totals, (const void *)row->totals, sizeof(totals));
    if (!totals.count || nanoseconds < totals.shortest)
        totals.shortest = nanoseconds;
    if (nanoseconds > totals.longest)
        totals.longest = nanoseconds;
    totals.count++;
    totals.nanoseconds += nanoseconds;
    totals.bytes += bytes;
    store_words(&row->sequence, row->totals, &totals, WORDS_OF(totals));
    if (ledger_writer_is_other(writer, number))
        ledger_writer_add_loss(writer, LEDGER_LOSS_NAME, 1);
}

void ledger_writer_set(struct ledger_writer *writer, uint32_t number,
                       const struct ledger_totals *totals)
{
    struct ledger_row *row = number == LEDGER_NO_ROW ? NULL : &writer->memory->rows[number];
    if (row && memcmp((const void *)row->totals, totals, sizeof(*totals)) != 0 &&
        (ledger_family_has(row->family, LEDGER_IS_PROBE) ||
         totals->count > atomic_load(&row->totals[0])))
        store_words(&row->sequence, row->totals, totals, WORDS_OF(*totals));
}

bool ledger_writer_is_rest(const struct ledger_writer *writer, uint32_t row)
{
    return memcmp(writer->memory->rows[row].detail.words, rest.words, sizeof(rest.words)) == 0;
}

/* All is checked, so that a stray write to the ledger cannot become a crash or a loop of ours. */
const char *ledger_writer_stack_name(const struct ledger_writer *writer, uint32_t stack,
                                     uint32_t *caller)
{
    const struct ledger_row *rows = writer->memory->rows;
    uint32_t below = rows[stack].detail.stack.caller_row, function = rows[stack].parent;
    uint32_t offset = function < stack ? rows[function].name_offset : UINT32_MAX;
    *caller = below < stack ? below : LEDGER_NO_ROW;
    return offset < writer->names_used ? writer->names + offset : "";
}

struct ledger_timings ledger_writer_timings(const struct ledger_writer *writer, uint32_t row)
{
    struct ledger_timings timings;
    memcpy(&timings, (const void *)writer->memory->rows[row].timings, sizeof(timings));
    return timings;
}

void ledger_writer_set_timings(struct ledger_writer *writer, uint32_t number,
                               const struct ledger_timings *timings)
{
    struct ledger_row *row = number == LEDGER_NO_ROW ? NULL : &writer->memory->rows[number];
    if (row)
        store_words(&row->sequence, row->timings, timings, WORDS_OF(*timings));
}

struct ledger_memory *ledger_writer_memory(struct ledger_writer *writer)
{
    return writer->memory;
}

struct ledger_counter *ledger_writer_counter(struct ledger_writer *writer, uint32_t row)
{
    return &writer->memory->rows[row].counter;
}

uint32_t ledger_writer_row_of(const struct ledger_writer *writer,
                              const struct ledger_counter *counter)
{
    uintptr_t row =
        ((uintptr_t)counter - (uintptr_t)writer->memory->rows) / sizeof(struct ledger_row);
    return row < LEDGER_ROWS ? (uint32_t)row : LEDGER_NO_ROW;
}

void ledger_writer_add_events(struct ledger_writer *writer, const struct ledger_event *events,
                              size_t count)
{
    uint64_t number = atomic_fetch_add(&writer->memory->events_reserved, count);
    for (size_t i = 0; i < count; i++, number++) {
        struct ledger_slot *slot = &writer->memory->ring[number % LEDGER_RING_SLOTS];
        atomic_store_explicit(&slot->stamp, 0, memory_order_relaxed);
        copy_words(slot->event, &events[i], WORDS_OF(*events));
        atomic_store_explicit(&slot->stamp, number + 1, memory_order_release);
    }
}

int ledger_writer_open_wait(struct ledger_writer *writer, enum ledger_wait kind, uint64_t now_ns)
{
    for (int ticket = 0; ticket < LEDGER_OPEN_WAITS; ticket++) {
        _Atomic uint64_t *slot = &writer->memory->open_waits[ticket];
        uint64_t vacant = 0;
        if (!atomic_load_explicit(slot, memory_order_relaxed) &&
            atomic_compare_exchange_strong(slot, &vacant, (now_ns & ~UINT64_C(3)) | kind))
            return ticket;
    }
    return -1;
}

void ledger_writer_close_wait(struct ledger_writer *writer, int ticket)
{
    if (ticket >= 0)
        atomic_store_explicit(&writer->memory->open_waits[ticket], 0, memory_order_relaxed);
}

void ledger_writer_add_wait(struct ledger_writer *writer, enum ledger_wait kind,
                            uint64_t nanoseconds)
{
    atomic_fetch_add(&writer->memory->waits[kind].nanoseconds, nanoseconds);
    atomic_fetch_add(&writer->memory->waits[kind].count, 1);
}

void ledger_writer_add_loss(struct ledger_writer *writer, enum ledger_loss reason, uint64_t count)
{
    atomic_fetch_add(&writer->memory->losses[reason], count);
}

void ledger_writer_beat(struct ledger_writer *writer)
{
    atomic_fetch_add(&writer->memory->heartbeat, 1);
}

void ledger_writer_mark_flushed(struct ledger_writer *writer)
{
    atomic_store(&writer->memory->flushed, 1);
}

void ledger_writer_publish(struct ledger_writer *writer, const struct ledger_status *status)
{
    store_words(&writer->memory->status_sequence, writer->memory->status, status,
                WORDS_OF(*status));
}

void ledger_writer_publish_holding(struct ledger_writer *writer, uint32_t device,
                                   const struct ledger_holding *holding)
{
    struct ledger_holding_slot *slot = &writer->memory->holdings[device];
    store_words(&slot->sequence, slot->words, holding, WORDS_OF(*holding));
}

void ledger_writer_publish_census(struct ledger_writer *writer, const struct ledger_census *census)
{
    store_words(&writer->memory->census_sequence, writer->memory->census, census,
                WORDS_OF(*census));
}
