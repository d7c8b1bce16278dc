#include "sources/gpu_users.h"

#include "base/text.h"

#include <string.h>

void gpu_users_add(struct gpu_users *users, const char *uuid, pid_t pid)
{
    size_t gpu = 0;
    while (gpu < users->gpu_count && strcmp(users->uuids[gpu], uuid) != 0)
        gpu++;
    if (gpu == GPU_LIMIT)
        return;
    if (gpu == users->gpu_count)
        string_copy(users->uuids[users->gpu_count++], GPU_UUID_SIZE, uuid);
    if (pid && users->user_count < GPU_USER_LIMIT) {
        users->users[users->user_count].pid = pid;
        users->users[users->user_count++].gpu = gpu;
    }
}
