/* SPDX-License-Identifier: BSD-3-Clause */
/* Discovery in slurmd, which waits for drivers at boot and outlasts their faults at a reconfigure.
 */
#ifndef NODE_NODE_CONFIG_LOAD_H
#define NODE_NODE_CONFIG_LOAD_H

#include "node/node_state.h"

/* What the loading needs of slurmd. */
struct slurmd {
    const char *node_name;
    const char *spool_directory;
    bool is_starting; /* and not reconfiguring */
    bool has_wrapper; /* by slurm.conf; the controller then keeps jobs off lost units */
    const struct gres_conf *gres_conf;
    bool (*constrains_devices)(void);
    void (*log_info)(const char *message);
    void (*log_error)(const char *message);
};

/* Logs the error, and leaves the node with that fault and no devices. */
void node_config_fail(struct node_state *state, const struct slurmd *slurmd,
                      const sycldev_error *error);

/* Releases what the loading has allocated. */
void node_config_fini(struct node_state *state);

/*
 * Finds the node's devices and numbers its units. It settles the doubts of the settings for this
 * node, logs what goes wrong, and keeps as the node's fault what leaves it unable to serve.
 */
void node_config_load(struct node_state *state, struct settings *settings,
                      const struct slurmd *slurmd);

/* Call once after that, with the final gres_conf. It numbers the units again, and saves that. */
void node_config_finish(struct node_state *state, const struct slurmd *slurmd);

#endif
