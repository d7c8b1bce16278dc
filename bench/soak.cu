// A worker of soak.py: rounds of launches and replays, at a pace that leaves the GPU mostly idle.
// Usage: soak ROUNDS ROUND_MS LAUNCHES_OF_EACH_KERNEL REPLAYS COPY_BYTES
#include "../tests/gpu/programs/common.cuh"

#include <array>
#include <chrono>
#include <thread>
#include <unistd.h>
#include <utility>

constexpr int KERNELS = 1024;
constexpr int DURATIONS = 8;
constexpr int NODES = 4;

template <int Number> __global__ void soak(int nanoseconds)
{
    spin(nanoseconds);
}

template <int... Numbers> static auto all_kernels(std::integer_sequence<int, Numbers...>)
{
    return std::array<void (*)(int), KERNELS>{ soak<Numbers>... };
}

int main(int argc, char **argv)
{
    if (argc != 6)
        return 2;
    int rounds = atoi(argv[1]), launches = atoi(argv[3]), replays = atoi(argv[4]);
    std::chrono::milliseconds period(atoi(argv[2]));
    size_t bytes = atoi(argv[5]);

    auto kernels = all_kernels(std::make_integer_sequence<int, KERNELS>());
    cudaStream_t stream = new_stream();
    void *host, *device;
    CHECK(cudaMallocHost(&host, bytes));
    CHECK(cudaMalloc(&device, bytes));
    auto nodes = [&] {
        for (int i = 0; i < NODES; i++)
            kernels[i]<<<1, 1, 0, stream>>>(0);
    };
    cudaGraphExec_t graph = replays ? instantiate(stream, nodes) : nullptr;
    printf("pid %d\n", getpid());
    fflush(stdout);

    auto due = std::chrono::steady_clock::now();
    for (int round = 0; round < rounds; round++) {
        for (auto kernel : kernels)
            for (int i = 0; i < launches; i++)
                kernel<<<1, 1, 0, stream>>>(round % DURATIONS * 500);
        CHECK(cudaGetLastError());
        for (int i = 0; i < replays; i++)
            CHECK(cudaGraphLaunch(graph, stream));
        CHECK(cudaMemcpyAsync(device, host, bytes, cudaMemcpyHostToDevice, stream));
        CHECK(cudaStreamSynchronize(stream));
        std::this_thread::sleep_until(due += period);
    }
}
