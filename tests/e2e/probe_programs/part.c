/* One of several files or libraries that share a counter. */
#include <graphsignal/probe.h>

#ifdef COUNT_WHEN_UNLOADED
__attribute__((destructor))
#endif
void count_in_part(void)
{
    graphsignal_add(graphsignal_probe_register("calls", GRAPHSIGNAL_COUNTER, NULL, NULL, 0), 10);
}
