/* SPDX-License-Identifier: BSD-3-Clause */
/* Puts a scenario through the product's binding, as the SPANK plugin would. */
#ifndef TESTS_PROPERTY_LAUNCH_H
#define TESTS_PROPERTY_LAUNCH_H

#include "scenario.h"

struct launch {
    const struct scenario *scenario;
    struct sycldev_inventory *inventory;
    struct sycldev_request *request;
    struct gres_devices gres_devices;
    struct step step;
    struct binding binding;
    struct tile_set usable_gres;
    struct tile_set shares[SCENARIO_TASKS_MAX];
    sycldev_error error;
};

/* Returns whether the product accepts the step. Call launch_fini either way. */
bool launch_init(struct launch *launch, const struct scenario *scenario);

/* Gives this process a task's variables, on top of the inherited ones. Returns whether it may run.
 */
bool launch_set_variables(struct launch *launch, size_t rank);

void launch_fini(struct launch *launch);

#endif
