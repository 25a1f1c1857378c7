/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * What gres_sycl knows: the node as slurmd found it, and in slurmstepd what Slurm's GRES hooks have
 * said of the step. spank_sycl reads it from the plugin's memory, where no user can forge it.
 */
#ifndef NODE_NODE_STATE_H
#define NODE_NODE_STATE_H

#include <limits.h>

#include "config.h"
#include "node/gres_bitmap.h"
#include "node/gres_conf.h"
#include "node/unit_cards.h"

/* Raise the revision when a structure here changes its meaning but not its size. */
#define NODE_STAMP "slurm-sycl " PACKAGE_VERSION " revision 3"

/* Plain data, which slurmd sends to each slurmstepd. */
struct node_config {
    char stamp[WORD_MAX];
    sycldev_error fault;   /* if not empty, why the node can serve no allocation */
    bool is_outside_pilot; /* then it has a fault too */
    enum gres_setting gres;
    bool unit_is_tile;
    enum hierarchy hierarchy;
    struct bind_option bind;
    struct gres_devices available;    /* all the units that the node could have */
    struct gres_devices gres_devices; /* those that it is configured with, by Slurm's numbers */
    bool gpu_indices_are_global;      /* as in struct gres_conf */
    dev_t files[CARDS_MAX];           /* each card's device file, or 0 */
    dev_t lost_files[UNITS_MAX];      /* the same for each lost unit that keeps its GRES index */
    char spool[PATH_MAX];             /* slurmd's directory */
};

/* What only slurmd needs. */
struct numbering {
    struct unit_cards former; /* as slurmd last saved them */
    struct unit_cards now;
    bool keeps_lost_units; /* Slurm is told of them, since the wrapper keeps jobs off them */
    bool is_provisional;   /* a mistake in the settings leaves the node's mode in doubt */
    bool steps_are_running;
};

/* What Slurm's own binding (--tres-bind, --gpu-bind) leaves to one task. */
struct usable_gres {
    struct gres_bitmap bitmap;
    bool is_local; /* the indices count inside the task's cgroup, so only their number tells */
};

struct node_state {
    char stamp[WORD_MAX];
    size_t size;
    struct node_config config;
    struct sycldev_inventory *inventory; /* NULL only with a fault */
    struct numbering *numbering;         /* NULL in slurmstepd, and without memory */

    /* From gres_p_job_set_env or gres_p_step_set_env. */
    bool is_job; /* a batch script or an interactive shell */
    struct gres_bitmap gres_bit_alloc;
    size_t gres_cnt;     /* Slurm's own count, which can be more than the bits */
    char *user_selector; /* these two as they were before the hook wrote its own */
    char *user_hierarchy;
    bool selector_is_stale;

    /* From gres_p_task_set_env, which runs for all tasks of a step or for none. */
    bool task_hook_ran;
    bool task_is_bound;
    bool task_is_verbose;
    struct usable_gres usable_gres;

    bool spank_is_loaded;       /* and will write each task's environment */
    struct gres_bitmap granted; /* the step's units under any GRES, as spank_sycl has found them */
};

static inline bool node_has_fault(const struct node_state *state)
{
    return state->config.fault.text[0] != '\0';
}

/* Returns the name of the variable in which gres/gpu lists the step's GPUs. */
static inline const char *node_gpus_variable(const struct node_state *state)
{
    return state->is_job ? "SLURM_JOB_GPUS" : "SLURM_STEP_GPUS";
}

/* Whether the step holds GRES sycl, even if a fault keeps its devices from being known. */
bool node_step_has_units(const struct node_state *state);

/* Whether the node is outside the pilot, and the step runs as on stock Slurm unless it asks for
 * SYCL. */
static inline bool node_leaves_step_alone(const struct node_state *state)
{
    return state->config.is_outside_pilot && !node_step_has_units(state);
}

/* Returns how many of the node's units are lost. */
size_t node_lost_unit_count(const struct node_state *state);

/* Whether some unit is an Intel GPU. */
bool node_has_intel_units(const struct node_state *state);

/* Whether each unit has a device file of its own, so that a cgroup can tell them apart. */
bool node_units_have_own_files(const struct node_state *state);

/* Adds to denied the cards that this process cannot open. */
void node_find_denied(const struct node_state *state, bool denied[CARDS_MAX]);

#endif
