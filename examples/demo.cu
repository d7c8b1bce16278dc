// A small CUDA program to profile: it smooths a signal, first kernel by kernel, then as a graph.
#include <cstdio>
#include <cstdlib>
#include <cuda_runtime.h>
#include <vector>

constexpr int SIZE = 1 << 24;
constexpr int THREADS = 256;

__global__ void blur(const float *in, float *out)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = (in[(i + SIZE - 1) % SIZE] + in[i] + in[(i + 1) % SIZE]) / 3;
}

__global__ void soften(const float *in, float *out)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float value = in[i];
    for (int round = 0; round < 20; round++)
        value = tanhf(value) + value / 8;
    out[i] = value;
}

static void check(cudaError_t result)
{
    if (result != cudaSuccess) {
        fprintf(stderr, "demo: %s\n", cudaGetErrorString(result));
        exit(1);
    }
}

int main()
{
    std::vector<float> host(SIZE, 1);
    float *signal, *scratch;
    cudaStream_t stream;
    check(cudaMalloc(&signal, SIZE * sizeof(float)));
    check(cudaMalloc(&scratch, SIZE * sizeof(float)));
    check(cudaStreamCreate(&stream));
    check(cudaMemsetAsync(scratch, 0, SIZE * sizeof(float), stream));
    check(cudaMemcpyAsync(signal, host.data(), SIZE * sizeof(float), cudaMemcpyDefault, stream));

    auto step = [&] {
        blur<<<SIZE / THREADS, THREADS, 0, stream>>>(signal, scratch);
        soften<<<SIZE / THREADS, THREADS, 0, stream>>>(scratch, signal);
    };
    for (int i = 0; i < 5000; i++)
        step();
    check(cudaStreamSynchronize(stream));

    cudaGraph_t graph;
    cudaGraphExec_t replayable;
    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    step();
    check(cudaStreamEndCapture(stream, &graph));
    check(cudaGraphInstantiate(&replayable, graph, 0));
    for (int i = 0; i < 3000; i++)
        check(cudaGraphLaunch(replayable, stream));

    check(cudaMemcpyAsync(host.data(), signal, SIZE * sizeof(float), cudaMemcpyDefault, stream));
    check(cudaStreamSynchronize(stream));
    printf("demo: the signal settled at %.4f\n", host[0]);
}
