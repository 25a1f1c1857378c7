/* SPDX-License-Identifier: BSD-3-Clause */
#include "cli/metrics_jobs.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "node/gres_list.h"
#include "node/gres_mode.h"
#include "slurm/card_health.h"
#include "slurm/jobs.h"
#include "slurm/unit_holders.h"

static bool has_job(const struct node_jobs *jobs, uint32_t id)
{
    for (size_t i = 0; i < jobs->count; i++)
        if (jobs->jobs[i].id == id)
            return true;
    return false;
}

/* Takes over msg, which may be NULL. */
static int add_jobs(struct node_jobs *jobs, job_info_msg_t *msg, const char *node,
                    const char *gres_name, sycldev_error *error)
{
    struct unit_holders all;
    const int result = unit_holders_init(&all, msg, error);
    size_t count = 0;
    const struct unit_holder *holders = result == 0 ? unit_holders_of(&all, node, &count) : NULL;

    for (size_t i = 0; i < count; i++) {
        struct node_job job = {.id = holders[i].job->job_id, .user = holders[i].job->user_id};

        if (has_job(jobs, job.id))
            continue;
        for (unsigned index = 0; index < jobs->report.unit_count; index++)
            job.holds[index] = gres_list_has_index(holders[i].gres, gres_name, index);
        jobs->jobs = cli_need(reallocarray(jobs->jobs, jobs->count + 1, sizeof(job)));
        jobs->jobs[jobs->count++] = job;
    }
    unit_holders_fini(&all);
    return result;
}

/* Each running step has a socket in the spool, named NODE_JOB.STEP. Its job may just have ended. */
static void add_jobs_with_steps(struct node_jobs *jobs, const char *node, const char *gres_name)
{
    char pattern[PATH_MAX] = "";
    glob_t sockets = {0};
    uint32_t last = 0;

    text_append(pattern, sizeof(pattern), "%s/%s_[0-9]*", jobs->spool, node);
    glob(pattern, 0, NULL, &sockets);
    for (size_t i = 0; i < sockets.gl_pathc; i++) {
        const uint32_t id = (uint32_t)strtoul(strrchr(sockets.gl_pathv[i], '_') + 1, NULL, 10);

        if (id != last)
            (void)add_jobs(jobs, jobs_load_one(id, NULL), node, gres_name, NULL);
        last = id;
    }
    globfree(&sockets);
}

static bool lacks_a_holder(const struct node_jobs *jobs, const char *gres_used,
                           const char *gres_name)
{
    for (unsigned index = 0; index < jobs->report.unit_count; index++) {
        bool is_lacking = gres_list_has_index(gres_used, gres_name, index);

        for (size_t i = 0; i < jobs->count; i++)
            if (jobs->jobs[i].holds[index])
                is_lacking = false;
        if (is_lacking)
            return true;
    }
    return false;
}

static int find_spool(struct node_jobs *jobs, const char *node, sycldev_error *error)
{
    struct card_health health;
    slurm_conf_t *config = controller_load_config(error);

    if (config == NULL)
        return -1;
    card_health_init(&health, config, node);
    TEXT_COPY(jobs->spool, health.spool);
    slurm_free_conf(config);
    return 0;
}

int node_jobs_load(struct node_jobs *jobs, const struct invocation *invocation,
                   sycldev_error *error)
{
    const struct gres_mode *mode = gres_mode(&invocation->settings);
    const char *node = getenv("SLURMD_NODENAME");
    char host[HOST_NAME_MAX + 1] = "";
    struct node_record record;
    int result = 0;

    *jobs = (struct node_jobs){0};
    gethostname(host, sizeof(host) - 1);
    host[strcspn(host, ".")] = '\0';
    if (node == NULL || node[0] == '\0')
        node = host;
    if (controller_connect(&invocation->config, error) < 0 || find_spool(jobs, node, error) < 0 ||
        node_record_load(&record, node, error) < 0)
        return -1;
    if (!record.exists)
        result = error_set(error, "the controller has no node named %s: set SLURMD_NODENAME", node);
    else if (!mode->is_scheduled)
        result = error_set(error, "under gres=none, no job holds a card of its own");
    else if (node_report_parse_units(&jobs->report, record.report, NULL) < 0)
        result = error_set(error, "slurmd has not reported the cards of %s", node);
    if (result == 0 && !record.idle) {
        add_jobs_with_steps(jobs, node, mode->gres_name);
        if (lacks_a_holder(jobs, record.gres_used, mode->gres_name))
            result = add_jobs(jobs, jobs_load(error), node, mode->gres_name, error);
    }
    node_record_fini(&record);
    return result;
}

void node_jobs_fini(struct node_jobs *jobs)
{
    free(jobs->jobs);
    jobs->jobs = NULL;
    jobs->count = 0;
}

bool node_job_holds_card(const struct node_jobs *jobs, const struct node_job *job, const char *pci)
{
    for (size_t index = 0; index < jobs->report.unit_count; index++)
        if (job->holds[index] && strcmp(jobs->report.units[index].pci, pci) == 0)
            return true;
    return false;
}
