// A worker whose step is 1,000 launches of an empty kernel. It talks as torch_worker.py does.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cuda_runtime.h>
#include <unistd.h>
#include <vector>

__global__ void nothing()
{
}

static long long now()
{
    return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

static long long step(cudaStream_t stream)
{
    long long started = now();
    for (int i = 0; i < 1000; i++)
        nothing<<<1, 1, 0, stream>>>();
    if (cudaStreamSynchronize(stream) != cudaSuccess)
        exit(1);
    return now() - started;
}

int main()
{
    cudaStream_t stream;
    if (cudaStreamCreate(&stream) != cudaSuccess)
        return 1;
    step(stream);
    printf("@ %d\n", getpid());
    size_t steps;
    for (long long until; fflush(stdout), scanf("%*s %zu %lld", &steps, &until) == 2;) {
        step(stream);
        std::vector<long long> times;
        while (times.size() < steps || now() < until)
            times.push_back(step(stream));
        printf("@");
        for (long long time : times)
            printf(" %lld", time);
        printf("\n");
    }
}
