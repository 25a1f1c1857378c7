/* SPDX-License-Identifier: BSD-3-Clause */
/* What slurm.conf should say about one node, for conf and check. */
#ifndef CLI_NODE_LINE_H
#define CLI_NODE_LINE_H

#include "node/features.h"

struct node_line {
    struct gres_devices gres_devices;
    bool is_site_gpu[CARDS_MAX]; /* by card: gres.conf gives it to Slurm's own GRES "gpu" */
    char *gres;                  /* "" unless the site schedules GRES "sycl" */
    char *features;
};

/* Clear the line afterwards, whatever the result. */
int node_line_build(struct node_line *line, const struct sycldev_inventory *inventory,
                    const struct settings *settings, sycldev_error *error);
void node_line_fini(struct node_line *line);

/* Our items of a Gres list, without the sockets that scontrol adds, for the caller to free. */
char *gres_ours(const char *list);

#endif
