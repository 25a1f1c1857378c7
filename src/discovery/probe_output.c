/* SPDX-License-Identifier: BSD-3-Clause */
#include "discovery/probe_output.h"

#include <stdlib.h>
#include <string.h>

#include "util/json.h"

void answer_open(struct answer_writer *writer)
{
    *writer = (struct answer_writer){.document = json_object_new_object()};
    bool *failed = &writer->failed;

    writer->platforms = json_put(writer->document, "platforms", json_object_new_array(), failed);
    writer->sightings = json_put(writer->document, "sightings", json_object_new_array(), failed);
    writer->slots = json_put(writer->document, "slots", json_object_new_array(), failed);
}

size_t answer_put_platform(struct answer_writer *writer, const struct sycldev_platform *platform)
{
    bool *failed = &writer->failed;
    struct json_object *entry = json_put(writer->platforms, NULL, json_object_new_object(), failed);

    json_put_number(entry, "backend", platform->backend, failed);
    json_put_text(entry, "name", platform->name, failed);
    json_put_text(entry, "vendor", platform->vendor, failed);
    json_put_text(entry, "version", platform->version, failed);
    return writer->platform_count++;
}

void answer_put_sighting(struct answer_writer *writer, const struct sighting *sighting)
{
    bool *failed = &writer->failed;
    struct json_object *entry = json_put(writer->sightings, NULL, json_object_new_object(), failed);

    json_put_number(entry, "role", sighting->role, failed);
    json_put_number(entry, "platform", (int64_t)sighting->platform, failed);
    json_put_number(entry, "type", sighting->type, failed);
    json_put_flag(entry, "integrated", sighting->integrated, failed);
    json_put_number(entry, "vendor_id", sighting->vendor_id, failed);
    json_put_number(entry, "device_id", sighting->device_id, failed);
    json_put_number(entry, "ip_version", sighting->ip_version, failed);
    json_put_number(entry, "capability", sighting->capability, failed);
    json_put_number(entry, "compute_units", sighting->compute_units, failed);
    json_put_number(entry, "memory", (int64_t)sighting->memory, failed);
    json_put_number(entry, "aspects", (int64_t)sighting->aspects, failed);
    json_put_number(entry, "subgroups", (int64_t)sighting->subgroups, failed);
    json_put_text(entry, "pci", sighting->pci, failed);
    json_put_text(entry, "uuid", sighting->uuid, failed);
    json_put_text(entry, "name", sighting->name, failed);
    json_put_text(entry, "vendor", sighting->vendor, failed);
    json_put_text(entry, "version", sighting->version, failed);
    json_put_text(entry, "driver_version", sighting->driver_version, failed);
}

void answer_put_slot(struct answer_writer *writer, const struct card *slot)
{
    bool *failed = &writer->failed;
    struct json_object *entry = json_put(writer->slots, NULL, json_object_new_object(), failed);

    json_put_number(entry, "vendor_id", slot->vendor_id, failed);
    json_put_number(entry, "device_id", slot->device_id, failed);
    json_put_number(entry, "numa_node", slot->numa_node, failed);
    json_put_text(entry, "pci", slot->pci, failed);
    json_put_text(entry, "file", slot->file, failed);
    json_put_text(entry, "cpus", slot->cpus, failed);
}

void answer_put_failure(struct answer_writer *writer, const char *reason)
{
    json_put_text(writer->document, "failure", reason, &writer->failed);
}

