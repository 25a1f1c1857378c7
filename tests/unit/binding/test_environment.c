/* SPDX-License-Identifier: BSD-3-Clause */
#include "binding/allowlist.h"
#include "main.h"
#include "step_fixture.h"

#define TWO_MAX "max1550 max1550"
#define THREE_MAX "max1550 max1550 max1550"
#define TWO_A770 "a770 a770"
#define SECOND_UUID "GPU-11111111-2222-3333-0001-000000000000"
#define ANY_INTEL_CPU "DeviceType:cpu,DriverVersion:{{20..[.].*}}"

/* NULL: the variable is left alone. */
struct variables {
    const char *selector, *hierarchy, *mask;
    const char *cuda, *rocr, *hip, *ordinal, *allowlist;
};

struct example {
    struct step_spec step;
    struct variables expected;
};

static void assert_variables(struct variables expected)
{
    const struct variable wanted[] = {
        {SELECTOR_VARIABLE, expected.selector},   {HIERARCHY_VARIABLE, expected.hierarchy},
        {MASK_VARIABLE, expected.mask},           {"CUDA_VISIBLE_DEVICES", expected.cuda},
        {"ROCR_VISIBLE_DEVICES", expected.rocr},  {"HIP_VISIBLE_DEVICES", expected.hip},
        {"GPU_DEVICE_ORDINAL", expected.ordinal}, {ALLOWLIST_VARIABLE, expected.allowlist},
    };
    size_t count = 0;

    for (size_t index = 0; index < COUNT_OF(wanted); index++) {
        ck_assert_pstr_eq(fixture_variable(wanted[index].name), wanted[index].value);
        if (wanted[index].value != NULL)
            count++;
    }
    /* The rest are the same in every example, and there are no others. */
    for (size_t index = 0; index < fixture.changes.count; index++) {
        const struct variable *variable = &fixture.changes.variables[index];

        if (strcmp(variable->name, "ZE_ENABLE_PCI_ID_DEVICE_ORDER") == 0)
            ck_assert_str_eq(variable->value, "0");
        else if (strcmp(variable->name, "RUSTICL_ENABLE") == 0)
            ck_assert_str_eq(variable->value, "");
        else if (strncmp(variable->name, "NEO_", strlen("NEO_")) == 0)
            ck_assert_ptr_null(variable->value);
        else
            ck_assert_msg(count-- > 0, "%s is changed", variable->name);
    }
}

static void assert_launches(const struct step_spec *step)
{
    ck_assert_msg(fixture_launch_task(step) == 0, "%s", fixture.error.text);
}

static void assert_example(const struct example *example)
{
    assert_launches(&example->step);
    assert_variables(example->expected);
}

static void assert_refused(const struct step_spec *step, const char *reason)
{
    ck_assert_int_eq(fixture_launch_task(step), -1);
    ck_assert_contains(fixture.error.text, reason);
}

static const struct example numbering[] = {
    {{TWO_MAX, .granted = "0 1"}, {"level_zero:gpu", "FLAT", .mask = UNSET}},
    {{TWO_MAX, .granted = "1"}, {"level_zero:0,1", "FLAT", .mask = "2,3"}},
    {{TWO_MAX, .granted = "1", .denied = "0"}, {"level_zero:gpu", "FLAT", .mask = UNSET}},
    {{"uhd770 max1550", .granted = "1", .setting = "exclude=name=UHD"},
     {"level_zero:0,1", "FLAT", .mask = "0,1"}},
    {{TWO_MAX, .granted = "0.1 1", .request = "hierarchy=composite", .setting = "unit=tile"},
     {"level_zero:0,1.0,1.1", "COMPOSITE", .mask = "0.1,1"}},
};

START_TEST(the_mask_counts_open_cards_and_the_selector_counts_inside_it)
{
    assert_example(&numbering[_i]);
}
END_TEST

static const struct example hierarchies[] = {
    {{TWO_MAX, .granted = "1", .setting = "hierarchy=combined"},
     {"level_zero:0,1", "COMBINED", .mask = "2,3"}},
    {{TWO_MAX, .granted = "1", .user_hierarchy = "COMPOSITE"},
     {"level_zero:0", "COMPOSITE", .mask = "1"}},
    {{TWO_MAX, .granted = "1", .user_hierarchy = "COMPOSITE", .request = "hierarchy=flat"},
     {"level_zero:0,1", "FLAT", .mask = "2,3"}},
    /* The driver would ignore these values too. */
    {{TWO_MAX, .granted = "1", .user_hierarchy = "composite"},
     {"level_zero:0,1", "FLAT", .mask = "2,3"}},
    {{TWO_MAX, .granted = "1", .user_hierarchy = "banana"},
     {"level_zero:0,1", "FLAT", .mask = "2,3"}},
};

