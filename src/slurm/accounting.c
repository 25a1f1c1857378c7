/* SPDX-License-Identifier: BSD-3-Clause */
#include "slurm/accounting.h"

#include <stdlib.h>
#include <string.h>

#include "slurm/compat.h"
#include "slurm/jobs.h"

#include <slurm/slurmdb.h>

/* Exported by libslurm, but absent from its installed headers. */
int slurm_addto_step_list(slurm_list list, char *names);

enum tres {
    TRES_UNITS,
    TRES_GPUUTIL,
    TRES_GPUMEM,
    TRES_GPUENERGY,
    TRES_KINDS,
};

enum {
    ACCOUNTED_TYPES_MAX = 256
};

struct reading {
    const struct accounting_query *query;
    const char *names[TRES_KINDS];
    uint32_t ids[TRES_KINDS]; /* 0 for one that the database lacks */
    size_t type_count;
    const slurmdb_tres_rec_t *types[ACCOUNTED_TYPES_MAX];
    struct step_figures *steps; /* of one job */
    size_t step_count;
    bool *has_run;
    sycldev_error *error;
};

int accounting_init(const struct client_config *config, sycldev_error *error)
{
    if (config->state != CONFIG_READ)
        return error_set(error, "%s", config->problem.text);
    slurm_init(NULL);
    if (strstr(text_or_empty(slurm_conf.accounting_storage_type), "slurmdbd") == NULL)
        return error_set(error, "this cluster keeps no record of its jobs: slurm.conf needs "
                                "AccountingStorageType=accounting_storage/slurmdbd");
    return 0;
}

static int note_tres(void *item, void *context)
{
    const slurmdb_tres_rec_t *tres = item;
    struct reading *reading = context;
    const size_t length = strlen(reading->names[TRES_UNITS]);

    if (strcmp(text_or_empty(tres->type), "gres") != 0 || tres->name == NULL)
        return 0;
    const int kind = span_find(span_of(tres->name), reading->names, TRES_KINDS);

    if (kind >= 0)
        reading->ids[kind] = tres->id;
    else if (strncmp(tres->name, reading->names[TRES_UNITS], length) == 0 &&
             tres->name[length] == ':' && reading->type_count < ACCOUNTED_TYPES_MAX)
        reading->types[reading->type_count++] = tres;
    return 0;
}

static void warn_of_setup(const struct reading *reading)
{
    char missing[TEXT_MAX] = "";

    for (size_t kind = 0; kind < TRES_KINDS; kind++)
        if (reading->ids[kind] == 0)
            text_append(missing, sizeof(missing), ",gres/%s", reading->names[kind]);
    if (missing[0] != '\0')
        reading->query->warn("some figures are not recorded: AccountingStorageTRES lacks %s",
                             missing + 1);
    if (strstr(text_or_empty(slurm_conf.job_acct_gather_type), "sycl_") == NULL)
        reading->query->warn("usage is not measured: JobAcctGatherType is neither "
                             "jobacct_gather/sycl_cgroup nor jobacct_gather/sycl_linux");
}

/* Reads "1=4,1001=2". Slurm writes an unknown count as NO_VAL64 or INFINITE64. */
static uint64_t find_count(const char *list, uint32_t id)
{
    struct span rest = span_of(list);

    for (struct span item, key; span_next(&rest, ',', &item);) {
        uint64_t number = 0;

        if (span_next(&item, '=', &key) && span_number(key, UINT32_MAX, &number) && number == id)
            return span_number(item, INT64_MAX, &number) ? number : NOT_MEASURED;
    }
    return NOT_MEASURED;
}

static uint64_t find_units(const struct reading *reading, const char *list, const char **type)
{
    uint64_t units = find_count(list, reading->ids[TRES_UNITS]), typed = 0, largest = 0;

    for (size_t i = 0; i < reading->type_count; i++) {
        const uint64_t count = find_count(list, reading->types[i]->id);

        if (count == NOT_MEASURED)
            continue;
        typed += count;
        if (count > largest) {
            largest = count;
            *type = strchr(reading->types[i]->name, ':') + 1;
        }
    }
    if (units == NOT_MEASURED)
        units = typed;
    if (largest != units)
        *type = "";
    return units > 0 ? units : NOT_MEASURED;
}

static int note_step(void *item, void *context)
{
    const slurmdb_step_rec_t *step = item;
    struct reading *reading = context;
    const uint32_t *ids = reading->ids;
    const char *type = NULL;

    if (step->step_id.step_id == SLURM_EXTERN_CONT)
        return 0;
    reading->steps[reading->step_count++] = (struct step_figures){
        .start = step->start,
        .seconds = step->elapsed,
        .units = find_units(reading, step->tres_alloc_str, &type),
        .busy_ms = find_count(step->stats.tres_usage_out_tot, ids[TRES_GPUUTIL]),
        .card_memory = find_count(step->stats.tres_usage_out_max, ids[TRES_GPUMEM]),
        .memory = find_count(step->stats.tres_usage_in_tot, ids[TRES_GPUMEM]),
        .joules = find_count(step->stats.tres_usage_in_tot, ids[TRES_GPUENERGY]),
    };
    return 0;
}

