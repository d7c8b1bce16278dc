/* gpu_users.h: which GPUs the workload has used, and which of its live processes use them. */
#ifndef SOURCES_GPU_USERS_H
#define SOURCES_GPU_USERS_H

#include <stddef.h>
#include <sys/types.h>

#define GPU_LIMIT 64
#define GPU_USER_LIMIT 256
#define GPU_UUID_SIZE 48

struct gpu_users {
    char uuids[GPU_LIMIT][GPU_UUID_SIZE]; /* As NVML spells them. Never removed. */
    size_t gpu_count;
    struct {
        pid_t pid;
        size_t gpu; /* In `uuids`. */
    } users[GPU_USER_LIMIT];
    size_t user_count;
};

/* A pid of 0 adds the GPU alone. */
void gpu_users_add(struct gpu_users *users, const char *uuid, pid_t pid);

#endif
