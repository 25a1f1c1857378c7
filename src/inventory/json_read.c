/* SPDX-License-Identifier: BSD-3-Clause */
#include <inttypes.h>
#include <string.h>

#include "inventory/json.h"
#include "util/json.h"

#define GET_TEXT(reader, key, array) json_get_text(reader, key, array, sizeof(array))

enum {
    /* json-c spends hundreds of bytes on each object and array, however short its text. */
    CONTAINERS_MAX = 5 * DEVICES_MAX,
    VALUES_MAX = 128 * DEVICES_MAX,
};

static const int64_t memory_max = INT64_C(1) << 60;

typedef int element_reader(struct sycldev_inventory *inventory, struct json_reader *from);

static bool get_optional_flag(struct json_reader *from, const char *key)
{
    return json_object_object_get_ex(from->object, key, NULL) && json_get_flag(from, key);
}

static int read_warning(struct sycldev_inventory *inventory, struct json_reader *from)
{
    if (!json_object_is_type(from->object, json_type_string))
        return error_set(from->error, "not a string");
    return inventory_add_warning(inventory, json_object_get_string(from->object), from->error);
}

static int read_platform(struct sycldev_inventory *inventory, struct json_reader *from)
{
    struct sycldev_platform platform = {0};

    platform.backend =
        (sycldev_backend)(1 + json_get_word(from, "backend", backend_names + 1, BACKEND_COUNT - 1));
    GET_TEXT(from, "name", platform.name);
    GET_TEXT(from, "vendor", platform.vendor);
    GET_TEXT(from, "version", platform.version);
    return from->failed ? -1 : inventory_add_platform(inventory, &platform, from->error);
}

static int read_card(struct sycldev_inventory *inventory, struct json_reader *from)
{
    struct card card = {0};

    GET_TEXT(from, "model", card.model);
    card.type = (sycldev_type)(1 + json_get_word(from, "type", type_names + 1, TYPE_COUNT - 1));
    GET_TEXT(from, "arch", card.arch);
    card.vendor_id = (uint32_t)json_get_number(from, "vendor_id", 0, UINT32_MAX);
    card.device_id = (uint32_t)json_get_number(from, "device_id", 0, UINT32_MAX);
    card.tiles = (unsigned)json_get_number(from, "tiles", 1, TILES_MAX);
    card.integrated = json_get_flag(from, "integrated");
    card.emulator = json_get_flag(from, "emulator");
    card.has_virtual_functions = get_optional_flag(from, "has_virtual_functions");
    GET_TEXT(from, "pci", card.pci);
    GET_TEXT(from, "uuid", card.uuid);
    GET_TEXT(from, "file", card.file);
    card.numa_node = (int)json_get_number(from, "numa_node", -1, INT32_MAX);
    GET_TEXT(from, "cpus", card.cpus);
    return from->failed ? -1 : inventory_add_card(inventory, &card, from->error);
}

static int read_sets(struct sycldev_device *device, struct json_reader *from)
{
    struct json_object *sizes = json_get(from, "subgroup_sizes", json_type_array);
    struct json_object *aspects = json_get(from, "aspects", json_type_array);
    if (from->failed)
        return -1;

    for (size_t i = 0; i < json_object_array_length(sizes); i++) {
        struct json_object *element = json_object_array_get_idx(sizes, i);
        const int64_t size = json_object_get_int64(element);
        if (!json_object_is_type(element, json_type_int) || size <= 0 || (size & (size - 1)))
            return error_set(from->error, "a sub-group size is no power of two");
        device->subgroups |= (uint64_t)size;
    }
    for (size_t i = 0; i < json_object_array_length(aspects); i++) {
        sycldev_aspect aspect = SYCLDEV_ASPECT_CPU;
        if (sycldev_aspect_parse(json_object_get_string(json_object_array_get_idx(aspects, i)),
                                 &aspect, from->error) < 0)
            return -1;
        device->aspects |= (uint64_t)ASPECT_BIT(aspect);
    }
    return 0;
}

