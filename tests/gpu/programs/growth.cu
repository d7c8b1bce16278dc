// Prints how many bytes the heap and the resident memory grow by for each launch or replay.
// Usage: growth eager|eager-after-capture|replay
#include "common.cuh"

#include <cstring>
#include <malloc.h>
#include <unistd.h>

constexpr int COUNT = 400000;

extern "C" __global__ void nothing()
{
}

static double resident()
{
    long pages = 0;
    FILE *statm = fopen("/proc/self/statm", "r");
    if (!statm || fscanf(statm, "%*d %ld", &pages) != 1)
        exit(1);
    fclose(statm);
    return (double)pages * sysconf(_SC_PAGESIZE);
}

int main(int, char **argv)
{
    cudaStream_t stream = new_stream();
    auto launch = [&] { nothing<<<1, 1, 0, stream>>>(); };
    cudaGraphExec_t graph = strcmp(argv[1], "eager") ? instantiate(stream, launch) : nullptr;
    bool replay = !strcmp(argv[1], "replay");
    double heap[2], memory[2];
    for (int half = 0; half < 2; half++) { // The first fills every pool and ring.
        for (int i = 0; i < COUNT; i++) {
            if (replay)
                CHECK(cudaGraphLaunch(graph, stream));
            else
                launch();
        }
        CHECK(cudaStreamSynchronize(stream));
        usleep(1200000);
        heap[half] = mallinfo2().uordblks + mallinfo2().hblkhd;
        memory[half] = resident();
    }
    printf("%.2f %.2f\n", (heap[1] - heap[0]) / COUNT, (memory[1] - memory[0]) / COUNT);
}
