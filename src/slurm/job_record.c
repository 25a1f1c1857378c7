/* SPDX-License-Identifier: BSD-3-Clause */
#include "slurm/job_record.h"

#include <string.h>

#include "inventory/models.h"
#include "node/gres_list.h"
#include "node/gres_mode.h"

/* Slurm saves a job's GRES flags, and uses only the lowest bit. */
enum {
    TYPE_IS_LENT = 1 << 15
};

/*
 * Slurm adds members to job_record_t even within a release: 26.05.5 has one more before
 * gres_list_req than 26.05.3. So that part is found by job_id, which is a number and safe to read.
 * Returns the record as it must be seen for those members, or NULL.
 */
static const struct job_record_head *find_later_members(const struct job_record_head *job)
{
    if (job->magic != JOB_RECORD_MAGIC)
        return NULL;
    for (size_t moved = 0; moved <= JOB_RECORD_MOVED_MAX; moved += sizeof(void *)) {
        const struct job_record_head *later = (const void *)((const char *)job + moved);

        if (find_job_record(later->job_id) == job)
            return later;
    }
    return NULL;
}

bool job_record_fits(const struct job_record_head *job)
{
    return find_later_members(job) != NULL;
}

slurm_list job_record_gres_list(const struct job_record_head *job)
{
    const struct job_record_head *later = find_later_members(job);

    return later != NULL ? later->gres_list_req : NULL;
}

static bool is_protocol_version(uint16_t number)
{
    return number >= PROTOCOL_OLDEST && number <= PROTOCOL_NEWEST && number % PROTOCOL_STEP == 0;
}

/*
 * It is found by the numbers around it, so no pointer is followed. Without the padding, the low
 * bits of a pointer could pass for a version.
 */
uint32_t *job_record_state_reason(struct job_record_head *job)
{
    for (size_t distance = JOB_RECORD_REASON_NEAREST; distance <= JOB_RECORD_REASON_FARTHEST;
         distance += sizeof(void *)) {
        struct job_record_reason *members = (void *)((char *)(job + 1) + distance);

        if (is_protocol_version(members->start_protocol_ver) && members->padding == 0 &&
            members->state_reason <= STATE_REASON_MAX &&
            members->state_reason_prev_db <= STATE_REASON_MAX)
            return &members->state_reason;
    }
    return NULL;
}

static int is_site_gres(void *item, void *context)
{
    const struct span name = span_of(((const struct gres_state_head *)item)->gres_name);
    const struct settings *settings = context;

    return span_equals_nocase(name, gres_mode(settings)->gres_name) ||
           (gres_mode(settings)->uses_gres_gpu && gres_name_is_shared(name));
}

const struct gres_state_head *job_record_gres(const struct job_record_head *job,
                                              const struct settings *settings)
{
    slurm_list list = gres_mode(settings)->is_scheduled ? job_record_gres_list(job) : NULL;

    return list != NULL ? slurm_list_find_first(list, is_site_gres, (void *)settings) : NULL;
}

bool job_record_is_exclusive(const struct job_record_head *job)
{
#if SLURM_AT_LEAST(23, 2)
    return get_job_share_value(job) == JOB_SHARED_NONE;
#else
    return job->details != NULL && ((const struct job_details_head *)job->details)->whole_node == 1;
#endif
}

/* Components have consecutive ids. Their list is no help, since Slurm may be holding its lock. */
const struct job_record_head *job_record_next_component(const struct job_record_head *job)
{
    const struct job_record_head *own = find_later_members(job);

    if (own == NULL || own->het_job_id == 0)
        return NULL;
    const struct job_record_head *next = find_job_record(own->job_id + 1);
    const struct job_record_head *members = next != NULL ? find_later_members(next) : NULL;

    return members != NULL && members->het_job_id == own->het_job_id ? next : NULL;
}

#if !SLURM_AT_LEAST(23, 11)
static int clear_count(void *item, void *name)
{
    const struct gres_state_head *gres = item;
    struct gres_job_state_head *state = gres->gres_data;

    if (state->type_name != NULL && strcmp(gres->gres_name, name) == 0)
        state->gres_per_node = 0;
    return 0;
}
#endif

/*
 * Slurm lists each type of an exclusive job's nodes with its count there, and _validate_step_counts
 * (22.05) holds an untyped step against the first alone. It ignores a count of 0.
 */
void job_record_admit_untyped_steps(const struct job_record_head *job,
                                    const struct settings *settings)
{
#if SLURM_AT_LEAST(23, 11)
    (void)job;
    (void)settings;
#else
    if (job_record_gres(job, settings) != NULL && job_record_is_exclusive(job))
        slurm_list_for_each(job_record_gres_list(job), clear_count,
                            (void *)gres_mode(settings)->gres_name);
#endif
}

struct typed_gres {
    uint32_t plugin_id, type_id;
};

static int is_typed_gres(void *item, void *context)
{
    const struct gres_state_head *entry = item;
    const struct typed_gres *wanted = context;

    return entry->plugin_id == wanted->plugin_id &&
           ((const struct gres_job_state_head *)entry->gres_data)->type_id == wanted->type_id;
}

bool reservations_hold_type(const void *resv_exc, const struct gres_state_head *gres,
                            uint32_t type_id)
{
    const struct resv_exc_head *reserved = resv_exc;
    struct typed_gres wanted = {gres->plugin_id, type_id};

    /* Earlier releases reserve no GRES, and pass a bitmap of cores. */
    if (!SLURM_AT_LEAST(23, 11) || reserved == NULL || type_id == 0)
        return false;
    slurm_list list =
        reserved->gres_list_exc != NULL ? reserved->gres_list_exc : reserved->gres_list_inc;

    return list != NULL && slurm_list_find_first(list, is_typed_gres, &wanted) != NULL;
}

/*
 * Slurm's limits go by the type's name, so its id stays 0. That marks the type as lent where the
 * flag is lost, as in gres_job_state_dup of 22.05, which splits an array. A restart keeps the flag,
 * and makes the id anew.
 */
static bool type_is_lent(const struct gres_job_state_head *state)
{
    return state->type_name != NULL && (state->type_id == 0 || (state->flags & TYPE_IS_LENT) != 0);
}

bool job_gres_is_untyped(const struct gres_state_head *gres)
{
    return gres != NULL && ((const struct gres_job_state_head *)gres->gres_data)->type_name == NULL;
}

bool job_gres_is_shared(const struct gres_state_head *gres)
{
    return gres != NULL && gres_name_is_shared(span_of(gres->gres_name));
}

void job_gres_lend_type(const struct gres_state_head *gres, const char *type)
{
    struct gres_job_state_head *state = gres->gres_data;

    state->type_name = slurm_xstrdup(type);
    state->flags |= TYPE_IS_LENT;
}

void job_gres_lend_type_to_select(const struct gres_state_head *gres, const char *type)
{
    job_gres_lend_type(gres, type);
    ((struct gres_job_state_head *)gres->gres_data)->type_id = gres_type_hash(type);
}

const char *job_gres_lent_type(const struct gres_state_head *gres)
{
    const struct gres_job_state_head *state = gres->gres_data;

    return type_is_lent(state) ? state->type_name : "";
}

void job_gres_take_type_back(const struct gres_state_head *gres)
{
    struct gres_job_state_head *state = gres->gres_data;

    if (!type_is_lent(state))
        return;
    SLURM_FREE(state->type_name);
    state->type_id = 0;
    state->flags &= (uint16_t)~TYPE_IS_LENT;
}
