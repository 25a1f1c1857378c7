/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * What gres_sycl knows inside slurmstepd: the node as slurmd found it, and what Slurm's hooks said
 * of this step. spank_sycl reads it from the plugin's own memory, where no user can forge it.
 */
#ifndef BINDING_NODE_STATE_H
#define BINDING_NODE_STATE_H

#include <sys/types.h>

#include "binding/environment.h"
#include "config.h"
#include "node/gres_map.h"
#include "node/gres_mode.h"

/* Raise the revision when a structure here changes its meaning but not its size. */
#define NODE_STAMP "slurm-sycl " PACKAGE_VERSION " revision 1"

/* From slurmd. Plain data. */
struct node_facts {
    char stamp[WORD_MAX];
    sycldev_error fault; /* if not empty, why no grant can be honoured */
    enum gres_setting gres;
    bool unit_is_tile;
    enum hierarchy hierarchy;
    struct bind_option bind;
    bool bits_are_global; /* Slurm does not renumber a task's bits under a cgroup */
    struct gres_devices gres_devices;
    struct gres_map gres_map; /* the bits of GRES sycl, or under gres=gpu those of gpu */
    dev_t files[CARDS_MAX];   /* each card's device file; 0 if there is none */
};

/* What Slurm's own binding leaves to one task. */
struct usable_gres {
    bool by_cgroup;     /* only their number is right; the task's cgroup shows which they are */
    bool may_lack_some; /* since its /dev/dri lacks the granted cards that miss the request */
    struct gres_bitmap bits;
};

struct node_state {
    char stamp[WORD_MAX];
    size_t size;
    struct node_facts facts;
    struct sycldev_inventory *inventory; /* NULL only with a fault */

    /* From the job's or the step's hook. */
    enum scope scope;
    bool has_units; /* of GRES sycl, even if a fault keeps them from being known */
    struct gres_bitmap granted;
    size_t granted_count; /* Slurm's own count, which can be more */
    char *user_selector;  /* as they were before the hook wrote its own */
    char *user_hierarchy;
    bool selector_is_stale;

    /* From the task's hook, which runs for all of a step's tasks or for none. */
    bool task_hook_ran;
    bool task_is_bound;
    bool task_is_verbose;
    struct usable_gres task;

    bool spank_is_loaded; /* and will write each task's environment */
    struct gres_bitmap
        added; /* by spank_sycl, of the job's units: the step's cgroup must not deny them */
};

/* Fills in all of step but its request, for a grant of those bits. */
int node_describe_step(const struct node_state *state, const struct gres_bitmap *granted,
                       struct step *step, sycldev_error *error);

/* Which cards this process cannot open. */
void node_find_denied(const struct node_state *state, bool denied[CARDS_MAX]);

/* The hardware that Slurm's binding leaves to a task. */
int node_find_part(const struct node_state *state, const struct gres_bitmap *granted,
                   const struct usable_gres *task, const bool denied[CARDS_MAX],
                   struct tile_set *part, sycldev_error *error);

#endif
