/* SPDX-License-Identifier: BSD-3-Clause */
#include "binding/environment.h"
#include "binding/task_allocation.h"
#include "fixture.h"
#include "main.h"

/* Hardware is written as one hexadecimal set of tiles for each card, and cards as 0 or 1. */
static const struct example {
    const char *node, *allocation, *expected;
    const char *request, *bind, *setting, *hierarchy, *selector, *denied, *unmanaged;
    size_t least, rank, tasks;
} examples[] = {
    /* The selector counts inside the mask, and the mask inside the cgroup. */
    {"max1550 max1550", "33", .expected = "level_zero:gpu FLAT -"},
    {"max1550 max1550", "03", .expected = "level_zero:0,1 FLAT 2,3"},
    {"max1550 max1550", "03", "level_zero:gpu FLAT -", .denied = "10"},
    {"max1550 max1550", "03", "level_zero:0 COMPOSITE 1", .hierarchy = "COMPOSITE"},
    {"max1550 max1550", "03", "level_zero:0,1 FLAT 2,3", .hierarchy = "composite"},
    {"max1550 max1550", "03", "level_zero:0,1 COMBINED 2,3", .setting = "hierarchy=combined"},
    {"max1550 max1550", "03", "level_zero:0,1 FLAT 2,3", .hierarchy = "banana"},
    {"max1550 max1550", "03", "level_zero:0,1 FLAT 2,3", "hierarchy=flat",
     .hierarchy = "COMPOSITE"},
    {"uhd770 max1550", "03", "level_zero:0,1 FLAT 0,1", .setting = "exclude=name=UHD"},

    /* Peers stay in the mask, unless the user asks otherwise. */
    {"max1550 max1550 max1550", "033", "level_zero:3 FLAT 2,3,4,5", NULL, "tile", .rank = 3,
     .tasks = 4},
    {"max1550 max1550 max1550", "033", "level_zero:0 FLAT 5", NULL, "tile,mask", .rank = 3,
     .tasks = 4},
    {"max1550 max1550", "33", "level_zero:1.1 COMPOSITE -", "hierarchy=composite", "tile",
     .rank = 3, .tasks = 4},
    {"max1550 max1550", "33", "level_zero:0 COMPOSITE 1.1", "hierarchy=composite", "tile,mask",
     .rank = 3, .tasks = 4},
    {"max1550 max1550", "23", "level_zero:0,1.0,1.1 COMPOSITE 0.1,1", "hierarchy=composite",
     .setting = "unit=tile"},

    /* Where indices cannot be trusted, the mask does the work. */
    {"max1550 max1550", "33", "opencl:gpu FLAT 2,3", "backend=opencl", "card", .rank = 1,
     .tasks = 2},
    {"a770 max1550", "13", "level_zero:0,1 FLAT 1,2", NULL, "card", .rank = 1, .tasks = 2},
    {"a770 max1550", "13", "level_zero:gpu FLAT -", "hierarchy=composite", .bind = "tile"},
    {"max1550", "3", "opencl:gpu FLAT -", "backend=opencl;hierarchy=composite", .bind = "tile"},

    /* DPC++ cannot show components beside devices that are none. */
    {"max1550 max1550", "23", "level_zero:0,1,2 FLAT 1,2,3", .hierarchy = "COMBINED"},
    {"max1100 max1550", "12", "level_zero:0,1 FLAT 0,2", .hierarchy = "COMBINED"},
    {"max1100 max1550", "13", "level_zero:gpu FLAT -", .hierarchy = "COMBINED"},
    {"max1550", "3", "level_zero:0 COMBINED -", "is_component", "tile", .hierarchy = "COMBINED",
     .tasks = 2},
    {"max1550", "3", "masked apart", "is_component", "tile,mask", .hierarchy = "COMBINED",
     .tasks = 2},

    /* The fixture's OpenCL driver ignores a mask under COMBINED. */
    {"max1550 max1550", "03", "opencl:gpu FLAT 2,3", "opencl", .hierarchy = "COMBINED"},
    {"max1550", "3", "opencl:gpu COMBINED -", "opencl", .hierarchy = "COMBINED"},

    /* The user's backends stay, and the rest of the user's selector goes. */
    {"a770 a770", "01", "opencl:gpu FLAT 1", .selector = "OpenCL:7"},
    {"a770 a770", "01", "opencl:gpu FLAT 1", .selector = "opencl:gpu:0"},
    {"a770 a770", "01", "opencl:gpu;level_zero:0 FLAT 1", .selector = "level_zero:*; opencl:gpu"},
    {"a770 a770", "01", "opencl:gpu FLAT 1", .selector = "!level_zero:*"},
    {"a770 a770", "01", "level_zero:0 FLAT 1", .selector = "opencl:cpu"},
    {"a770 a770", "01", "level_zero:0 FLAT 1", .selector = "*:gpu"},
    {"a770 a770", "01", "level_zero:0 FLAT 1", .selector = ";;:!:cuda:0"},
    {"a770 a770", "01", "level_zero:0 FLAT 1", "backend=level_zero", .selector = "opencl:gpu"},

    /* Requests. */
    {"a770 b580", "11", "level_zero:0 FLAT 1", "fp64", .least = 1},
    {"a770 b580", "11", "1 of the 2 units asked for", "fp64", .least = 2},
    {"a770 b580", "10", "lacks fp64", "fp64", .least = 1},
    {"a770 cpu", "00", "none was granted", "fp64", .least = 1},
    {"a770", "1", "but 2 are needed", .least = 2},
    {"max1550", "3", "level_zero:gpu COMPOSITE -", "mem>=100GB", .hierarchy = "COMPOSITE"},
    {"max1550", "3", "mem>=100GB", "mem>=100GB", "tile", .hierarchy = "COMPOSITE"},
    {"a770 cpu", "10", "opencl:cpu FLAT 9999", "type=cpu", .least = 1},
    {"a770 cpu", "10", "level_zero:gpu FLAT -", "type=gpu,cpu", .least = 1},
    {"cpu fpga", "00", "opencl:fpga", .request = "platform=Emulation"},
    {"a770", "1", "cannot open /dev/dri/renderD128", .denied = "1"},

    /* No units. */
    {"a770 cpu", "00", .expected = "opencl:cpu FLAT 9999"},
    {"a770 cpu", "00", "opencl:cpu FLAT 9999", .denied = "10"},
    {"a770 cpu", "00", "!*:* FLAT 9999", .setting = "exclude=type=cpu"},
    {"cpu", "0", .expected = ""},

    /* Other vendors. */
    {"h200 h200", "01", .expected = "cuda:0 CUDA=GPU-11111111-2222-3333-0001-000000000000"},
    {"h200", "0", .expected = "opencl:cpu CUDA="},
    {"h200", "1", "", .unmanaged = "1"},
    {"h200 a770", "10", "FLAT 9999", .unmanaged = "10"},
    {"mi250x mi250x mi250x", "011", "hip:0 ROCR=1 GPU_- HIP_- CUDA-", NULL, "card", .denied = "100",
     .rank = 1, .tasks = 2},
    {"h200 mi250x", "01", .expected = "hip:0 CUDA= ROCR=0 GPU_- HIP_=0"},
};

