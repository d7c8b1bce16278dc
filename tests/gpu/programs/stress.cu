// Eight threads keep their streams busy until stdin closes, then check what they computed.
// With "graphs" they also capture, instantiate, update, replay and destroy graphs all the while.
// With "replays" each makes one graph, and goes on replaying it.
#include "common.cuh"

#include <atomic>
#include <cstring>
#include <thread>
#include <vector>

constexpr int THREADS = 8;

extern "C" __global__ void eager(unsigned *count)
{
    *count += 1;
}

extern "C" __global__ void in_graph(unsigned *count)
{
    *count += 1;
    spin(2000);
}

static std::atomic<bool> stop;
static std::atomic<long> launches, replays;

static void work(cudaStream_t stream, unsigned *count, const char *how, int thread)
{
    bool churns = !strcmp(how, "graphs"), graphs = churns || !strcmp(how, "replays");
    auto nodes = [&] {
        in_graph<<<1, 1, 0, stream>>>(count);
        in_graph<<<1, 1, 0, stream>>>(count);
    };
    cudaGraphExec_t lasting = graphs ? instantiate(stream, nodes) : nullptr;
    unsigned launched = 0, replayed = 0, result = 0;
    for (int round = 1; !stop; round++) {
        for (int i = 0; i < 10; i++, launched++)
            eager<<<1, 1, 0, stream>>>(count);
        CHECK(cudaGetLastError());
        if (!graphs)
            continue;
        for (int i = 0; i < 20; i++, replayed++)
            CHECK(cudaGraphLaunch(lasting, stream));
        if (churns && round % (1 + thread * 4) == 0) {
            cudaGraphExec_t fleeting = instantiate(stream, nodes);
            CHECK(cudaGraphLaunch(fleeting, stream));
            update(fleeting, stream, nodes);
            CHECK(cudaGraphLaunch(fleeting, stream));
            CHECK(cudaGraphExecDestroy(lasting));
            lasting = fleeting;
            replayed += 2;
        }
        if (round % 4 == 0)
            CHECK(cudaStreamSynchronize(stream));
    }
    CHECK(cudaMemcpyAsync(&result, count, sizeof(result), cudaMemcpyDeviceToHost, stream));
    CHECK(cudaStreamSynchronize(stream));
    if (result != launched + 2 * replayed) {
        fprintf(stderr, "wrong result: %u, not %u\n", result, launched + 2 * replayed);
        exit(1);
    }
    launches += launched;
    replays += replayed;
}

int main(int, char **argv)
{
    unsigned *counts;
    CHECK(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync));
    CHECK(cudaMalloc(&counts, THREADS * sizeof(*counts)));
    CHECK(cudaMemset(counts, 0, THREADS * sizeof(*counts)));
    cudaStream_t streams[THREADS];
    for (cudaStream_t &stream : streams)
        stream = new_stream();
    CHECK(cudaDeviceSynchronize());

    std::vector<std::thread> threads;
    for (int i = 0; i < THREADS; i++)
        threads.emplace_back(work, streams[i], counts + i, argv[1], i);
    puts("ready");
    fflush(stdout);
    while (getchar() != EOF)
        continue;
    stop = true;
    for (std::thread &thread : threads)
        thread.join();
    printf("%ld %ld\n", launches.load(), replays.load());
}
