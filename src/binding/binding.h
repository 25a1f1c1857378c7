/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * From a step's allocation to each task's share, in pure functions that allocate nothing:
 *
 *   binding_prepare    once for the step: which of its devices meet the request
 *   binding_divide     once for the step: which of those each task gets
 *   environment_build  in each task: the variables that show it that share (environment.h)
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
    bool selector_is_stale;     /* that is only what release 1.0 wrote for an enclosing job */
    bool unmanaged[CARDS_MAX];  /* cards that another GRES hands out, or nothing does */
    /* For each card, the set of backends that must not show it, whatever the request. */
    uint8_t denied_backends[CARDS_MAX];
};

/* Returns the request's hierarchy, or else the user's, or else the site's. */
enum hierarchy step_hierarchy(const struct step *step);

struct binding {
    const struct step *step;
    struct device_granularity granularity;
    struct tile_set matching;    /* the tiles of the allocation that meet the request */
    uint8_t backends[CARDS_MAX]; /* the set on which each card does, host devices included */
    /* The type of host device that meets it, if no unit does. Otherwise SYCLDEV_TYPE_ALL. */
    sycldev_type host_device;
};

/* Fills in binding, which borrows step. Returns 0, or -1 with the term that is not met. */
int binding_prepare(struct binding *binding, const struct step *step, sycldev_error *error);

/*
 * Divides the matching tiles among tasks, and sets shares[0] to shares[tasks - 1]. cpus has the
 * CPUs of each task in the order of their local ranks, or is NULL if those are unknown. usable_gres
 * is what Slurm's own binding left to these tasks, or NULL for the whole allocation. Under
 * BIND_NONE every task gets all of it.
 */
void binding_divide(const struct binding *binding, const struct tile_set *usable_gres,
                    const cpu_set_t *cpus, size_t tasks, struct tile_set *shares);

/* Returns the number of tiles in the set under BIND_TILE, and otherwise of cards. */
size_t binding_count_devices(const struct binding *binding, const struct tile_set *tiles);

enum {
    DESCRIPTION_MAX = 4096,
};

/* Writes "rank 3: cores 8-11: max1550 0000:3a:00.0 tile 1", and any NUMA mismatch. */
void binding_describe(const struct binding *binding, const struct tile_set *share, unsigned rank,
                      const cpu_set_t *cpus, char *buffer, size_t size);

#endif
