/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * DPC++'s compiler installs a default list, sycl.conf, that hides all OpenCL drivers but Intel's.
 * Its runtime alone has none. A list in the environment replaces the default, so it is written only
 * where one of the two would be wrong.
 */
#include "binding/opencl_drivers.h"

#include <inttypes.h>
#include <string.h>

#include "binding/allowlist.h"
#include "binding/cpu_drivers.h"
#include "binding/task_allocation.h"
#include "job/job_env.h"

enum {
    OPENCL_VERSION_LENGTH = sizeof("OpenCL 3.0") - 1,
};

/* Returns the device through which the task is to see the card on OpenCL, or NULL. */
static const struct sycldev_device *chosen_device(const struct visibility *visibility, size_t card)
{
    if (!(visibility->chosen[card] & BACKEND(OPENCL)))
        return NULL;
    return inventory_find_device(visibility->inventory, card, WHOLE_CARD, SYCLDEV_BACKEND_OPENCL);
}

static bool uses_rusticl(const struct visibility *visibility, size_t card)
{
    const struct sycldev_device *device = chosen_device(visibility, card);

    return device != NULL && strcmp(device_platform(device)->name, "rusticl") == 0;
}

/* Mesa's Rusticl obeys no mask. It shows all of a vendor's GPUs that the task can open, or none. */
static int write_rusticl_variable(struct environment *changes, const struct visibility *visibility,
                                  sycldev_error *error)
{
    const struct sycldev_inventory *inventory = visibility->inventory;
    bool intel = false, amd = false, other_vendor = false;

    for (size_t used = 0; used < inventory->card_count; used++) {
        const uint32_t vendor = inventory->cards[used].vendor_id;

        if (!uses_rusticl(visibility, used))
            continue;
        intel |= vendor == VENDOR_INTEL;
        amd |= vendor == VENDOR_AMD;
        other_vendor |= vendor != VENDOR_INTEL && vendor != VENDOR_AMD;
        for (size_t index = 0; index < inventory->card_count; index++) {
            const struct card *card = &inventory->cards[index];

            if (card->type == SYCLDEV_TYPE_GPU && card->vendor_id == vendor &&
                !visibility->task->denied[index] && !uses_rusticl(visibility, index))
                return error_set(error,
                                 "cannot hide the %s at %s from Mesa's OpenCL driver, which this "
                                 "task needs: use another backend, or a step for each card",
                                 card->model, card_address(card));
        }
    }
    /* Mesa's name for another vendor's driver is not known here, so the user's value stays. */
    if (other_vendor)
        return 0;
    environment_set(changes, "RUSTICL_ENABLE", intel ? "iris" : "");
    if (amd)
        environment_append_item(changes, ',', "radeonsi");
    return 0;
}

/* The term for a type shows every card of that type that obeys no variable. */
static int check_cards_without_mask(const struct visibility *visibility, sycldev_error *error)
{
    for (size_t index = 0; index < visibility->inventory->card_count; index++) {
        const struct card *card = &visibility->inventory->cards[index];

        if (visibility_can_open(visibility, index, MASK_BY_CGROUP) &&
            (visibility->opencl_types & BIT(card->type)) && visibility->share.tiles[index] == 0 &&
            !visibility->binding->step->unmanaged[index])
            return error_set(error,
                             "cannot hide the %s at %s from this task: no variable distinguishes "
                             "such OpenCL devices, only ConstrainDevices does",
                             card->model, card_address(card));
    }
    return 0;
}

/* Mesa's Clover has no variable at all, and shows each AMD GPU that the task can open. */
static bool gpus_need_allowlist(const struct visibility *visibility)
{
    if (!(visibility->opencl_types & BIT(SYCLDEV_TYPE_GPU)))
        return false;
    for (size_t card = 0; card < visibility->inventory->card_count; card++) {
        if (visibility->inventory->cards[card].type == SYCLDEV_TYPE_GPU &&
            (visibility_can_open(visibility, card, MASK_BY_ROCR) ||
             visibility_can_open(visibility, card, MASK_BY_CGROUP)))
            return true;
    }
    return find_open_unclaimed(visibility->inventory, VENDOR_AMD) != NULL;
}

/* "opencl:fpga" also shows Intel's emulator, which the node or the job may have. */
static bool accelerators_need_allowlist(const struct visibility *visibility)
{
    return (visibility->opencl_types & BIT(SYCLDEV_TYPE_ACCELERATOR)) &&
           visibility->binding->host_device != SYCLDEV_TYPE_ACCELERATOR;
}

/*
 * The version of OpenCL distinguishes Rusticl from Clover and an FPGA from its emulator, and stays
 * the same when a job brings another release of the driver.
 */
static struct span opencl_version(const struct sycldev_device *device)
{
    return span_cut(span_of(device_platform(device)->version), OPENCL_VERSION_LENGTH);
}

