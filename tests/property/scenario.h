/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * One step on one node, drawn from a seed. The promise is checked without the product's matcher or
 * its idea of numbering: a scenario knows by itself what meets its request, and runtime.h works out
 * what a program would see.
 */
#ifndef TESTS_PROPERTY_SCENARIO_H
#define TESTS_PROPERTY_SCENARIO_H

#include <stdio.h>

#include "../sim/node.h"
#include "binding/binding.h"

enum {
    SCENARIO_CARDS_MAX = 6,
    SCENARIO_TASKS_MAX = 14,
    SCENARIO_SOCKETS = 2,
    CPUS_PER_SOCKET = 8,
};

enum variable_id {
    VARIABLE_SELECTOR,
    VARIABLE_HIERARCHY,
    VARIABLE_MASK,
    VARIABLE_ORDER,
    VARIABLE_CUDA,
    VARIABLE_ROCR,
    VARIABLE_HIP,
    VARIABLE_NEO_MASK,
    VARIABLE_L0_MASK,
    VARIABLE_OCL_MASK,
    VARIABLE_NEO_ORDER,
    VARIABLE_ALLOWLIST, /* never inherited; only the real runtime obeys it */
    VARIABLE_COUNT,
};

extern const char *const variable_names[VARIABLE_COUNT];

/* A request, and what it means. A field that is zero asks for nothing. */
struct drawn_request {
    const char *text;
    const char *hierarchy;
    uint64_t least_memory, most_memory;
    unsigned backends, least_units, least_tiles, subgroup, vendor_id;
    bool fp64, takes_cpu, only_cpu;
};

enum driver_age {
    DRIVER_NEW,
    DRIVER_IGNORING_COMBINED_MASK, /* on OpenCL */
    DRIVER_WITHOUT_HIERARCHY,
};

/* Sets of tiles, by card. */
struct tiles {
    unsigned of[SCENARIO_CARDS_MAX];
};

struct scenario {
    uint64_t seed;
    struct sim_node node; /* cards in PCI order, then perhaps one of the next two */
    size_t card_count;    /* without that */
    bool has_emulator;
    bool has_unclaimed; /* an integrated GPU that only the task's driver shows */
    enum driver_age driver_age;
    bool has_cpu;
    bool excluded[SCENARIO_CARDS_MAX];
    bool unmanaged[SCENARIO_CARDS_MAX];

    bool unit_is_tile;
    enum hierarchy site_hierarchy;
    bool confined;

    const struct drawn_request *request;
    struct tiles allocation;
    size_t least_units;
    bool has_usable_gres; /* whether Slurm's own binding leaves these tasks only part of the
                             allocation */
    struct tiles usable_gres;
    struct bind_option bind;
    size_t task_count;
    int sockets[SCENARIO_TASKS_MAX]; /* where each task is pinned, or -1 */

    const char *inherited[VARIABLE_COUNT];
    unsigned selector_backends; /* those that the inherited selector names */
};

/* With one_model, the node is one that Intel's driver can make up without hardware. */
void scenario_draw(struct scenario *scenario, uint64_t seed, bool one_model);

/* Prints the node as a description for the simulator, and the rest as its comments. */
void scenario_print(const struct scenario *scenario, FILE *stream);

/* The set of backends on which SYCL can show a card. */
unsigned scenario_backends(const struct sim_card *card);

static inline unsigned all_tiles(const struct sim_card *card)
{
    return (1U << card->model->tiles) - 1;
}

#endif