START_TEST(the_hierarchy_is_the_requests_or_the_users_or_the_sites)
{
    assert_example(&hierarchies[_i]);
}
END_TEST

static const struct example peers[] = {
    {{THREE_MAX, .granted = "1 2", .bind = "tile", .rank = 3, .tasks = 4},
     {"level_zero:3", "FLAT", .mask = "2,3,4,5"}},
    {{THREE_MAX, .granted = "1 2", .bind = "tile,mask", .rank = 3, .tasks = 4},
     {"level_zero:0", "FLAT", .mask = "5"}},
    {{TWO_MAX, .granted = "0 1", .request = "hierarchy=composite", .bind = "tile", .rank = 3,
      .tasks = 4},
     {"level_zero:1.1", "COMPOSITE", .mask = UNSET}},
    {{TWO_MAX, .granted = "0 1", .request = "hierarchy=composite", .bind = "tile,mask", .rank = 3,
      .tasks = 4},
     {"level_zero:0", "COMPOSITE", .mask = "1.1"}},
};

START_TEST(peers_stay_in_the_mask_unless_the_user_binds_by_mask)
{
    assert_example(&peers[_i]);
}
END_TEST

static const struct example without_indices[] = {
    {{TWO_MAX, .granted = "0 1", .request = "backend=opencl", .bind = "card", .rank = 1,
      .tasks = 2},
     {"opencl:gpu", "FLAT", .mask = "2,3"}},
    {{"a770 max1550", .granted = "0 1", .bind = "card", .rank = 1, .tasks = 2},
     {"level_zero:0,1", "FLAT", .mask = "1,2"}},
    {{"a770 max1550", .granted = "0 1", .request = "hierarchy=composite", .bind = "tile"},
     {"level_zero:gpu", "FLAT", .mask = UNSET}},
    {{"max1550", .granted = "0", .request = "backend=opencl;hierarchy=composite", .bind = "tile"},
     {"opencl:gpu", "FLAT", .mask = UNSET}},
};

START_TEST(the_mask_binds_where_the_selectors_indices_cannot_be_trusted)
{
    assert_example(&without_indices[_i]);
}
END_TEST

static const struct example combined[] = {
    /* DPC++ cannot show components beside devices that are none. */
    {{TWO_MAX, .granted = "0.1 1", .user_hierarchy = "COMBINED"},
     {"level_zero:0,1,2", "FLAT", .mask = "1,2,3"}},
    {{"max1100 max1550", .granted = "0 1.1", .user_hierarchy = "COMBINED"},
     {"level_zero:0,1", "FLAT", .mask = "0,2"}},
    {{"max1100 max1550", .granted = "0 1", .user_hierarchy = "COMBINED"},
     {"level_zero:gpu", "FLAT", .mask = UNSET}},
    {{"max1550", .granted = "0", .request = "is_component", .bind = "tile",
      .user_hierarchy = "COMBINED", .tasks = 2},
     {"level_zero:0", "COMBINED", .mask = UNSET}},
    /* The fixture's OpenCL driver ignores a mask under COMBINED. */
    {{TWO_MAX, .granted = "1", .request = "opencl", .user_hierarchy = "COMBINED"},
     {"opencl:gpu", "FLAT", .mask = "2,3"}},
    {{"max1550", .granted = "0", .request = "opencl", .user_hierarchy = "COMBINED"},
     {"opencl:gpu", "COMBINED", .mask = UNSET}},
};

START_TEST(combined_becomes_flat_where_it_would_not_show_the_share)
{
    assert_example(&combined[_i]);
}
END_TEST

static const struct {
    const char *users, *request, *expected;
} selectors[] = {
    {"OpenCL:7", "", "opencl:gpu"},
    {"opencl:gpu:0", "", "opencl:gpu"},
    {"level_zero:*; opencl:gpu", "", "opencl:gpu;level_zero:0"},
    {"!level_zero:*", "", "opencl:gpu"},
    {"opencl:cpu", "", "level_zero:0"},
    {"*:gpu", "", "level_zero:0"},
    {";;:!:cuda:0", "", "level_zero:0"},
    {"opencl:gpu", "backend=level_zero", "level_zero:0"},
};

