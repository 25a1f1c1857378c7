/* SPDX-License-Identifier: BSD-3-Clause */
#include "slurm/job_record.h"

#include <stdlib.h>

#include "inventory/models.h"
#include "node/gres_list.h"

/* Slurm saves a job's GRES flags, and uses only the lowest bit. */
enum {
    TYPE_IS_LENT = 1 << 15
};

/* job_id is the last member that we know, and a number, so a wrong layout does no harm here. */
bool job_record_fits(const struct job_record_head *job)
{
    return job->magic == JOB_RECORD_MAGIC && find_job_record(job->job_id) == job;
}

static int is_site_gres(void *item, void *context)
{
    const struct span name = span_of(((const struct gres_state_head *)item)->gres_name);
    const struct settings *settings = context;

    return span_is(name, settings_gres_name(settings)) ||
           (settings->gres == GRES_GPU && gres_name_is_shared(name));
}

const struct gres_state_head *job_record_gres(const struct job_record_head *job,
                                              const struct settings *settings)
{
    if (job->gres_list_req == NULL || settings->gres == GRES_NONE)
        return NULL;
    return slurm_list_find_first(job->gres_list_req, is_site_gres, (void *)settings);
}

bool limits_are_enforced(void)
{
    return (accounting_enforce & ENFORCE_LIMITS) != 0;
}

int typed_tres_position(const char *gres_name, const char *type)
{
    char kind[] = "gres", name[2 * WORD_MAX] = "";
    slurmdb_tres_rec_t tres = {.type = kind, .name = name};

    text_append(name, sizeof(name), "%s:%s", gres_name, type);
    return assoc_mgr_find_tres_pos(&tres, false);
}

/* The least TRES counts that the job's QOS and its partition's accept. The first QOS wins. */
static uint64_t *least_tres_counts(struct job_record_head *job)
{
    struct assoc_mgr_locks locks = {.qos = LOCK_TO_READ, .tres = LOCK_TO_READ};
    slurmdb_qos_rec_t *qos[2];

    assoc_mgr_lock(&locks);
    uint64_t *counts = SLURM_ALLOCATE(g_tres_count * sizeof(*counts));

    acct_policy_set_qos_order(job, &qos[0], &qos[1]);
    for (size_t index = 2; index-- > 0;) {
        const uint64_t *least = qos[index] != NULL ? qos[index]->min_tres_pj_ctld : NULL;

        for (size_t position = 0; least != NULL && position < g_tres_count; position++)
            if (least[position] != INFINITE64)
                counts[position] = least[position];
    }
    assoc_mgr_unlock(&locks);
    return counts;
}

/* The other counts are as low as they may be, so that only a limit on this type can fail. */
bool job_limits_allow(struct job_record_head *job, const struct gres_state_head *gres,
                      const char *type, size_t node_count)
{
    const int position = typed_tres_position(gres->gres_name, type);

    if (position < 0)
        return true;
    uint64_t *counts = least_tres_counts(job);

    counts[TRES_POSITION_OF_NODES] = node_count; /* Slurm divides by it for MaxTRESPerNode */
    counts[position] = ((const struct gres_job_state_head *)gres->gres_data)->total_gres;
    const bool allowed = acct_policy_job_runnable_post_select(job, counts, false);

    SLURM_FREE(counts);
    return allowed;
}

void job_gres_lend_type(const struct gres_state_head *gres, const char *type)
{
    struct gres_job_state_head *state = gres->gres_data;

    state->type_name = slurm_xstrdup(type);
    state->type_id = gres_type_hash(type);
    state->flags |= TYPE_IS_LENT;
}

const char *job_gres_lent_type(const struct gres_state_head *gres)
{
    const struct gres_job_state_head *state = gres->gres_data;

    return (state->flags & TYPE_IS_LENT) != 0 && state->type_name != NULL ? state->type_name : "";
}

void job_gres_take_type_back(const struct gres_state_head *gres)
{
    struct gres_job_state_head *state = gres->gres_data;

    if ((state->flags & TYPE_IS_LENT) == 0)
        return;
    SLURM_FREE(state->type_name);
    state->type_id = 0;
    state->flags &= (uint16_t)~TYPE_IS_LENT;
}
