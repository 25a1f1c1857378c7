/* SPDX-License-Identifier: BSD-3-Clause */
#include <stdlib.h>

#include "main.h"
#include "node_host.h"
#include "util/text.h"

#define SELECTOR "ONEAPI_DEVICE_SELECTOR"
#define MASK "ZE_AFFINITY_MASK"
#define CUDA "CUDA_VISIBLE_DEVICES"
#define REQUEST(text) "SLURM_SYCL_ORDER_0=" text
#define UNIT(index) (1U << (index))
#define LAUNCH(variable, ...) host_launch(&(struct launch){__VA_ARGS__}, variable)

enum {
    REPORT_MAX = 256,
};

static int print_record(void *item, void *text)
{
    const gres_slurmd_conf_t *record = item;

    if (strcmp(record->name, "sycl") == 0)
        text_append(text, REPORT_MAX, "%s %s %s%s; ", record->type_name, record->file, record->cpus,
                    record->config_flags & GRES_CONF_GLOBAL_INDEX ? " global" : "");
    return 0;
}

static const char *reported(void)
{
    static char text[REPORT_MAX];

    text[0] = '\0';
    slurm_list_for_each(host.records, print_record, text);
    return text;
}

static void load_two_cards(const char *settings)
{
    host_forget_records();
    host_configure("sycl", "max1550", 2, NULL);
    host_load_node(settings);
}

static slurm_list guarded_files(void)
{
    return ((slurm_list(*)(void))host_gres_symbol("gres_p_get_devices"))();
}

START_TEST(records_follow_the_configured_types_and_name_whole_sockets)
{
    host.models = "a770 max1550 a770 cpu";
    host_configure("sycl", "max1550", 1, NULL);
    host_configure("sycl", "a770", 1, NULL);
    host_load_node("");
    ck_assert_str_eq(reported(), "max1550 /dev/zero 4-7; a770 /dev/null 0-3; ");
    ck_assert_str_eq(LAUNCH(MASK, .granted = UNIT(0)), "1,2");
    ck_assert_int_eq(slurm_list_count(guarded_files()), 2);
}
END_TEST

START_TEST(tiles_of_one_file_ask_for_global_indices)
{
    host_configure("sycl", "max1550", 4, NULL);
    host_load_node("unit=tile");
    ck_assert_contains(reported(), SLURM_AT_LEAST(23, 11) ? "4-7 global; " : "4-7; ");
    ck_assert_str_eq(LAUNCH(MASK, .granted = UNIT(1) | UNIT(2)), "1,2");
}
END_TEST

START_TEST(the_gres_plugin_serves_alone)
{
    load_two_cards("");
    ck_assert_str_eq(LAUNCH(MASK, .granted = UNIT(1), .without_spank = true), "2,3");
    ck_assert_str_eq(LAUNCH(SELECTOR, .without_spank = true), "opencl:cpu");
    ck_assert_str_eq(LAUNCH(SELECTOR, .granted = UNIT(0) | UNIT(1), .tasks = 2,
                            .usable = {UNIT(1), UNIT(0)}, .without_spank = true),
                     "level_zero:2,3 level_zero:0,1");
    host.renumbers = true;
    ck_assert_str_eq(LAUNCH(MASK, .granted = UNIT(1), .without_spank = true), "-");
}
END_TEST

START_TEST(spank_divides_the_allocation)
{
    load_two_cards("bind=card");
    const char *cards = LAUNCH(SELECTOR, .granted = UNIT(0) | UNIT(1), .tasks = 2);
    ck_assert(strstr(cards, "level_zero:0,1") && strstr(cards, "level_zero:2,3"));
    ck_assert_str_eq(LAUNCH(SELECTOR, .variables = {REQUEST("count=1 bind=tile")},
                            .granted = UNIT(1), .tasks = 2),
                     "level_zero:0 level_zero:1");
    ck_assert_str_eq(LAUNCH(SELECTOR, .variables = {REQUEST("count=2 bind=tile")},
                            .granted = UNIT(0) | UNIT(1), .tasks = 4,
                            .usable = {UNIT(0), UNIT(1), UNIT(1), UNIT(0)}),
                     "level_zero:0 level_zero:2 level_zero:3 level_zero:1");
}
END_TEST

START_TEST(indices_that_slurm_renumbered_from_zero_are_the_nodes_again)
{
    host.models = "a770 a770 a770";
    host_configure("sycl", "a770", 3, NULL);
    host_load_node("");
    ck_assert_str_eq(LAUNCH("SLURM_STEP_SYCL", .granted = UNIT(1) | UNIT(2),
                            .task_granted = UNIT(0) | UNIT(1), .tasks = 2,
                            .usable = {UNIT(0), UNIT(1)}),
                     "1 2");
}
END_TEST

