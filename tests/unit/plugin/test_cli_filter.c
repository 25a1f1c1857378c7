/* SPDX-License-Identifier: BSD-3-Clause */
/* The plugin's entry points, inside a stand-in for srun and sbatch. */
#include <errno.h>
#include <stdlib.h>

#include "fixture.h"
#include "job/job_env.h"
#include "main.h"
#include "submit_host.h"

static struct setting {
    char name[32];
    char value[512];
} command_line[16];

static char submitted[JOB_REQUEST_TEXT_MAX];
static unsigned calls; /* to the controller */
static slurm_job_info_t jobs[2];
static node_info_t node;

static struct setting *find(const char *name)
{
    struct setting *option = command_line;

    while (option->name[0] != '\0' && strcmp(option->name, name) != 0)
        option++;
    return option;
}

static const char *get(const char *name)
{
    return find(name)->value[0] != '\0' ? find(name)->value : NULL;
}

static void set(const char *name, const char *value)
{
    struct setting *option = find(name);

    TEXT_COPY(option->name, name);
    TEXT_COPY(option->value, value);
}

char *slurm_option_get(void *options, const char *name)
{
    ck_assert_ptr_eq(options, command_line);
    return slurm_xstrdup(get(name));
}

int slurm_option_set(void *options, const char *name, const char *value, bool early)
{
    (void)options, (void)early;
    set(name, value);
    return SLURM_SUCCESS;
}

bool slurm_option_reset(void *options, const char *name)
{
    return slurm_option_set(options, name, NULL, false) == SLURM_SUCCESS;
}

bool slurm_option_isset(void *options, const char *name)
{
    (void)options;
    return get(name) != NULL;
}

int spank_set_job_env(const char *name, const char *value, int overwrite)
{
    ck_assert_str_eq(name, "SYCL_ORDER");
    return overwrite && TEXT_COPY(submitted, value) ? 0 : -1;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): they differ by release */
#ifdef slurm_load_job
#undef slurm_load_job
int slurm_load_job(job_info_msg_t **msg, slurm_step_id_t id, uint16_t flags)
#else
int slurm_load_job(job_info_msg_t **msg, uint32_t id, uint16_t flags)
#endif
{
    static job_info_msg_t message = {.record_count = COUNT_OF(jobs), .job_array = jobs};

    (void)id, (void)flags;
    calls++;
    errno = SLURM_COMMUNICATIONS_CONNECTION_ERROR;
    *msg = jobs[0].job_id != 0 ? &message : NULL;
    return *msg != NULL ? SLURM_SUCCESS : SLURM_ERROR;
}

int slurm_load_node(time_t since, node_info_msg_t **msg, uint16_t flags)
{
    static node_info_msg_t message = {.record_count = 1, .node_array = &node};

    (void)since, (void)flags;
    calls++;
    *msg = &message;
    return SLURM_SUCCESS;
}

int slurm_load_node_single(node_info_msg_t **msg, char *name, uint16_t flags)
{
    ck_assert_str_eq(name, node.name);
    return slurm_load_node(0, msg, flags);
}

int slurm_load_partitions(time_t since, partition_info_msg_t **msg, uint16_t flags)
{
    static int32_t first_node[] = {0, 0, -1};
    static partition_info_t partition = {.flags = PART_FLAG_DEFAULT, .node_inx = first_node};
    static partition_info_msg_t message = {.record_count = 1, .partition_array = &partition};

    (void)since, (void)flags;
    *msg = &message;
    return SLURM_SUCCESS;
}

void slurm_free_partition_info_msg(partition_info_msg_t *message)
{
    (void)message;
}

void slurm_free_job_info_msg(job_info_msg_t *message)
{
    (void)message;
}

void slurm_free_node_info_msg(node_info_msg_t *message)
{
    (void)message;
}

