/* SPDX-License-Identifier: BSD-3-Clause */
/* The figures behind sycl-gres nodes and explain. */
#include <stdlib.h>

#include "fixture.h"
#include "main.h"
#include "match/class_totals.h"
#include "match/held_units.h"
#include "match/stages.h"

enum {
    NODES_MAX = 8
};

static struct settings settings;
static struct node_table table = {.settings = &settings};
static struct node_status statuses[NODES_MAX];
static size_t node_count;
static struct sycldev_request *request;
static struct class_match *matches;
static struct device_need need;
static struct class_totals list;
static char text[1024];

static void set_up(void)
{
    settings_init(&settings);
    memset(statuses, 0, sizeof(statuses));
    node_count = 0;
    ck_assert_int_eq(node_table_reset(&table, NODES_MAX, NULL), 0);
}

static void clean_up(void)
{
    class_totals_fini(&list);
    free(matches);
    sycldev_request_free(request);
    node_table_fini(&table);
}

/* Without gres, the node has the Gres that its cards give. Returns its status. */
static struct node_status *add_node(const char *models, const char *gres)
{
    struct sycldev_inventory *inventory = fixture_inventory(models);
    struct gres_devices gres_devices;

    ck_assert_int_eq(gres_devices_build(&gres_devices, inventory, &settings, NULL), 0);
    char *features = features_encode(
        inventory, &gres_devices, settings.gres == GRES_GPU ? &(struct site_types){0} : NULL, NULL);
    char *own_gres = gres_encode(inventory, &gres_devices, NULL);

    ck_assert_int_ge(node_table_set(&table, node_count, features, gres ? gres : own_gres, NULL), 0);
    free(features);
    free(own_gres);
    sycldev_inventory_free(inventory);
    statuses[node_count].eligible = true;
    return &statuses[node_count++];
}

static void ask(const char *words, unsigned per_node)
{
    request = fixture_request(words);
    matches = node_table_match(&table, request, (struct device_granularity){0});
    need = (struct device_need){.request = request, .matches = matches, .per_node = per_node};
    ck_assert_int_eq(class_totals_sum(&list, &table, statuses, &need, NULL), 0);
}

/* Each stage with its units and nodes. */
static const char *stages(void)
{
    static struct stages found;

    found = (struct stages){.table = &table, .statuses = statuses, .need = &need};
    stages_add_nodes(&found, "all");
    stages_add_request(&found);
    text[0] = '\0';
    for (size_t i = 0; i < found.count; i++)
        text_append(text, sizeof(text), "%s %zu/%zu|", found.stage[i].text, found.stage[i].units,
                    found.stage[i].nodes);
    return text;
}

static const char *totals(void)
{
    text[0] = '\0';
    for (const struct class_total *total = list.totals; total < list.totals + list.count; total++)
        text_append(text, sizeof(text), "%s free=%zu busy=%zu reserved=%zu drained=%zu|",
                    total->class.type, total->units_in[UNIT_FREE], total->units_in[UNIT_BUSY],
                    total->units_in[UNIT_RESERVED], total->units_in[UNIT_DRAINED]);
    return text;
}

START_TEST(each_term_shows_what_is_left)
{
    add_node("max1550 max1550 cpu", NULL);
    add_node("max1550 max1550", NULL)->eligible = false;
    add_node("max1100", NULL);
    add_node("a770 b580", NULL);
    ask("aspect=fp64;mem>=40G", 2);
    ck_assert_str_eq(stages(), "all 5/3|aspect=fp64 4/3|mem>=40G 3/2|2 on one node 2/1|");
}
END_TEST

START_TEST(a_gres_type_is_a_stage)
{
    add_node("max1550 a770 b580", NULL);
    ask("fp64", 1);
    need.type = "b580";
    ck_assert_str_eq(stages(), "all 3/1|fp64 2/1|its GRES type 1/1|");
}
END_TEST

START_TEST(terms_must_hold_on_one_backend)
{
    add_node("a770", NULL);
    ask("aspect=ext_oneapi_virtual_mem;backend=opencl", 1);
    ck_assert_contains(stages(), "virtual_mem 1/1|backend=opencl 0/0|");
}
END_TEST

