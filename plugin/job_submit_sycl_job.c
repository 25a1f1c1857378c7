/* SPDX-License-Identifier: BSD-3-Clause */
#include "job_submit_sycl_job.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "cluster/tres.h"

char **job_list(job_desc_msg_t *job, enum count_scope scope)
{
    char **const lists[SCOPE_COUNT] = {
        [COUNT_PER_NODE] = &job->tres_per_node,
        [COUNT_PER_JOB] = &job->tres_per_job,
        [COUNT_PER_TASK] = &job->tres_per_task,
        [COUNT_PER_SOCKET] = &job->tres_per_socket,
    };

    return lists[scope];
}

bool job_mentions(job_desc_msg_t *job, const char *word)
{
    for (size_t scope = 0; scope < SCOPE_COUNT; scope++)
        if (*job_list(job, scope) != NULL && span_within(span_of(word), *job_list(job, scope)))
            return true;
    return false;
}

bool job_needs_reading(job_desc_msg_t *job, const struct settings *settings)
{
    return job_mentions(job, "sycl") ||
           (settings->always_typed && job_mentions(job, site_gres_name(settings)));
}

/* An array from the wire may hold NULL anywhere, so only its size ends it. */
static const char *find_variable(char *const *entries, uint32_t size, const char *name)
{
    const char *value = NULL;

    for (uint32_t index = 0; entries != NULL && index < size && value == NULL; index++)
        value = environment_find((char *const[]){entries[index], NULL}, name);
    return value;
}

static const char *spank_variable(const job_desc_msg_t *job, const char *name)
{
    return find_variable(job->spank_job_env, job->spank_job_env_size, name);
}

int job_read_order(const job_desc_msg_t *job, struct order *order, sycldev_error *error)
{
    const char *text = spank_variable(job, HANDOFF_SUBMIT);

    if (text != NULL)
        return order_parse(order, text, error);
    *order = (struct order){0};
    return order_apply_options(order, spank_variable(job, HANDOFF_SPANK_REQUEST),
                               spank_variable(job, HANDOFF_SPANK_BIND), error);
}

static unsigned given16(uint16_t value)
{
    return value < NO_VAL16 ? value : 0;
}

static unsigned given32(uint32_t value)
{
    return value < NO_VAL ? value : 0;
}

static bool has_environment(const job_desc_msg_t *job)
{
    return job->script != NULL || (job->environment != NULL && job->env_size > 0);
}

/* A request without a count is for one unit on each node, unless --ntasks-per-gpu implies more. */
static void imply_count(const job_desc_msg_t *job, struct order *order,
                        const struct settings *settings)
{
    const unsigned tasks = given32(job->num_tasks);
    const unsigned sharing = given16(job->ntasks_per_tres);

    order->count = 1;
    order->per = COUNT_PER_NODE;
    if (settings->gres == GRES_GPU && tasks > 0 && sharing > 0) {
        const unsigned units = (tasks - 1) / sharing + 1;
        order->count = units < GRES_COUNT_MAX ? units : GRES_COUNT_MAX;
        order->per = COUNT_PER_JOB;
    }
}

int job_take_counts(job_desc_msg_t *job, struct counts *counts, struct order *order,
                    const struct settings *settings, sycldev_error *error)
{
    for (size_t scope = 0; scope < SCOPE_COUNT; scope++) {
        char *list = *job_list(job, scope);

        if (list != NULL && counts_take(counts, order, scope, list, settings, error) != 0)
            return -1;
    }
    if (order->total > 0 && order->count > 0 && counts_given(counts) == 0) {
        counts->in[COUNT_PER_JOB] =
            (struct gres_parts){.count = 1, .part = {{.count = order->total}}};
        counts->in[order->per] = (struct gres_parts){.count = 1, .part = {{.count = order->count}}};
    }
    order->total = 0;
    counts_lead(counts, order);
    if (order->count == 0 && order->request[0] != '\0')
        imply_count(job, order, settings);
    if (has_environment(job)) {
        const char *value = find_variable(job->environment, job->env_size, HIERARCHY_VARIABLE);
        order->has_hierarchy =
            value != NULL && hierarchy_parse(span_of(value), &order->hierarchy, NULL) == 0;
    }
    return 0;
}