static struct {
    struct sycldev_inventory *inventory;
    struct sycldev_request *request;
    struct gres_devices gres_devices;
    struct step step;
    struct binding binding;
    struct task task;
    struct environment environment;
    sycldev_error error;
} run;

static void clean_up(void)
{
    sycldev_inventory_free(run.inventory);
    sycldev_request_free(run.request);
    memset(&run, 0, sizeof(run));
}

static int build(const struct example *example)
{
    struct settings settings;
    struct tile_set shares[4];

    settings_init(&settings);
    if (example->setting != NULL)
        ck_assert_int_eq(settings_apply(&settings, example->setting, NULL), 0);
    if (run.inventory == NULL)
        run.inventory = fixture_inventory(example->node);
    run.request = fixture_request(example->request);
    ck_assert_int_eq(gres_devices_build(&run.gres_devices, run.inventory, &settings, NULL), 0);
    run.step = (struct step){
        .inventory = run.inventory,
        .gres_devices = &run.gres_devices,
        .request = run.request,
        .least_units = example->least,
        .unit_is_tile = settings.unit_is_tile,
        .site_hierarchy = settings.hierarchy,
        .user_hierarchy = example->hierarchy,
        .user_selector = example->selector,
    };
    if (example->bind != NULL)
        ck_assert_int_eq(bind_option_parse(example->bind, &run.step.bind, NULL), 0);
    for (size_t card = 0; card < run.inventory->card_count; card++) {
        run.step.allocation.tiles[card] = (uint16_t)(example->allocation[card] - '0');
        run.step.unmanaged[card] = example->unmanaged != NULL && example->unmanaged[card] == '1';
        run.task.denied[card] = example->denied != NULL && example->denied[card] == '1';
    }
    if (binding_prepare(&run.binding, &run.step, &run.error) < 0)
        return -1;
    binding_divide(&run.binding, NULL, NULL, example->tasks > 0 ? example->tasks : 1, shares);
    run.task.share = shares[example->rank];
    return environment_build(&run.environment, &run.binding, &run.task, &run.error);
}

