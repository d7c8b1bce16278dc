// Prints how many bytes the heap and the resident memory grow by for each launch or replay.
// Usage: growth eager|default-stream|after-capture|after-capture-elsewhere|replay
#include "common.cuh"

#include <cstring>
#include <malloc.h>
#include <thread>
#include <unistd.h>

constexpr int COUNT = 200000;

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
    cudaStream_t stream = strcmp(argv[1], "default-stream") ? new_stream() : nullptr;
    auto launch = [&] { nothing<<<1, 1, 0, stream>>>(); };
    bool replay = !strcmp(argv[1], "replay");
    cudaGraphExec_t graph = nullptr;
    if (replay || !strcmp(argv[1], "after-capture"))
        graph = instantiate(stream, launch);
    if (!strcmp(argv[1], "after-capture-elsewhere"))
        std::thread([&] { instantiate(stream, launch); }).join();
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
