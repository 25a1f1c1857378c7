/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The environments of this process and of its ancestors, up to its Slurm task. They show which
 * process set a variable. Its value cannot, since launchers and scripts copy variables freely.
 */
#ifndef BINDING_ANCESTRY_H
#define BINDING_ANCESTRY_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

enum {
    ANCESTORS_MAX = 128,
};

struct ancestry {
    size_t count;
    /* Our own comes first, then those that our ancestors started with, where we may read them. */
    char *const *environments[ANCESTORS_MAX];
    pid_t parent;      /* the slurmstepd if is_in_step, else the parent of the last of those */
    bool is_in_step;   /* a slurmstepd is an ancestor */
    bool ends_at_task; /* and the last environment is that of its child */
};

/* Fills in ancestry. It leaves out what it cannot read, as in a container with its own PIDs. */
void ancestry_read(struct ancestry *ancestry);
void ancestry_fini(struct ancestry *ancestry);

#endif
