/* SPDX-License-Identifier: BSD-3-Clause */
#include "binding/confinement.h"

#include <string.h>

const char *dri_name(const char *file)
{
    static const char prefix[] = DRI_DIRECTORY "/";

    return strncmp(file, prefix, strlen(prefix)) == 0 ? file + strlen(prefix) : NULL;
}

static bool manages_gpus_of(const struct step *step, uint32_t vendor_id)
{
    for (size_t index = 0; index < step->inventory->card_count; index++) {
        const struct card *card = &step->inventory->cards[index];

        if (card->vendor_id == vendor_id && card->type == SYCLDEV_TYPE_GPU &&
            !step->unmanaged[index] && !step->gres_devices->excluded[index])
            return true;
    }
    return false;
}

void confinement_plan(struct confinement *confinement, const struct binding *binding)
{
    const struct step *step = binding->step;
    const struct sycldev_inventory *inventory = step->inventory;

    *confinement = (struct confinement){0};
    for (size_t index = 0; index < inventory->card_count; index++) {
        const struct card *card = &inventory->cards[index];

        /* A card without a known file counts as open in a mask, so it must stay open. */
        confinement->absent[index] =
            card->file[0] != '\0' && binding->matching.tiles[index] == 0 && !step->unmanaged[index];
    }
    /* A job's own, newer driver would show such a GPU, and it would shift the others' indices. */
    for (size_t index = 0; index < inventory->unclaimed_count; index++) {
        const uint32_t vendor = inventory->unclaimed[index].vendor_id;

        confinement->unclaimed_absent[index] =
            (vendor == VENDOR_INTEL || vendor == VENDOR_AMD) && manages_gpus_of(step, vendor);
    }
}
