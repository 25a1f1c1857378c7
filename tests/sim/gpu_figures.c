/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Gives each task gres/gpuutil=77 and gres/gpumem=7777, through the array that Slurm's NVML and
 * RSMI plugins fill. Debian's Slurm has neither, and only an interconnect plugin gets that array
 * on 22.05.
 */
#include "slurm/slurmctld.h"

PLUGIN_IDENTITY("fixed GPU figures", "acct_gather_interconnect/gpu");

struct acct_gather_data {
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(23, 2, 0)
    uint64_t last_time;
#endif
    uint64_t num_reads, num_writes, size_read, size_write;
};

PLUGIN_EXPORT int acct_gather_interconnect_p_get_data(struct acct_gather_data *data);
PLUGIN_EXPORT int does_nothing(void);

#define UNUSED_HOOK(name)                                                                          \
    PLUGIN_EXPORT int acct_gather_interconnect_p_##name(void) __attribute__((alias("does_"         \
                                                                                   "nothing")))
UNUSED_HOOK(node_update);
UNUSED_HOOK(conf_options);
UNUSED_HOOK(conf_set);
UNUSED_HOOK(conf_values);

int does_nothing(void)
{
    return SLURM_SUCCESS;
}

static int position_of(const char *name)
{
    return assoc_mgr_find_tres_pos(
        &(slurmdb_tres_rec_t){.type = (char *)"gres", .name = (char *)name}, false);
}

int acct_gather_interconnect_p_get_data(struct acct_gather_data *data)
{
    data[position_of("gpuutil")].size_read = 77;
    data[position_of("gpumem")].size_read = 7777;
    return SLURM_SUCCESS;
}
