/* SPDX-License-Identifier: BSD-3-Clause */
#include <stdlib.h>

#include "main.h"
#include "node_host.h"
#include "util/file.h"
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

    load_two_cards("");
    if (_i > 0)
        host_add_running_step();
    host.models = found[_i];
    host.failure = "the level_zero probe failed";
    load_two_cards("probe_timeout=1");

    ck_assert_contains(host.log, "level_zero");
    ck_assert_contains(LAUNCH(MASK, .variables = {REQUEST("count=1")}, .granted = UNIT(0)),
                       _i == 1 ? "0,1" : "configured with sycl:max1550:2 but has");
    ck_assert_int_eq(slurm_list_count(guarded_files()), _i == 1 ? 2 : 0);
}
END_TEST

/* Returns the end of the node's report, after "incomplete " if it is. */
static const char *report(void)
{
    static char text[REPORT_MAX];
    const char *os = getenv("SLURM_OS");

    text[0] = '\0';
    text_append(text, sizeof(text), "%s%s", strstr(os, ",incomplete") != NULL ? "incomplete " : "",
                strstr(os, "units:"));
    return text;
}

/* slurmd starts on a node that is configured with count A770, and has one on each of the buses. */
static const char *load_buses(unsigned count, const char *buses, const char *settings)
{
    static const char *const models[] = {"", "a770", "a770 a770", "a770 a770 a770"};
    char words[REPORT_MAX] = "probe_timeout=1 ";

    host.buses = buses;
    host.models = models[strlen(buses)];
    host_forget_records();
    host_configure("sycl", "a770", count, NULL);
    text_append(words, sizeof(words), "%s", settings);
    host_load_node(words);
    return report();
}

static int print_device(void *item, void *text)
{
    const gres_device_t *device = item;

    text_append(text, REPORT_MAX, "%d=%u ", device->index, device->dev_desc.minor);
    return 0;
}

/* Returns each GRES index with the minor number of its file: 3, 5 and 7 for buses 1, 2 and 3. */
static const char *cgroup_rules(void)
{
    static char text[REPORT_MAX];

    text[0] = '\0';
    slurm_list_for_each(guarded_files(), print_device, text);
    return text;
}

START_TEST(a_lost_card_keeps_its_index_and_its_rule_until_it_is_back)
{
    host_add_wrapper();
    ck_assert_str_eq(load_buses(3, "123", ""), "units:0+0+0,pci:10+20+30");
    host_add_running_step();
    for (int restart = 0; restart < 2; restart++)
        ck_assert_str_eq(load_buses(3, "23", ""), "incomplete units:x+0+0,pci:10+20+30");
    ck_assert_int_eq(slurm_list_count(host.records), 3);
    ck_assert_str_eq(LAUNCH(MASK, .granted = UNIT(1)), "0");
    ck_assert_str_eq(cgroup_rules(), "0=3 1=5 2=7 ");
    host.renumbers = true;
    ck_assert_str_eq(LAUNCH(SELECTOR, .granted = UNIT(1), .without_spank = true), "level_zero:0");
    ck_assert_contains(LAUNCH(MASK, .granted = UNIT(0)),
                       "FAILED sycl: error: no driver shows the granted GPU 0");
    ck_assert_str_eq(load_buses(3, "123", ""), "units:0+0+0,pci:10+20+30");
}
END_TEST

START_TEST(a_node_that_has_lost_all_cards_keeps_them_closed)
{
    host_add_wrapper();
    slurm_conf.gres_plugins = (char[]){"sycl"};
    load_buses(2, "12", "");
    ck_assert_str_eq(load_buses(2, "", ""), "incomplete units:x+x,pci:10+20");
    ck_assert_str_eq(reported(), "a770 sycl0 0-7; a770 sycl1 0-7; ");
    ck_assert_str_eq(LAUNCH(MASK, .tasks = 1), "9999");
    ck_assert_str_eq(cgroup_rules(), "0=3 1=5 ");
}
END_TEST

START_TEST(a_spare_card_takes_only_the_lost_index_and_a_boot_restores_the_order)
{
    ck_assert_str_eq(load_buses(2, "123", ""), "units:0+0,pci:10+20");
    ck_assert_str_eq(load_buses(2, "23", ""), "units:0+0,pci:30+20");
    ck_assert_str_eq(load_buses(2, "123", ""), "units:0+0,pci:30+20");
    host_reboot();
    ck_assert_str_eq(load_buses(2, "123", ""), "units:0+0,pci:10+20");
}
END_TEST

START_TEST(a_lost_card_keeps_its_index_over_a_boot_but_not_its_file)
{
    host_add_wrapper();
    load_buses(2, "12", "");
    host_reboot();
    ck_assert_str_eq(load_buses(2, "2", ""), "incomplete units:x+0,pci:10+20");
    ck_assert_str_eq(cgroup_rules(), "1=5 ");
}
END_TEST

