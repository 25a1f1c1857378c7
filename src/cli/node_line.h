/* SPDX-License-Identifier: BSD-3-Clause */
/* What slurm.conf should say about one node, for conf and check. */
#ifndef CLI_NODE_LINE_H
#define CLI_NODE_LINE_H

#include "cli/cli.h"
#include "node/features.h"

struct node_line {
    struct gres_devices gres_devices;
    bool is_site_gpu[CARDS_MAX]; /* by card: gres.conf gives it to Slurm's own GRES "gpu" */
    bool gres_conf_has_sycl_file;
    char *gres; /* "" unless the site schedules GRES "sycl" */
    char *features;
};

/*
 * Reads the site's gres.conf. is_local says that the inventory is this machine's, and not a saved
 * one. Returns 0, or -1 with nothing to release.
 */
int node_line_init(struct node_line *line, const struct sycldev_inventory *inventory, bool is_local,
                   const struct invocation *invocation, sycldev_error *error);
void node_line_fini(struct node_line *line);

/* Returns the sycl entries of a node's Gres, without "(S:0)", for the caller to free. */
char *sycl_gres_of(const char *list);

#endif
