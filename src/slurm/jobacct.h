/* SPDX-License-Identifier: BSD-3-Clause */
/* What a jobacct_gather plugin needs of Slurm. jobacct_check.c holds it against Slurm's source. */
#ifndef SLURM_JOBACCT_H
#define SLURM_JOBACCT_H

#include "slurm/compat.h"

/* The head of Slurm's struct jobacctinfo: one task's usage, with arrays by the TRES's position. */
struct jobacctinfo_head {
    pid_t pid;
    uint64_t sys_cpu_sec;
    uint32_t sys_cpu_usec;
    uint64_t user_cpu_sec;
    uint32_t user_cpu_usec, act_cpufreq;
    acct_gather_energy_t energy;
    double cputimes[2];
    uint32_t weighted[2];
    uint32_t tres_count;
    uint32_t *tres_ids;
    slurm_list tres_list;
    uint64_t *tres_usage_in_max, *in_max_ids[2];
    uint64_t *tres_usage_in_min, *in_min_ids[2];
    uint64_t *tres_usage_in_tot;
    uint64_t *tres_usage_out_max, *out_max_ids[2];
    uint64_t *tres_usage_out_min, *out_min_ids[2];
    uint64_t *tres_usage_out_tot;
};

#ifndef SLURM_COMPAT_LAYOUTS_ONLY

int proctrack_g_get_pids(uint64_t container, pid_t **pids, int *count) __attribute__((weak));

PLUGIN_EXPORT void jobacct_gather_p_poll_data(slurm_list tasks, uint64_t container, bool profile);
PLUGIN_EXPORT int jobacct_gather_p_endpoll(void);

#endif
#endif
