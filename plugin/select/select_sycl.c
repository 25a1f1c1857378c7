/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Stands in front of one of Slurm's select plugins, under its file name and its type, and is linked
 * against it. Slurm finds there every operation that is not defined here. Slurm calls these under
 * its job write lock, so they do no I/O and never overlap.
 */
#include <config.h>
#include <dlfcn.h>
#include <string.h>

#include "selection.h"
#include "slurm/job_record.h"
#include "slurm/select_wrapper.h"
#include "slurm/site_settings.h"

PLUGIN_IDENTITY("slurm-sycl " PACKAGE_VERSION " over select/" STOCK_NAME, "select/" STOCK_NAME);

static struct {
    __typeof__(init) *init;
    void (*fini)(void);
    __typeof__(select_p_job_test) *job_test;
    __typeof__(select_p_job_begin) *job_begin, *nodeinfo_set;
} stock;

static struct settings settings;
static struct selection selection = {.records.table.settings = &settings};
static sycldev_error fault; /* once it is set, every job with a request fails */
static bool is_starting;    /* between the two calls that allocate to selection.job */

static void set_fault(const char *text)
{
    if (fault.text[0] != '\0')
        return;
    error_write(&fault, "%s", text);
    slurm_error("sycl: refusing all requests: %s", text);
}

PLUGIN_EXPORT const char *select_sycl_fault(void)
{
    return fault.text[0] != '\0' ? fault.text : NULL;
}

int init(void)
{
    const uint32_t *version = dlsym(RTLD_NEXT, "plugin_version");
    sycldev_error error;

    *(void **)&stock.init = dlsym(RTLD_NEXT, "init");
    *(void **)&stock.fini = dlsym(RTLD_NEXT, "fini");
    *(void **)&stock.job_test = dlsym(RTLD_NEXT, "select_p_job_test");
    *(void **)&stock.job_begin = dlsym(RTLD_NEXT, "select_p_job_begin");
    *(void **)&stock.nodeinfo_set = dlsym(RTLD_NEXT, "select_p_select_nodeinfo_set");
    if (version == NULL || *version != plugin_version || stock.init == NULL || stock.fini == NULL ||
        stock.job_test == NULL || stock.job_begin == NULL || stock.nodeinfo_set == NULL) {
        slurm_error("sycl: the %s that the wrapper is linked against is of another Slurm",
                    plugin_type);
        return SLURM_ERROR;
    }
    fault.text[0] = '\0';
    if (in_slurmctld() && site_settings_read(&settings, &error) != 0)
        set_fault(error.text);
    return stock.init();
}

int fini(void)
{
    selection_fini(&selection);
    if (stock.fini != NULL)
        stock.fini();
    return SLURM_SUCCESS;
}

int stock_job_test(const struct job_test *test)
{
    return stock.job_test(test->job, test->nodes, test->min_nodes, test->max_nodes, test->req_nodes,
                          test->mode, test->preemptee_candidates, test->preemptees,
                          JOB_TEST_LAST_OF(test->last_arguments));
}

static int test_job(const struct job_test *test, const struct job_request *request)
{
    sycldev_error error = {""};
    const int result = selection_test(&selection, test, request, &error);

    if (strstr(error.text, LAYOUT_FAULT) != NULL)
        set_fault(error.text);
    else if (error.text[0] != '\0')
        slurm_verbose("sycl: a job cannot run: %s", error.text);
    return result;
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

static bool is_held_to_typed_limits(const struct job_record_head *job)
{
    return settings.always_typed && select_sycl_fault() == NULL && limits_are_enforced() &&
           job_record_gres(job, &settings) != NULL;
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

    selection_forget_job(&selection);
    if (job->magic != JOB_RECORD_MAGIC)
        set_fault("job_record_t" LAYOUT_FAULT);
    else if (admin_comment_find(job->admin_comment).length > 0)
        return test_job_with_request(&test);
    return is_held_to_typed_limits(job) ? test_job(&test, NULL) : stock_job_test(&test);
}

/*
 * cons_tres has chosen a shared job's units by now, so this matters only to an exclusive job, which
 * gets all that match. The other plugins choose here.
 */
static int allocate(int (*operation)(struct job_record_head *job), struct job_record_head *job)
{
    const bool has_chosen = strcmp(STOCK_NAME, "cons_tres") == 0;

    if (is_starting && selection.job == job)
        selection_hide_for_allocation(&selection, has_chosen ? RANK_HOST : selection.rank);
    const int result = operation(job);

    hidden_gres_restore(&selection.hidden);
    return result;
}

int select_p_job_begin(struct job_record_head *job)
{
    is_starting = true;
    return allocate(stock.job_begin, job);
}

/* Slurm also calls this for each running job at a restart, without select_p_job_begin. */
int select_p_select_nodeinfo_set(struct job_record_head *job)
{
    const int result = allocate(stock.nodeinfo_set, job);

    if (select_sycl_fault() == NULL && job->magic == JOB_RECORD_MAGIC &&
        admin_comment_find(job->admin_comment).length > 0)
        job_record_admit_untyped_steps(job, &settings);
    is_starting = false;
    selection_forget_job(&selection);
    return result;
}