/* "SELECTOR HIERARCHY MASK", then other variables by their first letters. "-" means unset. */
static const char *summary(void)
{
    static char text[512];

    text[0] = '\0';
    for (size_t index = 0; index < run.environment.count; index++) {
        const struct variable *variable = &run.environment.variables[index];

        if (strcmp(variable->name, "ZE_ENABLE_PCI_ID_DEVICE_ORDER") == 0) {
            ck_assert_str_eq(variable->value, "0");
            continue;
        }
        if (strcmp(variable->name, "RUSTICL_ENABLE") == 0) {
            ck_assert_str_eq(variable->value, "");
            continue;
        }
        if (strncmp(variable->name, "NEO_", strlen("NEO_")) == 0) {
            ck_assert_ptr_null(variable->value);
            continue;
        }
        text_append(text, sizeof(text), "%s", index > 0 ? " " : "");
        if (strchr("OZ", variable->name[0]) == NULL)
            text_append(text, sizeof(text), "%.4s%s", variable->name, variable->value ? "=" : "");
        text_append(text, sizeof(text), "%s", variable->value ? variable->value : "-");
    }
    return text;
}

static const char *value_of(const char *name)
{
    for (size_t index = 0; index < run.environment.count; index++) {
        if (strcmp(run.environment.variables[index].name, name) == 0)
            return run.environment.variables[index].value;
    }
    ck_abort_msg("%s is left alone", name);
    return NULL;
}

START_TEST(examples_give_their_variables_or_their_reason)
{
    const struct example *example = &examples[_i];

    if (build(example) == 0) {
        ck_assert_str_eq(summary(), example->expected);
    } else {
        ck_assert_msg(example->expected[0] != '\0', "%s", run.error.text);
        ck_assert_contains(run.error.text, example->expected);
    }
}
END_TEST

START_TEST(accelerators_can_be_parted_only_by_a_cgroup)
{
    run.inventory = fixture_inventory("fpga fpga");
    for (size_t card = 0; card < 2; card++)
        run.inventory->cards[card].emulator = false;

    ck_assert_int_eq(build(&(struct example){.allocation = "01", .denied = _i ? "10" : "00"}),
                     _i - 1);
    if (_i)
        ck_assert_str_eq(summary(), "opencl:fpga");
    else
        ck_assert_contains(run.error.text, "ConstrainDevices");
}
END_TEST

