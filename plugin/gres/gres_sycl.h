/* SPDX-License-Identifier: BSD-3-Clause */
/* The parts of gres_sycl that load a node's configuration. */
#ifndef PLUGIN_GRES_GRES_SYCL_H
#define PLUGIN_GRES_GRES_SYCL_H

#include "binding/node_state.h"
#include "slurm/compat.h"

#define GRES_NAME "sycl"

/* gres_sycl_survey.c */

/*
 * Discovers the node and fills state's facts and inventory, to match the records that Slurm built
 * from its configuration. What goes wrong is logged, and kept as the facts' fault.
 */
void survey_node(struct node_state *state, slurm_list records);

/* gres_sycl_records.c */

/* Fills the allotment for the site's kind of GRES. Returns -1 if a configured device is missing. */
int records_match(struct node_state *state, slurm_list records, sycldev_error *error);
/* Replaces the records of GRES sycl by one for each allotted unit. */
void records_replace(struct node_state *state, slurm_list records, uint32_t cpu_count);
/*
 * In slurmctld, for a node that has no slurmd yet, such as a powered-down one. Slurm keeps what it
 * learns here, and would otherwise grant that node's units by count without saying which. It heeds
 * these files only if gres.conf names one too, which sycl-gres check looks for.
 */
void records_presume(slurm_list records);

#endif
