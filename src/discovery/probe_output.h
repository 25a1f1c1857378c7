/* SPDX-License-Identifier: BSD-3-Clause */
/* What a probe tells discovery: one line of JSON on PROBE_OUTPUT_FD. It is never stored. */
#ifndef DISCOVERY_PROBE_OUTPUT_H
#define DISCOVERY_PROBE_OUTPUT_H

#include "inventory/inventory.h"

struct json_object;

enum {
    PROBE_OUTPUT_FD = 3,
    PROBE_OUTPUT_MAX = 2 << 20, /* bytes */
};

enum probed_device_role {
    PROBED_ROOT,       /* the driver lists it: a card, or under a flat hierarchy a tile */
    PROBED_SUB_DEVICE, /* a part of the root device before it */
    PROBED_PARENT,     /* the card behind listed tiles, under the combined hierarchy */
};

/* One device as one driver describes it. Unknown numbers are 0 and unknown text is empty. */
struct probed_device {
    enum probed_device_role role;
    size_t platform; /* an index into probe_output.platforms */
    sycldev_type type;
    bool integrated;
    bool is_mig_instance;
    uint32_t vendor_id;
    uint32_t device_id;
    uint32_t ip_version; /* Intel's */
    uint32_t capability; /* NVIDIA's compute capability: 90 for 9.0 */
    uint32_t compute_units;
    uint64_t memory;
    uint64_t aspects; /* those that the driver reports */
    uint64_t subgroups;
    /* AMD's OpenCL omits the domain. It and KFD give a partition's number as the function. */
    char pci[PCI_TEXT_MAX];
    char file[WORD_MAX]; /* the render node, from KFD alone */
    char uuid[UUID_TEXT_MAX];
    char name[TEXT_MAX];
    char vendor[TEXT_MAX];
    char version[TEXT_MAX];
    char driver_version[TEXT_MAX];
};

/* Platforms and devices are in the loader's order. */
struct probe_output {
    size_t platform_count, device_count, pci_card_count;
    struct sycldev_platform *platforms;
    struct probed_device *devices;
    struct card *pci_cards; /* GPUs on the PCI bus, by address, with only what the bus tells */
};

/* Returns -1 with the probe's own error, or with what is wrong with the text; output is then empty.
 */
int probe_output_parse(struct probe_output *output, const char *text, sycldev_error *error);
void probe_output_fini(struct probe_output *output);

/* The probe's side. Only probe_writer_to_text reports a lack of memory. */
struct probe_writer {
    struct json_object *document, *platforms, *devices, *pci_cards;
    size_t platform_count;
};

void probe_writer_init(struct probe_writer *writer);
/* Returns the platform's index. */
size_t probe_writer_add_platform(struct probe_writer *writer,
                                 const struct sycldev_platform *platform);
void probe_writer_add_device(struct probe_writer *writer, const struct probed_device *probed);
void probe_writer_add_pci_card(struct probe_writer *writer, const struct card *pci_card);
/* Makes probe_output_parse fail with this reason. */
void probe_writer_add_failure(struct probe_writer *writer, const char *reason);
/* Releases the writer and returns its text for the caller to free; NULL without memory. */
char *probe_writer_to_text(struct probe_writer *writer);

#endif
