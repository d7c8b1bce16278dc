#include "sources/console/source.h"

#include "base/clock.h"
#include "sources/console/parser.h"

#include <errno.h>
#include <event2/event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define TICK_NS (250 * NS_PER_MS)
/* Of more than this in a tick only the end is read, which bounds our CPU time. */
#define BACKLOG_MAX (CONSOLE_RING_SIZE / 2)
#define PIECE_SIZE 16384
#define NEW_PER_SECOND 50

struct reader {
    struct console_source *source;
    const struct console_stream *stream;
    const char *name;
    uint64_t offset;
    struct console_parser parser;
};

struct console_source {
    const struct run *run;
    struct store *store;
    struct event *tick;
    struct reader readers[CONSOLE_STREAMS];
    size_t reader_count;
    uint64_t last_error_ns;
    uint64_t second;
    unsigned new_in_second;
};

static void count_error(struct store *store, enum error_class kind, unsigned count)
{
    store_add_tagged(store, M_workload_errors, NULL, TAG_CLASS, error_class_name(kind), count);
}

static bool has_room(struct console_source *source, uint64_t now)
{
    if (source->second != now / NS_PER_S)
        source->new_in_second = 0;
    source->second = now / NS_PER_S;
    return source->new_in_second++ < NEW_PER_SECOND;
}

static void on_error(void *context, const struct console_error *found)
{
    struct reader *reader = context;
    struct console_source *source = reader->source;
    struct list *errors = &source->store->errors;
    if (!found->message.data)
        return;
    enum error_class of_message = error_class_of(found->message.data);
    enum error_class of_exception = error_class_of(text_string(&found->exception));
    enum error_class kind = MIN(of_message, of_exception);
    count_error(source->store, kind, 1);

    struct error error = { .level = LEVEL_ERROR,
                           .message = found->message.data,
                           .exception = found->exception.data,
                           .log_ns = found->log_ns };
    uint64_t now = clock_monotonic_ns();
    bool starts_burst = !source->last_error_ns || now - source->last_error_ns > ERROR_BURST_GAP_NS;
    source->last_error_ns = now;
    if ((!starts_burst && errors_fold(errors, &error)) || !has_room(source, now))
        return;
    tags_set_number(&error.tags, TAG_PID, source->run->workload);
    tags_set(&error.tags, "scope.name", "workload");
    tags_set(&error.tags, "stream", reader->name);
    tags_set(&error.tags, TAG_CLASS, error_class_name(kind));
    if (found->rank >= 0)
        tags_set_number(&error.tags, "process.rank", found->rank);
    errors_add_copy(errors, &error);
    if (starts_burst)
        errors_keep_latest(errors);
    tags_clear(&error.tags);
}

/* On NFS, fstat() makes the workload's writes wait, so it is only for a file that has jumped. */
static uint64_t end_of_file(struct reader *reader)
{
    int file = reader->stream->file;
    off_t offset = (off_t)reader->offset;
    char byte;
    struct stat status;
    if (offset && pread(file, &byte, 1, offset - 1) == 0) /* It was truncated. */
        reader->offset = 0;
    if (pread(file, &byte, 1, (off_t)(reader->offset + BACKLOG_MAX)) == 1 &&
        fstat(file, &status) == 0)
        return (uint64_t)status.st_size;
    return reader->offset + BACKLOG_MAX;
}

static void skip_to(struct reader *reader, uint64_t offset)
{
    store_add(reader->source->store, M_graphsignal_console_skipped_bytes, NULL,
              offset - reader->offset);
    reader->offset = offset;
    console_parser_break(&reader->parser);
}

static void read_stream(struct reader *reader)
{
    const struct console_stream *stream = reader->stream;
    uint64_t end = stream->ring ? stream->ring->written : end_of_file(reader);
    if (end > reader->offset + BACKLOG_MAX)
        skip_to(reader, end - BACKLOG_MAX);
    while (reader->offset < end) {
        char piece[PIECE_SIZE];
        ssize_t size = (ssize_t)MIN(sizeof(piece), end - reader->offset);
        if (!stream->ring)
            size = pread(stream->file, piece, (size_t)size, (off_t)reader->offset);
        else if (!console_ring_copy(stream->ring, reader->offset, piece, (size_t)size))
            size = 0; /* The next read finds itself behind. */
        if (size <= 0)
            return;
        console_parser_feed(&reader->parser, piece, (size_t)size);
        reader->offset += (uint64_t)size;
    }
}

static void on_tick(evutil_socket_t unused, short events, void *context)
{
    (void)unused, (void)events;
    struct console_source *source = context;
    for (size_t i = 0; i < source->reader_count; i++) {
        read_stream(&source->readers[i]);
        console_parser_tick(&source->readers[i].parser);
    }
}

int console_source_open(struct console_source **out, struct event_base *base, const struct run *run,
                        struct store *store)
{
    struct console_source *source = calloc(1, sizeof(*source));
    if (!source)
        return -ENOMEM;
    source->run = run;
    source->store = store;
    for (int i = 0; i < CONSOLE_STREAMS; i++) {
        const struct console_stream *stream = &run->console[i];
        if (!stream->ring && stream->file < 0)
            continue;
        struct reader *reader = &source->readers[source->reader_count++];
        *reader = (struct reader){ source,
                                   stream,
                                   i ? "stderr" : "stdout",
                                   stream->file_start,
                                   { .on_error = on_error, .context = reader } };
    }
    for (int kind = 0; source->reader_count && kind < CLASS_COUNT; kind++)
        count_error(store, kind, 0);

    struct timeval period = clock_timeval(TICK_NS);
    if (source->reader_count &&
        (!(source->tick = event_new(base, -1, EV_PERSIST, on_tick, source)) ||
         event_add(source->tick, &period) < 0)) {
        console_source_close(source);
        return -ENOMEM;
    }
    *out = source;
    return 0;
}

void console_source_read_last(struct console_source *source)
{
    for (size_t i = 0; i < source->reader_count; i++) {
        read_stream(&source->readers[i]);
        console_parser_break(&source->readers[i].parser);
    }
}

void console_source_close(struct console_source *source)
{
    if (source && source->tick)
        event_free(source->tick);
    free(source);
}
