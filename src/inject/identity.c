#include "inject/identity.h"

#include "base/file.h"
#include "base/text.h"
#include "inject/driver.h"
#include "inject/status.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* Each tag takes the first of its variables that is not empty. */
static const struct {
    const char *tag;
    const char *variables[4];
} rank_tags[LEDGER_TAGS] = {
    { "process.rank", { "RANK", "NCCL_RANK", "SLURM_PROCID", "OMPI_COMM_WORLD_RANK" } },
    { "process.local_rank",
      { "LOCAL_RANK", "NCCL_LOCAL_RANK", "SLURM_LOCALID", "OMPI_COMM_WORLD_LOCAL_RANK" } },
    { "process.world_size", { "WORLD_SIZE", "OMPI_COMM_WORLD_SIZE", "SLURM_NTASKS" } },
    { "process.local_world_size",
      { "LOCAL_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_SIZE", "SLURM_NTASKS_PER_NODE" } },
    { "distributed.master_addr", { "MASTER_ADDR" } },
    { "distributed.master_port", { "MASTER_PORT" } },
    { "slurm.job_id", { "SLURM_JOB_ID", "SLURM_JOBID" } },
    { "slurm.step_id", { "SLURM_STEP_ID", "SLURM_STEPID" } },
    { "slurm.node_id", { "SLURM_NODEID" } },
    { "slurm.node_count", { "SLURM_NNODES", "SLURM_JOB_NUM_NODES" } },
};

static int device_count;
static _Atomic uint64_t used_devices;
_Static_assert(LEDGER_DEVICES <= 64, "one bit for each device");

void identity_record_start(void)
{
    identity_refresh_title();
    struct ledger_status *status = status_edit();
    memcpy(status->command, status->title, sizeof(status->command));
    status->command_size = status->title_size;
    for (size_t i = 0; i < LEDGER_TAGS; i++) {
        char *value = status->tags[i].value;
        string_copy(status->tags[i].key, sizeof(status->tags[i].key), rank_tags[i].tag);
        for (size_t j = 0; j < 4 && rank_tags[i].variables[j] && !value[0]; j++)
            string_copy(value, sizeof(status->tags[i].value), getenv(rank_tags[i].variables[j]));
    }
    status_publish();
}

void identity_refresh_title(void)
{
    char title[sizeof(((struct ledger_status *)NULL)->title)];
    ssize_t size = file_read_start("/proc/self/cmdline", title, sizeof(title));
    if (size <= 0)
        return;
    struct ledger_status *status = status_edit();
    memcpy(status->title, title, (size_t)size + 1);
    status->title_size = (uint32_t)size;
    status_publish();
}

void identity_use_device(uint32_t ordinal)
{
    if (ordinal < LEDGER_DEVICES &&
        !(atomic_load_explicit(&used_devices, memory_order_relaxed) >> ordinal & 1))
        atomic_fetch_or(&used_devices, UINT64_C(1) << ordinal);
}

/* Only the driver knows which GPUs hide behind this process's ordinals. */
static bool list_devices(void)
{
    int count;
    if (!driver.cuDeviceGetCount || !driver.cuDeviceGet || !driver.cuDeviceGetUuid ||
        driver.cuDeviceGetCount(&count) != CUDA_SUCCESS)
        return false; /* As long as cuInit has not returned. */

    struct ledger_device devices[LEDGER_DEVICES] = { 0 };
    device_count = count = MIN(count, LEDGER_DEVICES);
    for (int ordinal = 0; ordinal < count; ordinal++) {
        CUdevice device;
        CUuuid uuid, card;
        if (driver.cuDeviceGet(&device, ordinal) != CUDA_SUCCESS ||
            driver.cuDeviceGetUuid(&uuid, device) != CUDA_SUCCESS)
            continue;
        memcpy(devices[ordinal].uuid, uuid.bytes, sizeof(uuid.bytes));
        devices[ordinal].is_mig = driver.get_card_uuid &&
                                  driver.get_card_uuid(&card, device) == CUDA_SUCCESS &&
                                  memcmp(card.bytes, uuid.bytes, sizeof(uuid.bytes)) != 0;
    }
    struct ledger_status *status = status_edit();
    memcpy(status->devices, devices, sizeof(devices));
    status->device_count = (uint32_t)count;
    status_publish();
    return true;
}

void identity_look_for_contexts(void)
{
    for (int ordinal = 0; ordinal < device_count && driver.cuDevicePrimaryCtxGetState; ordinal++) {
        CUdevice device;
        unsigned flags;
        int active = 0;
        if (!(atomic_load(&used_devices) >> ordinal & 1) &&
            driver.cuDeviceGet(&device, ordinal) == CUDA_SUCCESS &&
            driver.cuDevicePrimaryCtxGetState(device, &flags, &active) == CUDA_SUCCESS && active)
            identity_use_device((uint32_t)ordinal);
    }
}

bool identity_refresh_devices(void)
{
    static bool listed;
    static uint64_t published;
    listed = listed || list_devices();
    uint64_t used = atomic_load(&used_devices);
    if (!listed || used == published)
        return listed;

    struct ledger_status *status = status_edit();
    for (int ordinal = 0; ordinal < LEDGER_DEVICES; ordinal++)
        status->devices[ordinal].used = used >> ordinal & 1;
    status_publish();
    published = used;
    return true;
}
