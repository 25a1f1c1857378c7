/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A variable that has nothing to hide is unset, also where Slurm's gres/gpu has set it. mpirun then
 * has nothing to copy, and a rank on another node keeps the value that was written there.
 */
#include "binding/nvidia_amd.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "job/job_env.h"

#define CUDA_VARIABLE "CUDA_VISIBLE_DEVICES"
#define HIP_VARIABLE "HIP_VISIBLE_DEVICES"
#define ROCR_VARIABLE "ROCR_VISIBLE_DEVICES"

static bool is_in_share(const struct visibility *visibility, size_t card, enum mask_method method)
{
    return visibility->methods[card] == method && visibility->share.tiles[card] != 0;
}

static bool can_open_more_than_share(const struct visibility *visibility, enum mask_method method)
{
    for (size_t card = 0; card < visibility->inventory->card_count; card++) {
        if (visibility_can_open(visibility, card, method) && visibility->share.tiles[card] == 0)
            return true;
    }
    return false;
}

/* By UUID, which names no card on another node. */
static int write_cuda_list(struct environment *changes, const struct visibility *visibility,
                           sycldev_error *error)
{
    environment_set(changes, CUDA_VARIABLE, "");
    for (size_t index = 0; index < visibility->inventory->card_count; index++) {
        const struct card *card = &visibility->inventory->cards[index];

        if (!is_in_share(visibility, index, MASK_BY_CUDA))
            continue;
        if (card->uuid[0] == '\0')
            return error_set(error, "cannot select the %s at %s: its driver reports no UUID",
                             card->model, card->pci);
        environment_append_item(changes, ',', "GPU-%s", card->uuid);
    }
    return 0;
}

/* Slurm's gres/gpu writes such a list. It shows no card that is a unit, so it may stay. */
static bool names_only_mig_instances(const char *list)
{
    struct span rest = span_of(list);

    for (struct span item; span_next(&rest, ',', &item);)
        if (!span_equals_nocase(span_cut(item, strlen("MIG-")), "MIG-"))
            return false;
    return list != NULL;
}

static int check_rocm_file(const char *file, bool may_be_denied, sycldev_error *error)
{
    if (access(file, R_OK | W_OK) == 0 || errno == ENOENT || (errno == EPERM && may_be_denied))
        return 0;
    return error_set(error, "cannot open %s (%s), and so ROCm would show no GPU at all", file,
                     strerror(errno));
}

/* ROCm skips a render node that is absent or that a cgroup denies. Its mode must let users in. */
static int check_rocm_files(const struct visibility *visibility, sycldev_error *error)
{
    const struct sycldev_inventory *inventory = visibility->inventory;

    for (size_t card = 0; card < inventory->card_count; card++) {
        if (visibility->methods[card] == MASK_BY_ROCR &&
            check_rocm_file(inventory->cards[card].file, true, error) < 0)
            return -1;
    }
    return check_rocm_file("/dev/kfd", false, error);
}

static uint32_t rocm_position(const struct sycldev_inventory *inventory, size_t card)
{
    size_t count = 0;
    const struct sycldev_device *devices = inventory_card_devices(inventory, card, &count);

    /* hip is the last of the backends. */
    return devices[count - 1].position;
}

/* ROCm counts the GPUs that it can open in the kernel's order, which need not be that of PCI. */
static size_t rocm_index(const struct visibility *visibility, size_t card)
{
    const uint32_t position = rocm_position(visibility->inventory, card);
    size_t index = 0;

    for (size_t other = 0; other < visibility->inventory->card_count; other++) {
        if (!visibility_can_open(visibility, other, MASK_BY_ROCR))
            continue;
        const uint32_t others = rocm_position(visibility->inventory, other);
        if (others < position || (others == position && other < card))
            index++;
    }
    return index;
}

/* By index, since a GPU's partitions share its unique id, and some GPUs have none. */
static int write_rocr_list(struct environment *changes, const struct visibility *visibility,
                           sycldev_error *error)
{
    const struct unclaimed_card *unclaimed = find_open_unclaimed(visibility->inventory, VENDOR_AMD);

    if (unclaimed != NULL && (visibility->in_share & BIT(MASK_BY_ROCR)))
        return error_set(error,
                         "cannot number this task's AMD GPUs: it can open %s, the GPU at %s, which "
                         "no driver shows but which ROCm may count",
                         unclaimed->file, unclaimed->pci);
    environment_set(changes, ROCR_VARIABLE, "");
    for (size_t card = 0; card < visibility->inventory->card_count; card++) {
        if (is_in_share(visibility, card, MASK_BY_ROCR))
            environment_append_item(changes, ',', "%zu", rocm_index(visibility, card));
    }
    return 0;
}

/* AMD's runtimes filter again by these. HIP reads CUDA's variable where its own is unset. */
static void reset_hip_filters(struct environment *changes, const struct visibility *visibility,
                              bool keeps_cuda_variable)
{
    size_t index = 0;

    environment_unset(changes, "GPU_DEVICE_ORDINAL");
    if (!keeps_cuda_variable) {
        environment_unset(changes, HIP_VARIABLE);
        return;
    }
    environment_set(changes, HIP_VARIABLE, "");
    for (size_t card = 0; card < visibility->inventory->card_count; card++) {
        if (is_in_share(visibility, card, MASK_BY_ROCR))
            environment_append_item(changes, ',', "%zu", index++);
    }
}

int nvidia_amd_write(struct environment *changes, const struct visibility *visibility,
                     sycldev_error *error)
{
    const bool has_nvidia = visibility->in_share & BIT(MASK_BY_CUDA);
    const bool has_amd = visibility->in_share & BIT(MASK_BY_ROCR);
    const bool manages_nvidia = visibility->managed & BIT(MASK_BY_CUDA);
    const bool opens_other_nvidia =
        can_open_more_than_share(visibility, MASK_BY_CUDA) ||
        (manages_nvidia && find_open_unclaimed(visibility->inventory, VENDOR_NVIDIA) != NULL);
    const bool keeps_mig = !has_nvidia && names_only_mig_instances(environment_find(
                                              visibility->task->user_environment, CUDA_VARIABLE));

    if ((visibility->all_chosen & BACKEND(HIP)) && check_rocm_files(visibility, error) < 0)
        return -1;
    if ((has_nvidia || has_amd) && !opens_other_nvidia && !keeps_mig)
        environment_unset(changes, CUDA_VARIABLE);
    else if (manages_nvidia && !keeps_mig && write_cuda_list(changes, visibility, error) < 0)
        return -1;

    if (has_amd && !can_open_more_than_share(visibility, MASK_BY_ROCR))
        environment_unset(changes, ROCR_VARIABLE);
    else if ((visibility->managed & BIT(MASK_BY_ROCR)) &&
             write_rocr_list(changes, visibility, error) < 0)
        return -1;
    if (has_amd)
        reset_hip_filters(changes, visibility, opens_other_nvidia || keeps_mig);
    return 0;
}
