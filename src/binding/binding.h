/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * From a step's grant to each task's share, in pure functions that allocate nothing:
 *
 *   binding_prepare    once for the step: which granted devices meet the request
 *   binding_divide     once for the step: which of them each task gets
 *   environment_build  in each task: the variables that show it those (environment.h)
 */
#ifndef BINDING_BINDING_H
#define BINDING_BINDING_H

#include <sched.h>

#include "node/tile_set.h"
#include "request/request.h"

/* What the tasks of a step have in common on one node. It borrows all that it points to. */
struct step {
    const struct sycldev_inventory *inventory;
    const struct gres_devices *gres_devices;
    struct tile_set allocation;
    const struct sycldev_request *request; /* never NULL; the empty request if there is none */
    size_t least_units;                    /* how many of the granted units must meet it */
    struct bind_option bind;
    bool unit_is_tile;
    enum hierarchy site_hierarchy;
    const char *user_hierarchy; /* ZE_FLAT_DEVICE_HIERARCHY as the user left it, or NULL */
    const char *user_selector;  /* ONEAPI_DEVICE_SELECTOR, likewise */
    bool selector_is_stale;     /* whether that is only what an enclosing job was given */
    bool unmanaged[CARDS_MAX];  /* cards that something else hands out, or nothing does */
    uint8_t
        denied_backends[CARDS_MAX]; /* backends that must not show a card, whatever the request */
};

/* The request's hierarchy, else the user's, else the site's. */
enum hierarchy step_hierarchy(const struct step *step);

struct binding {
    const struct step *step;
    struct device_granularity granularity;
    struct tile_set matching;    /* the part of the grant that meets the request */
    uint8_t backends[CARDS_MAX]; /* on which each card does; not 0 for a CPU that stands in */
    sycldev_type host_device;    /* CPU, or ACCELERATOR for an emulator, if no unit is usable and
                                 the request takes one of those; otherwise ALL */
};

/* Fails, naming the term at fault, if the request is not met. step must outlive the binding. */
int binding_prepare(struct binding *binding, const struct step *step, sycldev_error *error);

/*
 * Divides the matching tiles among tasks, and sets shares[0] to shares[tasks - 1]. cpus has the
 * CPUs of each task in the order of their local ranks, or is NULL if those are unknown. usable_gres
 * is what Slurm's own binding left to these tasks, or NULL for the whole allocation. Under
 * BIND_NONE every task gets all of it.
 */
void binding_divide(const struct binding *binding, const struct tile_set *usable_gres,
                    const cpu_set_t *cpus, size_t tasks, struct tile_set *shares);

/* How many tasks could each get their own device of those: the tiles under BIND_TILE, else cards.
 */
size_t binding_count_devices(const struct binding *binding, const struct tile_set *tiles);

enum {
    DESCRIPTION_MAX = 4096,
};

/* For "verbose": "rank 3: cores 8-11: max1550 0000:3a:00.0 tile 1", and any NUMA mismatch. */
void binding_describe(const struct binding *binding, const struct tile_set *share, unsigned rank,
                      const cpu_set_t *cpus, char *buffer, size_t size);

#endif