char *answer_close(struct answer_writer *writer)
{
    const char *text =
        writer->failed ? NULL
                       : json_object_to_json_string_ext(writer->document, JSON_C_TO_STRING_PLAIN);
    char *copy = text ? strdup(text) : NULL;

    json_object_put(writer->document);
    *writer = (struct answer_writer){0};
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

static void read_platform(struct json_reader *reader, const struct answer *answer, size_t index)
{
    struct sycldev_platform *platform = &answer->platforms[index];

    platform->backend = (sycldev_backend)json_get_number(
        reader, "backend", SYCLDEV_BACKEND_LEVEL_ZERO, BACKEND_COUNT - 1);
    get_line(reader, "name", platform->name, sizeof(platform->name));
    get_line(reader, "vendor", platform->vendor, sizeof(platform->vendor));
    get_line(reader, "version", platform->version, sizeof(platform->version));
}

static void read_sighting(struct json_reader *reader, const struct answer *answer, size_t index)
{
    struct sighting *sighting = &answer->sightings[index];

    sighting->role =
        (enum sighting_role)json_get_number(reader, "role", SIGHTING_ROOT, SIGHTING_PARENT);
    sighting->platform =
        (size_t)json_get_number(reader, "platform", 0, (int64_t)answer->platform_count - 1);
    sighting->type =
        (sycldev_type)json_get_number(reader, "type", SYCLDEV_TYPE_GPU, TYPE_COUNT - 1);
    sighting->integrated = json_get_flag(reader, "integrated");
    sighting->vendor_id = get_uint32(reader, "vendor_id");
    sighting->device_id = get_uint32(reader, "device_id");
    sighting->ip_version = get_uint32(reader, "ip_version");
    sighting->capability = get_uint32(reader, "capability");
    sighting->compute_units = get_uint32(reader, "compute_units");
    sighting->memory = (uint64_t)json_get_number(reader, "memory", 0, INT64_MAX);
    sighting->aspects = (uint64_t)json_get_number(reader, "aspects", 0, BIT(ASPECT_COUNT) - 1);
    sighting->subgroups = get_uint32(reader, "subgroups");
    get_line(reader, "pci", sighting->pci, sizeof(sighting->pci));
    get_line(reader, "uuid", sighting->uuid, sizeof(sighting->uuid));
    get_line(reader, "name", sighting->name, sizeof(sighting->name));
    get_line(reader, "vendor", sighting->vendor, sizeof(sighting->vendor));
    get_line(reader, "version", sighting->version, sizeof(sighting->version));
    get_line(reader, "driver_version", sighting->driver_version, sizeof(sighting->driver_version));
}

static void read_slot(struct json_reader *reader, const struct answer *answer, size_t index)
{
    struct card *slot = &answer->slots[index];

    slot->vendor_id = get_uint32(reader, "vendor_id");
    slot->device_id = get_uint32(reader, "device_id");
    slot->numa_node = (int)json_get_number(reader, "numa_node", -1, INT16_MAX);
    get_line(reader, "pci", slot->pci, sizeof(slot->pci));
    get_line(reader, "file", slot->file, sizeof(slot->file));
    get_line(reader, "cpus", slot->cpus, sizeof(slot->cpus));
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

static int read_entries(const struct answer *answer, struct json_object *array,
                        void (*read_entry)(struct json_reader *, const struct answer *, size_t),
                        sycldev_error *error)
{
    for (size_t i = 0; i < json_object_array_length(array); i++) {
        struct json_reader reader = {json_object_array_get_idx(array, i), error, false};

        read_entry(&reader, answer, i);
        if (reader.failed)
            return -1;
    }
    return 0;
}

static int read_document(struct answer *answer, struct json_object *document, sycldev_error *error)
{
    struct json_reader reader = {document, error, false};
    struct json_object *platforms =
        get_array(&reader, "platforms", PLATFORMS_MAX / 2, &answer->platform_count);
    struct json_object *sightings =
        get_array(&reader, "sightings", DEVICES_MAX / 2, &answer->sighting_count);
    struct json_object *slots = get_array(&reader, "slots", CARDS_MAX, &answer->slot_count);

    if (reader.failed)
        return -1;
    answer->platforms = calloc(answer->platform_count + 1, sizeof(*answer->platforms));
    answer->sightings = calloc(answer->sighting_count + 1, sizeof(*answer->sightings));
    answer->slots = calloc(answer->slot_count + 1, sizeof(*answer->slots));
    if (!answer->platforms || !answer->sightings || !answer->slots)
        return error_no_memory(error);
    if (read_entries(answer, platforms, read_platform, error) != 0 ||
        read_entries(answer, sightings, read_sighting, error) != 0)
        return -1;
    return read_entries(answer, slots, read_slot, error);
}

int answer_parse(struct answer *answer, const char *text, sycldev_error *error)
{
    struct json_object *document = json_read(text, error);
    struct json_object *failure = NULL;
    int result = -1;

    *answer = (struct answer){0};
    if (json_object_object_get_ex(document, "failure", &failure) && failure) {
        error_write(error, "%s", json_object_get_string(failure));
    } else if (document && read_document(answer, document, error) == 0) {
        result = 0;
    } else {
        error_prefix(error, "unusable answer");
        answer_clear(answer);
    }
    json_object_put(document);
    return result;
}

void answer_clear(struct answer *answer)
{
    free(answer->platforms);
    free(answer->sightings);
    free(answer->slots);
    *answer = (struct answer){0};
}
