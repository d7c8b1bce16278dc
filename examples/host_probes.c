/* Probes on the host. docs/probes.md walks through it. */
#include <graphsignal/probe.h>

#include <stdio.h>

static unsigned collatz_steps(unsigned long long number)
{
    GRAPHSIGNAL_SCOPE("demo_search_nanoseconds");
    unsigned steps = 0;
    for (; number != 1; steps++)
        number = number % 2 ? 3 * number + 1 : number / 2;
    return steps;
}

int main(void)
{
    graphsignal_probe_entry *numbers =
        graphsignal_probe_register("demo_numbers", GRAPHSIGNAL_COUNTER, NULL, NULL, 0);
    graphsignal_probe_entry *record =
        graphsignal_probe_register("demo_most_steps", GRAPHSIGNAL_GAUGE, NULL, NULL, 0);
    graphsignal_probe_entry *by_parity =
        graphsignal_probe_register("demo_steps", GRAPHSIGNAL_PROFILE, NULL, NULL, 0);

    unsigned most = 0;
    for (unsigned number = 1; number <= 100000; number++) {
        unsigned steps = collatz_steps(number);
        most = steps > most ? steps : most;
        graphsignal_add(numbers, 1);
        graphsignal_set(record, most);
        graphsignal_profile_add_by_name(by_parity, number % 2 ? "odd" : "even", steps);
    }
    printf("at most %u steps\n", most);
    return 0;
}
