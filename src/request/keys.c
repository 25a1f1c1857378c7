/* SPDX-License-Identifier: BSD-3-Clause */
/* The keys of the request language, and the fact of a device that each one tests. */
#include "request/terms.h"

static const char *platform_name(const struct sycldev_device *device)
{
    return device_platform(device)->name;
}

static const char *device_name(const struct sycldev_device *device)
{
    return device->name;
}

static const char *type_name(const struct sycldev_device *device)
{
    return type_names[device_card(device)->type];
}

static const char *backend_name(const struct sycldev_device *device)
{
    return backend_names[device->backend];
}

static const char *vendor_name(const struct sycldev_device *device)
{
    return vendor_word(device_card(device)->vendor_id);
}

static const char *architecture(const struct sycldev_device *device)
{
    return device_card(device)->arch;
}

static const char *driver_version(const struct sycldev_device *device)
{
    return device->driver_version;
}

static const char *pci_address(const struct sycldev_device *device)
{
    return device_card(device)->pci;
}

static uint64_t memory(const struct sycldev_device *device)
{
    return device->memory;
}

static uint64_t compute_units(const struct sycldev_device *device)
{
    return device->compute_units;
}

static uint64_t tiles(const struct sycldev_device *device)
{
    return device_card(device)->tiles;
}

const struct key_definition keys[KEY_COUNT] = {
    [KEY_PLATFORM] = {"platform", .text = platform_name},
    [KEY_NAME] = {"name", .text = device_name},
    [KEY_TYPE] = {"type", .text = type_name},
    [KEY_BACKEND] = {"backend", .text = backend_name},
    [KEY_VENDOR] = {"vendor", .text = vendor_name},
    [KEY_ARCH] = {"arch", .text = architecture},
    [KEY_ASPECT] = {.name = "aspect"},
    [KEY_SUBGROUP] = {.name = "subgroup"},
    [KEY_MEM] = {"mem", .quantity = memory},
    [KEY_CU] = {"cu", .quantity = compute_units},
    [KEY_TILES] = {"tiles", .quantity = tiles},
    [KEY_DRIVER] = {"driver", .text = driver_version},
    [KEY_PCI] = {"pci", .text = pci_address, .not_for_jobs = "a PCI address"},
    [KEY_HIERARCHY] = {.name = "hierarchy"},
};

int key_parse(struct span name, sycldev_error *error)
{
    const char *names[KEY_COUNT];

    for (int key = 0; key < KEY_COUNT; key++) {
        if (span_equals_nocase(name, keys[key].name))
            return key;
        names[key] = keys[key].name;
    }
    if (span_equals_nocase(name, "plat"))
        return KEY_PLATFORM;
    return error_unknown(error, "key", name, names, KEY_COUNT);
}