START_TEST(only_the_backends_of_the_users_selector_stay)
{
    assert_launches(&(struct step_spec){TWO_A770, .granted = "1", .request = selectors[_i].request,
                                        .user_selector = selectors[_i].users});
    assert_variables((struct variables){selectors[_i].expected, "FLAT", .mask = "1"});
}
END_TEST

static const struct example requests[] = {
    {{"a770 b580", .granted = "0 1", .request = "fp64", .least_units = 1},
     {"level_zero:0", "FLAT", .mask = "1"}},
    {{"max1550", .granted = "0", .request = "mem>=100GB", .user_hierarchy = "COMPOSITE"},
     {"level_zero:gpu", "COMPOSITE", .mask = UNSET}},
    {{"a770 cpu", .granted = "0", .request = "type=cpu", .least_units = 1},
     {"opencl:cpu", "FLAT", .mask = "9999"}},
    {{"a770 cpu", .granted = "0", .request = "type=gpu,cpu", .least_units = 1},
     {"level_zero:gpu", "FLAT", .mask = UNSET}},
    {{"cpu fpga", .request = "platform=Emulation"}, {.selector = "opencl:fpga"}},
};

START_TEST(only_devices_that_meet_the_request_are_shown)
{
    assert_example(&requests[_i]);
}
END_TEST

static const struct {
    struct step_spec step;
    const char *reason;
} refusals[] = {
    {{"a770 b580", .granted = "0 1", .request = "fp64", .least_units = 2},
     "1 of the 2 units asked for"},
    {{"a770 b580", .granted = "0", .request = "fp64", .least_units = 1}, "lacks fp64"},
    {{"a770 cpu", .request = "fp64", .least_units = 1}, "none was granted"},
    {{"a770", .granted = "0", .least_units = 2}, "but 2 are needed"},
    {{"max1550", .granted = "0", .request = "mem>=100GB", .bind = "tile",
      .user_hierarchy = "COMPOSITE"},
     "mem>=100GB"},
    {{"max1550", .granted = "0", .request = "is_component", .bind = "tile,mask",
      .user_hierarchy = "COMBINED", .tasks = 2},
     "masked apart"},
    {{"a770", .granted = "0", .denied = "0"}, "cannot open /dev/dri/renderD128"},
};

START_TEST(a_task_that_cannot_have_its_share_gets_the_reason)
{
    assert_refused(&refusals[_i].step, refusals[_i].reason);
}
END_TEST

static const struct example without_units[] = {
    {{.node = "a770 cpu"}, {"opencl:cpu", "FLAT", .mask = "9999"}},
    {{"a770 cpu", .denied = "0"}, {"opencl:cpu", "FLAT", .mask = "9999"}},
    {{"a770 cpu", .setting = "exclude=type=cpu"}, {"!*:*", "FLAT", .mask = "9999"}},
    {{.node = "cpu"}, {.selector = NULL}},
    {{.node = "h200"}, {"opencl:cpu", .cuda = ""}},
    {{"h200", .denied = "0"}, {"opencl:cpu", .cuda = ""}},
    {{"mi250x", .denied = "0"}, {"opencl:cpu", .rocr = ""}},
    {{"h200", .granted = "0", .unmanaged = "0"}, {.selector = NULL}},
    {{"h200 a770", .granted = "0", .unmanaged = "0"}, {.hierarchy = "FLAT", .mask = "9999"}},
};

START_TEST(a_task_without_a_share_sees_no_managed_card)
{
    assert_example(&without_units[_i]);
}
END_TEST

#define NO_HIP_FILTER .hip = UNSET, .ordinal = UNSET

static const struct example other_vendors[] = {
    {{"h200 h200", .granted = "0 1"}, {"cuda:gpu", .cuda = UNSET}},
    {{"h200 h200", .granted = "1", .denied = "0"}, {"cuda:gpu", .cuda = UNSET}},
    {{"h200 h200", .granted = "1"}, {"cuda:gpu", .cuda = SECOND_UUID}},
    {{"mi250x mi250x", .granted = "1", .denied = "0"},
     {"hip:gpu", .cuda = UNSET, .rocr = UNSET, NO_HIP_FILTER}},
    {{"mi250x mi250x mi250x", .granted = "1 2", .denied = "0", .bind = "card", .rank = 1,
      .tasks = 2},
     {"hip:gpu", .cuda = UNSET, .rocr = "1", NO_HIP_FILTER}},
    {{"h200 mi250x", .granted = "1", .denied = "0"},
     {"hip:gpu", .cuda = UNSET, .rocr = UNSET, NO_HIP_FILTER}},
    {{"h200 mi250x", .granted = "1"},
     {"hip:gpu", .cuda = "", .rocr = UNSET, .hip = "0", .ordinal = UNSET}},
};

