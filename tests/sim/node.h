/* SPDX-License-Identifier: BSD-3-Clause */
/* A node's description; tests/sim/README.md gives the format. */
#ifndef SIM_NODE_H
#define SIM_NODE_H

#include <time.h>

#include "models.h"

enum {
    SIM_CARDS_MAX = 64,
    SIM_PARTITIONS_MAX = 8,
    SIM_VERSION_MAX = 64,
};

enum sim_backend {
    SIM_LEVEL_ZERO,
    SIM_OPENCL,
    SIM_CUDA,
    SIM_BACKEND_COUNT,
};

enum sim_fault_kind {
    FAULT_NONE,
    FAULT_CRASH,
    FAULT_HANG,
    FAULT_RUBBISH,
    FAULT_FLOOD,
    FAULT_ERROR,
    FAULT_FORK,
    FAULT_SLOW,
    FAULT_LATE,
};

/* How the stand-in for the kernel's driver answers for a card. */
enum sim_kernel_state {
    KERNEL_WORKING,
    KERNEL_WEDGED,
    KERNEL_UNPLUGGED,
    KERNEL_ASLEEP,
    KERNEL_I915_WEDGED,
};

struct sim_fault {
    enum sim_fault_kind kind;
    double seconds;
};

struct sim_pci {
    unsigned domain, bus, device, function;
};

struct sim_card {
    const struct sim_model *model;
    uint64_t memory; /* bytes for each tile */
    struct sim_pci pci;
    unsigned render; /* the N of /dev/dri/renderDN, or 0; each partition has the next */
    unsigned numa;
    unsigned kfd; /* its place in the order of AMD's kernel driver */
    unsigned partitions, virtual_functions;
    uint32_t ip_version;
    enum sim_kernel_state kernel;
    bool shown_by[SIM_BACKEND_COUNT];
    bool on_bus, no_pci, zero_uuid, opaque_uuid, telemetry, denied, rusticl, clover, sysman,
        unnamed;
    bool gaps, mig, no_kfd;
    char driver[SIM_BACKEND_COUNT][SIM_VERSION_MAX];
};

struct sim_node {
    struct sim_card cards[SIM_CARDS_MAX];
    size_t card_count;
    struct sim_fault faults[SIM_BACKEND_COUNT];
    struct timespec written;
    unsigned cpus; /* 0 for the machine's own */
};

/* A mistake in a description is a mistake in a test: this reports it and ends the process. */
void sim_node_read(struct sim_node *node, const char *path);

/* A number that sorts as PCI addresses do. */
uint64_t sim_pci_order(const struct sim_pci *pci);

/* Orders two AMD cards as their nodes in KFD, for qsort. */
int sim_compare_in_kfd(const struct sim_card *a, const struct sim_card *b);

#endif
