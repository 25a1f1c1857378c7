/* SPDX-License-Identifier: BSD-3-Clause */
#include "discovery/probe_output.h"

#include <stdlib.h>
#include <string.h>

#include "util/json.h"

void probe_writer_init(struct probe_writer *writer)
{
    *writer = (struct probe_writer){.document = json_object_new_object()};

    writer->platforms = json_put_array(writer->document, "platforms");
    writer->devices = json_put_array(writer->document, "devices");
    writer->pci_cards = json_put_array(writer->document, "pci_cards");
}

size_t probe_writer_add_platform(struct probe_writer *writer,
                                 const struct sycldev_platform *platform)
{
    struct json_object *entry = json_put_object(writer->platforms, NULL);

    json_put_number(entry, "backend", platform->backend);
    json_put_text(entry, "name", platform->name);
    json_put_text(entry, "vendor", platform->vendor);
    json_put_text(entry, "version", platform->version);
    return writer->platform_count++;
}

void probe_writer_add_device(struct probe_writer *writer, const struct probed_device *probed)
{
    struct json_object *entry = json_put_object(writer->devices, NULL);

    json_put_number(entry, "role", probed->role);
    json_put_number(entry, "platform", (int64_t)probed->platform);
    json_put_number(entry, "type", probed->type);
    json_put_flag(entry, "integrated", probed->integrated);
    json_put_flag(entry, "is_mig_instance", probed->is_mig_instance);
    json_put_number(entry, "vendor_id", probed->vendor_id);
    json_put_number(entry, "device_id", probed->device_id);
    json_put_number(entry, "ip_version", probed->ip_version);
    json_put_number(entry, "capability", probed->capability);
    json_put_number(entry, "compute_units", probed->compute_units);
    json_put_number(entry, "memory", (int64_t)probed->memory);
    json_put_number(entry, "aspects", (int64_t)probed->aspects);
    json_put_number(entry, "subgroups", (int64_t)probed->subgroups);
    json_put_text(entry, "pci", probed->pci);
    json_put_text(entry, "file", probed->file);
    json_put_text(entry, "uuid", probed->uuid);
    json_put_text(entry, "name", probed->name);
    json_put_text(entry, "vendor", probed->vendor);
    json_put_text(entry, "version", probed->version);
    json_put_text(entry, "driver_version", probed->driver_version);
}

void probe_writer_add_pci_card(struct probe_writer *writer, const struct card *pci_card)
{
    struct json_object *entry = json_put_object(writer->pci_cards, NULL);

    json_put_number(entry, "vendor_id", pci_card->vendor_id);
    json_put_number(entry, "device_id", pci_card->device_id);
    json_put_number(entry, "numa_node", pci_card->numa_node);
    json_put_flag(entry, "has_virtual_functions", pci_card->has_virtual_functions);
    json_put_text(entry, "pci", pci_card->pci);
    json_put_text(entry, "file", pci_card->file);
    json_put_text(entry, "cpus", pci_card->cpus);
}

void probe_writer_add_failure(struct probe_writer *writer, const char *reason)
{
    json_put_text(writer->document, "failure", reason);
}

char *probe_writer_to_text(struct probe_writer *writer)
{
    const char *text = json_write_line(writer->document);
    char *copy = text ? strdup(text) : NULL;

    json_object_put(writer->document);
    *writer = (struct probe_writer){0};
    return copy;
}

static uint32_t get_uint32(struct json_reader *reader, const char *key)
{
    return (uint32_t)json_get_number(reader, key, 0, UINT32_MAX);
}

static void get_line(struct json_reader *reader, const char *key, char *buffer, size_t size)
{
    json_get_text(reader, key, buffer, size);
    text_make_printable(buffer);
}

static void read_platform(struct json_reader *reader, const struct probe_output *output,
                          size_t index)
{
    struct sycldev_platform *platform = &output->platforms[index];

    platform->backend = (sycldev_backend)json_get_number(
        reader, "backend", SYCLDEV_BACKEND_LEVEL_ZERO, BACKEND_COUNT - 1);
    get_line(reader, "name", platform->name, sizeof(platform->name));
    get_line(reader, "vendor", platform->vendor, sizeof(platform->vendor));
    get_line(reader, "version", platform->version, sizeof(platform->version));
}