START_TEST(a_card_that_was_missing_from_the_start_takes_the_free_index)
{
    host_add_wrapper();
    ck_assert_str_eq(load_buses(2, "2", ""), "incomplete units:0+x,pci:20+");
    host_add_running_step();
    for (int restart = 0; restart < 2; restart++)
        ck_assert_str_eq(load_buses(2, "12", ""), "units:0+0,pci:20+10");
}
END_TEST

#define SAVED_UNIT "0000:10:00.0 -1 a770 32902 22176 0000:10:00.0 /dev/null\n"

static const struct {
    const char *text, *report;
} saved_units[] = {
    {"sycl_units_v2\n" SAVED_UNIT, "incomplete units:0+x,pci:20+"},
    {"sycl_units_v1\n" SAVED_UNIT "0000:20:00.0 -1 a7", "incomplete units:0+x,pci:20+"},
    {"sycl_units_v1\n" SAVED_UNIT "- 99 - 0 0 - -\n", "incomplete units:0+x,pci:20+"},
    {"", "incomplete units:0+x,pci:20+"},
};

/* Returns the report of a node that has saved that text, and has only its second card. */
static const char *load_with_saved(const char *text)
{
    char path[REPORT_MAX] = "";

    text_append(path, sizeof(path), "%s/sycl_units", host.spool);
    ck_assert_int_eq(file_replace(path, span_of(text), NULL), 0);
    host_add_wrapper();
    return load_buses(2, "2", "");
}

START_TEST(indices_that_release_1_1_saved_are_kept)
{
    char *text = file_read(SOURCE_DIR "/tests/stored/1.1/sycl_units", REPORT_MAX, NULL);

    ck_assert_str_eq(load_with_saved(text), "incomplete units:x+0,pci:10+20");
    free(text);
}
END_TEST

START_TEST(saved_indices_are_read_whole_or_not_at_all)
{
    ck_assert_str_eq(load_with_saved(saved_units[_i].text), saved_units[_i].report);
}
END_TEST

START_TEST(the_tiles_of_a_lost_card_keep_their_indices)
{
    host_add_wrapper();
    for (int lost = 0; lost < 2; lost++) {
        host.models = lost ? "max1550" : "max1550 max1550";
        host.buses = lost ? "2" : "12";
        host_forget_records();
        host_configure("sycl", NULL, 4, NULL);
        host_load_node("unit=tile probe_timeout=1");
    }
    ck_assert_str_eq(report(), "incomplete units:x+x+0+0,pci:10+10+20+20");
    ck_assert_contains(reported(), "max1550 sycl1 ");
    ck_assert_str_eq(LAUNCH(MASK, .granted = UNIT(3)), "1");
}
END_TEST

START_TEST(slurm_learns_of_a_loss_where_the_indices_would_not_be_safe)
{
    enum {
        NO_WRAPPER,
        NO_JOB_SUBMIT,
        NOTHING_SAVED
    };

    if (_i != NO_WRAPPER)
        host_add_wrapper();
    if (_i == NO_JOB_SUBMIT)
        slurm_conf.job_submit_plugins = NULL;
    if (_i != NOTHING_SAVED)
        load_buses(2, "12", "");
    host_add_running_step();
    for (int restart = 0; restart < 2; restart++) {
        load_buses(2, "2", "");
        ck_assert_int_eq(slurm_list_count(host.records), 1);
    }
    ck_assert_str_eq(cgroup_rules(), "");
}
END_TEST

static const struct {
    const char *settings, *report;
} typos[] = {
    {"exclude=n2@pic=10:00.0", "units:0+0,pci:10+20"},
    {"exclude=n1@pic=10:00.0", "incomplete units:x+x,pci:10+20"},
    {"exclude=pic=10:00.0", "incomplete units:x+x,pci:10+20"},
    {"exclude=n[1@pci=10:00.0", "incomplete units:x+0,pci:10+20"},
    {"exclide=n1@pci=10:00.0", "incomplete units:x+0,pci:10+20"},
    {"unit=tlie", "incomplete units:x+x,pci:10+20"},
    {"gres=scyl", "incomplete units:0+0,pci:10+20"},
    {"nodes=n[1", "incomplete units:0+0,pci:10+20"},
    {"bind=tlie", "units:0+0,pci:10+20"},
};

START_TEST(a_typo_withholds_only_the_cards_that_it_may_concern)
{
    host_add_wrapper();
    load_buses(2, "12", "");
    ck_assert_str_eq(load_buses(2, "12", typos[_i].settings), typos[_i].report);
    ck_assert_contains(host.log, "setting \"");
    ck_assert_str_eq(cgroup_rules(), "0=3 1=5 ");
    ck_assert_str_eq(LAUNCH(MASK, .tasks = 1), "9999");
}
END_TEST