START_TEST(a_card_without_level_zero_takes_its_share_to_opencl)
{
    run.inventory = fixture_inventory("a770 a770");
    run.inventory->devices[2] = run.inventory->devices[3];
    run.inventory->device_count = 3;

    ck_assert_int_eq(build(&(struct example){.allocation = "11"}), 0);
    ck_assert_str_eq(summary(), "opencl:gpu FLAT -");
}
END_TEST

START_TEST(cards_of_different_drivers_are_masked_all_or_not_at_all)
{
    static const struct example cases[] = {
        {.allocation = "01", .expected = "different drivers show the uhd770 at 0000:10:00.0"},
        {.allocation = "10", .expected = "different drivers"},
        {.allocation = "00", .expected = "opencl:cpu FLAT 9999"},
        {.allocation = "01", .expected = "level_zero:gpu FLAT -", .denied = "10"},
    };
    const struct example *example = &cases[_i / 2];

    run.inventory = fixture_inventory("uhd770 a770");
    if (_i % 2 == 0) {
        TEXT_COPY(run.inventory->cards[0].arch, "cfl");
        TEXT_COPY(run.inventory->devices[0].driver_version, "1.3.30872");
    } else {
        run.inventory->device_count--;
        memmove(run.inventory->devices, run.inventory->devices + 1,
                run.inventory->device_count * sizeof(*run.inventory->devices));
    }
    ck_assert_contains(build(example) == 0 ? summary() : run.error.text, example->expected);
}
END_TEST

START_TEST(a_driver_without_hierarchies_shows_tiles_as_sub_devices)
{
    run.inventory = fixture_inventory("max1550 max1550");
    for (size_t device = 0; device < run.inventory->device_count; device++)
        TEXT_COPY(run.inventory->devices[device].driver_version, "1.3.24595");

    ck_assert_int_eq(build(&(struct example){.allocation = "03", .request = _i ? "opencl" : ""}),
                     -_i);
    if (_i) {
        ck_assert_contains(run.error.text, "too old to show a card's tiles on OpenCL");
        return;
    }
    ck_assert_str_eq(value_of(SELECTOR_VARIABLE), "level_zero:0.0,0.1");
    ck_assert_str_eq(value_of(HIERARCHY_VARIABLE), "COMPOSITE");
    ck_assert_str_eq(value_of(MASK_VARIABLE), "1");
    ck_assert_str_eq(value_of("ZE_ENABLE_PCI_ID_DEVICE_ORDER"), "1");
}
END_TEST

START_TEST(unit_numbers_list_the_grant_and_not_the_share)
{
    run.task.scope = _i ? SCOPE_JOB : SCOPE_STEP;
    ck_assert_int_eq(build(&(struct example){"max1550 max1550", "23", .setting = "unit=tile",
                                             .bind = "tile", .tasks = 3}),
                     0);
    ck_assert_pstr_eq(value_of("SLURM_STEP_SYCL"), _i ? NULL : "1,2,3");
    if (_i)
        ck_assert_str_eq(value_of("SLURM_JOB_SYCL"), "1,2,3");
}
END_TEST

static const char *issue_task_allocation(void)
{
    static const struct origin origin = {1, 2, 3, 4, 5};

    run.task = (struct task){.scope = SCOPE_STEP, .origin = &origin};
    ck_assert_int_eq(
        build(&(struct example){"max1550 max1550 max1550", "033", .bind = "tile,mask", .rank = 3,
                                .request = "backend=opencl;hierarchy=composite", .tasks = 4}),
        0);
    return value_of(STEP_RECEIPT_VARIABLE);
}

static int read_task_allocation(const char *text, struct step *step, struct tile_set *share)
{
    struct task_allocation task_allocation;

    return task_allocation_parse(&task_allocation, text, &run.error) < 0
               ? -1
               : task_allocation_read(&task_allocation, step, share, &run.error);
}

