/* probe_cost.c: prints the nanoseconds that one use of each host probe takes. */
#include <graphsignal/probe.h>

#include <stdio.h>

#define USES 20000000
#define ROUNDS 5

static void use_counter(graphsignal_probe_entry *entry)
{
    for (uint64_t i = 0; i < USES; i++)
        graphsignal_add(entry, i);
}

static void use_histogram(graphsignal_probe_entry *entry)
{
    for (uint64_t i = 0; i < USES; i++)
        graphsignal_record(entry, i * 2654435761u % 1000000);
}

static void measure(const char *name, graphsignal_instrument_type type,
                    void (*use)(graphsignal_probe_entry *entry))
{
    graphsignal_probe_entry *entry = graphsignal_probe_register(name, type, NULL, NULL, 0);
    uint64_t best = UINT64_MAX;
    for (int round = 0; round < ROUNDS; round++) {
        uint64_t began = graphsignal_now_ns();
        use(entry);
        uint64_t took = graphsignal_now_ns() - began;
        best = took < best ? took : best;
    }
    printf("%s: %f\n", name, (double)best / USES);
}

int main(void)
{
    measure("graphsignal_add", GRAPHSIGNAL_COUNTER, use_counter);
    measure("graphsignal_record", GRAPHSIGNAL_HISTOGRAM, use_histogram);
    return 0;
}
