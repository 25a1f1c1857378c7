/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A kernel driver that gives up on a card leaves its render node in place, and the user-mode driver
 * then passes over the card in silence. Asking the kernel takes no driver library into the task.
 */
#include "binding/kernel_driver.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "binding/confinement.h"

/* DRM_IOCTL_GET_CAP and DRM_CAP_PRIME of the kernel's drm.h, which every render node answers. */
struct capability_query {
    uint64_t capability;
    uint64_t value;
};
#define GET_CAPABILITY _IOWR('d', 0x0c, struct capability_query)
#define CAPABILITY_PRIME 5

/* Returns an errno, or 0. */
static int ask_render_node(const char *file)
{
    struct capability_query query = {.capability = CAPABILITY_PRIME};
    const int descriptor = open(file, O_RDWR | O_CLOEXEC);

    if (descriptor < 0)
        return errno;
    const int failure = ioctl(descriptor, GET_CAPABILITY, &query) < 0 ? errno : 0;
    close(descriptor);
    return failure;
}

int driver_check_share(const struct step *step, const struct tile_set *share, sycldev_error *error)
{
    for (size_t index = 0; index < step->inventory->card_count; index++) {
        const struct card *card = &step->inventory->cards[index];

        if (share->tiles[index] == 0 || step->unmanaged[index] || dri_name(card->file) == NULL)
            continue;
        /* An unplugged card gives one of the first two, and one that xe has wedged the third. */
        const int failure = ask_render_node(card->file);
        if (failure == ENODEV || failure == ENXIO || failure == ECANCELED)
            return error_set(error, "the kernel's driver has dropped the granted %s at %s: %s: %s",
                             card->model, card->pci, card->file, strerror(failure));
    }
    return 0;
}
