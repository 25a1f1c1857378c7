/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A card that has failed keeps its render node. The user-mode driver then skips it without a word
 * and renumbers the others. These checks repeat the first steps of Intel's driver, which are in
 * its Drm::discoverDevices, with a few system calls and no driver library.
 */
#include "binding/kernel_driver.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "binding/confinement.h"
#include "node/fatal_errors.h"

#define LINK_DIRECTORY DRI_DIRECTORY "/by-path"

/* From the kernel's drm.h and i915_drm.h, which not every system has. */
struct drm_version {
    int version_major;
    int version_minor;
    int version_patchlevel;
    size_t name_len;
    char *name;
    size_t date_len;
    char *date;
    size_t desc_len;
    char *desc;
};
#define DRM_IOCTL_VERSION _IOWR('d', 0x00, struct drm_version)
#define DRM_IOCTL_I915_GEM_THROTTLE _IO('d', 0x58)

static bool ends_with(const char *text, const char *suffix)
{
    const size_t length = strlen(text);

    return length >= strlen(suffix) && strcmp(text + length - strlen(suffix), suffix) == 0;
}

/*
 * If by-path has any entry, Intel's driver finds cards only through its links. A card that was
 * bound to its kernel driver again may also have come back under another render node.
 */
static bool link_is_wrong(const struct card *card, int render_node)
{
    DIR *links = opendir(LINK_DIRECTORY);
    char suffix[sizeof(card->pci) + sizeof("--render")];
    const struct dirent *entry;
    struct stat file, target;
    bool has_entries = false;
    bool has_link = false;

    if (links == NULL)
        return false;
    snprintf(suffix, sizeof(suffix), "-%s-render", card->pci);
    while (!has_link && (entry = readdir(links)) != NULL) {
        if (entry->d_name[0] == '.')
            continue;
        has_entries = true;
        has_link = ends_with(entry->d_name, suffix) &&
                   fstatat(dirfd(links), entry->d_name, &target, 0) == 0 &&
                   fstat(render_node, &file) == 0 && target.st_rdev == file.st_rdev;
    }
    closedir(links);
    return has_entries && !has_link;
}

static enum card_state ask_render_node(const struct card *card, int render_node,
                                       const char **reason)
{
    char name[sizeof("i915") + 1] = "";
    struct drm_version version = {.name_len = sizeof(name) - 1, .name = name};

    /*
     * Every ioctl fails on a card that is unplugged (ENODEV from drm_ioctl), that xe has wedged
     * (ECANCELED from xe_drm_ioctl), or that does not wake up. ENOTTY says nothing of a card: the
     * file is no DRM device.
     */
    if (TEMP_FAILURE_RETRY(ioctl(render_node, DRM_IOCTL_VERSION, &version)) < 0 &&
        errno != ENOTTY) {
        *reason = errno == ECANCELED ? "xe has wedged it" : strerror(errno);
        return CARD_SKIPPED;
    }
    if (card->vendor_id == VENDOR_INTEL && link_is_wrong(card, render_node)) {
        *reason = "the card's link in " LINK_DIRECTORY " does not lead to that file";
        return CARD_SKIPPED;
    }
    /* A wedged i915 card answers queries. i915_gem_throttle_ioctl promises EIO for it. */
    if (strcmp(name, "i915") == 0 && ioctl(render_node, DRM_IOCTL_I915_GEM_THROTTLE, NULL) < 0 &&
        errno == EIO) {
        *reason = "i915 has wedged it";
        return CARD_WEDGED;
    }
    return CARD_WORKS;
}

/* These errors say something of the caller, or of a busy node, and nothing of a card. */
static bool is_shortage(int cause)
{
    return cause == EMFILE || cause == ENFILE || cause == ENOMEM || cause == ENOSPC ||
           cause == EAGAIN || cause == EBUSY;
}

/*
 * NVIDIA's file is not opened, which would start an idle GPU and can take seconds. A card that has
 * fallen off the bus reads as all ones. Its command and status tell that best, since a virtual
 * function's vendor always reads so.
 */
static enum card_state ask_bus(const struct card *card, const char **reason)
{
    static const off_t command_and_status = 4;
    char path[PATH_MAX];
    uint32_t registers = 0;

    snprintf(path, sizeof(path), PCI_DIRECTORY "/%s/config", card->pci);
    const int config = open(path, O_RDONLY | O_CLOEXEC);

    if (config >= 0) {
        if (pread(config, &registers, sizeof(registers), command_and_status) < 0)
            registers = 0;
        close(config);
    }
    if (registers == UINT32_MAX) {
        *reason = "it has fallen off the PCI bus";
        return CARD_SKIPPED;
    }
    if (card->file[0] == '\0' || access(card->file, R_OK | W_OK) == 0)
        return CARD_WORKS;
    *reason = strerror(errno);
    return errno == ENOENT ? CARD_WITHOUT_FILE : CARD_DENIED;
}

enum card_state kernel_driver_ask(const struct card *card, const char **reason)
{
    if (dri_name(card->file) == NULL)
        return ask_bus(card, reason);
    const int render_node = TEMP_FAILURE_RETRY(open(card->file, O_RDWR | O_CLOEXEC));

    if (render_node < 0) {
        const int cause = errno;

        *reason = strerror(cause);
        if (cause == ENOENT)
            return CARD_WITHOUT_FILE;
        if (cause == EACCES || cause == EPERM)
            return CARD_DENIED;
        /* ENODEV or ENXIO without a driver; EHWPOISON from amdgpu_driver_open_kms. */
        return is_shortage(cause) ? CARD_OUT_OF_REACH : CARD_SKIPPED;
    }
    const enum card_state state = ask_render_node(card, render_node, reason);
    close(render_node);
    return state;
}

static bool is_used_by_step(const struct binding *binding, size_t card)
{
    return binding->matching.tiles[card] != 0 && !binding->step->unmanaged[card];
}

static bool step_uses_cards(const struct binding *binding)
{
    for (size_t card = 0; card < binding->step->inventory->card_count; card++) {
        if (is_used_by_step(binding, card))
            return true;
    }
    return false;
}

int kernel_driver_check(const struct binding *binding, struct task *task,
                        atomic_bool *known_to_work, sycldev_error *error)
{
    const struct sycldev_inventory *inventory = binding->step->inventory;

    if (!step_uses_cards(binding))
        return 0;
    for (size_t index = 0; index < inventory->card_count; index++) {
        const struct card *card = &inventory->cards[index];
        const bool is_used = is_used_by_step(binding, index);
        const char *reason = NULL;

        if (task->denied[index] || (!is_used && card->vendor_id != VENDOR_INTEL))
            continue;
        if (known_to_work != NULL && known_to_work[index])
            continue;
        const enum card_state state = kernel_driver_ask(card, &reason);
        /* A file that is absent or denied is not for this to judge. */
        if (state == CARD_WITHOUT_FILE || state == CARD_DENIED)
            continue;
        if (known_to_work != NULL && state == CARD_WORKS)
            known_to_work[index] = true;
        if (is_used && state != CARD_WORKS)
            return error_set(error, "the driver has dropped the granted %s at %s: %s: %s",
                             card->model, card->pci, card->file, reason);
        task->denied[index] = state == CARD_SKIPPED || state == CARD_OUT_OF_REACH;
    }
    return 0;
}
