/* SPDX-License-Identifier: BSD-3-Clause */
/* Lists of nodes such as "gpu[01-16,20],login1", through libslurm. Needs no slurm_init. */
#ifndef SLURM_HOST_LIST_H
#define SLURM_HOST_LIST_H

#include "slurm/libslurm.h"

/* They keep a user's list from taking long under slurmctld's locks. */
enum {
    HOST_LIST_LENGTH_MAX = 64 << 10,
    HOST_LIST_NAMES_MAX = 128 << 10,
};

/* Returns Slurm's own hostlist_t, or NULL if text is malformed or beyond the limits above. */
struct hostlist *host_list_new(const char *text, sycldev_error *error);
void host_list_free(struct hostlist *list);

/* Returns the names sorted and in ranges, for the caller to free, or NULL without memory. */
char *host_list_fold(const char *const *names, size_t count);

static inline bool host_list_has(struct hostlist *list, const char *name)
{
    return slurm_hostlist_find(list, name) >= 0;
}

#endif
