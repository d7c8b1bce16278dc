/* Counts once, then calls and unloads each library that it is given. Only its main thread ends. */
#include <graphsignal/probe.h>

#undef NDEBUG
#include <assert.h>
#include <dlfcn.h>
#include <pthread.h>

void count_in_part(void);

int main(int argc, char **argv)
{
    graphsignal_add(graphsignal_probe_register("calls", GRAPHSIGNAL_COUNTER, NULL, NULL, 0), 1);
    count_in_part();
    for (int i = 1; i < argc; i++) {
        void *library = dlopen(argv[i], RTLD_NOW | RTLD_LOCAL);
        assert(library);
        void (*count)(void) = (void (*)(void))dlsym(library, "count_in_part");
        if (!strstr(argv[i], "uncalled"))
            count();
        dlclose(library);
    }
    pthread_exit(NULL);
}
