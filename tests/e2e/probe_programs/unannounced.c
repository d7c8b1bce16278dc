/* Fills a registry by its offsets, without our headers, and never calls the profiler. */
#include <stdint.h>
#include <string.h>

uint64_t __graphsignal_probe_registry_v1[3244072 / 8];
static uint64_t counter[2088 / 8];

__attribute__((constructor)) static void count(void)
{
    char *registry = (char *)__graphsignal_probe_registry_v1, *entry = registry + 40;
    counter[32 / 8] = 42;
    memcpy(registry, (uint32_t[]){ 0x47535052, 2 }, 8);
    memcpy(entry, (int32_t[]){ 1, 0, -1, 1 }, 16);
    memcpy(entry + 16, "foreign", sizeof("foreign"));
    memcpy(entry + 144, "from", sizeof("from"));
    memcpy(entry + 272, "afar", sizeof("afar"));
    memcpy(entry + 784, &(void *){ counter }, 8);
    __atomic_store_n(&__graphsignal_probe_registry_v1[32 / 8], 1, __ATOMIC_RELEASE);
}

int cuInit(unsigned flags);

int main(void)
{
    return cuInit(0);
}
