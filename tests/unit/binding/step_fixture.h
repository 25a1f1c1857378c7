/* SPDX-License-Identifier: BSD-3-Clause */
/* A step on a node of fixture.h, and the variables of one of its tasks. */
#ifndef TESTS_UNIT_BINDING_STEP_FIXTURE_H
#define TESTS_UNIT_BINDING_STEP_FIXTURE_H

#include "binding/environment.h"
#include "fixture.h"

/* Cards go by their place on the node. "0 2.1" is the first card and the third one's second tile.
 */
struct step_spec {
    const char *node, *granted;
    const char *denied, *unmanaged;
    const char *request, *bind, *setting;
    const char *user_hierarchy, *user_selector;
    size_t least_units, rank, tasks;
};

/* A test may set inventory and task before it builds the step. */
extern struct step_fixture {
    struct sycldev_inventory *inventory;
    struct sycldev_request *request;
    struct gres_devices gres_devices;
    struct step step;
    struct binding binding;
    struct task task;
    struct environment changes;
    sycldev_error error;
} fixture;

/* Both return 0, or -1 with fixture.error. The second also builds the task's variables. */
int fixture_prepare_step(const struct step_spec *spec);
int fixture_launch_task(const struct step_spec *spec);

/* For tcase_add_checked_fixture. */
void fixture_fini(void);

#define UNSET "(unset)"

/* Returns the task's new value of a variable, UNSET, or NULL if it is left alone. */
const char *fixture_variable(const char *name);

#endif
