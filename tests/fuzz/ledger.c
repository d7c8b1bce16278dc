/*
 * Any bytes over a real ledger pass through the sidecar's source, into a store and out through its
 * documents, which stay valid.
 */
#include "base/clock.h"
#include "formats/prometheus.h"
#include "formats/report.h"
#include "formats/run_reader.h"
#include "formats/signals_json.h"
#include "formats/trace_json.h"
#include "fuzz.h"
#include "ledger/probe_name.h"
#include "ledger/tape.h"
#include "ledger/writer.h"
#include "sources/cuda/process.h"
#include "stack_views.h"
#include "store/exposure.h"
#include "store/history.h"

#include <json-c/json.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define NAMES_SIZE 256
#define MAPPED_SIZE (sizeof(struct ledger_memory) + NAMES_SIZE)
#define STEP_LIMIT 32
#define WRITE_HEAD 4

enum step {
    STEP_NONE,
    STEP_WORK,
    STEP_DRAIN,
    STEP_READ,
};

struct run {
    struct ledger_writer *writer;
    struct ledger_memory *memory;
    uint32_t rows_used;
    uint32_t events_used;
    uint32_t places_used;
    uint64_t rounds;
    struct cuda_process *process;
    struct store store;
    struct history history;
    struct gpu_users gpus;
};

static void add_event(struct run *run, uint32_t row)
{
    struct ledger_event event = { .start_ns = clock_unix_ns(), .nanoseconds = 900, .row = row };
    event.is_sample = row != LEDGER_NO_ROW && run->events_used % 2 == 1;
    event.is_mark = row != LEDGER_NO_ROW && run->events_used % 4 >= 2;
    ledger_writer_add_events(run->writer, &event, 1);
    run->events_used++;
}

static uint32_t add_named(struct run *run, enum ledger_family family, uint32_t variant)
{
    struct text name = { 0 };
    if (ledger_family_has(family, LEDGER_IS_PROBE))
        probe_name_pack(&(graphsignal_probe_entry){ .type = variant, .name = "probe" }, 0, &name);
    else if (family == LEDGER_FUNCTION)
        text_printf(&name, "step%u\n/absent/train.py", variant % 2);
    else
        text_printf(&name, "_Z2k%uv", variant % 2);
    uint32_t row = ledger_writer_row(run->writer, family, text_string(&name));
    text_clear(&name);
    return row;
}

static uint32_t add_row(struct run *run, enum ledger_family family, uint32_t variant)
{
    if (ledger_family_is_named(family))
        return add_named(run, family, variant);
    uint32_t parent = add_row(run, ledger_families[family].parent, variant);
    uint32_t first_word = ledger_family_has(family, LEDGER_HAS_CALLER) ? LEDGER_NO_ROW : 1;
    return ledger_writer_part(run->writer, family, parent,
                              &(union ledger_detail){ .words = { first_word } });
}

/* As light mode does. */
static void add_sampled(struct run *run, uint32_t row)
{
    uint64_t count = atomic_fetch_add(&ledger_writer_counter(run->writer, row)->count, 3) + 3;
    struct ledger_timings timings = { .timed = count / 3,
                                      .covered = count - 1,
                                      .nanoseconds = 900.0 * (double)count,
                                      .variance = 100,
                                      .mean = 900,
                                      .mean_variance = 100,
                                      .shortest = 900,
                                      .longest = 900 };
    ledger_writer_set_timings(run->writer, row, &timings);
}

/* A row of every family, whatever families there are, and of every type of probe. */
static void add_rows(struct run *run, uint32_t variant)
{
    for (enum ledger_family family = 0; family < LEDGER_FAMILY_COUNT; family++) {
        uint32_t row = add_row(run, family, variant);
        ledger_writer_add(run->writer, row, 900, 64);
        if (ledger_family_has(family, LEDGER_IN_RING))
            add_event(run, row);
        if (row != LEDGER_NO_ROW && variant % 2)
            add_sampled(run, row);
        if (row != LEDGER_NO_ROW)
            run->rows_used = MAX(run->rows_used, row + 1);
    }
}

/* Once as it is traced, and once as light mode tapes and times it. */
static void add_engine_step(struct run *run)
{
    static const char *const kernels[] = { "_prepare_prefill_inputs_kernel",
                                           "_prepare_pos_seq_lens_kernel",
                                           "reshape_and_cache_kernel_flash",
                                           "_post_update_kernel" };
    for (size_t i = 0; i < COUNT_OF(kernels); i++) {
        uint32_t row = ledger_writer_row(run->writer, LEDGER_KERNEL, kernels[i]);
        ledger_writer_add(run->writer, row, 900, 0);
        add_sampled(run, row);
        struct ledger_event events[2] = {
            { .start_ns = clock_unix_ns(), .nanoseconds = 900, .row = row, .extent = 9 },
        };
        events[1] = events[0];
        events[1].is_sample = events[1].is_taped = true;
        events[1].extent =
            tape_add(ledger_writer_memory(run->writer), ledger_writer_counter(run->writer, row), 9);
        ledger_writer_add_events(run->writer, events, COUNT_OF(events));
        run->events_used += COUNT_OF(events);
        run->places_used++;
        run->rows_used = MAX(run->rows_used, row + 1);
    }
}

