/* SPDX-License-Identifier: BSD-3-Clause */
/* The platforms and devices that one backend shows to this process. */
#ifndef SIM_EXPOSURE_H
#define SIM_EXPOSURE_H

#include "node.h"

enum {
    SIM_TILES_MAX = 4,
    SIM_DEVICES_MAX = SIM_CARDS_MAX * SIM_PARTITIONS_MAX,
    SIM_PLATFORMS_MAX = 8,
    SIM_UUID_SIZE = 16,
};

enum sim_hierarchy {
    SIM_COMPOSITE,
    SIM_FLAT,
    SIM_COMBINED,
};

/* Mesa's OpenCL drivers, which show a card once more. */
enum sim_mesa {
    SIM_NOT_MESA,
    SIM_RUSTICL,
    SIM_CLOVER,
};

/* These two are the handles that clients hold, so they start as OpenCL's loader requires. */
struct sim_device {
    const void *dispatch;
    const struct sim_card *card;
    struct sim_platform *platform;
    struct sim_device *parent; /* of a sub-device */
    struct sim_device *children[SIM_TILES_MAX];
    unsigned child_count;
    unsigned tiles; /* one bit for each tile of the card that the device spans */
    unsigned partition;
};

struct sim_platform {
    const void *dispatch;
    const struct sim_card *card; /* the first, which stands for the others */
    struct sim_device *devices[SIM_DEVICES_MAX];
    unsigned device_count;
    enum sim_mesa mesa;
};

struct sim_exposure {
    struct sim_node node;
    enum sim_hierarchy hierarchy;
    bool broken; /* enumeration must fail */
    struct sim_platform platforms[SIM_PLATFORMS_MAX];
    unsigned platform_count;
    struct sim_device devices[SIM_DEVICES_MAX];
    unsigned device_count;
};

/* Reads SYCL_SIM_NODE and the drivers' variables into a zeroed exposure, acting out any fault. */
void sim_expose(struct sim_exposure *exposure, enum sim_backend backend);

/* The same for the node that the exposure holds already, without faults. It may be repeated. */
void sim_expose_again(struct sim_exposure *exposure, enum sim_backend backend);

/* Whether Intel's driver can open no card, and is refused at least one. */
bool sim_all_denied(const struct sim_node *node);

unsigned sim_device_tile_count(const struct sim_device *device);
uint64_t sim_device_memory(const struct sim_device *device);
void sim_device_uuid(const struct sim_device *device, uint8_t uuid[SIM_UUID_SIZE]);
bool sim_device_has(const struct sim_device *device, enum sim_trait trait);

#endif