static int sum_steps(struct reading *reading, const slurmdb_job_rec_t *record,
                     struct accounted_job *job)
{
    const int count = record->steps != NULL ? slurm_list_count(record->steps) : 0;

    reading->step_count = 0;
    reading->steps = calloc((size_t)count + 1, sizeof(*reading->steps));
    if (reading->steps == NULL)
        return error_no_memory(reading->error);
    if (count > 0)
        slurm_list_for_each(record->steps, note_step, reading);
    job->step_count = reading->step_count;

    const int result = job_figures_sum(&job->figures, reading->steps,
                                       job->is_running ? 0 : job->step_count, reading->error);
    free(reading->steps);
    return result;
}

static void write_label(const slurmdb_job_rec_t *record, char label[WORD_MAX])
{
    if (record->array_job_id != 0 && record->array_task_id != NO_VAL)
        text_append(label, WORD_MAX, "%u_%u", record->array_job_id, record->array_task_id);
    else if (record->het_job_id != 0)
        text_append(label, WORD_MAX, "%u+%u", record->het_job_id, record->het_job_offset);
    else
        text_append(label, WORD_MAX, "%u", record->jobid);
}

static bool is_named(const slurmdb_job_rec_t *record, const char *label, const char *name)
{
    const uint32_t number = job_number(name);

    if (strpbrk(name, "_+") != NULL)
        return strcmp(label, name) == 0;
    return number == record->jobid || number == job_number(label);
}

static int visit_job(void *item, void *context)
{
    const slurmdb_job_rec_t *record = item;
    struct reading *reading = context;
    const struct accounting_query *query = reading->query;
    struct accounted_job job = {
        .uid = record->uid,
        .user = text_or_empty(record->user),
        .account = text_or_empty(record->account),
        .name = text_or_empty(record->jobname),
        .state = slurm_job_state_string(record->state),
        .nodes = text_or_empty(record->nodes),
        .admin_comment = text_or_empty(record->admin_comment),
        .type = "",
        .start = record->start,
        .is_running = record->end == 0,
        .figures.seconds = record->elapsed,
    };

    if (record->start == 0 || text_or_empty(record->tres_alloc_str)[0] == '\0')
        return 0;
    write_label(record, job.label);
    job.figures.units = find_units(reading, record->tres_alloc_str, &job.type);
    if (sum_steps(reading, record, &job) < 0)
        return -1;
    /* Shards, and the cards under gres=none, are no units. */
    if (job.figures.units == NOT_MEASURED && job.figures.memory == NOT_MEASURED)
        return 0;
    for (size_t i = 0; i < query->job_count; i++)
        if (is_named(record, job.label, query->jobs[i]))
            reading->has_run[i] = true;
    query->visit(&job, query->context);
    return 0;
}

static slurm_list list_of(const char *text)
{
    slurm_list list = slurm_list_create(NULL);

    slurm_list_append(list, (void *)text);
    return list;
}

static slurm_list load_jobs(void *database, const struct accounting_query *query)
{
    /* Each run of a requeued job held cards, and the last alone is no duplicate. */
    slurmdb_job_cond_t condition = {
        .cluster_list = list_of(slurm_conf.cluster_name),
        .userid_list = query->uid != NULL ? list_of(query->uid) : NULL,
        .step_list = slurm_list_create(slurm_destroy_selected_step),
        .db_flags = SLURMDB_JOB_FLAG_NOTSET,
        .flags = JOBCOND_FLAG_NO_TRUNC | JOBCOND_FLAG_DUP,
        .usage_start = query->since,
    };

    for (size_t i = 0; i < query->job_count; i++)
        slurm_addto_step_list(condition.step_list, query->jobs[i]);
    slurm_list jobs = slurmdb_jobs_get(database, &condition);
    const int cause = errno;

    slurm_list_destroy(condition.cluster_list);
    slurm_list_destroy(condition.step_list);
    if (condition.userid_list != NULL)
        slurm_list_destroy(condition.userid_list);
    errno = cause;
    return jobs;
}

static int read_database(void *database, struct reading *reading)
{
    slurmdb_tres_cond_t all = {.count = NO_VAL, .with_deleted = 1};
    slurm_list tres = slurmdb_tres_get(database, &all);
    int result = 0;

    if (tres == NULL)
        return rpc_failed("read the TRES from slurmdbd", reading->error);
    slurm_list_for_each(tres, note_tres, reading);
    warn_of_setup(reading);
    slurm_list jobs = load_jobs(database, reading->query);

    if (jobs != NULL) {
        result = slurm_list_for_each(jobs, visit_job, reading) < 0 ? -1 : 0;
        slurm_list_destroy(jobs);
    } else {
        result = rpc_failed("read the jobs from slurmdbd", reading->error);
    }
    slurm_list_destroy(tres);
    return result;
}

int accounting_visit(const struct accounting_query *query, bool *has_run, sycldev_error *error)
{
    struct reading reading = {
        .query = query,
        .names = {query->gres_name, "gpuutil", "gpumem", "gpuenergy"},
        .error = error,
    };

    reading.has_run = has_run;
    errno = 0;
    void *database = slurmdb_connection_get(NULL);
    const int result =
        errno != 0 ? rpc_failed("reach slurmdbd", error) : read_database(database, &reading);

    slurmdb_connection_close(&database);
    return result;
}
