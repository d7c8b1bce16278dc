#include "sources/nvml/visible.h"

#include <stdlib.h>
#include <string.h>

static const char *const local_rank_variables[] = { "LOCAL_RANK", "SLURM_LOCALID",
                                                    "NCCL_LOCAL_RANK",
                                                    "OMPI_COMM_WORLD_LOCAL_RANK" };

static const struct gpu *card_at(const struct list *cards, size_t index)
{
    return cards->items[index];
}

/* NVML counts in bus order. CUDA puts the fastest first, which is the same among equals. */
static bool orders_agree(const struct list *cards)
{
    const char *order = getenv("CUDA_DEVICE_ORDER");
    if (order && strcmp(order, "PCI_BUS_ID") == 0)
        return true;
    for (size_t i = 1; i < cards->count; i++) {
        const char *name = tags_get(&card_at(cards, 0)->attributes, "device.name");
        if (!name || !tags_has(&card_at(cards, i)->attributes, "device.name", name))
            return false;
    }
    return true;
}

static const char *resolve_entry(const struct list *cards, const char *entry)
{
    uint64_t index;
    if (string_to_u64(entry, UINT32_MAX, &index) == 0)
        return index < cards->count && orders_agree(cards) ? card_at(cards, index)->uuid : NULL;
    if (string_starts_with(entry, "MIG-"))
        return entry;

    const char *found = NULL;
    for (size_t i = 0; string_starts_with(entry, "GPU-") && i < cards->count; i++) {
        if (!string_starts_with(card_at(cards, i)->uuid, entry))
            continue;
        if (found)
            return NULL;
        found = card_at(cards, i)->uuid;
    }
    return found;
}

static bool read_local_rank(uint64_t *rank)
{
    for (size_t i = 0; i < COUNT_OF(local_rank_variables); i++) {
        const char *value = getenv(local_rank_variables[i]);
        if (value && value[0])
            return string_to_u64(value, UINT32_MAX, rank) == 0;
    }
    return false;
}

void visible_gpus(const struct list *cards, struct gpu_users *out)
{
    const char *variable = getenv("CUDA_VISIBLE_DEVICES");
    for (size_t i = 0; !variable && i < cards->count; i++)
        gpu_users_add(out, card_at(cards, i)->uuid, 0);

    /* As in CUDA, the list ends at the first entry that names no GPU. */
    char *entries = variable ? strdup(variable) : NULL;
    const char *uuid;
    for (char *rest = entries, *entry;
         (entry = strsep(&rest, ",")) && (uuid = resolve_entry(cards, entry + strspn(entry, " ")));)
        gpu_users_add(out, uuid, 0);
    free(entries);

    uint64_t rank;
    if (read_local_rank(&rank) && rank < out->gpu_count && (variable || orders_agree(cards))) {
        memmove(out->uuids[0], out->uuids[rank], GPU_UUID_SIZE);
        out->gpu_count = 1;
    }
}