START_TEST(misses_come_closest_first)
{
    static const char *const order[] = {"max1550", "max1100", "b580"};
    const struct class_total *closest[MISSES_MAX];

    add_node("uhd770 a770 b580 max1100 max1550 h200 mi250x", NULL);
    ask("vendor=intel;aspect=ext_intel_matrix,fp64;mem>=64G", 1);
    ck_assert_uint_eq(class_totals_closest(&list, request, closest), MISSES_MAX);
    for (size_t i = 0; i < COUNT_OF(order); i++)
        ck_assert_str_eq(closest[i]->class.type, order[i]);
}
END_TEST

START_TEST(units_and_nodes_are_sorted_by_their_state)
{
    add_node("a770 b580", NULL)->gres_used = "sycl:a770:1(IDX:0),sycl:b580:0(IDX:N/A)";
    add_node("b580", NULL)->gres_used = "sycl:b580:1(IDX:0)";
    add_node("b580", NULL)->cpus_busy = true;
    add_node("b580", NULL)->reserved = true;
    add_node("b580", NULL)->drained = true;
    add_node("a770", NULL);
    ask("fp64", 1);
    ck_assert_str_eq(totals(), "b580 free=2 busy=1 reserved=1 drained=1|"
                               "a770 free=1 busy=1 reserved=0 drained=0|");

    static const enum availability expected[] = {NODE_FREE,     NODE_DEVICES_BUSY, NODE_CPUS_BUSY,
                                                 NODE_RESERVED, NODE_DRAINED,      NODE_UNSUITED};

    for (size_t node = 0; node < COUNT_OF(expected); node++)
        ck_assert_int_eq(node_availability(&table, node, &statuses[node], &need), expected[node]);
}
END_TEST

START_TEST(a_gres_that_differs_from_the_tokens_is_counted_once)
{
    add_node("b580 b580 b580", "sycl:b580:2,sycl:a770:1");
    ask("a770", 1);
    ck_assert_str_eq(totals(), "b580 free=2 busy=0 reserved=0 drained=1|"
                               "a770 free=1 busy=0 reserved=0 drained=0|");
    ck_assert(!list.totals[0].serves && list.totals[1].serves);
}
END_TEST

START_TEST(classes_under_one_type_share_its_free_units)
{
    settings.gres = GRES_GPU;
    add_node("a770 b580", "gpu:2")->gres_used = "gpu:(null):1(IDX:1)";
    ask("", 1);
    ck_assert_contains(totals(), "free=1 busy=0");
    ck_assert_contains(totals(), "free=0 busy=1");
}
END_TEST

START_TEST(without_a_gres_any_job_takes_all_of_its_node)
{
    settings.gres = GRES_NONE;
    add_node("b580 b580", "")->has_jobs = true;
    add_node("b580", "");
    ask("fp64", 1);
    ck_assert_str_eq(totals(), "b580 free=1 busy=2 reserved=0 drained=0|");
}
END_TEST

START_TEST(an_untyped_jobs_indices_take_their_types_from_the_node)
{
    add_node("a770 b580 b580 b580 b580", NULL);
    ask("", 1);
    const struct held_units held = {
        .node_class = node_table_class(&table, 0),
        .gres_name = "sycl",
        .job_gres = "nic:1(IDX:2),sycl:4(IDX:0-1,3-4)",
        .gres_used = "nic:1(IDX:2),sycl:a770:1(IDX:0),sycl:b580:4(IDX:1-4)",
    };

    text[0] = '\0';
    for (size_t type = 0; type < held.node_class->type_count; type++)
        for (unsigned index = 0; held_units_find(&held, type, &index); index++)
            text_append(text, sizeof(text), "%s@%u ", held.node_class->types[type].name, index);
    ck_assert_str_eq(text, "a770@0 b580@1 b580@3 b580@4 ");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, set_up, clean_up);
    tcase_add_test(tests, each_term_shows_what_is_left);
    tcase_add_test(tests, a_gres_type_is_a_stage);
    tcase_add_test(tests, terms_must_hold_on_one_backend);
    tcase_add_test(tests, misses_come_closest_first);
    tcase_add_test(tests, units_and_nodes_are_sorted_by_their_state);
    tcase_add_test(tests, a_gres_that_differs_from_the_tokens_is_counted_once);
    tcase_add_test(tests, classes_under_one_type_share_its_free_units);
    tcase_add_test(tests, without_a_gres_any_job_takes_all_of_its_node);
    tcase_add_test(tests, an_untyped_jobs_indices_take_their_types_from_the_node);
}