START_TEST(nvidia_and_amd_cards_are_listed_only_if_the_task_can_open_others)
{
    assert_example(&other_vendors[_i]);
}
END_TEST

static void add_open_unclaimed_card(const char *node, uint32_t vendor_id)
{
    const struct unclaimed_card card = {vendor_id, .pci = "0000:01:00.0", .file = "/dev/null"};

    fixture.inventory = fixture_inventory(node);
    ck_assert_int_eq(inventory_add_unclaimed(fixture.inventory, &card, NULL), 0);
}

START_TEST(an_nvidia_card_that_discovery_missed_is_hidden)
{
    add_open_unclaimed_card("h200 h200", VENDOR_NVIDIA);
    assert_launches(&(struct step_spec){.granted = "1", .denied = "0"});
    assert_variables((struct variables){"cuda:gpu", .cuda = SECOND_UUID});
}
END_TEST

START_TEST(amd_cards_are_not_numbered_beside_one_that_discovery_missed)
{
    add_open_unclaimed_card("mi250x mi250x", VENDOR_AMD);
    assert_refused(&(struct step_spec){.granted = "1"}, "the GPU at 0000:01:00.0");
}
END_TEST

START_TEST(slurms_list_of_mig_instances_stays_for_a_task_without_nvidia_units)
{
    static char *const environment[] = {(char *)"CUDA_VISIBLE_DEVICES=MIG-1a,MIG-2b", NULL};

    add_open_unclaimed_card("h200", VENDOR_NVIDIA);
    fixture.task.user_environment = environment;
    assert_launches(&(struct step_spec){.granted = ""});
    ck_assert_ptr_null(fixture_variable("CUDA_VISIBLE_DEVICES"));
}
END_TEST

START_TEST(a_list_with_more_than_mig_instances_is_replaced)
{
    static char *const environment[] = {(char *)"CUDA_VISIBLE_DEVICES=MIG-1a,0", NULL};

    add_open_unclaimed_card("h200", VENDOR_NVIDIA);
    fixture.task.user_environment = environment;
    assert_launches(&(struct step_spec){.granted = ""});
    ck_assert_str_eq(fixture_variable("CUDA_VISIBLE_DEVICES"), "");
}
END_TEST

/* The fixture has only emulators, so the first count of them become cards. */
static void make_fpgas(const char *node, size_t count)
{
    fixture.inventory = fixture_inventory(node);
    for (size_t card = 0; card < count; card++)
        fixture.inventory->cards[card].emulator = false;
}

START_TEST(an_fpga_is_refused_beside_another_that_the_task_can_open)
{
    make_fpgas("fpga fpga", 2);
    assert_refused(&(struct step_spec){.granted = "1"}, "ConstrainDevices");
}
END_TEST

START_TEST(an_fpga_is_shown_through_its_own_driver_alone)
{
    make_fpgas("fpga fpga", 2);
    TEXT_COPY(fixture.inventory->platforms[0].version, "OpenCL 1.0 Intel(R) FPGA SDK");
    assert_launches(&(struct step_spec){.granted = "1", .denied = "0"});
    assert_variables((struct variables){
        "opencl:fpga", .allowlist = "DeviceType:gpu|DeviceType:acc,DeviceVendorId:0x1172,"
                                    "PlatformVersion:{{OpenCL.1.0.*}}|" ANY_INTEL_CPU});
}
END_TEST

START_TEST(an_fpga_is_refused_beside_an_emulator_that_looks_the_same)
{
    make_fpgas("fpga fpga", 1);
    assert_refused(&(struct step_spec){.granted = "0"}, "cannot hide the emulator");
}
END_TEST

#define ONLY_KNOWN_CPU "DeviceType:cpu,DriverVersion:{{2021.13.11.0.23.160000}}"

