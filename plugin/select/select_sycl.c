/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Wraps one of Slurm's select plugins. It has that plugin's file name and type, and is linked
 * against it, so Slurm finds there every operation that is not defined here. Slurm calls these
 * under its job and node locks, so they do no I/O.
 */
#include <config.h>
#include <dlfcn.h>
#include <string.h>

#include "slurm/job_record.h"
#include "slurm/node_watcher.h"
#include "slurm/select_wrapper.h"
#include "slurm/selection.h"
#include "slurm/site_settings.h"
#include "slurm/typed_limits.h"

PLUGIN_IDENTITY("slurm-sycl " PACKAGE_VERSION " over select/" WRAPPED_NAME, "select/" WRAPPED_NAME);

static struct {
    __typeof__(init) *init, *reconfigure;
    void (*fini)(void);
    __typeof__(select_p_job_test) *job_test;
    __typeof__(select_p_job_begin) *job_begin, *nodeinfo_set;
} wrapped;

static struct settings settings;
static struct selection selection = {.records = NODE_RECORDS_INITIALIZER(&settings)};
static sycldev_error fault; /* once it is set, every job with a request fails */
/* Set from select_p_job_begin to select_p_select_nodeinfo_set, which does not follow a failure. */
static const struct job_record_head *allocating_job;

PLUGIN_EXPORT const char *select_sycl_fault(void)
{
    return fault.text[0] != '\0' ? fault.text : NULL;
}

PLUGIN_EXPORT struct node_records *select_sycl_node_records(const char *build)
{
    return strcmp(build, SELECT_WRAPPER_BUILD) == 0 ? &selection.records : NULL;
}

static void set_fault(const char *text)
{
    if (select_sycl_fault() != NULL)
        return;
    error_write(&fault, "%s", text);
    slurm_error("sycl: refusing all requests: %s", text);
}

int init(void)
{
    const uint32_t *version = dlsym(RTLD_NEXT, "plugin_version");
    sycldev_error error;

    *(void **)&wrapped.init = dlsym(RTLD_NEXT, "init");
    *(void **)&wrapped.fini = dlsym(RTLD_NEXT, "fini");
    *(void **)&wrapped.reconfigure = dlsym(RTLD_NEXT, "select_p_reconfigure");
    *(void **)&wrapped.job_test = dlsym(RTLD_NEXT, "select_p_job_test");
    *(void **)&wrapped.job_begin = dlsym(RTLD_NEXT, "select_p_job_begin");
    *(void **)&wrapped.nodeinfo_set = dlsym(RTLD_NEXT, "select_p_select_nodeinfo_set");
    if (version == NULL || *version != plugin_version || wrapped.init == NULL ||
        wrapped.fini == NULL || wrapped.reconfigure == NULL || wrapped.job_test == NULL ||
        wrapped.job_begin == NULL || wrapped.nodeinfo_set == NULL) {
        slurm_error("sycl: the %s that the wrapper is linked against is of another Slurm",
                    plugin_type);
        return SLURM_ERROR;
    }
    selection.job_test = wrapped.job_test;
    fault.text[0] = '\0';
    /* A guess keeps jobs waiting and off lost cards. Each task checks its own devices anyway. */
    if (in_slurmctld() && site_settings_read(&settings, &error) < 0 && settings.doubts.gres &&
        !settings.doubts.gres_has_guess)
        set_fault(error.text);
    return wrapped.init();
}

int fini(void)
{
    node_watcher_stop();
    selection_fini(&selection);
    if (wrapped.fini != NULL)
        wrapped.fini();
    return SLURM_SUCCESS;
}

