/* SPDX-License-Identifier: BSD-3-Clause */
/* Which jobs hold which GRES indices, as far as Slurm shows them to the caller. It makes an RPC. */
#ifndef SLURM_UNIT_HOLDERS_H
#define SLURM_UNIT_HOLDERS_H

#include "inventory/inventory.h"
#include "slurm/libslurm.h"

struct unit_holders {
    size_t count;
    struct unit_holder {
        char *node;
        const job_info_t *job;
        const char *gres; /* the job's on that node: "sycl:2(IDX:0,2)" */
    } * holders;          /* by the node's name */
    job_info_msg_t *msg;
};

/* Returns 0 or -1, and needs unit_holders_fini either way. */
int unit_holders_load(struct unit_holders *holders, sycldev_error *error);
/* The same for the jobs in msg, which it takes over. It fails without a message if that is NULL. */
int unit_holders_init(struct unit_holders *holders, job_info_msg_t *msg, sycldev_error *error);
void unit_holders_fini(struct unit_holders *holders);
/* Returns the first of a node's holders, and sets *count to how many it has. */
const struct unit_holder *unit_holders_of(const struct unit_holders *holders, const char *node,
                                          size_t *count);

#endif
