// A kernel with two regions of known length. With "reset", it ends by resetting the GPU.
#include "common.cuh"

#include <chrono>
#include <cstring>
#include <graphsignal/probe_cuda.h>
#include <unistd.h>

extern "C" __global__ void probed(graphsignal_instrument_data *first,
                                  graphsignal_instrument_data *second)
{
    {
        GRAPHSIGNAL_BLOCK_SCOPE(first);
        spin(50000);
    }
    GRAPHSIGNAL_BLOCK_SCOPE(second);
    spin(100000);
}

extern "C" __global__ void two_probed(graphsignal_instrument_data *probe)
{
    for (int region = 0; region < 2; region++) {
        GRAPHSIGNAL_BLOCK_SCOPE(probe);
        spin(50000);
    }
}

extern "C" __global__ void two_plain()
{
    for (int region = 0; region < 2; region++)
        spin(50000);
}

extern "C" __global__ void by_warp(graphsignal_instrument_data *probe)
{
    GRAPHSIGNAL_WARP_SCOPE(probe);
}

int main(int, char **argv)
{
    cudaStream_t stream = new_stream();
    for (int i = 0; i < 200; i++) {
        probed<<<100, 128, 0, stream>>>(graphsignal_device_probe("eager_first"),
                                        graphsignal_device_probe("eager_second"));
        two_probed<<<528, 128, 0, stream>>>(graphsignal_device_probe("cost"));
        two_plain<<<528, 128, 0, stream>>>();
    }

    // The strictest kind of capture: probes are registered during it, and read during it.
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    probed<<<100, 128, 0, stream>>>(graphsignal_device_probe("graph_first"),
                                    graphsignal_device_probe("graph_second"));
    usleep(2500000);
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&executable, graph, 0));
    for (int i = 0; i < 300; i++)
        CHECK(cudaGraphLaunch(executable, stream));
    by_warp<<<3, dim3(16, 8), 0, stream>>>(graphsignal_device_probe("warps"));
    CHECK(cudaDeviceSynchronize());
    CHECK(cudaGetLastError());
    if (!strcmp(argv[1], "reset")) {
        CHECK(cudaDeviceReset());
        void *reused;
        CHECK(cudaMalloc(&reused, 1 << 20));
        usleep(1200000);
    }
}