static void read_probed_device(struct json_reader *reader, const struct probe_output *output,
                               size_t index)
{
    struct probed_device *probed = &output->devices[index];

    probed->role =
        (enum probed_device_role)json_get_number(reader, "role", PROBED_ROOT, PROBED_PARENT);
    probed->platform =
        (size_t)json_get_number(reader, "platform", 0, (int64_t)output->platform_count - 1);
    probed->type = (sycldev_type)json_get_number(reader, "type", SYCLDEV_TYPE_GPU, TYPE_COUNT - 1);
    probed->integrated = json_get_flag(reader, "integrated");
    probed->is_mig_instance = json_get_flag(reader, "is_mig_instance");
    probed->vendor_id = get_uint32(reader, "vendor_id");
    probed->device_id = get_uint32(reader, "device_id");
    probed->ip_version = get_uint32(reader, "ip_version");
    probed->capability = get_uint32(reader, "capability");
    probed->compute_units = get_uint32(reader, "compute_units");
    probed->memory = (uint64_t)json_get_number(reader, "memory", 0, INT64_MAX);
    probed->aspects = (uint64_t)json_get_number(reader, "aspects", 0, STORED_ASPECTS);
    probed->subgroups = get_uint32(reader, "subgroups");
    get_line(reader, "pci", probed->pci, sizeof(probed->pci));
    get_line(reader, "file", probed->file, sizeof(probed->file));
    get_line(reader, "uuid", probed->uuid, sizeof(probed->uuid));
    get_line(reader, "name", probed->name, sizeof(probed->name));
    get_line(reader, "vendor", probed->vendor, sizeof(probed->vendor));
    get_line(reader, "version", probed->version, sizeof(probed->version));
    get_line(reader, "driver_version", probed->driver_version, sizeof(probed->driver_version));
}

static void read_pci_card(struct json_reader *reader, const struct probe_output *output,
                          size_t index)
{
    struct card *pci_card = &output->pci_cards[index];

    pci_card->vendor_id = get_uint32(reader, "vendor_id");
    pci_card->device_id = get_uint32(reader, "device_id");
    pci_card->numa_node = (int)json_get_number(reader, "numa_node", -1, INT16_MAX);
    pci_card->has_virtual_functions = json_get_flag(reader, "has_virtual_functions");
    get_line(reader, "pci", pci_card->pci, sizeof(pci_card->pci));
    get_line(reader, "file", pci_card->file, sizeof(pci_card->file));
    get_line(reader, "cpus", pci_card->cpus, sizeof(pci_card->cpus));
}

static struct json_object *get_array(struct json_reader *reader, const char *key, size_t limit,
                                     size_t *count)
{
    struct json_object *array = json_get(reader, key, json_type_array);

    *count = array ? json_object_array_length(array) : 0;
    if (*count > limit) {
        error_write(reader->error, "more than %zu %s", limit, key);
        reader->failed = true;
    }
    return array;
}

static int read_entries(const struct probe_output *output, struct json_object *array,
                        void (*read_entry)(struct json_reader *, const struct probe_output *,
                                           size_t),
                        sycldev_error *error)
{
    for (size_t i = 0; i < json_object_array_length(array); i++) {
        struct json_reader reader = {json_object_array_get_idx(array, i), error, false};

        read_entry(&reader, output, i);
        if (reader.failed)
            return -1;
    }
    return 0;
}

static int read_document(struct probe_output *output, struct json_object *document,
                         sycldev_error *error)
{
    struct json_reader reader = {document, error, false};
    struct json_object *platforms =
        get_array(&reader, "platforms", PLATFORMS_MAX / 2, &output->platform_count);
    struct json_object *devices =
        get_array(&reader, "devices", DEVICES_MAX / 2, &output->device_count);
    struct json_object *pci_cards =
        get_array(&reader, "pci_cards", CARDS_MAX, &output->pci_card_count);

    if (reader.failed)
        return -1;
    output->platforms = calloc(output->platform_count + 1, sizeof(*output->platforms));
    output->devices = calloc(output->device_count + 1, sizeof(*output->devices));
    output->pci_cards = calloc(output->pci_card_count + 1, sizeof(*output->pci_cards));
    if (!output->platforms || !output->devices || !output->pci_cards)
        return error_no_memory(error);
    if (read_entries(output, platforms, read_platform, error) < 0 ||
        read_entries(output, devices, read_probed_device, error) < 0)
        return -1;
    return read_entries(output, pci_cards, read_pci_card, error);
}

int probe_output_parse(struct probe_output *output, const char *text, sycldev_error *error)
{
    struct json_object *document = json_read(text, error);
    struct json_object *failure = NULL;
    int result = -1;

    *output = (struct probe_output){0};
    if (json_object_object_get_ex(document, "failure", &failure) && failure) {
        error_write(error, "%s", json_object_get_string(failure));
    } else if (document && read_document(output, document, error) == 0) {
        result = 0;
    } else {
        error_prefix(error, "unusable answer");
        probe_output_fini(output);
    }
    json_object_put(document);
    return result;
}

void probe_output_fini(struct probe_output *output)
{
    free(output->platforms);
    free(output->devices);
    free(output->pci_cards);
    *output = (struct probe_output){0};
}