static const struct {
    const char *request, *allowlist;
} cpu_requests[] = {
    {"type=cpu;backend=opencl", NULL},
    {"cpu+fp64", "DeviceType:gpu|DeviceType:acc|" ANY_INTEL_CPU},
    {"type=cpu;cu>=8;platform=Intel", "DeviceType:gpu|DeviceType:acc|" ANY_INTEL_CPU},
    {"type=cpu;driver<2022", "DeviceType:gpu|DeviceType:acc|" ONLY_KNOWN_CPU},
    {"type=cpu;aspect!=fp16", "DeviceType:gpu|DeviceType:acc|" ONLY_KNOWN_CPU},
};

START_TEST(other_releases_of_intels_cpu_driver_are_allowed_if_all_meet_the_request)
{
    assert_launches(&(struct step_spec){"cpu", .request = cpu_requests[_i].request});
    assert_variables((struct variables){"opencl:cpu", .allowlist = cpu_requests[_i].allowlist});
}
END_TEST

START_TEST(an_excluded_cpu_driver_is_hidden_from_a_task_without_a_request)
{
    fixture.inventory = fixture_inventory("a770 cpu cpu");
    struct sycldev_device *last = &fixture.inventory->devices[fixture.inventory->device_count - 1];
    TEXT_COPY(last->driver_version, "2019.8.7");

    assert_launches(&(struct step_spec){.setting = "exclude=type=cpu;driver<2020"});
    ck_assert_pstr_eq(fixture_variable(ALLOWLIST_VARIABLE),
                      "DeviceType:gpu|DeviceType:acc|" ONLY_KNOWN_CPU);
}
END_TEST

static void remove_device(size_t index)
{
    struct sycldev_inventory *inventory = fixture.inventory;

    inventory->device_count--;
    memmove(&inventory->devices[index], &inventory->devices[index + 1],
            (inventory->device_count - index) * sizeof(*inventory->devices));
}

static void remove_level_zero(size_t card)
{
    remove_device((size_t)(inventory_find_device(fixture.inventory, card, WHOLE_CARD,
                                                 SYCLDEV_BACKEND_LEVEL_ZERO) -
                           fixture.inventory->devices));
}

START_TEST(a_card_without_level_zero_takes_the_share_to_opencl)
{
    fixture.inventory = fixture_inventory(TWO_A770);
    remove_level_zero(1);
    assert_launches(&(struct step_spec){.granted = "0 1"});
    assert_variables((struct variables){"opencl:gpu", "FLAT", .mask = UNSET});
}
END_TEST

/* On a node of a UHD 770 and an A770. */
static const struct {
    struct example example;
    const char *reason;
} two_drivers[] = {
    {.example.step.granted = "1", .reason = "different drivers show the uhd770 at 0000:10:00.0"},
    {.example.step.granted = "0", .reason = "different drivers"},
    {.example = {{.granted = ""}, {"opencl:cpu", "FLAT", .mask = "9999"}}},
    {.example = {{.granted = "1", .denied = "0"}, {"level_zero:gpu", "FLAT", .mask = UNSET}}},
};

static void assert_all_or_nothing(int row)
{
    if (two_drivers[row].reason != NULL)
        assert_refused(&two_drivers[row].example.step, two_drivers[row].reason);
    else
        assert_example(&two_drivers[row].example);
}

START_TEST(beside_a_legacy_driver_the_mask_is_all_or_nothing)
{
    fixture.inventory = fixture_inventory("uhd770 a770");
    TEXT_COPY(fixture.inventory->cards[0].arch, "cfl");
    TEXT_COPY(fixture.inventory->devices[0].driver_version, "1.3.30872");
    assert_all_or_nothing(_i);
}
END_TEST

START_TEST(beside_a_card_of_one_backend_the_mask_is_all_or_nothing)
{
    fixture.inventory = fixture_inventory("uhd770 a770");
    remove_level_zero(0);
    assert_all_or_nothing(_i);
}
END_TEST

static void use_driver_without_hierarchies(void)
{
    fixture.inventory = fixture_inventory(TWO_MAX);
    for (size_t device = 0; device < fixture.inventory->device_count; device++)
        TEXT_COPY(fixture.inventory->devices[device].driver_version, "1.3.24595");
}

START_TEST(a_driver_without_hierarchies_shows_tiles_as_sub_devices)
{
    use_driver_without_hierarchies();
    assert_launches(&(struct step_spec){.granted = "1"});
    ck_assert_pstr_eq(fixture_variable(SELECTOR_VARIABLE), "level_zero:0.0,0.1");
    ck_assert_pstr_eq(fixture_variable(HIERARCHY_VARIABLE), "COMPOSITE");
    ck_assert_pstr_eq(fixture_variable(MASK_VARIABLE), "1");
    ck_assert_pstr_eq(fixture_variable("ZE_ENABLE_PCI_ID_DEVICE_ORDER"), "1");
}
END_TEST

