// Probes inside a kernel: which of its two stages takes the time? docs/probes.md walks through it.
#include <graphsignal/probe_cuda.h>

#include <cstdio>

__global__ void two_stages(float *values, graphsignal_instrument_data *mix,
                           graphsignal_instrument_data *squash)
{
    float &value = values[blockIdx.x * blockDim.x + threadIdx.x];
    {
        GRAPHSIGNAL_BLOCK_SCOPE(mix);
        for (int i = 0; i < 2000; i++)
            value = value * 0.5f + 1;
    }
    {
        GRAPHSIGNAL_BLOCK_SCOPE(squash);
        for (int i = 0; i < 2000; i++)
            value = tanhf(value) + 1;
    }
}

int main()
{
    float *values = nullptr;
    cudaMalloc(&values, 64 * 256 * sizeof(float));
    cudaMemset(values, 0, 64 * 256 * sizeof(float));
    graphsignal_instrument_data *mix = graphsignal_device_probe("demo_mix_nanoseconds");
    graphsignal_instrument_data *squash = graphsignal_device_probe("demo_squash_nanoseconds");
    for (int i = 0; i < 100; i++)
        two_stages<<<64, 256>>>(values, mix, squash);
    cudaError_t result = cudaDeviceSynchronize();
    printf("%s\n", cudaGetErrorString(result));
    return result != cudaSuccess;
}