static int read_device(struct sycldev_inventory *inventory, struct json_reader *from)
{
    struct sycldev_device device = {0};

    GET_TEXT(from, "name", device.name);
    device.platform = (size_t)json_get_number(from, "platform", 0, PLATFORMS_MAX - 1);
    device.card = (size_t)json_get_number(from, "card", 0, CARDS_MAX - 1);
    device.tile = (int)json_get_number(from, "tile", WHOLE_CARD, TILES_MAX - 1);
    device.listed = json_get_flag(from, "listed");
    device.position = (uint32_t)json_get_number(from, "position", 0, UINT32_MAX);
    GET_TEXT(from, "uuid", device.uuid);
    GET_TEXT(from, "vendor", device.vendor);
    GET_TEXT(from, "version", device.version);
    GET_TEXT(from, "driver_version", device.driver_version);
    device.memory = (uint64_t)json_get_number(from, "memory", 0, memory_max);
    device.compute_units = (uint32_t)json_get_number(from, "compute_units", 0, UINT32_MAX);
    return read_sets(&device, from) < 0 ? -1
                                        : inventory_add_device(inventory, &device, from->error);
}

static int read_unclaimed(struct sycldev_inventory *inventory, struct json_reader *from)
{
    struct unclaimed_card card = {0};

    GET_TEXT(from, "pci", card.pci);
    card.vendor_id = (uint32_t)json_get_number(from, "vendor_id", 0, UINT32_MAX);
    card.device_id = (uint32_t)json_get_number(from, "device_id", 0, UINT32_MAX);
    GET_TEXT(from, "file", card.file);
    card.has_mig = get_optional_flag(from, "has_mig");
    return from->failed ? -1 : inventory_add_unclaimed(inventory, &card, from->error);
}

static void read_array(struct sycldev_inventory *inventory, struct json_reader *root,
                       const char *key, element_reader *read_element)
{
    struct json_object *array = json_get(root, key, json_type_array);

    for (size_t i = 0; !root->failed && i < json_object_array_length(array); i++) {
        struct json_reader element = {json_object_array_get_idx(array, i), root->error, false};
        root->failed = read_element(inventory, &element) < 0;
        if (root->failed)
            error_prefix(root->error, "%s[%zu]", key, i);
    }
}

static int read_root(struct sycldev_inventory *inventory, struct json_reader *root)
{
    const int64_t format = json_get_number(root, "format", 1, INT32_MAX);
    if (root->failed) {
        error_prefix(root->error, "not an inventory");
        return -1;
    }
    if (format > INVENTORY_FORMAT)
        return error_set(root->error,
                         "the inventory has format %" PRId64
                         ", from a newer release; this one reads up to format %d",
                         format, INVENTORY_FORMAT);

    GET_TEXT(root, "node", inventory->node);
    inventory->hierarchy = (enum hierarchy)json_get_word(root, "hierarchy", hierarchy_names,
                                                         COUNT_OF(hierarchy_names));
    inventory->visible_only = json_get_flag(root, "visible_only");
    inventory->incomplete = json_get_flag(root, "incomplete");
    read_array(inventory, root, "warnings", read_warning);
    read_array(inventory, root, "platforms", read_platform);
    read_array(inventory, root, "cards", read_card);
    read_array(inventory, root, "devices", read_device);
    read_array(inventory, root, "unclaimed", read_unclaimed);
    for (size_t i = 0; i < inventory->device_count; i++) {
        if (format == FIRST_INVENTORY_FORMAT) {
            inventory->devices[i].has_first_aspects_only = true;
            inventory->devices[i].aspects &= FIRST_ASPECTS;
        }
    }
    return root->failed ? -1 : inventory_finish(inventory, root->error);
}

static int check_size(const char *json, sycldev_error *error)
{
    size_t containers = 0;
    size_t values = 0;

    if (strnlen(json, INVENTORY_JSON_MAX + 1) > INVENTORY_JSON_MAX)
        return error_set(error, "larger than the limit of %d bytes", INVENTORY_JSON_MAX);
    for (; *json; json++) {
        containers += *json == '{' || *json == '[';
        values += *json == ',';
    }
    if (containers > CONTAINERS_MAX || values > VALUES_MAX)
        return error_set(error, "more values than an inventory of %d devices has", DEVICES_MAX);
    return 0;
}

sycldev_inventory *sycldev_inventory_from_json(const char *json, sycldev_error *error)
{
    const char *text = text_without_bom(json ? json : "");
    if (check_size(text, error) < 0)
        return NULL;

    struct json_reader root = {json_read(text, error), error, false};
    struct sycldev_inventory *inventory = root.object ? inventory_new(error) : NULL;
    if (inventory && read_root(inventory, &root) < 0) {
        sycldev_inventory_free(inventory);
        inventory = NULL;
    }
    json_object_put(root.object);
    return inventory;
}
