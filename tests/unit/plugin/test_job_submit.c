/* SPDX-License-Identifier: BSD-3-Clause */
/* The plugin's entry points, inside a stand-in for a controller with two nodes. */
#include <stdlib.h>

#include "fixture.h"
#include "job/job_env.h"
#include "main.h"
#include "slurm/node_records.h"
#include "slurm/site_settings.h"
#include "submit_host.h"

static job_desc_msg_t job;
static char *message;
static bool has_wrapper = true;
static const char *wrapper_fault;
static struct settings wrapper_settings;
static struct node_records wrapper_records = NODE_RECORDS_INITIALIZER(&wrapper_settings);

/* Each node is alone in a partition of its name. */
static char names[2][8] = {"arc", "mixed"};
static void *partitions[] = {names[0], names[1]};
static struct fixture_node lines[2];
static struct node_record_head nodes[2];
static struct node_record_head *node_pointers[] = {&nodes[0], &nodes[1]};

struct node_record_head **node_record_table_ptr = node_pointers;
int node_record_count = 2;
uint16_t accounting_enforce;
char *default_part_name = names[1];

void *find_part_record(char *name)
{
    const struct node_record_head *node = find_node_record2(name);

    return node != NULL ? node->name : NULL;
}

struct node_record_head *find_node_record2(char *name)
{
    for (size_t index = 0; index < COUNT_OF(nodes); index++)
        if (strcmp(name, names[index]) == 0)
            return &nodes[index];
    return NULL;
}

void *slurm_list_find_first(slurm_list list, int (*matches)(void *item, void *key), void *key)
{
    (void)list, (void)matches, (void)key;
    ck_abort_msg("these nodes have no list of GRES");
}

struct job_record_head *find_job_record(uint32_t job_id)
{
    (void)job_id;
    return NULL;
}

__typeof__(slurm_job_state_reason_string(WAIT_NO_REASON))
slurm_job_state_reason_string(enum job_state_reason reason)
{
    ck_abort_msg("no limit is enforced here, but the reason is %d", reason);
}

static const char *get_wrapper_fault(void)
{
    return wrapper_fault;
}