/* A call two frames deep, which launches, waits, is sampled, and is where a thread stands. */
static void add_stack(struct run *run)
{
    uint32_t stack = LEDGER_NO_ROW, kernel = add_named(run, LEDGER_KERNEL, 0);
    for (uint32_t depth = 0; depth < 2; depth++)
        stack =
            ledger_writer_part(run->writer, LEDGER_STACK, add_named(run, LEDGER_FUNCTION, depth),
                               &(union ledger_detail){ .stack = { stack, 10 + depth } });
    uint32_t rows[] = {
        ledger_writer_part(run->writer, LEDGER_STACK_WORK, stack,
                           &(union ledger_detail){ .name_row = kernel }),
        ledger_writer_part(run->writer, LEDGER_STACK_WAIT, stack,
                           &(union ledger_detail){ .words = { 0 } }),
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        ledger_writer_add(run->writer, rows[i], 900, 0);
        if (rows[i] != LEDGER_NO_ROW)
            run->rows_used = MAX(run->rows_used, rows[i] + 1);
    }
    uint64_t settled_ns = clock_unix_ns() - 2 * CUDA_SETTLING_NS;
    struct ledger_event events[] = {
        { .start_ns = settled_ns, .nanoseconds = 1, .row = kernel },
        { .start_ns = settled_ns + 2,
          .nanoseconds = 900,
          .row = stack,
          .lane = 7,
          .device = LEDGER_SAMPLE_LEADS },
        { .start_ns = settled_ns + 3, .nanoseconds = 1, .row = kernel },
    };
    ledger_writer_add_events(run->writer, events, COUNT_OF(events));
    run->events_used += COUNT_OF(events);

    struct ledger_census census = { .taken_ns = clock_monotonic_ns(),
                                    .count = 1,
                                    .has_stacks = true };
    census.threads[0] = (struct ledger_thread){ .waiting_since_ns = 1,
                                                .id = 7,
                                                .stack_row = stack,
                                                .last_row = kernel,
                                                .looks_with_launches = 1,
                                                .name = "python" };
    ledger_writer_publish_census(run->writer, &census);

    union ledger_detail first_gpu = { .device_number = 1 };
    ledger_writer_add(run->writer,
                      ledger_writer_part(run->writer, LEDGER_STACK_TAKEN, stack, &first_gpu), 0, 9);
    ledger_writer_publish_holding(
        run->writer, 0,
        &(struct ledger_holding){
            .bytes = 9, .peak_bytes = 9, .refusals = 1, .refused_stack_row = stack });
}

static void work(struct run *run)
{
    static struct ledger_status status = {
        .has_cuda = true,
        .has_probes = true,
        .has_ranges = true,
        .has_estimates = true,
        .sampled_ns = { 900 },
        .tracing = LEDGER_TRACING_ON,
        .device_count = 1,
        .devices = { { .uuid = { 1 }, .used = true } },
        .tags = { { "process.rank", "0" } },
        .command = "python\0train.py",
        .command_size = sizeof("python\0train.py"),
        .notice_count = 1,
        .notices = { "a notice" },
    };
    for (uint32_t variant = 0; variant <= GRAPHSIGNAL_PROFILE; variant++)
        add_rows(run, variant);
    add_stack(run);
    add_engine_step(run);
    status.is_light = run->rounds % 3 == 2;
    add_event(run, LEDGER_NO_ROW);
    ledger_writer_add_wait(run->writer, LEDGER_WAIT_CONTEXT, 900);
    ledger_writer_open_wait(run->writer, LEDGER_WAIT_STREAM, clock_monotonic_ns());
    status.complete_until_ns = clock_monotonic_ns();
    status.elapsed_ns = status.traced_ns = ++run->rounds * NS_PER_S;
    ledger_writer_publish(run->writer, &status);
}

