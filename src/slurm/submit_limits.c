/* SPDX-License-Identifier: BSD-3-Clause */
#include "slurm/submit_limits.h"

#include "node/gres_mode.h"
#include "slurm/typed_limits.h"

struct typed_job {
    const struct job_nodes *nodes;
    const char *gres_name;
    uint64_t node_count, units;
    slurmdb_assoc_rec_t *assoc;
    slurmdb_qos_rec_t *qos;
};

/* Only the limits on the TRES at position count, or none on any TRES if that is -1. */
static bool passes(const struct typed_job *job, void *partition, int position, uint32_t *reason)
{
    struct acct_policy_limit_set lifted = {
        .tres = SLURM_ALLOCATE(g_tres_count * sizeof(*lifted.tres)),
    };
    job_desc_msg_t copy = *job->nodes->job; /* Slurm writes to it */

    copy.tres_req_cnt = SLURM_ALLOCATE(g_tres_count * sizeof(*copy.tres_req_cnt));
    copy.tres_req_cnt[TRES_POSITION_OF_NODES] = job->node_count;
    for (int other = 0; other < (int)g_tres_count; other++) {
        if (other == position)
            copy.tres_req_cnt[other] = job->units;
        else
            lifted.tres[other] = LIMIT_SET_BY_ADMIN;
    }
    const bool passed =
        acct_policy_validate(&copy, partition, NULL, job->assoc, job->qos, reason, &lifted, false);

    SLURM_FREE(copy.tres_req_cnt);
    SLURM_FREE(lifted.tres);
    return passed;
}

/* One partition is enough for a refusal. The type is to blame only if the job passes without it. */
static const char *find_denial(const char *type, void *context)
{
    const struct typed_job *job = context;
    const int position = typed_tres_position(job->gres_name, type);
    uint32_t reason = WAIT_NO_REASON;

    if (position < 0)
        return NULL;
    for (size_t index = 0; index < job->nodes->partition_count; index++) {
        void *partition = job->nodes->partitions[index];

        if (!passes(job, partition, position, &reason) && passes(job, partition, -1, &reason))
            return slurm_job_state_reason_string((enum job_state_reason)reason);
    }
    return NULL;
}

static slurmdb_assoc_rec_t *find_assoc(const struct job_nodes *nodes)
{
    slurmdb_assoc_rec_t *assoc = NULL;
    slurmdb_assoc_rec_t wanted = {
        .acct = nodes->job->account,
        .partition = (char *)nodes->last_partition,
        .uid = nodes->job->user_id,
    };

    assoc_mgr_fill_in_assoc(acct_db_conn, &wanted, accounting_enforce, &assoc, false);
    return assoc;
}

/* Of a list, which 24.11 brought, _get_qos_info judges by the QOS with the highest priority. */
static slurmdb_qos_rec_t *find_qos(const char *names, slurmdb_assoc_rec_t *assoc)
{
    slurmdb_qos_rec_t *best = NULL;
    struct span name;

    for (struct span rest = span_cut(span_of(names), TEXT_MAX); span_next(&rest, ',', &name);) {
        char text[TEXT_MAX];
        slurmdb_qos_rec_t wanted = {.name = name.length > 0 ? text : NULL}, *qos = NULL;

        span_copy(text, sizeof(text), name);
        assoc_mgr_get_default_qos_info(assoc, &wanted);
        assoc_mgr_fill_in_qos(acct_db_conn, &wanted, accounting_enforce, &qos, false);
        if (qos == NULL)
            return NULL;
        if (best == NULL || qos->priority > best->priority)
            best = qos;
    }
    return best;
}

int submit_limits_check(struct submission *submission, const struct job_nodes *nodes,
                        const struct counts *counts, sycldev_error *error)
{
    const job_desc_msg_t *desc = nodes->job;
    const struct job_size size = {
        .nodes = desc->min_nodes != NO_VAL ? desc->min_nodes : nodes->listed_count,
        .tasks = desc->num_tasks != NO_VAL ? desc->num_tasks : 0,
        .tasks_per_node = desc->ntasks_per_node != NO_VAL16 ? desc->ntasks_per_node : 0,
        .sockets_per_node = desc->sockets_per_node != NO_VAL16 ? desc->sockets_per_node : 0,
    };
    struct typed_job job = {
        .nodes = nodes,
        .gres_name = gres_mode(submission->nodes.table->settings)->gres_name,
        .node_count = counts_least_nodes(counts, size),
        .units = counts_least_units(counts, size),
        .assoc = find_assoc(nodes),
    };

    job.qos = job.assoc != NULL ? find_qos(desc->qos, job.assoc) : NULL;
    return job.qos != NULL ? submission_check_limits(submission, find_denial, &job, error) : 0;
}
