/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The environments of this process and of those that led to it, as far up as its Slurm task. They
 * tell who set a variable, which its value cannot: launchers and scripts copy them freely.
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

/* What cannot be read is left out, as in a container with process ids of its own. */
void ancestry_read(struct ancestry *ancestry);
void ancestry_fini(struct ancestry *ancestry);

#endif