/* How many tasks of an array such as "1-9:2,20%4" may run at once. Slurm reports bad syntax. */
static unsigned array_copies(const char *indices)
{
    struct span rest = {indices, strcspn(indices, "%")};
    const char *throttle = strchr(indices, '%');
    uint64_t limit = 0;
    uint64_t copies = 0;
    struct span range;

    while (span_next(&rest, ',', &range)) {
        char *end = NULL;
        const unsigned long first = strtoul(range.start, &end, 10);
        const unsigned long last = *end == '-' ? strtoul(end + 1, &end, 10) : first;
        const unsigned long stride = *end == ':' ? strtoul(end + 1, NULL, 10) : 1;

        if (last >= first && last <= UINT32_MAX && stride > 0)
            copies += (last - first) / stride + 1;
    }
    if (throttle == NULL || !span_number(span_of(throttle + 1), GRES_COUNT_MAX, &limit) ||
        limit == 0)
        limit = GRES_COUNT_MAX;
    return (unsigned)(copies < limit ? copies : limit);
}

static unsigned node_cpus(const job_desc_msg_t *job)
{
    const unsigned per_task = given16(job->cpus_per_task) > 0 ? job->cpus_per_task : 1;
    const unsigned tasks = given16(job->ntasks_per_node) > 0 ? job->ntasks_per_node : 1;
    const unsigned least = given16(job->pn_min_cpus);

    return per_task * tasks > least ? per_task * tasks : least;
}

struct demand job_demand(const job_desc_msg_t *job, const struct counts *counts,
                         const struct order *order, const struct settings *settings)
{
    return (struct demand){
        .outlook = order_outlook(order, settings),
        .count = order->count,
        .scope = order->per,
        .type = counts_type(counts),
        .one_type = counts_given(counts) > 1,
        .partitions = job->partition,
        .reservation = job->reservation,
        .node_list = job->req_nodes,
        .excluded = job->exc_nodes,
        /* While Slurm tries --prefer, it ignores --constraint. */
        .features = job->prefer == NULL ? job->features : NULL,
        .min_nodes = given32(job->min_nodes),
        .max_nodes = given32(job->max_nodes),
        .tasks = given32(job->num_tasks),
        .total_cpus = given32(job->min_cpus),
        .cpus = node_cpus(job),
        /* The bit that marks memory for each CPU is also set in "not given". */
        .memory = (job->pn_min_memory & MEM_PER_CPU) == 0 ? job->pn_min_memory : 0,
        .copies = job->array_inx != NULL ? array_copies(job->array_inx) : 0,
        .exclusive = job->shared == JOB_SHARED_NONE,
        .deferred = job->priority == 0 || job->begin_time > time(NULL) ||
                    (job->dependency != NULL && job->dependency[0] != '\0'),
    };
}

void job_put_text(char **field, const char *text)
{
    char *copy = text != NULL && text[0] != '\0' ? slurm_xstrdup(text) : NULL;

    slurm_xfree((void **)field);
    *field = copy;
}

int job_put_counts(job_desc_msg_t *job, const struct counts *counts,
                   const struct settings *settings, sycldev_error *error)
{
    for (size_t scope = 0; scope < SCOPE_COUNT; scope++) {
        char **field = job_list(job, scope);

        if (*field == NULL && counts->in[scope].count == 0)
            continue;
        char *list = tres_replace(*field, site_gres_name(settings), &counts->in[scope]);
        if (list == NULL)
            return error_no_memory(error);
        job_put_text(field, list);
        free(list);
    }
    return 0;
}

void job_put_order(job_desc_msg_t *job, const struct order *order)
{
    uint32_t kept = 0;

    if (!has_environment(job))
        return;
    for (uint32_t index = 0; job->environment != NULL && index < job->env_size; index++) {
        char *entry = job->environment[index];

        job->environment[index] = NULL;
        if (entry != NULL && !handoff_owns(entry))
            job->environment[kept++] = entry;
        else
            SLURM_FREE(entry);
    }
    if (!order_is_empty(order)) {
        char entry[sizeof(HANDOFF_JOB) + ORDER_TEXT_MAX] = HANDOFF_JOB "=";

        order_format(order, entry + sizeof(HANDOFF_JOB));
        SLURM_RESIZE(job->environment, ((size_t)kept + 2) * sizeof(char *));
        job->environment[kept++] = slurm_xstrdup(entry);
        job->environment[kept] = NULL;
    }
    job->env_size = kept;
}
