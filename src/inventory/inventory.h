/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The SYCL devices of one node. A card is a piece of hardware. A device is a card, or one of its
 * tiles, as one backend shows it. The inventory holds the cards and the tiles on every backend, so
 * one discovery serves all values of ZE_FLAT_DEVICE_HIERARCHY.
 */
#ifndef INVENTORY_INVENTORY_H
#define INVENTORY_INVENTORY_H

#include "inventory/aspect_names.h"

enum {
    CARDS_MAX = 256,
    TILES_MAX = 16,
    DEVICES_MAX = 2048,
    PLATFORMS_MAX = 64,
    WARNINGS_MAX = 16,
    TEXT_MAX = 256, /* with the terminator, as are the next four */
    CPUS_TEXT_MAX = 2048,
    WORD_MAX = 48,
    PCI_TEXT_MAX = 20,
    UUID_TEXT_MAX = 37,
    WHOLE_CARD = -1, /* in place of a tile's number */
};

struct sycldev_platform {
    const struct sycldev_inventory *inventory;
    sycldev_backend backend;
    char name[TEXT_MAX];
    char vendor[TEXT_MAX];
    char version[TEXT_MAX];
};

/* A GPU, an accelerator, the host's CPU or an emulator. Unknown text is empty. */
struct card {
    sycldev_type type;
    uint32_t vendor_id;
    uint32_t device_id; /* 0 if unknown */
    unsigned tiles;     /* at least 1 */
    int numa_node;      /* -1 if unknown */
    bool integrated;
    bool emulator;
    bool has_virtual_functions; /* SR-IOV: they share its cores, and may be cards too */
    char pci[PCI_TEXT_MAX];     /* "0000:3a:00.0", in lower case */
    char uuid[UUID_TEXT_MAX];   /* "8680d50b-2f00-...", in lower case; empty if all zero */
    char arch[WORD_MAX];        /* "pvc", "acm_g10", "sm_90", "gfx90a", "x86_64", "unknown" */
    char model[WORD_MAX];       /* the GRES type; inventory_finish fills it in where empty */
    char file[TEXT_MAX];        /* the device file that a cgroup guards */
    char cpus[CPUS_TEXT_MAX];   /* the nearest CPUs by the kernel's numbers: "0-51,104-155" */
};

struct sycldev_device {
    const struct sycldev_inventory *inventory;
    size_t card;
    size_t platform;
    int tile;    /* WHOLE_CARD, as always on a card of one tile, or 0 to tiles - 1 */
    bool listed; /* whether SYCL's get_devices returns it, under the inventory's hierarchy */
    bool has_first_aspects_only; /* it is from an older token or inventory */
    sycldev_backend backend;     /* the platform's; inventory_finish fills it in */
    uint32_t position;           /* in the runtime's own order; in a whole node, 0 except on hip */
    uint32_t compute_units;
    uint64_t memory;    /* bytes */
    uint64_t aspects;   /* the stored ones alone: see device_aspects */
    uint64_t subgroups; /* the supported sizes, each a power of two, ORed together */
    char uuid[UUID_TEXT_MAX];
    char name[TEXT_MAX];
    char vendor[TEXT_MAX];
    char version[TEXT_MAX];
    char driver_version[TEXT_MAX];
};

/* A GPU on the PCI bus that no driver shows as a whole. */
struct unclaimed_card {
    uint32_t vendor_id;
    uint32_t device_id;
    char pci[PCI_TEXT_MAX];
    char file[TEXT_MAX];
    bool has_mig; /* CUDA shows an instance of it */
};

struct warning {
    char text[TEXT_MAX];
};

struct sycldev_inventory {
    char node[TEXT_MAX]; /* the node's name, or empty */
    enum hierarchy hierarchy;
    bool visible_only; /* what one environment shows, not the whole node */
    bool incomplete;   /* a probe failed; a warning names it */
    size_t platform_count, card_count, device_count, unclaimed_count, warning_count;
    struct sycldev_platform *platforms;
    struct card *cards; /* by PCI address; those without one follow, as they were added */
    struct sycldev_device *devices; /* by card, then backend, then tile, the whole card first */
    struct unclaimed_card *unclaimed;
    struct warning *warnings;
};

/* Returns an empty inventory for sycldev_inventory_free, or NULL without memory. */
struct sycldev_inventory *inventory_new(sycldev_error *error);

/*
 * Each of these copies its argument and returns its index, by which a device names its card and its
 * platform. They return -1 at a limit or without memory.
 */
int inventory_add_platform(struct sycldev_inventory *inventory,
                           const struct sycldev_platform *platform, sycldev_error *error);
int inventory_add_card(struct sycldev_inventory *inventory, const struct card *card,
                       sycldev_error *error);
int inventory_add_device(struct sycldev_inventory *inventory, const struct sycldev_device *device,
                         sycldev_error *error);
int inventory_add_unclaimed(struct sycldev_inventory *inventory, const struct unclaimed_card *card,
                            sycldev_error *error);
/* A warning past the limit is dropped, which is no failure. */
int inventory_add_warning(struct sycldev_inventory *inventory, const char *text,
                          sycldev_error *error);

/*
 * Call after the last addition. It sorts the cards and devices, which changes their indices, and
 * names the models. Returns -1 if a field is malformed, a card has no device, or a card has two
 * devices for one backend and tile.
 */
int inventory_finish(struct sycldev_inventory *inventory, sycldev_error *error);

/* Points the platforms and devices at their inventory, after they were copied as bytes. */
void inventory_link(struct sycldev_inventory *inventory);

/* Sets the hierarchy of a finished whole-node inventory, and with it which devices are listed. */
void inventory_set_hierarchy(struct sycldev_inventory *inventory, enum hierarchy hierarchy);

/* Writes a PCI address as cards hold it; text may lack the domain. False if it is no address. */
bool pci_normalize(struct span text, char address[PCI_TEXT_MAX]);

/* Returns the card's devices, an array of *count in the inventory, or NULL if it has none. */
const struct sycldev_device *inventory_card_devices(const struct sycldev_inventory *inventory,
                                                    size_t card, size_t *count);
/* Returns the inventory's device for a tile or WHOLE_CARD on one backend, or NULL. */
const struct sycldev_device *inventory_find_device(const struct sycldev_inventory *inventory,
                                                   size_t card, int tile, sycldev_backend backend);

static inline const struct card *device_card(const struct sycldev_device *device)
{
    return &device->inventory->cards[device->card];
}

static inline const struct sycldev_platform *device_platform(const struct sycldev_device *device)
{
    return &device->inventory->platforms[device->platform];
}

/* Whether the card can be a GRES unit: CPUs and emulators cannot. */
static inline bool card_is_schedulable(const struct card *card)
{
    return card->type != SYCLDEV_TYPE_CPU && !card->emulator;
}

/* Returns all its aspects under a hierarchy: stored, derived, is_component and is_composite. */
aspect_set device_aspects(const struct sycldev_device *device, enum hierarchy hierarchy);
/* Returns the aspects that a task may or may not find. No term that names one of them holds. */
aspect_set device_unknown_aspects(const struct sycldev_device *device);
/* Whether it is a root device under that hierarchy: a card under COMPOSITE, otherwise a tile. */
bool device_is_root(const struct sycldev_device *device, enum hierarchy hierarchy);
/* Returns the backend of a set that SYCL prefers, OpenCL last, or ALL for the empty set. */
sycldev_backend best_backend(unsigned backends);

#endif
