/* SPDX-License-Identifier: BSD-3-Clause */
#include "slurm/submit_limits.h"

#include "slurm/typed_limits.h"

static uint64_t least_nodes(const job_desc_msg_t *job)
{
    if (job->min_nodes != NO_VAL && job->min_nodes > 0)
        return job->min_nodes;
    if (job->num_tasks != NO_VAL && job->num_tasks > 0 && job->ntasks_per_node != NO_VAL16 &&
        job->ntasks_per_node > 0)
        return (job->num_tasks - 1) / job->ntasks_per_node + 1;
    return 1;
}

static uint64_t least_units(const job_desc_msg_t *job, const struct counts *counts)
{
    uint64_t least = 0;

    for (size_t scope = 0; scope < SCOPE_COUNT; scope++) {
        uint64_t units = counts->in[scope].count > 0 ? counts->in[scope].part[0].count : 0;

        if (scope == COUNT_PER_TASK && job->num_tasks != NO_VAL)
            units *= job->num_tasks;
        else if (scope != COUNT_PER_JOB)
            units *= least_nodes(job);
        least = units > least ? units : least;
    }
    return least;
}

/* The type is to blame only if the job passes without it. */
static bool denies_units(const job_desc_msg_t *job, void *partition, slurmdb_assoc_rec_t *assoc,
                         slurmdb_qos_rec_t *qos, int position, uint64_t units, uint32_t *reason)
{
    struct acct_policy_limit_set set_by_admin = {
        .tres = SLURM_ALLOCATE(g_tres_count * sizeof(*set_by_admin.tres)),
    };
    job_desc_msg_t copy = *job; /* Slurm writes to it */

    copy.tres_req_cnt = SLURM_ALLOCATE(g_tres_count * sizeof(*copy.tres_req_cnt));
    copy.tres_req_cnt[TRES_POSITION_OF_NODES] = least_nodes(job);
    bool denied =
        acct_policy_validate(&copy, partition, NULL, assoc, qos, reason, &set_by_admin, false);

    copy.tres_req_cnt[position] = units;
    denied = denied && !acct_policy_validate(&copy, partition, NULL, assoc, qos, reason,
                                             &set_by_admin, false);
    SLURM_FREE(copy.tres_req_cnt);
    SLURM_FREE(set_by_admin.tres);
    return denied;
}

static bool denies_in_partition(const job_desc_msg_t *job, char *name, int position, uint64_t units,
                                uint32_t *reason)
{
    void *partition = find_part_record(name);
    slurmdb_assoc_rec_t wanted_assoc = {
        .acct = job->account, .partition = name, .uid = job->user_id};
    slurmdb_qos_rec_t wanted_qos = {.name = job->qos};
    slurmdb_assoc_rec_t *assoc = NULL;
    slurmdb_qos_rec_t *qos = NULL;

    if (partition == NULL ||
        assoc_mgr_fill_in_assoc(acct_db_conn, &wanted_assoc, accounting_enforce, &assoc, false) !=
            SLURM_SUCCESS ||
        assoc == NULL)
        return false;
    assoc_mgr_get_default_qos_info(assoc, &wanted_qos);
    return assoc_mgr_fill_in_qos(acct_db_conn, &wanted_qos, accounting_enforce, &qos, false) ==
               SLURM_SUCCESS &&
           qos != NULL && denies_units(job, partition, assoc, qos, position, units, reason);
}

bool submit_limits_deny(const job_desc_msg_t *job, const struct counts *counts,
                        const char *gres_name, const char *type, uint32_t *reason)
{
    const int position = typed_tres_position(gres_name, type);
    struct span rest = span_of(job->partition != NULL ? job->partition : default_part_name), name;
    bool denied = position >= 0 && job->reservation == NULL;

    for (size_t count = 0; denied && span_next(&rest, ',', &name); count++) {
        char text[TEXT_MAX];

        denied = count < PARTITIONS_MAX && span_copy(text, sizeof(text), name) &&
                 denies_in_partition(job, text, position, least_units(job, counts), reason);
    }
    return denied;
}
