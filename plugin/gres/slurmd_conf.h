/* SPDX-License-Identifier: BSD-3-Clause */
/* Slurm's list of gres_slurmd_conf_t: what the node is configured with, and what we report. */
#ifndef PLUGIN_GRES_SLURMD_CONF_H
#define PLUGIN_GRES_SLURMD_CONF_H

#include "node/node_state.h"
#include "slurm/compat.h"

/* Fills *conf, for gres_conf_fini whatever the result. Returns 0, or -1 without memory. */
int slurmd_conf_read(slurm_list gres_conf_list, struct gres_conf *conf, sycldev_error *error);

/* Replaces the records of GRES sycl by one for each of the node's units. */
void slurmd_conf_report(slurm_list gres_conf_list, const struct node_state *state,
                        uint32_t cpu_cnt);

/*
 * In slurmctld, for a node that has no slurmd yet, such as a powered-down one. Slurm keeps what it
 * learns here, and would otherwise grant that node's units by count without saying which. It heeds
 * these files only if gres.conf names one too, which sycl-gres check looks for.
 */
void slurmd_conf_add_dummy_files(slurm_list gres_conf_list);

#endif