static struct node_records *get_wrapper_records(const char *build)
{
    (void)build;
    return &wrapper_records;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
void *__wrap_dlopen(const char *name, int flags);
void *__wrap_dlsym(void *handle, const char *name);
int __wrap_dlclose(void *handle);

void *__wrap_dlopen(const char *name, int flags)
{
    (void)flags;
    ck_assert_str_eq(name, "libsycl_select_cons_tres.so");
    return has_wrapper ? &has_wrapper : NULL;
}

void *__wrap_dlsym(void *handle, const char *name)
{
    (void)handle;
    return strcmp(name, "select_sycl_fault") == 0 ? (void *)get_wrapper_fault
                                                  : (void *)get_wrapper_records;
}

int __wrap_dlclose(void *handle)
{
    return handle == NULL;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static void set_node(uint32_t index, const char *models)
{
    fixture_node(&lines[index], models);
    nodes[index] = (struct node_record_head){
        .magic = NODE_RECORD_MAGIC,
        .index = index,
        .name = names[index],
        .features = lines[index].features,
        .gres = lines[index].gres,
        .part_cnt = 1,
        .part_pptr = &partitions[index],
    };
}

static void new_job(void)
{
    job = (job_desc_msg_t){.max_nodes = NO_VAL, .min_nodes = NO_VAL, .ntasks_per_tres = NO_VAL16};
}

static void start(const char *settings)
{
    slurm_conf.select_type = strdup("select/cons_tres");
    slurm_conf.plugindir = strdup("/usr/lib/slurm");
    slurm_conf.job_submit_plugins = strdup("sycl,lua");
    set_node(0, "a770 a770");
    set_node(1, "a770 b580 cpu");
    host_set_settings(settings);
    (void)site_settings_read(&wrapper_settings, NULL);
    ck_assert_int_eq(init(), SLURM_SUCCESS);
    new_job();
}

static void set_text(char **field, const char *text)
{
    free(*field);
    *field = strdup(text);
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

START_TEST(a_request_is_recorded_and_nothing_else_is_changed)
{
    start("");
    ADD_SPANK("SYCL_ORDER=count=1 per=node request=type=gpu;aspect=fp64");
    ADD_VARIABLE("HOME=/home/a");
    job.tres_per_node = strdup(GRES "nic:1," GRES "sycl:1");
    job.admin_comment = strdup("earlier");

    ck_assert_int_eq(submit(), SLURM_SUCCESS);
    ck_assert_ptr_null(message);
    ck_assert_str_eq(job.tres_per_node, GRES "nic:1," GRES "sycl:1");
    ck_assert(job.exc_nodes == NULL && job.features == NULL);
    ck_assert_str_eq(job.admin_comment,
                     "earlier sycl{count=1 per=node request=type=gpu;aspect=fp64}");
    ck_assert_uint_eq(job.env_size, 2);
    ck_assert_str_eq(job.environment[1],
                     "SLURM_SYCL_ORDER=count=1 per=node request=type=gpu;aspect=fp64");
    ck_assert_ptr_null(job.environment[2]);
    ck_assert_int_eq(fini(), SLURM_SUCCESS);
}
END_TEST

START_TEST(a_request_that_no_cli_filter_saw_is_read_from_the_gres)
{
    start("");
    job.tres_per_task = strdup("cpu=2,gres/sycl:aspect=fp64,fp16:1");
    ck_assert_int_eq(submit(), SLURM_SUCCESS);
    ck_assert_str_eq(job.admin_comment, "sycl{count=1 per=task request=aspect=fp64,fp16}");
    ck_assert_str_eq(job.tres_per_task, "cpu=2," GRES "sycl:1");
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
    ck_assert_str_eq(job.tres_per_node, GRES "sycl:1");
    ck_assert_str_eq(job.admin_comment, "sycl{count=1 per=node bind=tile request=fp64}");

    SLURM_FREE(job.tres_per_node);
    ADD_SPANK("SYCL_ORDER=count=0");
    ck_assert_int_eq(submit(), SLURM_SUCCESS);
    ck_assert_ptr_null(job.tres_per_node);
}
END_TEST

START_TEST(no_count_is_added_after_another_plugin_has_seen_the_job)
{
    start("");
    set_text(&slurm_conf.job_submit_plugins, "lua,sycl");
    ADD_SPANK("SYCL_ORDER=count=4 per=node request=gpu");
    ck_assert_int_eq(submit(), ESLURM_INVALID_GRES);
    ck_assert_contains(message, "put sycl first in JobSubmitPlugins");
}
END_TEST

START_TEST(no_count_becomes_gres_gpu_after_another_plugin_has_seen_the_job)
{
    start("gres=gpu");
    set_text(&slurm_conf.job_submit_plugins, "lua,sycl");
    job.tres_per_node = strdup(GRES "sycl:gpu:4");
    ck_assert_int_eq(submit(), ESLURM_INVALID_GRES);
    ck_assert_contains(message, "put sycl first in JobSubmitPlugins");
}
END_TEST

START_TEST(a_job_without_a_request_is_left_alone_and_inherits_none)
{
    start("");
    job.tres_per_node = strdup(GRES "gpu:2");
    ADD_VARIABLE("SLURM_SYCL_ORDER=count=1 per=node request=fp64");
    ADD_VARIABLE(NULL);
    ADD_VARIABLE("HOME=/home/a");
    ADD_VARIABLE("SLURM_SYCL_ORDER_0=count=1");
    ADD_SPANK(NULL);

    ck_assert_int_eq(submit(), SLURM_SUCCESS);
    ck_assert_str_eq(job.tres_per_node, GRES "gpu:2");
    ck_assert_ptr_null(job.admin_comment);
    ck_assert_uint_eq(job.env_size, 1);
    ck_assert_str_eq(job.environment[0], "HOME=/home/a");
}
END_TEST

static const struct {
    const char *settings, *given, *wanted;
} counts[] = {
    {"", GRES "sycl:2", GRES "sycl:2"},
    {"", GRES "sycl:a770:1," GRES "sycl:b580:1", GRES "sycl:a770:1," GRES "sycl:b580:1"},
    {"", GRES "sycl:type=cpu", NULL},
    {"", GRES "sycl:type=gpu,cpu:1", GRES "sycl:1"},
    {"typed=always", GRES "sycl:2", GRES "sycl:2"},
    {"gres=none", GRES "sycl:2", NULL},
    {"gres=gpu", GRES "sycl:2", GRES "gpu:2"},
    {"gres=gpu", GRES "gpu:2k", GRES "gpu:2k"},
};

START_TEST(a_count_becomes_the_sites_gres_and_gets_no_type)
{
    start(counts[_i].settings);
    job.tres_per_node = strdup(counts[_i].given);
    ck_assert_int_eq(submit(), SLURM_SUCCESS);
    ck_assert_pstr_eq(job.tres_per_node, counts[_i].wanted);
}
END_TEST

static const struct {
    const char *settings, *gres;
    bool runs;
} without_wrapper[] = {
    {"", GRES "sycl:gpu:1", true},
    {"", GRES "sycl:b580:1", true},
    {"", GRES "sycl:1", true},
    {"", GRES "sycl:fp64:1", false},
    {"typed=always", GRES "sycl:1", false},
    {"typed=always", GRES "sycl:b580:1", true},
};

START_TEST(without_the_wrapper_only_what_slurm_cannot_get_wrong_runs)
{
    start(without_wrapper[_i].settings);
    has_wrapper = false;
    job.tres_per_node = strdup(without_wrapper[_i].gres);
    ck_assert_int_eq(submit() == SLURM_SUCCESS, without_wrapper[_i].runs);
    if (!without_wrapper[_i].runs)
        ck_assert_contains(message, "PluginDir=" WRAPPER_DIR ":/usr/lib/slurm");
}
END_TEST

START_TEST(a_faulty_wrapper_refuses_even_a_request_that_every_unit_meets)
{
    start("");
    wrapper_fault = "any text";
    job.tres_per_node = strdup(GRES "sycl:gpu:1");
    ck_assert_int_eq(submit(), ESLURM_NOT_SUPPORTED);
    ck_assert_str_eq(message, "sycl: any text");
}
END_TEST

START_TEST(a_refusal_follows_another_plugins_message)
{
    start("");
    job.tres_per_node = strdup(GRES "sycl:tiles=2:1");
    message = strdup("from lua");
    ck_assert_int_eq(submit(), ESLURM_REQUESTED_NODE_CONFIG_UNAVAILABLE);
    ck_assert_contains(message, "from lua\nsycl: no device meets \"tiles=2\"");
}
END_TEST

START_TEST(a_node_that_has_changed_counts_at_once)
{
    start("");
    job.tres_per_node = strdup(GRES "sycl:tiles=2:1");
    ck_assert_int_eq(submit(), ESLURM_REQUESTED_NODE_CONFIG_UNAVAILABLE);
    set_node(1, "max1550");
    set_text(&job.tres_per_node, GRES "sycl:tiles=2:1");
    ck_assert_int_eq(submit(), SLURM_SUCCESS);
}
END_TEST

static const struct {
    char **field;
    const char *value;
} only_arc[] = {{&job.partition, "arc"}, {&job.req_nodes, "arc"}, {&job.exc_nodes, "mixed"}};

START_TEST(slurm_decides_where_only_the_jobs_nodes_rule_it_out)
{
    start("");
    job.tres_per_node = strdup(GRES "sycl:fp64:1");
    *only_arc[_i].field = strdup(only_arc[_i].value);
    ck_assert_int_eq(submit(), SLURM_SUCCESS);
    ck_assert_contains(message, "(one that does is outside the job's partition or nodes)");
}
END_TEST

static char **const node_lists[] = {&job.exc_nodes, &job.req_nodes};

START_TEST(a_very_long_list_of_nodes_is_left_to_slurm)
{
    const size_t length = 2 << 20;

    start("");
    job.tres_per_node = strdup(GRES "sycl:fp64:1");
    *node_lists[_i] = memset(calloc(length + 1, 1), 'n', length);
    ck_assert_int_eq(submit(), SLURM_SUCCESS);
    ck_assert_uint_eq(host_lists_parsed, 0);
}
END_TEST

static const struct {
    const char *variable, *gres, *reason;
} bad_jobs[] = {
    {"SYCL_ORDER=count=1 request=aspect=fp46", NULL, "fp64"},
    {"SYCL_ORDER=count=1 request=pci=0000:3a:00.0", NULL, "pci"},
    {"SYCL_ORDER=count=99999999999", NULL, "cannot read"},
    {"SYCL_ORDER=%s%n\nerror: forged", NULL, "%s%n"},
    {NULL, "gres/sycl:bad key\n=%n:1", "%n"},
    {NULL, "gres/sycl:name=\x1b[2J:1", "0x1b"},
    {NULL, "gres/sycl:fp64:1,gres/sycl:fp16:1", "one request"},
};

START_TEST(bad_input_is_refused_and_logged_as_one_line)
{
    start("");
    ADD_SPANK(bad_jobs[_i].variable);
    job.tres_per_node = slurm_xstrdup(bad_jobs[_i].gres);
    ck_assert_int_eq(submit(), ESLURM_INVALID_GRES);
    ck_assert_contains(message, bad_jobs[_i].reason);
    ck_assert_contains(host_log, bad_jobs[_i].reason);
    ck_assert_str_eq(strchr(host_log, '\n'), "\n");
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

/* The plugin looks beyond the members that it knows. */
static struct job_record_head records[2] = {{.magic = JOB_RECORD_MAGIC}};

/* Leaves job as an empty update. */
static void queue(const char *gres)
{
    job.tres_per_node = slurm_xstrdup(gres);
    ck_assert_int_eq(submit(), SLURM_SUCCESS);
    records->admin_comment = job.admin_comment;
    SLURM_FREE(job.tres_per_node);
    new_job();
}

static bool allows(char **field, const char *value)
{
    set_text(field, value);
#if SLURM_AT_LEAST(23, 2)
    const int status = job_modify(&job, records, 1000, &message);
#else
    const int status = job_modify(&job, records, 1000);
#endif
    if (field != &job.admin_comment)
        slurm_xfree((void **)field);
    return status == SLURM_SUCCESS;
}

START_TEST(an_update_may_change_all_but_the_request)
{
    start("");
    queue(GRES "sycl:fp64:1");
    ck_assert(allows(&job.partition, "arc"));
    ck_assert(allows(&job.tres_per_node, GRES "sycl:2"));
    ck_assert(allows(&job.tres_per_node, GRES "sycl:b580:1"));
    ck_assert(!allows(&job.tres_per_node, GRES "sycl:fp16:1"));
    ck_assert_contains(host_log, "an update cannot change the request");
}
END_TEST

START_TEST(an_admins_comment_keeps_the_request_unless_it_holds_a_valid_one)
{
    start("");
    queue(GRES "sycl:fp64:1");
    ck_assert(allows(&job.admin_comment, "watch this"));
    ck_assert_str_eq(job.admin_comment, "watch this sycl{count=1 per=node request=fp64}");
    ck_assert(allows(&job.admin_comment, "sycl{count=1 request=fp16}"));
    ck_assert_str_eq(job.admin_comment, "sycl{count=1 request=fp16}");
    ck_assert(!allows(&job.admin_comment, "sycl{count=1 request=aspect=fp46}"));
}
END_TEST

START_TEST(without_the_wrapper_an_update_cannot_dodge_a_typed_limit)
{
    start("typed=always");
    has_wrapper = false;
    queue(GRES "sycl:a770:1");
    ck_assert(!allows(&job.tres_per_node, GRES "sycl:1"));
}
END_TEST

static void start_without_gres_gpu(void)
{
    start("");
    slurm_conf.gres_plugins = strdup("sycl,nic");
    job.pn_min_memory = NO_VAL64;
    job.num_tasks = NO_VAL;
    job.shared = job.ntasks_per_node = NO_VAL16;
}

START_TEST(gres_gpu_from_the_api_becomes_gres_sycl)
{
    start_without_gres_gpu();
    job.tres_per_node = strdup(GRES "gpu:2," GRES "nic:1");
    job.tres_per_job = strdup(GRES "gpu:2");
    job.cpus_per_tres = strdup(GRES "gpu:6");
    job.mem_per_tres = strdup(GRES "gpu:500");
    job.ntasks_per_tres = 3;
    ADD_VARIABLE("HOME=/home/a");

    ck_assert_msg(submit() == SLURM_SUCCESS, "%s", message);
    ck_assert_str_eq(job.tres_per_node, GRES "nic:1," GRES "sycl:2");
    ck_assert_str_eq(job.tres_per_job, GRES "sycl:2");
    ck_assert(job.cpus_per_tres == NULL && job.cpus_per_task == 2);
    ck_assert(job.mem_per_tres == NULL && job.pn_min_memory == 1000);
    ck_assert(job.ntasks_per_tres == NO_VAL16 && job.num_tasks == 6 && job.ntasks_per_node == 6);
    ck_assert_str_eq(job.environment[1], "SLURM_SYCL_ORDER=count=2 per=node bind=card,mask");
}
END_TEST

START_TEST(gres_gpu_takes_several_types_that_are_architectures_too)
{
    start_without_gres_gpu();
    job.tres_per_node = strdup(GRES "gpu:gfx1100:1," GRES "gpu:gfx90a:1");
    ck_assert_int_eq(submit(), SLURM_SUCCESS);
    ck_assert_str_eq(job.tres_per_node, GRES "sycl:gfx1100:1," GRES "sycl:gfx90a:1");
}
END_TEST

START_TEST(a_gpu_binding_from_the_api_is_renamed_or_refused)
{
    start_without_gres_gpu();
    job.tres_per_node = strdup(GRES "sycl:2");
    job.tres_bind = strdup(SLURM_BINDS_ANY_GRES ? "gres/gpu:map_gpu:1,0" : "gpu:map_gpu:1,0");

    ck_assert_int_eq(submit(), SLURM_BINDS_ANY_GRES ? SLURM_SUCCESS : ESLURM_INVALID_GRES);
    ck_assert_contains(SLURM_BINDS_ANY_GRES ? job.tres_bind : message,
                       SLURM_BINDS_ANY_GRES ? "gres/sycl:map_gpu:1,0" : "use --sycl-bind");
}
END_TEST

START_TEST(gres_gpu_gets_past_no_plugin_that_counts_gres_sycl)
{
    start_without_gres_gpu();
    set_text(&slurm_conf.job_submit_plugins, "lua,sycl");
    job.tres_per_node = strdup(GRES "gpu:2");
    ck_assert_int_eq(submit(), ESLURM_INVALID_GRES);
    ck_assert_contains(message, "must see the count as GRES sycl");
}
END_TEST

START_TEST(a_carried_count_gets_past_no_such_plugin)
{
    start_without_gres_gpu();
    set_text(&slurm_conf.job_submit_plugins, "lua,sycl");
    ADD_SPANK("SYCL_ORDER=count=2 per=job");
    ADD_SPANK(_i == 0 ? "SYCL_GPUS=job=gpu:2" : "SYCL_GPUS=job=sycl:2");
    ck_assert_int_eq(submit(), ESLURM_INVALID_GRES);
    ck_assert_contains(message, "must see the count as GRES sycl");
}
END_TEST

START_TEST(an_update_of_gres_gpu_gets_past_no_such_plugin)
{
    start_without_gres_gpu();
    set_text(&slurm_conf.job_submit_plugins, "lua,sycl");
    queue(GRES "sycl:1");
    ck_assert(allows(&job.tres_per_node, GRES "sycl:2"));
    ck_assert(!allows(&job.tres_per_node, GRES "gpu:2"));
    ck_assert_contains(host_log, "must see the count as GRES sycl");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, gres_gpu_from_the_api_becomes_gres_sycl);
    tcase_add_test(tests, gres_gpu_takes_several_types_that_are_architectures_too);
    tcase_add_test(tests, a_gpu_binding_from_the_api_is_renamed_or_refused);
    tcase_add_test(tests, gres_gpu_gets_past_no_plugin_that_counts_gres_sycl);
    tcase_add_loop_test(tests, a_carried_count_gets_past_no_such_plugin, 0, 2);
    tcase_add_test(tests, an_update_of_gres_gpu_gets_past_no_such_plugin);
    tcase_add_test(tests, a_request_is_recorded_and_nothing_else_is_changed);
    tcase_add_test(tests, a_request_that_no_cli_filter_saw_is_read_from_the_gres);
    tcase_add_test(tests, spank_options_serve_without_a_cli_filter_and_yield_to_one);
    tcase_add_test(tests, no_count_is_added_after_another_plugin_has_seen_the_job);
    tcase_add_test(tests, no_count_becomes_gres_gpu_after_another_plugin_has_seen_the_job);
    tcase_add_test(tests, a_job_without_a_request_is_left_alone_and_inherits_none);
    ADD_TABLE_TEST(tests, a_count_becomes_the_sites_gres_and_gets_no_type, counts);
    ADD_TABLE_TEST(tests, without_the_wrapper_only_what_slurm_cannot_get_wrong_runs,
                   without_wrapper);
    tcase_add_test(tests, a_faulty_wrapper_refuses_even_a_request_that_every_unit_meets);
    tcase_add_test(tests, a_refusal_follows_another_plugins_message);
    tcase_add_test(tests, a_node_that_has_changed_counts_at_once);
    ADD_TABLE_TEST(tests, slurm_decides_where_only_the_jobs_nodes_rule_it_out, only_arc);
    ADD_TABLE_TEST(tests, a_very_long_list_of_nodes_is_left_to_slurm, node_lists);
    ADD_TABLE_TEST(tests, bad_input_is_refused_and_logged_as_one_line, bad_jobs);
    tcase_add_test(tests, bad_settings_stop_only_jobs_with_a_request);
    tcase_add_test(tests, an_update_may_change_all_but_the_request);
    tcase_add_test(tests, an_admins_comment_keeps_the_request_unless_it_holds_a_valid_one);
    tcase_add_test(tests, without_the_wrapper_an_update_cannot_dodge_a_typed_limit);
}
