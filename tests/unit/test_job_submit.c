/* SPDX-License-Identifier: BSD-3-Clause */
/* The plugin's entry points, between a stand-in for Slurm and one for the planner's cache. */
#include <errno.h>
#include <stdlib.h>

#include "cluster/cache.h"
#include "cluster/record.h"
#include "job/job_env.h"
#include "main.h"
#include "submit_host.h"

static struct cache {
    unsigned plans;
    struct demand demand;
    char request[REQUEST_LENGTH_MAX + 1];
    char type[WORD_MAX];

    enum plan_status status;
    const char *plan_type; /* NULL for no GRES */
    const char *plan_excluded;
} planner;

static job_desc_msg_t job;
static char *message;

struct cache *cache_start(const struct settings *settings, const struct cache_hooks *hooks,
                          sycldev_error *error)
{
    (void)settings, (void)hooks, (void)error;
    return &planner;
}

void cache_stop(struct cache *cache)
{
    (void)cache;
}

enum plan_status cache_plan(struct cache *cache, const struct demand *demand, struct plan *plan,
                            sycldev_error *error)
{
    cache->plans++;
    cache->demand = *demand;
    TEXT_COPY(cache->request, request_text(demand->request));
    TEXT_COPY(cache->type, demand->type);
    *plan = (struct plan){
        .gres = {.count = cache->plan_type != NULL, .part = {{.count = demand->count}}},
        .excluded = slurm_xstrdup(cache->plan_excluded),
        .excluded_count = cache->plan_excluded != NULL,
    };
    TEXT_COPY(plan->gres.part[0].type, cache->plan_type);
    error_write(error, "the planner's reason");
    return cache->status;
}

bool cache_all_match(struct cache *cache, const struct demand *demand)
{
    ck_assert_str_eq(demand->partitions, "other");
    return cache->plan_excluded == NULL;
}

static void new_job(void)
{
    job = (job_desc_msg_t){
        .cpus_per_task = NO_VAL16,
        .max_nodes = NO_VAL,
        .min_cpus = NO_VAL,
        .min_nodes = NO_VAL,
        .ntasks_per_node = NO_VAL16,
        .ntasks_per_tres = NO_VAL16,
        .num_tasks = NO_VAL,
        .pn_min_cpus = NO_VAL16,
        .pn_min_memory = NO_VAL64,
        .priority = NO_VAL,
        .shared = NO_VAL16,
    };
}

static void start(const char *settings)
{
    host_set_settings(settings);
    ck_assert_int_eq(init(), SLURM_SUCCESS);
    planner.plan_type = "max1550";
    new_job();
}

static void add(char ***array, uint32_t *size, const char *entry)
{
    SLURM_RESIZE(*array, (*size + 2) * sizeof(char *));
    (*array)[(*size)++] = slurm_xstrdup(entry);
    (*array)[*size] = NULL;
}

#define ADD_SPANK(entry) add(&job.spank_job_env, &job.spank_job_env_size, entry)
#define ADD_VARIABLE(entry) add(&job.environment, &job.env_size, entry)

static int submit(void)
{
    return job_submit(&job, 1000, &message);
}

START_TEST(an_order_becomes_a_gres_exclusions_and_a_record)
{
    struct record record;

    start("");
    planner.plan_excluded = "arc,own";
    ADD_SPANK("SYCL_ORDER=count=2 per=node request=type=gpu;aspect=fp64");
    ADD_VARIABLE("HOME=/home/a");
    job.tres_per_node = strdup(GRES "nic:1");
    job.exc_nodes = strdup("own");
    job.features = strdup("fast");
    job.admin_comment = strdup("earlier");

    ck_assert_int_eq(submit(), SLURM_SUCCESS);
    ck_assert_str_eq(job.tres_per_node, GRES "nic:1," GRES "sycl:max1550:2");
    ck_assert_str_eq(job.exc_nodes, "arc,own");
    ck_assert_str_eq(job.features, "fast");
    ck_assert_contains(job.admin_comment, "earlier");
    ck_assert_int_eq(record_read(&record, job.admin_comment, NULL), 1);
    ck_assert_str_eq(record.request, "type=gpu;aspect=fp64");
    ck_assert_str_eq(record.excluded, "own");
    record_clear(&record);
    ck_assert_uint_eq(job.env_size, 2);
    ck_assert_str_eq(job.environment[1],
                     "SLURM_SYCL_ORDER=count=2 per=node request=type=gpu;aspect=fp64");
    ck_assert_ptr_null(job.environment[2]);
    ck_assert_int_eq(fini(), SLURM_SUCCESS);
}
END_TEST