/* Each place is as large as its part in use, so that most writes meet something. */
static void scribble(struct run *run, size_t place, size_t offset, const uint8_t *bytes,
                     size_t size)
{
    struct ledger_memory *memory = run->memory;
    const struct {
        void *start;
        size_t size;
    } places[] = {
        { memory->ring, run->events_used * sizeof(*memory->ring) },
        { memory->rows, run->rows_used * sizeof(*memory->rows) },
        { memory->status, offsetof(struct ledger_status, devices[2]) },
        { memory->status, sizeof(memory->status) },
        { memory, offsetof(struct ledger_memory, status) },
        { memory->open_waits, sizeof(*memory->open_waits) },
        { &memory->events_reserved, sizeof(memory->events_reserved) },
        { memory + 1, NAMES_SIZE },
        { &memory->tape_length, (1 + run->places_used) * sizeof(*memory->tape) },
        { &memory->census_sequence, sizeof(uint64_t) + offsetof(struct ledger_census, threads[1]) },
        { memory->holdings, sizeof(*memory->holdings) },
    };
    place %= COUNT_OF(places);
    offset %= places[place].size;
    memcpy((char *)places[place].start + offset, bytes, MIN(size, places[place].size - offset));
}

static void take_step(struct run *run, enum step step)
{
    if (step == STEP_WORK) {
        work(run);
    } else if (step == STEP_DRAIN) {
        cuda_process_drain(run->process, &run->store);
    } else if (step == STEP_READ) {
        cuda_process_read(run->process, 1, &run->store, &run->gpus);
        history_add(&run->history, &run->store, clock_unix_ns());
    }
}

static void require_json(struct text *text)
{
    json_object *document = json_tokener_parse(text_string(text));
    REQUIRE(document && !text->failed);
    json_object_put(document);
    text_clear(text);
}

static void show_trace(const struct store *store, bool is_intact)
{
    struct text out = { 0 };
    struct trace *trace = trace_open(store, store->start_ns);
    REQUIRE(trace);
    while (trace_write_piece(trace, &out))
        continue;
    trace_close(trace);
    REQUIRE(!is_intact || strstr(text_string(&out), "\"k1\""));
    require_json(&out);
}

/* So that the inputs cannot drift away from these parts unnoticed. */
static void require_stacks_and_batches(const struct store *store)
{
    struct summary summary;
    struct whereabouts whereabouts;
    REQUIRE(summary_make(&summary, store) == 0 && whereabouts_find(store, &whereabouts) == 0);
    for (enum stack_kind kind = 0; kind < STACK_KIND_COUNT; kind++)
        REQUIRE(lines_first(&summary.lines.of[kind]));
    REQUIRE(whereabouts.groups.count && summary.batches.rows.count);
    whereabouts_clear(&whereabouts);
    summary_clear(&summary);
}

static void show(struct run *run)
{
    struct text out = { 0 }, problem = { 0 };
    struct symbol_cache symbols = { 0 };
    struct store window = { 0 }, reread = { 0 };
    REQUIRE(history_window(&run->history, &run->store, clock_unix_ns(), &window) == 0);
    signals_json_write(&window, &(struct selection){ .readable = &symbols }, &out);
    text_clear(&out);
    report_json_write(&run->store, 0, &out);
    require_json(&out);
    report_text_write(&run->store, 10, 80, &out);
    show_stacks(&run->store, &out);
    REQUIRE(!strchr(text_string(&out), '\x1b'));
    text_clear(&out);
    exposure_update(&run->store.metrics, 1);
    prometheus_write(&run->store, &symbols, &out);
    text_clear(&out);
    saved_run_write(&run->store, &out);
    REQUIRE(run_read(&out, &reread, &problem));
    text_clear(&out);
    store_clear(&reread);
    store_clear(&window);
    symbol_cache_clear(&symbols);
}

/* The input is a list of writes: a place and the step that follows, an offset, a size, the bytes.
 */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct run run = { .store.start_ns = clock_unix_ns() };
    REQUIRE(ledger_writer_open(&run.writer) == 0);
    int fd = ledger_writer_fd(run.writer);
    run.memory = mmap(NULL, MAPPED_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    REQUIRE(run.memory != MAP_FAILED);
    REQUIRE(cuda_process_open(&run.process, dup(fd), getpid(), getpid()) == 0);
    work(&run);

    for (size_t at = 0, steps = 0; at + WRITE_HEAD < size && steps < STEP_LIMIT; steps++) {
        const uint8_t *head = data + at;
        size_t length = MIN(1u + head[3] % 16, size - at - WRITE_HEAD);
        scribble(&run, head[0] % 16, (size_t)head[1] << 8 | head[2], head + WRITE_HEAD, length);
        take_step(&run, head[0] / 64);
        at += WRITE_HEAD + length;
    }
    /* Work is settled by the read after the one that finds it. */
    for (int reads = 0; size <= WRITE_HEAD && reads < 2; reads++)
        take_step(&run, STEP_READ);
    cuda_process_finish(run.process, &run.store, &run.gpus);
    cuda_process_close(run.process);
    show_trace(&run.store, size <= WRITE_HEAD);
    if (size <= WRITE_HEAD)
        require_stacks_and_batches(&run.store);
    show(&run);

    history_clear(&run.history);
    store_clear(&run.store);
    munmap(run.memory, MAPPED_SIZE);
    ledger_writer_discard(run.writer);
    return 0;
}
