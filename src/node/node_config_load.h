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
    const struct gres_conf *gres_conf;
    bool (*constrains_devices)(void);
    void (*log_info)(const char *message);
    void (*log_error)(const char *message);
};

/* Forgets the node's devices and its fault, and takes these settings. */
void node_config_reset(struct node_state *state, const struct settings *settings);

/*
 * Finds the node's devices and numbers its units. It logs what goes wrong, and keeps
 * as the node's fault what leaves it unable to serve.
 */
void node_config_load(struct node_state *state, const struct settings *settings,
                      const struct slurmd *slurmd);

/*
 * Numbers the units again, by a configuration that has changed since the loading. Returns 0, or -1
 * if that leaves the node with a fault.
 */
int node_config_renumber(struct node_state *state, const struct gres_conf *gres_conf);

#endif