START_TEST(a_request_that_no_cli_filter_saw_is_read_from_the_gres)
{
    start("");
    job.tres_per_task = strdup("cpu=2,gres/sycl:aspect=fp64,fp16:3");
    ck_assert_int_eq(submit(), SLURM_SUCCESS);
    ck_assert_str_eq(planner.request, "aspect=fp64,fp16");
    ck_assert_int_eq(planner.demand.scope, COUNT_PER_TASK);
    ck_assert_str_eq(job.tres_per_task, "cpu=2," GRES "sycl:max1550:3");
    ck_assert_ptr_null(job.tres_per_node);
    ck_assert_ptr_null(job.environment);
}
END_TEST

START_TEST(spank_options_serve_without_a_cli_filter_and_yield_to_one)
{
    start("");
    ADD_SPANK("_SLURM_SPANK_OPTION_sycl_sycl_bind=tile");
    ADD_SPANK("_SLURM_SPANK_OPTION_sycl_sycl=fp64");
    ck_assert_int_eq(submit(), SLURM_SUCCESS);
    ck_assert_str_eq(job.tres_per_node, GRES "sycl:max1550:1");
    ck_assert(planner.demand.outlook.by_tile);

    SLURM_FREE(job.tres_per_node);
    ADD_SPANK("SYCL_ORDER=count=0");
    ck_assert_int_eq(submit(), SLURM_SUCCESS);
    ck_assert_ptr_null(job.tres_per_node);
}
END_TEST

START_TEST(a_job_without_a_request_needs_no_plan_and_inherits_no_order)
{
    start("");
    planner.status = PLAN_RETRY;
    job.tres_per_node = strdup(GRES "gpu:2");
    ADD_VARIABLE("SLURM_SYCL_ORDER=count=1 per=node request=fp64");
    ADD_VARIABLE(NULL);
    ADD_VARIABLE("HOME=/home/a");
    ADD_VARIABLE("SLURM_SYCL_ORDER_0=count=1");
    ADD_SPANK(NULL);

    ck_assert_int_eq(submit(), SLURM_SUCCESS);
    ck_assert_uint_eq(planner.plans, 0);
    ck_assert_str_eq(job.tres_per_node, GRES "gpu:2");
    ck_assert_ptr_null(job.admin_comment);
    ck_assert_uint_eq(job.env_size, 1);
    ck_assert_str_eq(job.environment[0], "HOME=/home/a");
}
END_TEST

static const struct {
    const char *settings, *given, *wanted;
} plain_counts[] = {
    {"", GRES "sycl:2", GRES "sycl:2"},
    {"", GRES "sycl:a770:1," GRES "sycl:b580:1", GRES "sycl:a770:1," GRES "sycl:b580:1"},
    {"typed=always", GRES "sycl:2", GRES "sycl:max1550:2"},
    {"typed=always", GRES "gpu:2", GRES "gpu:2"},
    {"gres=gpu", GRES "sycl:2", GRES "gpu:2"},
    {"gres=gpu", GRES "gpu:2k", GRES "gpu:2k"},
    {"gres=gpu typed=always", GRES "gpu:2", GRES "gpu:max1550:2"},
    {"gres=gpu typed=always", GRES "gpu:h200:2", GRES "gpu:h200:2"},
};

START_TEST(a_plain_count_is_typed_only_where_the_site_wants_it)
{
    start(plain_counts[_i].settings);
    job.tres_per_node = strdup(plain_counts[_i].given);
    ck_assert_int_eq(submit(), SLURM_SUCCESS);
    ck_assert_str_eq(job.tres_per_node, plain_counts[_i].wanted);
}
END_TEST

START_TEST(a_cpu_plan_leaves_no_gres)
{
    start("");
    planner.plan_type = NULL;
    job.tres_per_node = strdup(GRES "sycl:type=cpu");
    ck_assert_int_eq(submit(), SLURM_SUCCESS);
    ck_assert_ptr_null(job.tres_per_node);
    ck_assert_contains(job.admin_comment, "type=cpu");
}
END_TEST

START_TEST(every_count_of_gpus_gets_the_plans_type)
{
    start("gres=gpu");
    ADD_SPANK("SYCL_ORDER=count=0 request=fp64");
    job.tres_per_job = strdup(GRES "gpu:4");
    job.tres_per_task = strdup(GRES "gpu:1");
    ck_assert_int_eq(submit(), SLURM_SUCCESS);
    ck_assert(planner.demand.one_type);
    ck_assert_str_eq(job.tres_per_job, GRES "gpu:max1550:4");
    ck_assert_str_eq(job.tres_per_task, GRES "gpu:max1550:1");
}
END_TEST