START_TEST(gres_indices_follow_the_nodes_gres_and_not_pci_order)
{
    host.models = "a770 b580";
    host_configure("sycl", "b580", 1, NULL);
    host_configure("sycl", "a770", 1, NULL);
    host_load_node("");
    ck_assert_str_eq(LAUNCH("SLURM_STEP_SYCL", .granted = UNIT(0)), "0");
    ck_assert_str_eq(LAUNCH(MASK, .granted = UNIT(0)), "1");
}
END_TEST

START_TEST(under_gres_gpu_an_unknown_gpu_keeps_its_gres_index)
{
    host_configure("gpu", NULL, 2, "/dev/full,/dev/zero");
    host_load_node("gres=gpu");
    ck_assert_str_eq(LAUNCH("SLURM_STEP_SYCL", .variables = {"SLURM_STEP_GPUS=0,1"}), "1");
}
END_TEST

START_TEST(a_user_cannot_forge_an_allocation)
{
    load_two_cards("");
    ck_assert_str_eq(
        LAUNCH(MASK, .variables = {"SLURM_STEP_SYCL=0,1", "SLURM_STEP_GPUS=0,1", MASK "=0"}),
        "9999");
    ck_assert_str_eq(LAUNCH("SLURM_STEP_SYCL", .variables = {"SLURM_STEP_SYCL=0,1"}), "-");
}
END_TEST

START_TEST(a_bad_request_fails_the_task_in_one_line)
{
    static const char *const requests[][2] = {
        {REQUEST("count=1 request=subgroup=8"), "subgroup=8"},
        {REQUEST("count=2"), "2 are needed"},
        {REQUEST("count=1 request=name=%n%s\nforged"), "%n%s"},
        {REQUEST("rubbish"), "rubbish"},
    };

    load_two_cards("");
    const char *line =
        LAUNCH(MASK, .variables = {requests[_i][0], "SLURMD_NODENAME=n1"}, .granted = UNIT(0));
    ck_assert_contains(line, "FAILED sycl: error: n1: ");
    ck_assert_contains(line, requests[_i][1]);
    ck_assert_ptr_null(strchr(line, '\n'));
}
END_TEST

START_TEST(without_an_inventory_nothing_fails_open)
{
    load_two_cards(_i == 0 ? "unit=slice" : "");
    host.damage = _i == 1;
    const char *line = LAUNCH(MASK, .variables = {REQUEST("count=1")}, .granted = UNIT(0),
                              .without_gres = _i == 2);
    ck_assert_contains(line, "FAILED");
    ck_assert_contains(line, ((const char *[]){"slice", "restart", "GresTypes"})[_i]);
    slurm_conf.gres_plugins = (char[]){"gpu,sycl"};
    ck_assert_contains(LAUNCH(MASK, .granted = UNIT(0), .without_gres = _i == 2), "FAILED");
    if (_i == 2)
        return;
    ck_assert_str_eq(LAUNCH(MASK, .variables = {MASK "=0"}), "9999");
    ck_assert_str_eq(LAUNCH(MASK, .granted = UNIT(0), .without_spank = true), "9999");
}
END_TEST

START_TEST(a_device_is_not_offered_as_both_gpu_and_sycl)
{
    host_configure("gpu", "pvc", 1, "/dev/../dev/null");
    host_configure("sycl", "max1550", 2, NULL);
    host_load_node("probe_timeout=1");
    ck_assert_str_eq(reported(), "max1550 /dev/zero 4-7; ");
    ck_assert_contains(host.log, "both GRES gpu and GRES sycl");
}
END_TEST

START_TEST(under_gres_gpu_units_are_matched_by_file)
{
    host_configure("gpu", "pvc", 2, "/dev/zero,/dev/null");
    host_load_node("gres=gpu");
    ck_assert_str_eq(reported(), "");
    ck_assert_str_eq(LAUNCH(MASK, .variables = {"SLURM_STEP_GPUS=0"}), "2,3");
    ck_assert_str_eq(LAUNCH(MASK, .variables = {"SLURM_JOB_GPUS=0"}), "9999");
    ck_assert_str_eq(LAUNCH(SELECTOR, .variables = {"SLURM_STEP_GPUS=0,1"}, .tasks = 2,
                            .task_hook = true, .task_gpus = {"0", "1"}),
                     "level_zero:2,3 level_zero:0,1");
    ck_assert_int_eq(slurm_list_count(guarded_files()), 0);
}
END_TEST

