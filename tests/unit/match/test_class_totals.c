/* SPDX-License-Identifier: BSD-3-Clause */
/* The figures behind sycl-gres nodes and explain. */
#include <stdlib.h>

#include "fixture.h"
#include "main.h"
#include "match/class_totals.h"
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

    ck_assert_int_ge(node_table_set(&table, node_count,
                                    &(struct node_facts){.features = features,
                                                         .gres = gres != NULL ? gres : own_gres,
                                                         .has_registered = true},
                                    NULL),
                     0);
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
    ck_assert_int_eq(class_totals_init(&list, &table, statuses, &need, NULL), 0);
}

static void assert_left(struct stage stage, size_t units, size_t nodes)
{
    const struct stage_total total = stage_count(&table, statuses, &need, stage);

    ck_assert_uint_eq(total.units, units);
    ck_assert_uint_eq(total.nodes, nodes);
}

/* A line for each class. */
static const char *totals(void)
{
    text[0] = '\0';
    for (const struct class_total *total = list.totals; total < list.totals + list.count; total++)
        text_append(text, sizeof(text), "%s free=%zu busy=%zu reserved=%zu drained=%zu\n",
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
    assert_left((struct stage){0}, 5, 3);
    assert_left((struct stage){.terms = 1}, 4, 3);
    assert_left((struct stage){.terms = 2}, 3, 2);
    assert_left((struct stage){.gres = true}, 3, 2);
    assert_left((struct stage){.gres = true, .per_node = 2}, 2, 1);
}
END_TEST

START_TEST(a_gres_type_is_a_stage)
{
    add_node("max1550 a770 b580", NULL);
    ask("fp64", 1);
    need.type = "b580";
    assert_left((struct stage){0}, 3, 1);
    assert_left((struct stage){.terms = 1}, 2, 1);
    assert_left((struct stage){.gres = true}, 1, 1);
}
END_TEST

START_TEST(terms_must_hold_on_one_backend)
{
    add_node("a770", NULL);
    ask("aspect=ext_oneapi_virtual_mem;backend=opencl", 1);
    assert_left((struct stage){.terms = 1}, 1, 1);
    assert_left((struct stage){.terms = 2}, 0, 0);
}
END_TEST

START_TEST(classes_that_fail_come_closest_first)
{
    static const char *const order[] = {"max1550", "max1100", "b580"};
    const struct class_total *closest[CLOSEST_MAX];

    add_node("uhd770 a770 b580 max1100 max1550 h200 mi250x", NULL);
    ask("vendor=intel;aspect=ext_intel_matrix,fp64;mem>=64G", 1);
    ck_assert_uint_eq(class_totals_closest(&list, request, closest), CLOSEST_MAX);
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
    ck_assert_str_eq(totals(), "b580 free=2 busy=1 reserved=1 drained=1\n"
                               "a770 free=1 busy=1 reserved=0 drained=0\n");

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
    ck_assert_str_eq(totals(), "b580 free=2 busy=0 reserved=0 drained=1\n"
                               "a770 free=1 busy=0 reserved=0 drained=0\n");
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
    ck_assert_str_eq(totals(), "b580 free=1 busy=2 reserved=0 drained=0\n");
}
END_TEST

START_TEST(an_untyped_jobs_indices_take_their_types_from_the_node)
{
    static const char *const types_by_index[] = {"a770", "b580", "not held", "b580", "b580"};
    struct node_status *status = add_node("a770 b580 b580 b580 b580", NULL);

    status->gres_used = "nic:1(IDX:2),sycl:a770:1(IDX:0),sycl:b580:4(IDX:1-4)";
    ask("", 1);
    for (unsigned index = 0; index < COUNT_OF(types_by_index); index++) {
        const struct gres_type *type =
            node_held_type(node_table_class(&table, 0), status, "nic:1(IDX:2),sycl:4(IDX:0-1,3-4)",
                           index, &settings);

        ck_assert_str_eq(type != NULL ? type->name : "not held", types_by_index[index]);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, set_up, clean_up);
    tcase_add_test(tests, each_term_shows_what_is_left);
    tcase_add_test(tests, a_gres_type_is_a_stage);
    tcase_add_test(tests, terms_must_hold_on_one_backend);
    tcase_add_test(tests, classes_that_fail_come_closest_first);
    tcase_add_test(tests, units_and_nodes_are_sorted_by_their_state);
    tcase_add_test(tests, a_gres_that_differs_from_the_tokens_is_counted_once);
    tcase_add_test(tests, classes_under_one_type_share_its_free_units);
    tcase_add_test(tests, without_a_gres_any_job_takes_all_of_its_node);
    tcase_add_test(tests, an_untyped_jobs_indices_take_their_types_from_the_node);
}
