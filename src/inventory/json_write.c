/* SPDX-License-Identifier: BSD-3-Clause */
#include <stdlib.h>
#include <string.h>

#include "inventory/json.h"
#include "util/json.h"

static void write_platform(struct json_object *to, const struct sycldev_platform *platform)
{
    json_put_text(to, "backend", backend_names[platform->backend]);
    json_put_text(to, "name", platform->name);
    json_put_text(to, "vendor", platform->vendor);
    json_put_text(to, "version", platform->version);
}

static void write_card(struct json_object *to, const struct card *card)
{
    json_put_text(to, "model", card->model);
    json_put_text(to, "type", type_names[card->type]);
    json_put_text(to, "arch", card->arch);
    json_put_number(to, "vendor_id", card->vendor_id);
    json_put_number(to, "device_id", card->device_id);
    json_put_number(to, "tiles", card->tiles);
    json_put_flag(to, "integrated", card->integrated);
    json_put_flag(to, "emulator", card->emulator);
    if (card->has_virtual_functions)
        json_put_flag(to, "has_virtual_functions", true);
    json_put_text(to, "pci", card->pci);
    json_put_text(to, "uuid", card->uuid);
    json_put_text(to, "file", card->file);
    json_put_number(to, "numa_node", card->numa_node);
    json_put_text(to, "cpus", card->cpus);
}

static void write_device(struct json_object *to, const struct sycldev_device *device)
{
    json_put_text(to, "name", device->name);
    json_put_text(to, "backend", backend_names[device->backend]);
    json_put_text(to, "type", type_names[device_card(device)->type]);
    json_put_number(to, "platform", (int64_t)device->platform);
    json_put_number(to, "card", (int64_t)device->card);
    json_put_number(to, "tile", device->tile);
    json_put_flag(to, "listed", device->listed);
    json_put_number(to, "position", device->position);
    json_put_text(to, "pci", device_card(device)->pci);
    json_put_text(to, "uuid", device->uuid);
    json_put_text(to, "vendor", device->vendor);
    json_put_text(to, "version", device->version);
    json_put_text(to, "driver_version", device->driver_version);
    json_put_number(to, "memory", (int64_t)device->memory);
    json_put_number(to, "compute_units", device->compute_units);

    struct json_object *sizes = json_put_array(to, "subgroup_sizes");
    for (uint64_t rest = device->subgroups; rest; rest &= rest - 1)
        json_put_number(sizes, NULL, (int64_t)(rest & -rest));

    const aspect_set aspects = device_aspects(device, device->inventory->hierarchy);
    struct json_object *names = json_put_array(to, "aspects");
    for (size_t i = 0; i < (device->has_first_aspects_only ? FIRST_ASPECT_COUNT : ASPECT_COUNT);
         i++)
        if (aspects & ASPECT_BIT(i))
            json_put_text(names, NULL, aspect_names[i]);
}

static void write_unclaimed(struct json_object *to, const struct unclaimed_card *card)
{
    json_put_text(to, "pci", card->pci);
    json_put_number(to, "vendor_id", card->vendor_id);
    json_put_number(to, "device_id", card->device_id);
    json_put_text(to, "file", card->file);
    if (card->has_mig)
        json_put_flag(to, "has_mig", true);
}

struct json_object *inventory_to_object(const struct sycldev_inventory *inventory)
{
    struct json_object *root = json_object_new_object();

    /* The later format would deny the aspects that an inventory of the first does not know. */
    const bool is_first =
        inventory->device_count > 0 && inventory->devices[0].has_first_aspects_only;

    json_put_number(root, "format", is_first ? FIRST_INVENTORY_FORMAT : INVENTORY_FORMAT);
    json_put_text(root, "node", inventory->node);
    json_put_text(root, "hierarchy", hierarchy_name(inventory->hierarchy));
    json_put_flag(root, "visible_only", inventory->visible_only);
    json_put_flag(root, "incomplete", inventory->incomplete);

    struct json_object *array = json_put_array(root, "warnings");
    for (size_t i = 0; i < inventory->warning_count; i++)
        json_put_text(array, NULL, inventory->warnings[i].text);
    array = json_put_array(root, "platforms");
    for (size_t i = 0; i < inventory->platform_count; i++)
        write_platform(json_put_object(array, NULL), &inventory->platforms[i]);
    array = json_put_array(root, "cards");
    for (size_t i = 0; i < inventory->card_count; i++)
        write_card(json_put_object(array, NULL), &inventory->cards[i]);
    array = json_put_array(root, "devices");
    for (size_t i = 0; i < inventory->device_count; i++)
        write_device(json_put_object(array, NULL), &inventory->devices[i]);
    array = json_put_array(root, "unclaimed");
    for (size_t i = 0; i < inventory->unclaimed_count; i++)
        write_unclaimed(json_put_object(array, NULL), &inventory->unclaimed[i]);
    return root;
}

char *sycldev_inventory_to_json(const sycldev_inventory *inventory, sycldev_error *error)
{
    if (!inventory) {
        error_write(error, "the inventory is NULL");
        return NULL;
    }

    struct json_object *root = inventory_to_object(inventory);
    const char *text = json_write(root);
    char *copy = text ? strdup(text) : NULL;
    json_object_put(root);
    if (!copy)
        (void)error_no_memory(error);
    return copy;
}