START_TEST(a_driver_without_hierarchies_cannot_show_tiles_on_opencl)
{
    use_driver_without_hierarchies();
    assert_refused(&(struct step_spec){.granted = "1", .request = "opencl"},
                   "too old to show a card's tiles on OpenCL");
}
END_TEST

static const struct step_spec three_tiles = {TWO_MAX, .granted = "0.1 1", .setting = "unit=tile",
                                             .bind = "tile", .tasks = 3};

START_TEST(a_task_gets_the_gres_indices_of_its_whole_step)
{
    fixture.task.scope = SCOPE_STEP;
    assert_launches(&three_tiles);
    ck_assert_pstr_eq(fixture_variable("SLURM_STEP_SYCL"), "1,2,3");
}
END_TEST

START_TEST(a_batch_script_gets_the_gres_indices_of_its_job)
{
    fixture.task.scope = SCOPE_JOB;
    assert_launches(&three_tiles);
    ck_assert_pstr_eq(fixture_variable("SLURM_JOB_SYCL"), "1,2,3");
    ck_assert_pstr_eq(fixture_variable("SLURM_STEP_SYCL"), UNSET);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, NULL, fixture_fini);
    ADD_TABLE_TEST(tests, the_mask_counts_open_cards_and_the_selector_counts_inside_it, numbering);
    ADD_TABLE_TEST(tests, the_hierarchy_is_the_requests_or_the_users_or_the_sites, hierarchies);
    ADD_TABLE_TEST(tests, peers_stay_in_the_mask_unless_the_user_binds_by_mask, peers);
    ADD_TABLE_TEST(tests, the_mask_binds_where_the_selectors_indices_cannot_be_trusted,
                   without_indices);
    ADD_TABLE_TEST(tests, combined_becomes_flat_where_it_would_not_show_the_share, combined);
    ADD_TABLE_TEST(tests, only_the_backends_of_the_users_selector_stay, selectors);
    ADD_TABLE_TEST(tests, only_devices_that_meet_the_request_are_shown, requests);
    ADD_TABLE_TEST(tests, a_task_that_cannot_have_its_share_gets_the_reason, refusals);
    ADD_TABLE_TEST(tests, a_task_without_a_share_sees_no_managed_card, without_units);
    ADD_TABLE_TEST(tests, nvidia_and_amd_cards_are_listed_only_if_the_task_can_open_others,
                   other_vendors);
    tcase_add_test(tests, an_nvidia_card_that_discovery_missed_is_hidden);
    tcase_add_test(tests, slurms_list_of_mig_instances_stays_for_a_task_without_nvidia_units);
    tcase_add_test(tests, a_list_with_more_than_mig_instances_is_replaced);
    tcase_add_test(tests, amd_cards_are_not_numbered_beside_one_that_discovery_missed);
    tcase_add_test(tests, an_fpga_is_refused_beside_another_that_the_task_can_open);
    tcase_add_test(tests, an_fpga_is_shown_through_its_own_driver_alone);
    tcase_add_test(tests, an_fpga_is_refused_beside_an_emulator_that_looks_the_same);
    ADD_TABLE_TEST(tests, other_releases_of_intels_cpu_driver_are_allowed_if_all_meet_the_request,
                   cpu_requests);
    tcase_add_test(tests, an_excluded_cpu_driver_is_hidden_from_a_task_without_a_request);
    tcase_add_test(tests, a_card_without_level_zero_takes_the_share_to_opencl);
    ADD_TABLE_TEST(tests, beside_a_legacy_driver_the_mask_is_all_or_nothing, two_drivers);
    ADD_TABLE_TEST(tests, beside_a_card_of_one_backend_the_mask_is_all_or_nothing, two_drivers);
    tcase_add_test(tests, a_driver_without_hierarchies_shows_tiles_as_sub_devices);
    tcase_add_test(tests, a_driver_without_hierarchies_cannot_show_tiles_on_opencl);
    tcase_add_test(tests, a_task_gets_the_gres_indices_of_its_whole_step);
    tcase_add_test(tests, a_batch_script_gets_the_gres_indices_of_its_job);
}