/* Slurm calls this once it has read slurm.conf, and after nodes have come or gone. */
int select_p_reconfigure(void)
{
    sycldev_error error;

    pthread_mutex_lock(&selection.records.lock);
    selection_forget_job(&selection);
    if (select_sycl_fault() == NULL && node_records_read_anew(&selection.records, &error) < 0 &&
        selection.records.layout_is_wrong)
        set_fault(error.text);
    if (select_sycl_fault() == NULL && node_watcher_start(&selection.records, &error) < 0)
        set_fault(error.text);
    pthread_mutex_unlock(&selection.records.lock);
    return wrapped.reconfigure();
}

static int test_job(const struct job_test *test, const struct job_request *request)
{
    sycldev_error error;
    int result = SLURM_ERROR;

    if (selection_test(&selection, test, request, &result, &error) == 0)
        return result;
    if (selection.records.layout_is_wrong)
        set_fault(error.text);
    else
        slurm_verbose("sycl: a job cannot run: %s", error.text);
    return SLURM_ERROR;
}

static int test_job_with_request(const struct job_test *test)
{
    struct job_request request;

    if (!job_record_fits(test->job))
        set_fault("job_record_t" LAYOUT_FAULT);
    if (select_sycl_fault() != NULL ||
        admin_comment_read(&request, test->job->admin_comment, NULL) < 0)
        return SLURM_ERROR;
    return test_job(test, &request);
}

static bool has_request(const struct job_record_head *job)
{
    return job->magic == JOB_RECORD_MAGIC && admin_comment_find(job->admin_comment).length > 0;
}

int select_p_job_test(struct job_record_head *job, bitstr_t *nodes, uint32_t min_nodes,
                      uint32_t max_nodes, uint32_t req_nodes, uint16_t mode,
                      slurm_list preemptee_candidates, slurm_list *preemptees,
                      JOB_TEST_LAST_PARAMETERS)
{
    const struct job_test test = {
        .job = job,
        .nodes = nodes,
        .min_nodes = min_nodes,
        .max_nodes = max_nodes,
        .req_nodes = req_nodes,
        .mode = mode,
        .preemptee_candidates = preemptee_candidates,
        .preemptees = preemptees,
        .last_arguments = {JOB_TEST_LAST_ARGUMENTS},
    };

    int result = SLURM_ERROR;

    pthread_mutex_lock(&selection.records.lock);
    selection_forget_job(&selection);
    if (job->magic != JOB_RECORD_MAGIC)
        set_fault("job_record_t" LAYOUT_FAULT);
    if (has_request(job))
        result = test_job_with_request(&test);
    else if (select_sycl_fault() != NULL)
        result = wrapped.job_test(job, nodes, min_nodes, max_nodes, req_nodes, mode,
                                  preemptee_candidates, preemptees, JOB_TEST_LAST_ARGUMENTS);
    else if (settings.always_typed && limits_are_enforced() &&
             job_record_gres(job, &settings) != NULL)
        result = test_job(&test, NULL);
    else
        result = selection_test_plain(&selection, &test);
    pthread_mutex_unlock(&selection.records.lock);
    return result;
}

/* Slurm holds its node lock for writing here, so nothing else uses the tables. */
static int allocate(int (*operation)(struct job_record_head *job), struct job_record_head *job)
{
    if (allocating_job == job && select_sycl_fault() == NULL)
        selection_hide_for_allocation(&selection, job);
    const int result = operation(job);

    hidden_gres_restore(&selection.hidden);
    return result;
}

int select_p_job_begin(struct job_record_head *job)
{
    allocating_job = job;
    const int result = allocate(wrapped.job_begin, job);

    if (result != SLURM_SUCCESS)
        allocating_job = NULL;
    return result;
}

/* Slurm also calls this for each running job at a restart, without select_p_job_begin. */
int select_p_select_nodeinfo_set(struct job_record_head *job)
{
    const int result = allocate(wrapped.nodeinfo_set, job);

    if (select_sycl_fault() == NULL && has_request(job))
        job_record_admit_untyped_steps(job, &settings);
    allocating_job = NULL;
    selection_forget_job(&selection);
    return result;
}
