/* SPDX-License-Identifier: BSD-3-Clause */
#include "cli/card_problems.h"

#include <string.h>

#define OR_EXCLUDE ", or set exclude=pci=ADDRESS if it is not for SYCL"

/* No driver describes such a card, so the exclusions are tried on what the bus tells of it. */
bool unclaimed_is_excluded(const struct unclaimed_card *unclaimed, const char *node,
                           const struct settings *settings)
{
    struct sycldev_platform platform = {.backend = SYCLDEV_BACKEND_OPENCL};
    struct card card = {.type = SYCLDEV_TYPE_GPU, .vendor_id = unclaimed->vendor_id, .tiles = 1};
    struct sycldev_device device = {.tile = WHOLE_CARD, .backend = platform.backend};
    struct sycldev_inventory alone = {
        .platform_count = 1,
        .card_count = 1,
        .device_count = 1,
        .platforms = &platform,
        .cards = &card,
        .devices = &device,
    };
    struct gres_devices gres_devices;

    TEXT_COPY(alone.node, node);
    TEXT_COPY(card.pci, unclaimed->pci);
    inventory_link(&alone);
    return gres_devices_build(&gres_devices, &alone, settings, NULL) == 0 &&
           gres_devices.excluded[0];
}

const char *unclaimed_problem(const struct unclaimed_card *card,
                              const struct sycldev_inventory *inventory,
                              const struct settings *settings, sycldev_error *problem)
{
    if (unclaimed_is_excluded(card, inventory->node, settings))
        return NULL;
    error_write(problem, "the %s GPU %04x:%04x at %s is %s", vendor_word(card->vendor_id),
                card->vendor_id, card->device_id, card->pci,
                card->has_mig ? "in MIG mode, so no request can match it"
                              : "on the bus, but no driver shows it");
    if (card->has_mig)
        return "leave its instances to Slurm's GRES gpu and set exclude=pci=ADDRESS, or turn MIG "
               "off";
    if (card->vendor_id == VENDOR_NVIDIA)
        return "install NVIDIA's driver with libcuda.so.1 and look at nvidia-smi" OR_EXCLUDE;
    if (card->vendor_id == VENDOR_AMD)
        return "load amdgpu, make /dev/kfd usable and look at rocminfo" OR_EXCLUDE;
    return "install its Level Zero or OpenCL driver and look at dmesg" OR_EXCLUDE;
}

static bool shows_virtual_functions(const struct sycldev_inventory *inventory,
                                    const struct card *card)
{
    if (!card->has_virtual_functions)
        return false;
    /* They follow it on its bus. Those that are passed to virtual machines are no cards here. */
    for (size_t i = 0; i < inventory->card_count; i++) {
        const struct card *other = &inventory->cards[i];

        if (!other->has_virtual_functions && other->vendor_id == card->vendor_id &&
            strncmp(other->pci, card->pci, strlen(card->pci) - strlen("00.0")) == 0)
            return true;
    }
    return false;
}

const char *card_problem(size_t card, const struct sycldev_inventory *inventory,
                         const struct gres_conf *conf, sycldev_error *problem)
{
    const struct card *own = &inventory->cards[card];
    const char *file = conf != NULL ? gres_conf_find_unguarded(conf, inventory, card) : NULL;

    if (shows_virtual_functions(inventory, own)) {
        error_write(problem,
                    "the %s at %s shares its cores with its SR-IOV virtual functions, which count "
                    "as cards too",
                    own->model, own->pci);
        return "set exclude=pci=ADDRESS for it, or set its sriov_numvfs to 0";
    }
    if (file == NULL)
        return NULL;
    error_write(problem,
                "gres.conf names the %s at %s by %s, but its driver opens %s, so ConstrainDevices "
                "does not guard it",
                own->model, own->pci, file, own->file);
    return "give that second file in gres.conf, and restart slurmd";
}