START_TEST(tasks_for_each_gpu_imply_a_count_and_a_users_type_is_kept)
{
    start("gres=gpu");
    ADD_SPANK("SYCL_ORDER=count=0 request=fp64");
    job.num_tasks = 6;
    job.ntasks_per_tres = 2;
    ck_assert_int_eq(submit(), SLURM_SUCCESS);
    ck_assert_str_eq(job.tres_per_job, GRES "gpu:max1550:3");
    ck_assert_str_eq(planner.type, "");
    ck_assert_int_eq(submit(), SLURM_SUCCESS);
    ck_assert_str_eq(planner.type, "max1550");
}
END_TEST

START_TEST(the_planner_hears_what_the_job_says)
{
    start("");
    ADD_SPANK("SYCL_ORDER=count=1 per=node hierarchy=composite request=mem>=100G");
    ck_assert_int_eq(submit(), SLURM_SUCCESS);
    ck_assert_int_eq(planner.demand.outlook.hierarchy, HIERARCHY_COMPOSITE);
    ck_assert_uint_eq(planner.demand.min_nodes + planner.demand.tasks + planner.demand.memory, 0);
    ck_assert(!planner.demand.exclusive && !planner.demand.deferred);

    ADD_VARIABLE("ZE_FLAT_DEVICE_HIERARCHY=COMBINED");
    job.partition = strdup("a,b");
    job.array_inx = strdup("1-9:2,20");
    job.cpus_per_task = 3;
    job.ntasks_per_node = 4;
    job.pn_min_memory = 2048;
    job.shared = JOB_SHARED_NONE;
    job.priority = 0;
    ck_assert_int_eq(submit(), SLURM_SUCCESS);
    ck_assert_int_eq(planner.demand.outlook.hierarchy, HIERARCHY_COMBINED);
    ck_assert_str_eq(planner.demand.partitions, "a,b");
    ck_assert_uint_eq(planner.demand.copies, 6);
    ck_assert_uint_eq(planner.demand.cpus, 12);
    ck_assert_uint_eq(planner.demand.memory, 2048);
    ck_assert(planner.demand.exclusive && planner.demand.deferred);

    SLURM_FREE(job.array_inx);
    job.array_inx = strdup("0-99%4");
    ck_assert_int_eq(submit(), SLURM_SUCCESS);
    ck_assert_uint_eq(planner.demand.copies, 4);
}
END_TEST

START_TEST(a_refusal_and_a_cold_cache_reach_the_user)
{
    start("");
    ADD_SPANK("SYCL_ORDER=count=1 per=node request=fp64");
    message = strdup("from lua");
    planner.status = PLAN_REFUSED;
    ck_assert_int_eq(submit(), ESLURM_REQUESTED_NODE_CONFIG_UNAVAILABLE);
    ck_assert_str_eq(message, "from lua\nsycl: the planner's reason");
    planner.status = PLAN_RETRY;
    ck_assert_int_eq(submit(), EAGAIN);
    ck_assert_ptr_null(job.tres_per_node);
}
END_TEST

static const struct {
    const char *order, *gres, *reason;
} bad_jobs[] = {
    {"SYCL_ORDER=count=1 request=aspect=fp46", NULL, "fp64"},
    {"SYCL_ORDER=count=1 request=pci=0000:3a:00.0", NULL, "pci"},
    {"SYCL_ORDER=count=99999999999", NULL, "cannot read"},
    {"SYCL_ORDER=%s%n\nerror: forged", NULL, "%s%n"},
    {NULL, "gres/sycl:bad key\n=%n:1", "%n"},
    {NULL, "gres/sycl:name=\x1b[2J:1", "0x1b"},
    {NULL, "gres/sycl:fp64:1,gres/sycl:fp16:1", "one request"},
    {"SYCL_ORDER=count=0 request=fp64", "gres/sycl:a770:1,gres/sycl:b580:1", "several GRES types"},
};

START_TEST(bad_input_is_refused_and_logged_as_one_line)
{
    start("");
    ADD_SPANK(bad_jobs[_i].order);
    job.tres_per_node = slurm_xstrdup(bad_jobs[_i].gres);
    ck_assert_int_eq(submit(), ESLURM_INVALID_GRES);
    ck_assert_contains(message, bad_jobs[_i].reason);
    ck_assert_contains(host_log, bad_jobs[_i].reason);
    ck_assert_str_eq(strchr(host_log, '\n'), "\n");
    ck_assert_uint_eq(planner.plans, 0);
}
END_TEST