START_TEST(a_receipt_names_the_share_where_a_cgroup_hides_other_cards)
{
    const char *task_allocation = issue_task_allocation();
    struct sycldev_inventory confined = *run.inventory;
    struct step step = {.inventory = &confined, .user_hierarchy = "FLAT"};
    struct tile_set share;

    confined.cards += 2;
    confined.card_count = 1;
    ck_assert_int_eq(read_task_allocation(task_allocation, &step, &share), 0);
    ck_assert_int_eq(step.allocation.tiles[0], 3);
    ck_assert_int_eq(share.tiles[0], 2);
    ck_assert_int_eq((uint8_t)~step.denied_backends[0], BIT(SYCLDEV_BACKEND_OPENCL));
    ck_assert(step.bind.grain == BIND_TILE && step.bind.mask);
    ck_assert(step.site_hierarchy == HIERARCHY_COMPOSITE && step.user_hierarchy == NULL);
    ck_assert(task_allocation_gave_selector(task_allocation, "opencl:gpu"));
    ck_assert(!task_allocation_gave_selector(task_allocation, "opencl:cpu"));

    confined.cards--;
    ck_assert_int_eq(read_task_allocation(task_allocation, &step, &share), -1);
    ck_assert_contains(run.error.text, "no driver here shows");
}
END_TEST

/* As release 1.0 wrote it for the second tile of a card with this address and UUID. */
START_TEST(a_running_job_keeps_its_receipt_across_an_upgrade)
{
    struct card card = {.type = SYCLDEV_TYPE_GPU,
                        .vendor_id = VENDOR_INTEL,
                        .tiles = 2,
                        .pci = "0000:3a:00.0",
                        .uuid = "8680d50b-2f00-0000-3a00-000000000000"};
    struct step step = {.inventory = &(struct sycldev_inventory){.cards = &card, .card_count = 1}};
    char *const environment[] = {
        (char[]){SELECTOR_VARIABLE "=opencl:gpu"},
        (char[]){JOB_RECEIPT_VARIABLE "=1/1/e2dafafa/tile/flat/1a8fb974.3.2.4"}, NULL};
    struct tile_set share = {0};
    char buffer[TEXT_MAX];

    ck_assert_int_eq(read_task_allocation(strchr(environment[1], '=') + 1, &step, &share), 0);
    ck_assert_int_eq(share.tiles[0], 2);
    ck_assert(task_allocation_gave_selector(strchr(environment[1], '=') + 1, "opencl:gpu"));
    /* Its steps have no other record of the user's backend. */
    ck_assert_pstr_eq(task_allocation_user_value(environment, WRITTEN_SELECTOR, buffer),
                      "opencl:gpu");
}
END_TEST

START_TEST(a_receipt_cut_short_grants_no_more)
{
    char task_allocation[256];

    TEXT_COPY(task_allocation, issue_task_allocation());
    for (size_t length = strlen(task_allocation); length-- > 0;) {
        struct step step = {.inventory = run.inventory};
        struct tile_set share;

        task_allocation[length] = '\0';
        if (read_task_allocation(task_allocation, &step, &share) == 0)
            ck_assert(step.allocation.tiles[0] == 0 && share.tiles[1] == 0 && share.tiles[2] == 0);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, NULL, clean_up);
    tcase_add_loop_test(tests, examples_give_their_variables_or_their_reason, 0,
                        COUNT_OF(examples));
    tcase_add_loop_test(tests, accelerators_can_be_parted_only_by_a_cgroup, 0, 2);
    tcase_add_test(tests, a_card_without_level_zero_takes_its_share_to_opencl);
    tcase_add_loop_test(tests, cards_of_different_drivers_are_masked_all_or_not_at_all, 0, 8);
    tcase_add_loop_test(tests, a_driver_without_hierarchies_shows_tiles_as_sub_devices, 0, 2);
    tcase_add_loop_test(tests, unit_numbers_list_the_grant_and_not_the_share, 0, 2);
    tcase_add_test(tests, a_receipt_names_the_share_where_a_cgroup_hides_other_cards);
    tcase_add_test(tests, a_running_job_keeps_its_receipt_across_an_upgrade);
    tcase_add_test(tests, a_receipt_cut_short_grants_no_more);
}