static const struct {
    const char *settings, *report, *cuda;
} typos_beside_gpus[] = {
    {"gres=gup", "incomplete units:0+1,pci:10+20", "0"},
    {"gres=gpu unit=tlie", "units:0+1,pci:10+20", "0"},
    {"gres=gpu exclude=pic=10:00.0", "incomplete units:u+x,pci:10+20", "0"},
    {"gres=gpu nodes=n[1", "incomplete units:,pci:", "0"},
    {"gres=gpu exclude=n1@pic=10:00.0", "incomplete units:x+x,pci:10+20",
     "GPU 0 is withheld: setting"},
    {"gres=gpu exclude=n1@pci=10:00.0", "units:x+0,pci:10+20", "or the site excludes it"},
};

START_TEST(under_gres_gpu_only_an_exclusion_for_the_node_stops_a_plain_nvidia_job)
{
    host.models = "h200 a770";
    host.buses = "12";
    host_configure("gpu", NULL, 2, "/dev/null,/dev/zero");
    host_load_node(typos_beside_gpus[_i].settings);
    ck_assert_str_eq(report(), typos_beside_gpus[_i].report);
    const char *seen = LAUNCH(CUDA, .variables = {"SLURM_STEP_GPUS=0", CUDA "=0"});

    ck_assert_contains(seen, typos_beside_gpus[_i].cuda);
    ck_assert(strlen(seen) == 1 || strlen(typos_beside_gpus[_i].cuda) > 1);
}
END_TEST

START_TEST(outside_the_pilot_only_a_step_that_asks_for_sycl_is_touched)
{
    slurm_conf.gres_plugins = (char[]){"sycl"};
    host_load_node(_i == 0 ? "nodes=n2" : "nodes=n2 gres=gpu");
    ck_assert_uint_eq(host.discoveries, 0);
    ck_assert_contains(getenv("SLURM_OS"), " sycl_report_v1,units:,pci:");
    ck_assert_str_eq(LAUNCH(MASK, .variables = {MASK "=1"}), "1");
    ck_assert_str_eq(LAUNCH(SELECTOR, .without_spank = true), "-");
    ck_assert_contains(LAUNCH(MASK, .variables = {REQUEST("count=1 bind=tile")}),
                       "FAILED sycl: error: the setting nodes= leaves this node out");
}
END_TEST

START_TEST(gres_sycl_outside_the_pilot_goes_to_no_job)
{
    host_add_wrapper();
    slurm_conf.gres_plugins = (char[]){"sycl"};
    ck_assert_str_eq(load_buses(2, "12", "nodes=n2"), "incomplete units:x+x,pci:+");
    ck_assert_contains(LAUNCH(MASK, .granted = UNIT(0)),
                       "leaves this node out, though it has GRES sycl");
}
END_TEST

START_TEST(a_reconfigure_waits_only_briefly_for_a_hung_driver_and_keeps_the_cards)
{
    load_two_cards("");
    ck_assert_uint_eq(host.timeout, 30);
    host.hangs = true;
    host.models = "";
    host.failure = "the level_zero probe failed";
    setenv("SLURMD_RECONF", "1", true);
    load_two_cards("");
    unsetenv("SLURMD_RECONF");
    ck_assert_uint_eq(host.timeout, 2);
    ck_assert_int_eq(slurm_list_count(host.records), 2);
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
    tcase_add_test(tests, a_lost_card_keeps_its_index_and_its_rule_until_it_is_back);
    tcase_add_test(tests, a_node_that_has_lost_all_cards_keeps_them_closed);
    tcase_add_test(tests, a_spare_card_takes_only_the_lost_index_and_a_boot_restores_the_order);
    tcase_add_test(tests, a_lost_card_keeps_its_index_over_a_boot_but_not_its_file);
    tcase_add_test(tests, a_card_that_was_missing_from_the_start_takes_the_free_index);
    tcase_add_test(tests, indices_that_release_1_1_saved_are_kept);
    ADD_TABLE_TEST(tests, saved_indices_are_read_whole_or_not_at_all, saved_units);
    tcase_add_test(tests, the_tiles_of_a_lost_card_keep_their_indices);
    tcase_add_loop_test(tests, slurm_learns_of_a_loss_where_the_indices_would_not_be_safe, 0, 3);
    ADD_TABLE_TEST(tests, a_typo_withholds_only_the_cards_that_it_may_concern, typos);
    ADD_TABLE_TEST(tests, under_gres_gpu_only_an_exclusion_for_the_node_stops_a_plain_nvidia_job,
                   typos_beside_gpus);
    tcase_add_loop_test(tests, outside_the_pilot_only_a_step_that_asks_for_sycl_is_touched, 0, 2);
    tcase_add_test(tests, gres_sycl_outside_the_pilot_goes_to_no_job);
    tcase_add_test(tests, a_reconfigure_waits_only_briefly_for_a_hung_driver_and_keeps_the_cards);
}