static void allow_drivers_of_share(struct environment *changes, const struct visibility *visibility,
                                   sycldev_type type)
{
    for (size_t index = 0; index < visibility->inventory->card_count; index++) {
        const struct sycldev_device *device = chosen_device(visibility, index);
        char entry[TEXT_MAX] = "";

        if (device == NULL || device_card(device)->type != type)
            continue;
        text_append(entry, sizeof(entry), "DeviceType:%s,DeviceVendorId:0x%" PRIx32,
                    type == SYCLDEV_TYPE_GPU ? "gpu" : "acc", device_card(device)->vendor_id);
        if (visibility->methods[index] != MASK_BY_ZE_AFFINITY)
            allowlist_append_pattern(entry, sizeof(entry), "PlatformVersion",
                                     opencl_version(device), ".*");
        if (strstr(environment_new_value(changes, ALLOWLIST_VARIABLE), entry) == NULL)
            environment_append_item(changes, '|', "%s", entry);
    }
}

/* Some releases of the emulator look like the FPGA's own driver. */
static int check_emulators(const struct visibility *visibility, sycldev_error *error)
{
    const struct sycldev_inventory *inventory = visibility->inventory;

    for (size_t index = 0; index < inventory->device_count; index++) {
        const struct sycldev_device *emulator = &inventory->devices[index];

        if (!device_card(emulator)->emulator)
            continue;
        for (size_t card = 0; card < inventory->card_count; card++) {
            const struct sycldev_device *device = chosen_device(visibility, card);

            if (device != NULL && device_card(device)->type == device_card(emulator)->type &&
                device_card(device)->vendor_id == device_card(emulator)->vendor_id &&
                strncmp(device_platform(device)->version, device_platform(emulator)->version,
                        OPENCL_VERSION_LENGTH) == 0)
                return error_set(error,
                                 "cannot hide the emulator of the %s from this task: take "
                                 "its driver off this node",
                                 device_card(device)->model);
        }
    }
    return 0;
}

/* What the selector hides anyway stays allowed, for a later sycl-gres exec with another request. */
static void write_allowlist(struct environment *changes, const struct visibility *visibility)
{
    const bool gpus = gpus_need_allowlist(visibility);
    const bool accelerators = accelerators_need_allowlist(visibility);
    struct cpu_drivers cpus;

    cpu_drivers_choose(&cpus, visibility);
    if (!gpus && !accelerators && !cpus.need_allowlist)
        return;
    environment_set(changes, ALLOWLIST_VARIABLE,
                    gpus ? "BackendName:level_zero|BackendName:cuda|BackendName:hip"
                         : "DeviceType:gpu");
    if (gpus)
        allow_drivers_of_share(changes, visibility, SYCLDEV_TYPE_GPU);
    if (accelerators)
        allow_drivers_of_share(changes, visibility, SYCLDEV_TYPE_ACCELERATOR);
    else
        environment_append_item(changes, '|', "DeviceType:acc");
    cpu_drivers_allow(changes, &cpus, visibility);
}

static int check_allowlist(const char *list, const struct visibility *visibility,
                           sycldev_error *error)
{
    const struct binding *binding = visibility->binding;
    bool lacks_host_device = binding->host_device != SYCLDEV_TYPE_ALL;

    for (size_t index = 0; index < visibility->inventory->device_count; index++) {
        const struct sycldev_device *device = &visibility->inventory->devices[index];
        const struct card *card = device_card(device);

        if (!card_is_schedulable(card) && binding->backends[device->card] != 0 &&
            allowlist_admits(list, device))
            lacks_host_device = false;
        if ((visibility->chosen[device->card] & BIT(device->backend)) &&
            !allowlist_admits(list, device))
            return error_set(error,
                             ALLOWLIST_VARIABLE " hides the granted %s at %s on %s: unset it, or "
                                                "ask for the devices that it allows",
                             card->model, card->pci, backend_names[device->backend]);
    }
    if (lacks_host_device)
        return error_set(error, ALLOWLIST_VARIABLE " hides the %s that was asked for",
                         type_names[binding->host_device]);
    return 0;
}

int opencl_drivers_write(struct environment *changes, const struct visibility *visibility,
                         sycldev_error *error)
{
    char *const *environment = visibility->task->user_environment;
    const char *list = environment_find(environment, ALLOWLIST_VARIABLE);
    char buffer[TEXT_MAX];

    if ((visibility->opencl_types & BIT(SYCLDEV_TYPE_GPU)) &&
        write_rusticl_variable(changes, visibility, error) < 0)
        return -1;
    if (check_cards_without_mask(visibility, error) < 0 || check_emulators(visibility, error) < 0)
        return -1;
    write_allowlist(changes, visibility);

    /* A list of ours is simply replaced. One of the user's must agree with the share. */
    if (environment_new_value(changes, ALLOWLIST_VARIABLE) != NULL)
        list = task_allocation_user_value(environment, WRITTEN_ALLOWLIST, buffer);
    return list != NULL ? check_allowlist(list, visibility, error) : 0;
}
