/* SPDX-License-Identifier: BSD-3-Clause */
/* What a probe tells discovery: one line of JSON on ANSWER_FD. Both ends are of one build. */
#ifndef DISCOVERY_PROBE_OUTPUT_H
#define DISCOVERY_PROBE_OUTPUT_H

#include "inventory/inventory.h"

struct json_object;

enum {
    ANSWER_FD = 3,
    ANSWER_MAX = 2 << 20, /* bytes */
};

enum sighting_role {
    SIGHTING_ROOT,       /* the driver lists it: a card, or under a flat hierarchy a tile */
    SIGHTING_SUB_DEVICE, /* a part of the root device before it */
    SIGHTING_PARENT,     /* the card behind listed tiles, under the combined hierarchy */
};

/* One device as one driver describes it. Unknown numbers are 0 and unknown text is empty. */
struct sighting {
    enum sighting_role role;
    size_t platform; /* an index into the same answer */
    sycldev_type type;
    bool integrated;
    uint32_t vendor_id;
    uint32_t device_id;
    uint32_t ip_version; /* Intel's */
    uint32_t capability; /* NVIDIA's compute capability: 90 for 9.0 */
    uint32_t compute_units;
    uint64_t memory;
    uint64_t aspects; /* those that the driver's own answers decide */
    uint64_t subgroups;
    char pci[PCI_TEXT_MAX]; /* "d1:00.0" from a driver that cannot tell the domain */
    char uuid[UUID_TEXT_MAX];
    char name[TEXT_MAX];
    char vendor[TEXT_MAX];
    char version[TEXT_MAX];
    char driver_version[TEXT_MAX];
};

/* Platforms and sightings are in the loader's order. */
struct answer {
    size_t platform_count, sighting_count, slot_count;
    struct sycldev_platform *platforms;
    struct sighting *sightings;
    struct card *slots; /* GPUs on the PCI bus, by address: ids, address, file and locality only */
};

/* A pure function. The error is the probe's own complaint, or what is wrong with the text. */
int answer_parse(struct answer *answer, const char *text, sycldev_error *error);
void answer_clear(struct answer *answer);

/* The probe's end. A lack of memory shows once, in answer_close. */
struct answer_writer {
    struct json_object *document, *platforms, *sightings, *slots;
    size_t platform_count;
    bool failed;
};

void answer_open(struct answer_writer *writer);
/* Returns the platform's index. */
size_t answer_put_platform(struct answer_writer *writer, const struct sycldev_platform *platform);
void answer_put_sighting(struct answer_writer *writer, const struct sighting *sighting);
void answer_put_slot(struct answer_writer *writer, const struct card *slot);
/* Turns the whole answer into a complaint. */
void answer_put_failure(struct answer_writer *writer, const char *reason);
/* Releases the writer and returns its text for the caller to free; NULL without memory. */
char *answer_close(struct answer_writer *writer);

#endif