START_TEST(bad_settings_stop_only_jobs_with_a_request)
{
    start("unit=slice");
    ck_assert_int_eq(submit(), SLURM_SUCCESS);
    job.tres_per_node = strdup(GRES "sycl:fp64:1");
    ck_assert_int_eq(submit(), ESLURM_INVALID_GRES);
    ck_assert_contains(message, "slice");
}
END_TEST

static struct job_start queued = {.magic = JOB_START_MAGIC};

/* Leaves job as an empty update. */
static void queue(const char *gres)
{
    job.tres_per_node = slurm_xstrdup(gres);
    ck_assert_int_eq(submit(), SLURM_SUCCESS);
    queued.admin_comment = job.admin_comment;
    SLURM_FREE(job.tres_per_node);
    SLURM_FREE(job.exc_nodes);
    new_job();
}

static bool allows(char **field, const char *value)
{
    *field = strdup(value);
#if SLURM_AT_LEAST(23, 2)
    const int status = job_modify(&job, &queued, 1000, &message);
#else
    const int status = job_modify(&job, &queued, 1000);
#endif
    if (field != &job.admin_comment)
        slurm_xfree((void **)field);
    return status == SLURM_SUCCESS;
}

START_TEST(an_update_cannot_undo_a_plan)
{
    start("");
    planner.plan_excluded = "arc";
    queue(GRES "sycl:fp64:1");
    ck_assert(allows(&job.comment, "mine"));
    ck_assert(allows(&job.tres_per_task, "cpu=2"));
    ck_assert(!allows(&job.tres_per_task, GRES "sycl:1"));
    ck_assert(!allows(&job.tres_per_node, ""));
    ck_assert(!allows(&job.exc_nodes, ""));
    ck_assert(!allows(&job.req_nodes, "arc"));
    ck_assert(!allows(&job.reservation, "r"));
    ck_assert(!allows(&job.features, ""));
    ck_assert(!allows(&job.partition, "other"));
    ck_assert_contains(host_log, "Partition cannot be changed");

    planner.plan_excluded = NULL;
    ck_assert(allows(&job.partition, "other"));
}
END_TEST

START_TEST(an_admins_comment_keeps_the_record_and_a_new_plan_passes)
{
    start("");
    queue(GRES "sycl:fp64:1");
    ck_assert(allows(&job.exc_nodes, "broken"));
    ck_assert(allows(&job.admin_comment, "watch this"));
    ck_assert_contains(job.admin_comment, "watch this ");
    ck_assert_contains(job.admin_comment, queued.admin_comment);
    ck_assert(allows(&job.tres_per_node, GRES "sycl:b580:1"));
}
END_TEST

START_TEST(an_update_cannot_add_a_request_or_dodge_a_typed_limit)
{
    start(_i == 0 ? "" : "typed=always");
    queue(NULL);
    ck_assert(allows(&job.partition, "other"));
    ck_assert(allows(&job.tres_per_node, GRES "sycl:a770:1"));
    ck_assert(!allows(&job.tres_per_node, GRES "sycl:fp64:1"));
    ck_assert(allows(&job.tres_per_node, GRES "sycl:1") == (_i == 0));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, an_order_becomes_a_gres_exclusions_and_a_record);
    tcase_add_test(tests, a_request_that_no_cli_filter_saw_is_read_from_the_gres);
    tcase_add_test(tests, spank_options_serve_without_a_cli_filter_and_yield_to_one);
    tcase_add_test(tests, a_job_without_a_request_needs_no_plan_and_inherits_no_order);
    tcase_add_loop_test(tests, a_plain_count_is_typed_only_where_the_site_wants_it, 0,
                        COUNT_OF(plain_counts));
    tcase_add_test(tests, a_cpu_plan_leaves_no_gres);
    tcase_add_test(tests, every_count_of_gpus_gets_the_plans_type);
    tcase_add_test(tests, tasks_for_each_gpu_imply_a_count_and_a_users_type_is_kept);
    tcase_add_test(tests, the_planner_hears_what_the_job_says);
    tcase_add_test(tests, a_refusal_and_a_cold_cache_reach_the_user);
    tcase_add_loop_test(tests, bad_input_is_refused_and_logged_as_one_line, 0, COUNT_OF(bad_jobs));
    tcase_add_test(tests, bad_settings_stop_only_jobs_with_a_request);
    tcase_add_test(tests, an_update_cannot_undo_a_plan);
    tcase_add_test(tests, an_admins_comment_keeps_the_record_and_a_new_plan_passes);
    tcase_add_loop_test(tests, an_update_cannot_add_a_request_or_dodge_a_typed_limit, 0, 2);
}
