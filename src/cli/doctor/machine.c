#include "cli/doctor/machine.h"

#include "base/text.h"
#include "cli/doctor/cuda_api.h"
#include "launcher/environment.h"
#include "launcher/listener.h"
#include "sources/nvml/api.h"

#include <errno.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>

#define OLDEST_DRIVER 12000

static bool load_driver(struct examination *examination, struct cuda_api *cuda)
{
    unsetenv(VARIABLE_INJECTION); /* Whichever tool it names, this process is not its workload. */
    const char *problem = cuda_api_load(cuda);
    if (problem)
        diagnose(examination, VERDICT_FAILED,
                 "Install NVIDIA's driver; in a container, pass the GPUs in (docker run --gpus "
                 "all).",
                 "%s", problem);
    return !problem;
}

void check_driver(struct examination *examination)
{
    struct cuda_api cuda;
    if (!load_driver(examination, &cuda))
        return;
    int version = 0;
    CUresult result = cuda.cuDriverGetVersion(&version);
    bool old = version < OLDEST_DRIVER;
    if (result != CUDA_SUCCESS)
        diagnose_message(examination, VERDICT_FAILED,
                         cuda_api_explain(&cuda, "Asking for its version", result));
    else
        diagnose(examination, old ? VERDICT_FAILED : VERDICT_OK,
                 old ? "CUPTI 12 needs CUDA 12; upgrade to driver 525 or later." : NULL,
                 "It runs CUDA up to %d.%d", version / 1000, version % 1000 / 10);
}

void check_gpus(struct examination *examination)
{
    struct cuda_api cuda;
    if (!load_driver(examination, &cuda))
        return;
    int count = 0;
    char name[256] = "";
    CUdevice first;
    CUresult result;
    if ((result = cuda.cuInit(0)) || (result = cuda.cuDeviceGetCount(&count)) ||
        (result = cuda.cuDeviceGet(&first, 0)) ||
        (result = cuda.cuDeviceGetName(name, sizeof(name), first)))
        diagnose_message(examination, VERDICT_FAILED,
                         cuda_api_explain(&cuda, "Starting CUDA", result));
    else
        diagnose(examination, VERDICT_OK, NULL, "%d visible%s %s", count,
                 count > 1 ? ", the first being" : ":", name);
}

void check_nvml(struct examination *examination)
{
    char problem[DIAGNOSIS_SIZE];
    unsigned count = 0;
    if (!nvml_start(problem, sizeof(problem)))
        diagnose_message(examination, VERDICT_WARNING, problem);
    else if (nvml.nvmlDeviceGetCount(&count) != NVML_SUCCESS || !count)
        diagnose(examination, VERDICT_WARNING, "See whether nvidia-smi lists any.",
                 "It sees no GPU");
    else
        diagnose(examination, VERDICT_OK, NULL, "It sees %u GPU%s", count, count > 1 ? "s" : "");
    if (!count)
        diagnose(examination, VERDICT_WARNING, NULL, "There will be no gpu_* metrics");
}

void check_injection(struct examination *examination)
{
    struct run run = { .settings = &examination->settings };
    channel_create(&run.channel);
    const char *problem = environment_prepare(&run);
    if (problem)
        diagnose_message(examination, VERDICT_FAILED, problem);
    else
        diagnose(examination, VERDICT_OK, NULL, "%s", getenv(VARIABLE_INJECTION));
}

void check_port(struct examination *examination)
{
    const char *host = examination->settings.listen_host;
    unsigned wanted = examination->settings.listen_port;
    struct sockaddr_in6 address = { 0 }; /* Both families keep the port in the same place. */
    int fd = listener_open(&examination->settings);
    if (fd < 0 || getsockname(fd, (struct sockaddr *)&address, &(socklen_t){ sizeof(address) })) {
        diagnose(examination, VERDICT_FAILED,
                 fd == -EADDRNOTAVAIL ? "Give --listen-host an address of this machine."
                                      : "Choose another with --listen-port; 0 takes any.",
                 "Cannot listen on %s:%u: %s", host, wanted, strerror(fd < 0 ? -fd : errno));
        return;
    }
    unsigned port = ntohs(address.sin6_port);
    if (wanted && port != wanted)
        diagnose(examination, VERDICT_WARNING,
                 "Point readers at that port, or choose one with --listen-port.",
                 "%s:%u is busy, so a run would take port %u", host, wanted, port);
    else
        diagnose(examination, VERDICT_OK, NULL, "%s:%u is free", host, port);
}
