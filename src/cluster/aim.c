/* SPDX-License-Identifier: BSD-3-Clause */
#include "cluster/aim.h"

#include <stdlib.h>
#include <string.h>

#include "slurm/tres.h"

int aim_read(struct aim *aim, const struct job *job, const struct site_policy *policy,
             sycldev_error *error)
{
    const char *name = gres_mode_name(policy->gres);
    const struct record *record = &aim->record;
    struct demand *demand = &aim->demand;

    *aim = (struct aim){.demand = job->demand};
    const int found = record_read(&aim->record, job->comment, error);

    if (found <= 0)
        return found;
    aim->request = request_parse(record->request, REQUEST_FOR_JOB, error);
    if (!aim->request)
        return -1;
    demand->request = aim->request;
    demand->outlook = record->outlook;
    demand->count = record->count;
    demand->scope = record->scope;
    demand->type = record->type;
    /* A list to which the plan added nothing is the user's, who may have changed it since. */
    if (record->added)
        demand->excluded = record->excluded;
    for (size_t scope = 0; scope < SCOPE_COUNT; scope++) {
        struct gres_parts parts;

        if (!gres_parts_read(&parts, job->tres[scope], name))
            return error_set(error, "cannot read the job's GRES");
        if (scope == record->scope)
            aim->gres = parts;
        else if (parts.count)
            demand->one_type = true;
    }
    return 1;
}

int aim_read_any(struct aim *aim, const struct job *job, const struct site_policy *policy,
                 sycldev_error *error)
{
    const int found = aim_read(aim, job, policy, error);
    struct demand *demand = &aim->demand;

    for (size_t scope = 0; !found && scope < SCOPE_COUNT; scope++) {
        if (!gres_parts_read(&aim->gres, job->tres[scope], gres_mode_name(policy->gres)) ||
            !aim->gres.count)
            continue;
        demand->request = aim->request = request_parse("", REQUEST_FOR_JOB, error);
        demand->scope = (enum count_scope)scope;
        demand->type = aim->gres.count == 1 ? aim->gres.part[0].type : NULL;
        for (size_t i = 0; i < aim->gres.count; i++)
            demand->count += aim->gres.part[i].count;
        return aim->request ? 1 : -1;
    }
    return found;
}

void aim_clear(struct aim *aim)
{
    record_clear(&aim->record);
    sycldev_request_free(aim->request);
    aim->request = NULL;
}

static void change_clear(struct job_change *change)
{
    free(change->comment);
    free(change->excluded);
    for (size_t scope = 0; scope < SCOPE_COUNT; scope++)
        free(change->tres[scope]);
    *change = (struct job_change){0};
}

/* The job's counts in other scopes keep their numbers, and take the plan's type. */
static bool write_gres(struct job_change *change, const struct job *job, const struct aim *aim,
                       const struct plan *plan, const char *name)
{
    for (size_t scope = 0; scope < SCOPE_COUNT; scope++) {
        struct gres_parts parts = plan->gres;

        if (scope != aim->demand.scope) {
            if (!gres_parts_read(&parts, job->tres[scope], name) || parts.count != 1)
                continue;
            TEXT_COPY(parts.part[0].type, plan->gres.part[0].type);
        }
        change->tres[scope] = tres_replace(job->tres[scope], name, &parts);
        if (!change->tres[scope])
            return false;
    }
    return true;
}

static bool same_text(const char *a, const char *b)
{
    return strcmp(a ? a : "", b ? b : "") == 0;
}

/* Returns false if the job needs a change that must wait for a later round. */
static bool note_change(struct review *review, const struct job *job, const struct aim *aim,
                        const struct plan *plan, bool moves, const char *name)
{
    if (!moves && same_text(plan->excluded, job->demand.excluded))
        return true;
    if (review->change_count == CHANGES_MAX || review->spared[job->id % SPARED_MAX] == job->id)
        return false;
    struct job_change *change = &review->changes[review->change_count];

    *change = (struct job_change){
        .id = job->id,
        .comment = record_write(job->comment, &aim->demand, plan),
        .excluded = plan->excluded ? strdup(plan->excluded) : NULL,
    };
    if (!change->comment || (plan->excluded && !change->excluded) ||
        (moves && !write_gres(change, job, aim, plan, name))) {
        change_clear(change);
        return false;
    }
    review->change_count++;
    return true;
}

bool aim_find_better(struct plan *better, const struct plan *kept, bool is_viable,
                     const struct aim *aim, const struct snapshot *snapshot)
{
    struct demand one = aim->demand;

    /* An array goes wherever its next task can start. */
    one.copies = 1;
    if (is_viable && (kept->prospect == STARTS_NOW || aim->demand.deferred))
        return false;
    /* Its steps have been told whether the job has a GRES at all. */
    return aim->gres.count && plan_make(better, snapshot, &one, NULL) == PLAN_MADE &&
           better->gres.count && (!is_viable || better->prospect < kept->prospect);
}

static void review_job(struct review *review, const struct job *job, const struct aim *aim,
                       struct snapshot *snapshot)
{
    const char *name = gres_mode_name(snapshot->policy.gres);
    struct plan kept, better = {0};
    const enum plan_status status = plan_keep(&kept, snapshot, &aim->demand, &aim->gres, NULL);
    const struct plan *plan = &kept;

    if (status == PLAN_MADE || status == PLAN_REFUSED) {
        if (review->may_change_gres &&
            aim_find_better(&better, &kept, status == PLAN_MADE, aim, snapshot) &&
            note_change(review, job, aim, &better, true, name))
            plan = &better;
        else
            note_change(review, job, aim, &kept, false, name);
        if (!aim->demand.deferred) {
            plan_claim(plan, snapshot, &aim->demand);
            review->any_startable |= plan->prospect == STARTS_NOW;
        }
    }
    plan_clear(&kept);
    plan_clear(&better);
}

static int compare_jobs(const void *left, const void *right)
{
    const struct job *a = left, *b = right;

    if (a->pending != b->pending)
        return a->pending ? -1 : 1;
    if (a->demand.deferred != b->demand.deferred)
        return a->demand.deferred ? 1 : -1;
    return a->priority != b->priority ? COMPARE(b->priority, a->priority) : COMPARE(a->id, b->id);
}

void review_jobs(struct review *review, struct job_list *list, struct snapshot *snapshot)
{
    review_drop_changes(review);
    review->any_startable = false;
    if (list->count)
        qsort(list->jobs, list->count, sizeof(*list->jobs), compare_jobs);
    for (review->pending = 0; review->pending < list->count; review->pending++)
        if (!list->jobs[review->pending].pending)
            break;
    if (review->turn < JOBS_FROM_FRONT || review->turn >= review->pending)
        review->turn = JOBS_FROM_FRONT;
    const size_t first = review->turn;

    for (size_t i = 0; i < review->pending && i < first + JOBS_BY_TURNS; i++) {
        struct aim aim;

        if (i >= JOBS_FROM_FRONT && i < first)
            continue;
        if (aim_read(&aim, &list->jobs[i], &snapshot->policy, NULL) > 0)
            review_job(review, &list->jobs[i], &aim, snapshot);
        aim_clear(&aim);
        if (i >= first && review->change_count < CHANGES_MAX)
            review->turn = i + 1;
    }
}

void review_drop_changes(struct review *review)
{
    while (review->change_count)
        change_clear(&review->changes[--review->change_count]);
}