char *slurm_strerror(int number)
{
    return strerror(number);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

static void begin_component(bool srun)
{
    memset(command_line, 0, sizeof(command_line));
    set("jobid", srun ? "unset" : NULL);
    ck_assert_int_eq(cli_filter_p_setup_defaults(command_line, false), SLURM_SUCCESS);
}

static void filter(int offset)
{
    ck_assert_msg(cli_filter_p_pre_submit(command_line, offset) == SLURM_SUCCESS, "%s", host_log);
    cli_filter_p_post_submit(offset, 7, 0);
}

static const bool is_srun[] = {false, true};

START_TEST(a_job_without_a_request_costs_nothing_and_inherits_nothing)
{
    setenv("SLURM_SYCL_ORDER", "count=1 per=node request=fp64", 1);
    begin_component(is_srun[_i]);
    set("gres", GRES "nic:1");
    filter(0);
    ck_assert_str_eq(get("gres"), GRES "nic:1");
    ck_assert_str_eq(submitted, "");
    ck_assert_ptr_null(getenv("SLURM_SYCL_ORDER"));
    ck_assert_ptr_null(getenv("SLURM_SYCL_ORDER_0"));
    ck_assert_uint_eq(host_settings_reads + calls, 0);
}
END_TEST

static const struct {
    const char *settings;
    bool srun;
    const char *request, *option, *given, *left, *text;
} new_jobs[] = {
    {"", true, NULL, "gres", GRES "sycl:aspect=fp64," GRES "fp16:2," GRES "nic:1",
     GRES "nic:1," GRES "sycl:2", "count=2 per=node request=aspect=fp64,fp16"},
    {"", false, "mem>=8G", "gres", GRES "sycl:fp64", GRES "sycl:1",
     "count=1 per=node request=mem>=8G;fp64"},
    {"", true, NULL, "gres", GRES "sycl:2", GRES "sycl:2", "count=2 per=node"},
    {"", true, NULL, "gres", GRES "sycl:MAX1550:2", GRES "sycl:max1550:2",
     "count=2 per=node request=MAX1550"},
    {"", true, "fp64", "gres", NULL, GRES "sycl:1", "count=1 per=node request=fp64"},
    {"", true, NULL, "gres", GRES "sycl:type=cpu", NULL, "count=1 per=node request=type=cpu"},
    {"", false, NULL, "tres-per-task", "cpu=2,gres/sycl:fp64=1", "cpu=2," GRES "sycl:1",
     "count=1 per=task request=fp64"},
    {"gres=none", true, NULL, "gres", GRES "sycl:2", NULL, "count=2 per=node"},
    {"gres=gpu", true, NULL, "gpus", "2", "2", ""},
    {"gres=gpu", true, NULL, "gres", GRES "sycl:2", GRES "gpu:2", "count=2 per=node"},
    {"gres=gpu", true, "fp64", "gpus", "2", "2", "count=2 per=job request=fp64"},
    {"gres=gpu", true, "fp64", "gpus-per-node", "pvc:2", "pvc:2", "count=2 per=node request=fp64"},
    {"gres=gpu", true, "fp64", "gres", GRES "shard:1", GRES "shard:1", "count=0 request=fp64"},
    {"gres=gpu", true, "fp64", "ntasks-per-gpu", "2", "2", "count=0 request=fp64"},
};

START_TEST(a_new_job_keeps_its_count_and_passes_on_its_request)
{
    host_set_settings(new_jobs[_i].settings);
    begin_component(new_jobs[_i].srun);
    if (new_jobs[_i].request != NULL)
        ck_assert_int_eq(job_env_note_request(new_jobs[_i].request, NULL), 0);
    set(new_jobs[_i].option, new_jobs[_i].given);
    filter(0);
    ck_assert_pstr_eq(get(new_jobs[_i].option), new_jobs[_i].left);
    ck_assert_str_eq(submitted, new_jobs[_i].text);
    ck_assert_pstr_eq(getenv("SLURM_SYCL_ORDER"), submitted[0] != '\0' ? submitted : NULL);
    ck_assert_uint_eq(calls, 0);
}
END_TEST

START_TEST(a_bad_request_stops_the_command)
{
    begin_component(true);
    set("gres", GRES "sycl:aspect=fp46:1");
    ck_assert_int_eq(cli_filter_p_pre_submit(command_line, 0), SLURM_ERROR);
    ck_assert_contains(host_log, "sycl: --gres: term 1");
    ck_assert_contains(host_log, "fp64");
}
END_TEST

static const struct {
    const char *export, *text;
} exports[] = {
    {NULL, "count=1 per=node hierarchy=composite request=gpu"},
    {"NONE", "count=1 per=node request=gpu"},
    {"A,ZE_FLAT_DEVICE_HIERARCHY", "count=1 per=node hierarchy=composite request=gpu"},
    {"ZE_FLAT_DEVICE_HIERARCHY=FLAT", "count=1 per=node hierarchy=flat request=gpu"},
};

START_TEST(the_controller_hears_the_hierarchy_that_the_tasks_will_get)
{
    setenv("ZE_FLAT_DEVICE_HIERARCHY", "COMPOSITE", 1);
    begin_component(true);
    set("gres", GRES "sycl:gpu");
    set("export", exports[_i].export);
    filter(0);
    ck_assert_str_eq(submitted, exports[_i].text);
}
END_TEST

START_TEST(each_component_of_srun_has_its_own_request)
{
    begin_component(true);
    ck_assert_int_eq(job_env_note_request("fp64", NULL), 0);
    ck_assert_int_eq(job_env_note_bind("tile", NULL), 0);
    filter(0);
    ck_assert_ptr_null(get("export"));

    begin_component(true);
    filter(1);
    ck_assert_str_eq(submitted, "count=0");
    ck_assert_str_eq(get("export"), "SLURM_SYCL_COMPONENT=1,ALL");

    begin_component(true);
    set("export", "SLURM_SYCL_COMPONENT=1,NONE");
    filter(2);
    ck_assert_str_eq(get("export"), "SLURM_SYCL_COMPONENT=2,NONE");
    ck_assert_pstr_eq(getenv("SLURM_SYCL_ORDER_0"), "count=1 per=node bind=tile request=fp64");
    ck_assert_pstr_eq(getenv("SLURM_SYCL_ORDER_2"), "count=0");
}
END_TEST

START_TEST(a_later_component_of_sbatch_cannot_change_the_binding)
{
    begin_component(false);
    ck_assert_int_eq(job_env_note_bind("tile", NULL), 0);
    filter(0);
    begin_component(false);
    filter(1);
    ck_assert_str_eq(submitted, "count=0 bind=tile");
    ck_assert_int_eq(job_env_note_bind("card", NULL), 0);
    ck_assert_int_eq(cli_filter_p_pre_submit(command_line, 2), SLURM_ERROR);
}
END_TEST

static void set_node(const char *models)
{
    static char name[] = "n1";
    static struct fixture_node line;

    fixture_node(&line, models);
    node = (node_info_t){.name = name, .features = line.features, .gres = line.gres};
}

static const struct {
    const char *devices, *gres_left;
} gpu_or_cpu[] = {{"b580 cpu", GRES "sycl:1"}, {"a770 cpu", NULL}};

START_TEST(a_request_for_a_gpu_or_a_cpu_keeps_its_count_where_a_gpu_matches)
{
    set_node(gpu_or_cpu[_i].devices);
    begin_component(true);
    set("gres", GRES "sycl:type=gpu," GRES "cpu;fp64:1");
    filter(0);
    ck_assert_pstr_eq(get("gres"), gpu_or_cpu[_i].gres_left);
}
END_TEST

/* Job 7 asked for one fp64 unit and holds a whole node, as under select/linear. */
static void run_exclusive_job(void)
{
    static char asked[] = GRES "sycl:1";
    static char held[] = "sycl:a770:1,sycl:max1550:1,sycl:b580:1";
    static char comment[] = "sycl{count=1 per=node request=fp64}";

    set_node("a770 max1550 b580 cpu");
    jobs[0] = (slurm_job_info_t){
        .nodes = node.name,
        .tres_per_node = asked,
        .gres_total = held,
        .admin_comment = comment,
    };
    jobs[0].job_id = 7;
    set("jobid", "7");
}

static void enter_job(const char *text)
{
    run_exclusive_job();
    setenv("SLURM_JOB_ID", "7", 1);
    setenv("SLURM_JOB_NODELIST", "n1", 1);
    if (text != NULL)
        setenv("SLURM_SYCL_ORDER", text, 1);
}

static const struct {
    const char *given, *left, *text;
    unsigned calls;
} steps[] = {
    {NULL, NULL, "count=1 per=node bind=tile request=fp64", 0},
    {"none", "none", "count=0 bind=tile", 0},
    {GRES "sycl:0", GRES "sycl:0", "count=0 bind=tile", 0},
    {GRES "nic:1", GRES "nic:1", "count=0 bind=tile", 0},
    {GRES "sycl:b580:1", GRES "sycl:b580:1", "count=1 per=node bind=tile request=fp64;b580", 0},
    {GRES "sycl:1", GRES "sycl:max1550:1", "count=1 per=node bind=tile request=fp64", 2},
    {GRES "sycl:2", GRES "sycl:max1550:1," GRES "sycl:b580:1",
     "count=2 per=node bind=tile request=fp64", 2},
    {GRES "sycl:tiles=1:1", GRES "sycl:b580:1", "count=1 per=node bind=tile request=fp64;tiles=1",
     2},
    {GRES "sycl:type=cpu", GRES "sycl:0", "count=1 per=node bind=tile request=fp64;type=cpu", 2},
};

START_TEST(a_step_keeps_to_its_jobs_request)
{
    enter_job("count=1 per=node bind=tile request=fp64");
    set("gres", steps[_i].given);
    filter(0);
    ck_assert_pstr_eq(get("gres"), steps[_i].left);
    ck_assert_pstr_eq(getenv("SLURM_SYCL_ORDER_0"), steps[_i].text);
    ck_assert_uint_eq(calls, steps[_i].calls);
}
END_TEST

static const struct {
    const char *gres, *reason;
} bad_steps[] = {
    {GRES "sycl:4", "asks for 4, but this job holds only 3"},
    {GRES "sycl:3", "asks for 3, but this job holds only 2"},
    {GRES "sycl:mem>=500G:1", "in this job, no device meets \"mem>=500G\""},
};

START_TEST(a_step_that_its_job_cannot_serve_is_refused)
{
    enter_job("count=1 per=node request=fp64");
    set("gres", bad_steps[_i].gres);
    ck_assert_int_eq(cli_filter_p_pre_submit(command_line, 0), SLURM_ERROR);
    ck_assert_contains(host_log, bad_steps[_i].reason);
}
END_TEST

START_TEST(a_step_of_a_job_without_a_request_costs_nothing)
{
    enter_job(NULL);
    set("gpus", "2");
    filter(0);
    ck_assert_ptr_null(getenv("SLURM_SYCL_ORDER_0"));
    ck_assert_uint_eq(host_settings_reads + calls, 0);
}
END_TEST

START_TEST(a_step_from_outside_asks_the_controller_and_fails_without_it)
{
    run_exclusive_job();
    setenv("SLURM_JOB_ID", "6", 1);
    setenv("SLURM_SYCL_ORDER", "count=4 per=node bind=tile request=a770", 1);
    filter(0);
    ck_assert_pstr_eq(getenv("SLURM_SYCL_ORDER_0"), "count=1 per=node request=fp64");
    jobs[0].job_id = 0;
    ck_assert_int_eq(cli_filter_p_pre_submit(command_line, 0), SLURM_ERROR);
    ck_assert_contains(host_log, "cannot look up job 7");
}
END_TEST

void add_tests(TCase *tests)
{
    ADD_TABLE_TEST(tests, a_job_without_a_request_costs_nothing_and_inherits_nothing, is_srun);
    ADD_TABLE_TEST(tests, a_new_job_keeps_its_count_and_passes_on_its_request, new_jobs);
    ADD_TABLE_TEST(tests, a_request_for_a_gpu_or_a_cpu_keeps_its_count_where_a_gpu_matches,
                   gpu_or_cpu);
    tcase_add_test(tests, a_bad_request_stops_the_command);
    ADD_TABLE_TEST(tests, the_controller_hears_the_hierarchy_that_the_tasks_will_get, exports);
    tcase_add_test(tests, each_component_of_srun_has_its_own_request);
    tcase_add_test(tests, a_later_component_of_sbatch_cannot_change_the_binding);
    ADD_TABLE_TEST(tests, a_step_keeps_to_its_jobs_request, steps);
    ADD_TABLE_TEST(tests, a_step_that_its_job_cannot_serve_is_refused, bad_steps);
    tcase_add_test(tests, a_step_of_a_job_without_a_request_costs_nothing);
    tcase_add_test(tests, a_step_from_outside_asks_the_controller_and_fails_without_it);
}
