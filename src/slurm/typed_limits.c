/* SPDX-License-Identifier: BSD-3-Clause */
#include "slurm/typed_limits.h"

#include "slurm/job_record.h"
#include "slurm/node_records.h"

bool limits_are_enforced(void)
{
    return (accounting_enforce & ENFORCE_LIMITS) != 0;
}

int typed_tres_position(const char *gres_name, const char *type)
{
    char kind[] = "gres", name[2 * TYPE_NAME_MAX] = "";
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
    for (int index = 1; index >= 0; index--) {
        const uint64_t *least = qos[index] != NULL ? qos[index]->min_tres_pj_ctld : NULL;

        if (least == NULL)
            continue;
        for (size_t position = 0; position < g_tres_count; position++)
            if (least[position] != INFINITE64)
                counts[position] = least[position];
    }
    assoc_mgr_unlock(&locks);
    return counts;
}

/* What Slurm would hold against the limit of a type, if the job named that type. */
static uint64_t typed_count(const struct job_record_head *job, const struct gres_state_head *gres,
                            const char *type, int position)
{
    uint64_t *counts = SLURM_ALLOCATE(g_tres_count * sizeof(*counts));

    job_gres_lend_type(gres, type);
    gres_set_job_tres_cnt(job_record_gres_list(job), 1, counts, false);
    job_gres_take_type_back(gres);
    const uint64_t count = counts[position];

    SLURM_FREE(counts);
    return count;
}

/*
 * acct_policy_job_runnable_post_select (all releases) also sets or clears the job's reason. After a
 * test by backfill or sched/builtin, Slurm would not put it right.
 */
static bool is_runnable(struct job_record_head *job, uint64_t *counts)
{
    uint32_t *reason = job_record_state_reason(job);
    const uint32_t former_reason = reason != NULL ? *reason : 0;
    const bool runnable = acct_policy_job_runnable_post_select(job, counts, false);

    if (reason != NULL && *reason <= STATE_REASON_MAX)
        *reason = former_reason;
    return runnable;
}

/*
 * Whether the job may have so many units of the type now; 0 stands for its own count. The other
 * counts are as low as they may be, so that only a limit on this type can fail.
 */
static bool limits_allow(struct job_record_head *job, const struct gres_state_head *gres,
                         const char *type, size_t node_count, uint64_t units)
{
    const int position = typed_tres_position(gres->gres_name, type);

    if (position < 0)
        return true;
    uint64_t *counts = least_tres_counts(job);

    counts[TRES_POSITION_OF_NODES] = node_count; /* Slurm divides by it for MaxTRESPerNode */
    counts[position] = units > 0 ? units : typed_count(job, gres, type, position);
    const bool allowed = is_runnable(job, counts);

    SLURM_FREE(counts);
    return allowed;
}

bool typed_limits_allow(struct job_record_head *job, const struct gres_state_head *gres,
                        const char *type, bitstr_t *chosen)
{
    return !limits_are_enforced() ||
           limits_allow(job, gres, type, (size_t)slurm_bit_set_count(chosen), 0);
}

/* How many units of a type the chosen nodes have. nodes_of_class counts those nodes. */
static uint64_t chosen_units(const struct node_table *table, const size_t *nodes_of_class,
                             uint32_t type_id)
{
    uint64_t units = 0;

    for (size_t index = 0; index < table->class_count; index++) {
        const struct node_class *class = &table->entries[index].class;

        units +=
            nodes_of_class[index] * node_class_units(class, node_class_find_type(class, type_id));
    }
    return units;
}

/* Slurm holds an exclusive job to limits by all units of its nodes, so a whole class is barred. */
static const char *bar_class(struct candidates *candidates, struct job_record_head *job,
                             const struct gres_state_head *gres, const size_t *nodes_of_class,
                             size_t node_count)
{
    const struct node_table *table = candidates->table;

    for (size_t index = 0; index < table->class_count; index++) {
        const struct node_class *class = &table->entries[index].class;

        if (nodes_of_class[index] == 0)
            continue;
        for (size_t type = 0; type < class->type_count; type++) {
            if (!limits_allow(job, gres, class->types[type].name, node_count,
                              chosen_units(table, nodes_of_class, class->types[type].id))) {
                candidates->classes[index].barred_types = node_class_all_types(class);
                return class->types[__builtin_ctz(candidates->matches[index].types)].name;
            }
        }
    }
    return NULL;
}

/* Whether Slurm could see the type on one of the chosen nodes. */
static bool was_offered(const struct candidates *candidates, const size_t *nodes_of_class,
                        uint32_t type_id)
{
    for (size_t index = 0; index < candidates->table->class_count; index++)
        if (nodes_of_class[index] > 0 &&
            (node_class_find_type(&candidates->table->entries[index].class, type_id) &
             candidates->classes[index].shown_types) != 0)
            return true;
    return false;
}

static const char *bar_types(struct candidates *candidates, struct job_record_head *job,
                             const struct gres_state_head *gres, const size_t *nodes_of_class,
                             size_t node_count)
{
    const char *offered = NULL;

    for (size_t index = 0; index < candidates->type_count; index++) {
        const struct gres_type *type = candidates->types[index];

        if (limits_allow(job, gres, type->name, node_count, 0))
            continue;
        candidates_bar_type(candidates, type->id);
        if (offered == NULL && was_offered(candidates, nodes_of_class, type->id))
            offered = type->name;
    }
    return offered;
}

const char *typed_limits_bar(struct candidates *candidates, struct job_record_head *job,
                             const struct gres_state_head *gres, bitstr_t *chosen)
{
    const struct node_table *table = candidates->table;
    const size_t node_count = (size_t)slurm_bit_set_count(chosen);
    size_t *nodes_of_class = SLURM_ALLOCATE(table->class_count * sizeof(*nodes_of_class));

    for (size_t node = nodes_start(chosen), end = nodes_end(chosen); node < end; node++)
        if (nodes_have(chosen, node))
            nodes_of_class[table->class_of[node]]++;
    const char *barred = job_record_is_exclusive(job) && !job_gres_is_shared(gres)
                             ? bar_class(candidates, job, gres, nodes_of_class, node_count)
                             : bar_types(candidates, job, gres, nodes_of_class, node_count);

    SLURM_FREE(nodes_of_class);
    return barred;
}
