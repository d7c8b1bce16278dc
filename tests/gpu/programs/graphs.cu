// Graphs with known structures and replay counts. The first argument picks the case.
#include "common.cuh"

#include <chrono>
#include <cstring>

__global__ void tick()
{
    spin(20000);
}

__global__ void add(float *value)
{
    *value += 1;
}

__global__ void scale(float *value)
{
    *value *= 2;
}

extern "C" __global__ void step_10ms()
{
    spin(10000000);
}

static void two_structures(cudaStream_t stream, float *values)
{
    cudaGraphExec_t steady = instantiate(stream, [&] { tick<<<1, 1, 0, stream>>>(); });
    for (int i = 0; i < 1000; i++) {
        float *value = values + i % 2;
        auto work = [&] {
            CHECK(cudaMemsetAsync(value, 0, sizeof(*value), stream));
            add<<<1, 1, 0, stream>>>(value);
            add<<<1, 1, 0, stream>>>(value);
            scale<<<1, 1, 0, stream>>>(value);
        };
        cudaGraphExec_t recaptured = instantiate(stream, work);
        CHECK(cudaGraphLaunch(recaptured, stream));
        value = values + (i + 1) % 2;
        update(recaptured, stream, work);
        CHECK(cudaGraphLaunch(recaptured, stream));
        CHECK(cudaGraphExecDestroy(recaptured));
        CHECK(cudaGraphLaunch(steady, stream));
    }
}

// The first replays are still queued when their graph is given another kernel.
static void swapped_kernel(cudaStream_t stream, float *values)
{
    cudaGraphExec_t executable = instantiate(stream, [&] { add<<<1, 1, 0, stream>>>(values); });
    step_10ms<<<1, 1, 0, stream>>>();
    for (int i = 0; i < 3; i++)
        CHECK(cudaGraphLaunch(executable, stream));
    update(executable, stream, [&] { tick<<<1, 1, 0, stream>>>(); });
    for (int i = 0; i < 5; i++)
        CHECK(cudaGraphLaunch(executable, stream));
}

// As an engine that overlaps its steps: the next ones are queued before the last is waited for.
static void never_draining(cudaStream_t stream)
{
    cudaGraphExec_t step = instantiate(stream, [&] { step_10ms<<<1, 1, 0, stream>>>(); });
    cudaEvent_t done[4];
    for (cudaEvent_t &event : done)
        CHECK(cudaEventCreate(&event));
    for (int i = 0; i < 900; i++) {
        if (i >= 4) {
            CHECK(cudaEventSynchronize(done[i % 4]));
            std::chrono::duration<double> now = std::chrono::system_clock::now().time_since_epoch();
            printf("%f\n", now.count());
        }
        CHECK(cudaGraphLaunch(step, stream));
        CHECK(cudaEventRecord(done[i % 4], stream));
    }
}

int main(int, char **argv)
{
    cudaStream_t stream = new_stream();
    float *values;
    CHECK(cudaMalloc(&values, 2 * sizeof(float)));
    if (!strcmp(argv[1], "two"))
        two_structures(stream, values);
    else if (!strcmp(argv[1], "swap"))
        swapped_kernel(stream, values);
    else
        never_draining(stream);
    CHECK(cudaStreamSynchronize(stream));
}