START_TEST(under_gres_gpu_other_vendors_are_left_alone_unless_asked)
{
    host.models = "h200 a770";
    host_configure("gpu", NULL, 2, "/dev/null,/dev/zero");
    host_load_node("gres=gpu bind=card");
    ck_assert_str_eq(LAUNCH(SELECTOR, .variables = {"SLURM_STEP_GPUS=0"}), "-");
    ck_assert_str_eq(LAUNCH(CUDA, .variables = {"SLURM_STEP_GPUS=0", CUDA "=0"}), "0");
    ck_assert_str_eq(LAUNCH(MASK, .variables = {"SLURM_STEP_GPUS=0", MASK "=0"}), "9999");
    ck_assert_str_eq(
        LAUNCH(CUDA, .variables = {"SLURM_STEP_GPUS=0", CUDA "=0", REQUEST("count=1 request=gpu")}),
        "-");
}
END_TEST

START_TEST(under_gres_none_a_job_owns_the_node)
{
    host_load_node("gres=none");
    ck_assert_str_eq(LAUNCH(SELECTOR, .tasks = 1), "level_zero:gpu");
}
END_TEST

START_TEST(a_node_without_gres_is_left_alone)
{
    host_load_node("");
    ck_assert_str_eq(reported(), "");
    ck_assert_str_eq(LAUNCH(MASK, .variables = {MASK "=1"}), "1");
}
END_TEST

START_TEST(slurmd_waits_for_late_drivers_but_not_at_a_reconfigure)
{
    host.late = 1;
    if (_i)
        setenv("SLURMD_RECONF", "1", true);
    load_two_cards("");
    unsetenv("SLURMD_RECONF");
    ck_assert_uint_eq(host.discoveries, _i ? 1 : 2);
    ck_assert_int_eq(slurm_list_count(host.records), _i ? 0 : 2);
}
END_TEST

START_TEST(a_failed_probe_keeps_the_last_inventory_for_running_jobs)
{
    static const char *const found[] = {"", "", "max1550"};
    char socket[128];

    load_two_cards("");
    snprintf(socket, sizeof(socket), "%s/n1_7.0", host.spool);
    FILE *running = _i > 0 ? fopen(socket, "w") : NULL;
    if (running != NULL)
        fclose(running);
    host.models = found[_i];
    host.failure = "the level_zero probe failed";
    load_two_cards("probe_timeout=1");

    ck_assert_contains(host.log, "level_zero");
    ck_assert_contains(LAUNCH(MASK, .variables = {REQUEST("count=1")}, .granted = UNIT(0)),
                       _i == 1 ? "0,1" : "configured with sycl:max1550:2 but has");
    ck_assert_int_eq(slurm_list_count(guarded_files()), _i == 1 ? 2 : 0);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, host_set_up, host_tear_down);
    tcase_add_test(tests, records_follow_the_configured_types_and_name_whole_sockets);
    tcase_add_test(tests, tiles_of_one_file_ask_for_global_indices);
    tcase_add_test(tests, the_gres_plugin_serves_alone);
    tcase_add_test(tests, spank_divides_the_allocation);
    tcase_add_test(tests, indices_that_slurm_renumbered_from_zero_are_the_nodes_again);
    tcase_add_test(tests, gres_indices_follow_the_nodes_gres_and_not_pci_order);
    tcase_add_test(tests, under_gres_gpu_an_unknown_gpu_keeps_its_gres_index);
    tcase_add_test(tests, a_user_cannot_forge_an_allocation);
    tcase_add_loop_test(tests, a_bad_request_fails_the_task_in_one_line, 0, 4);
    tcase_add_loop_test(tests, without_an_inventory_nothing_fails_open, 0, 3);
    tcase_add_test(tests, a_device_is_not_offered_as_both_gpu_and_sycl);
    tcase_add_test(tests, under_gres_gpu_units_are_matched_by_file);
    tcase_add_test(tests, under_gres_gpu_other_vendors_are_left_alone_unless_asked);
    tcase_add_test(tests, under_gres_none_a_job_owns_the_node);
    tcase_add_test(tests, a_node_without_gres_is_left_alone);
    tcase_add_loop_test(tests, slurmd_waits_for_late_drivers_but_not_at_a_reconfigure, 0, 2);
    tcase_add_loop_test(tests, a_failed_probe_keeps_the_last_inventory_for_running_jobs, 0, 3);
}
