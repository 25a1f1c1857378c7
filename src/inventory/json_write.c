/* SPDX-License-Identifier: BSD-3-Clause */
#include <stdlib.h>
#include <string.h>

#include "inventory/json.h"
#include "util/json.h"

static struct json_object *add_array(struct json_object *parent, const char *key, bool *failed)
{
    return json_put(parent, key, json_object_new_array(), failed);
}

static struct json_object *add_element(struct json_object *array, bool *failed)
{
    return json_put(array, NULL, json_object_new_object(), failed);
}

static void write_platform(struct json_object *to, const struct sycldev_platform *platform,
                           bool *failed)
{
    json_put_text(to, "backend", backend_names[platform->backend], failed);
    json_put_text(to, "name", platform->name, failed);
    json_put_text(to, "vendor", platform->vendor, failed);
    json_put_text(to, "version", platform->version, failed);
}

static void write_card(struct json_object *to, const struct card *card, bool *failed)
{
    json_put_text(to, "model", card->model, failed);
    json_put_text(to, "type", type_names[card->type], failed);
    json_put_text(to, "arch", card->arch, failed);
    json_put_number(to, "vendor_id", card->vendor_id, failed);
    json_put_number(to, "device_id", card->device_id, failed);
    json_put_number(to, "tiles", card->tiles, failed);
    json_put_flag(to, "integrated", card->integrated, failed);
    json_put_flag(to, "emulator", card->emulator, failed);
    json_put_text(to, "pci", card->pci, failed);
    json_put_text(to, "uuid", card->uuid, failed);
    json_put_text(to, "file", card->file, failed);
    json_put_number(to, "numa_node", card->numa_node, failed);
    json_put_text(to, "cpus", card->cpus, failed);
}

static void write_device(struct json_object *to, const struct sycldev_device *device, bool *failed)
{
    json_put_text(to, "name", device->name, failed);
    json_put_text(to, "backend", backend_names[device->backend], failed);
    json_put_text(to, "type", type_names[device_card(device)->type], failed);
    json_put_number(to, "platform", (int64_t)device->platform, failed);
    json_put_number(to, "card", (int64_t)device->card, failed);
    json_put_number(to, "tile", device->tile, failed);
    json_put_flag(to, "listed", device->listed, failed);
    json_put_number(to, "position", device->position, failed);
    json_put_text(to, "pci", device_card(device)->pci, failed);
    json_put_text(to, "uuid", device->uuid, failed);
    json_put_text(to, "vendor", device->vendor, failed);
    json_put_text(to, "version", device->version, failed);
    json_put_text(to, "driver_version", device->driver_version, failed);
    json_put_number(to, "memory", (int64_t)device->memory, failed);
    json_put_number(to, "compute_units", device->compute_units, failed);

    struct json_object *sizes = add_array(to, "subgroup_sizes", failed);
    for (uint64_t rest = device->subgroups; rest; rest &= rest - 1)
        json_put_number(sizes, NULL, (int64_t)(rest & -rest), failed);

    const uint64_t aspects = device_aspects(device, device->inventory->hierarchy);
    struct json_object *names = add_array(to, "aspects", failed);
    for (size_t i = 0; i < ASPECT_COUNT; i++)
        if (aspects & BIT(i))
            json_put_text(names, NULL, aspect_names[i], failed);
}

static void write_unclaimed(struct json_object *to, const struct unclaimed_card *card, bool *failed)
{
    json_put_text(to, "pci", card->pci, failed);
    json_put_number(to, "vendor_id", card->vendor_id, failed);
    json_put_number(to, "device_id", card->device_id, failed);
    json_put_text(to, "file", card->file, failed);
}

struct json_object *inventory_to_object(const struct sycldev_inventory *inventory)
{
    struct json_object *root = json_object_new_object();
    bool failed = false;

    json_put_number(root, "format", INVENTORY_FORMAT, &failed);
    json_put_text(root, "node", inventory->node, &failed);
    json_put_text(root, "hierarchy", hierarchy_name(inventory->hierarchy), &failed);
    json_put_flag(root, "visible_only", inventory->visible_only, &failed);
    json_put_flag(root, "incomplete", inventory->incomplete, &failed);

    struct json_object *array = add_array(root, "warnings", &failed);
    for (size_t i = 0; i < inventory->warning_count; i++)
        json_put_text(array, NULL, inventory->warnings[i].text, &failed);
    array = add_array(root, "platforms", &failed);
    for (size_t i = 0; i < inventory->platform_count; i++)
        write_platform(add_element(array, &failed), &inventory->platforms[i], &failed);
    array = add_array(root, "cards", &failed);
    for (size_t i = 0; i < inventory->card_count; i++)
        write_card(add_element(array, &failed), &inventory->cards[i], &failed);
    array = add_array(root, "devices", &failed);
    for (size_t i = 0; i < inventory->device_count; i++)
        write_device(add_element(array, &failed), &inventory->devices[i], &failed);
    array = add_array(root, "unclaimed", &failed);
    for (size_t i = 0; i < inventory->unclaimed_count; i++)
        write_unclaimed(add_element(array, &failed), &inventory->unclaimed[i], &failed);

    if (!failed)
        return root;
    json_object_put(root);
    return NULL;
}

char *sycldev_inventory_to_json(const sycldev_inventory *inventory, sycldev_error *error)
{
    if (!inventory) {
        error_write(error, "the inventory is NULL");
        return NULL;
    }

    struct json_object *root = inventory_to_object(inventory);
    const char *text = root ? json_write(root) : NULL;
    char *copy = text ? strdup(text) : NULL;
    json_object_put(root);
    if (!copy)
        (void)error_no_memory(error);
    return copy;
}
