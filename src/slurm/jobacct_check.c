/* SPDX-License-Identifier: BSD-3-Clause */
/* Compiles only if jobacct.h agrees with Slurm's source. It holds no code. */
#ifdef HAVE_SLURM_SOURCE

#include "slurm/source_check.h"

#include "slurm/jobacct.h"

#if SLURM_AT_LEAST(23, 2)
#include "src/interfaces/jobacct_gather.h"
#include "src/interfaces/proctrack.h"
#else
#include "src/common/slurm_jobacct_gather.h"
#include "src/slurmd/common/proctrack.h"
#endif

SAME_MEMBER(jobacctinfo_head, jobacctinfo_t, pid);
SAME_MEMBER(jobacctinfo_head, jobacctinfo_t, tres_count);
SAME_MEMBER(jobacctinfo_head, jobacctinfo_t, tres_usage_in_max);
SAME_MEMBER(jobacctinfo_head, jobacctinfo_t, tres_usage_in_min);
SAME_MEMBER(jobacctinfo_head, jobacctinfo_t, tres_usage_in_tot);
SAME_MEMBER(jobacctinfo_head, jobacctinfo_t, tres_usage_out_max);
SAME_MEMBER(jobacctinfo_head, jobacctinfo_t, tres_usage_out_min);
SAME_MEMBER(jobacctinfo_head, jobacctinfo_t, tres_usage_out_tot);

SAME_TYPE(proctrack_g_get_pids, int(uint64_t, pid_t **, int *));

#endif

/* ISO C wants something in every file. */
extern const int slurm_jobacct_is_checked;
