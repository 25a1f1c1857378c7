/* SPDX-License-Identifier: BSD-3-Clause */
#include <stdlib.h>

#include "fixture.h"
#include "main.h"
#include "match/candidates.h"
#include "match/refusal.h"

static struct settings settings;
static struct node_table table = {.settings = &settings};
static struct class_match *matches;
static struct sycldev_request *request;

/* gres is NULL for the one that the cards give. */
static int set_node(size_t index, const char *models, const char *gres)
{
    struct fixture_node node;

    fixture_node(&node, models);
    return node_table_set(&table, index, node.features, gres != NULL ? gres : node.gres, NULL);
}

static void start(size_t nodes)
{
    ck_assert_int_eq(node_table_reset(&table, nodes, NULL), 0);
}

static struct device_need need_of(const char *terms)
{
    sycldev_request_free(request);
    free(matches);
    request = fixture_request(terms);
    matches = node_table_match(&table, request, (struct device_granularity){0});
    return (struct device_need){.request = request, .matches = matches};
}

static const char *name_of(size_t node, const void *only)
{
    static const char *const names[] = {"n0", "n1", "n2", "n3"};

    return only == NULL || strcmp(only, names[node]) == 0 ? names[node] : NULL;
}

/* The names of a set of the first node's types. */
static const char *type_names_of(unsigned types)
{
    static char text[GRES_TEXT_MAX];
    const struct node_class *class = node_table_class(&table, 0);

    text[0] = '\0';
    for (size_t type = 0; type < class->type_count; type++)
        if (types >> type & 1)
            text_append(text, sizeof(text), "[%s]", class->types[type].name);
    return text;
}

static const struct {
    const char *models, *gres, *terms, *types;
} matching_types[] = {
    {"a770 max1550 b580", NULL, "fp64", "[max1550][b580]"},
    {"a770 max1550 b580", NULL, "fp64;tiles=1", "[b580]"},
    {"a770 max1550 b580", NULL, "", "[a770][max1550][b580]"},
    {"a770 b580", "sycl:2", "fp64", ""},
    {"b580 max1550", "sycl:2(S:0-1),nic:1", "fp64", "[]"},
    {"b580", "sycl:b580:2", "fp64", ""},
    {"b580", "sycl:b580:2", "b580", "[b580]"},
    {"b580", "sycl:b580:2", "b580+fp64", ""},
    {"cpu", "sycl:gpu_3a2b1:1,sycl:gpu_1a2b3:1", "gpu_3a2b1", ""},
};

START_TEST(a_type_matches_only_if_every_unit_of_it_does)
{
    start(1);
    set_node(0, matching_types[_i].models, matching_types[_i].gres);
    need_of(matching_types[_i].terms);
    ck_assert_str_eq(type_names_of(matches[table.class_of[0]].types), matching_types[_i].types);
}
END_TEST

START_TEST(a_sites_own_features_and_other_gres_do_not_part_like_nodes)
{
    struct fixture_node node;

    start(2);
    fixture_node(&node, "b580");
    ck_assert_int_eq(node_table_set(&table, 0, node.features, node.gres, NULL), 1);
    text_append(node.features, sizeof(node.features), ",rack7");
    ck_assert_int_eq(node_table_set(&table, 1, node.features, "nic:3,sycl:b580:1(S:0)", NULL), 1);
    ck_assert_uint_eq(table.class_of[0], table.class_of[1]);
}
END_TEST

START_TEST(a_node_that_keeps_changing_does_not_grow_the_table)
{
    static const char *const models[] = {"a770", "b580", "max1550", "a770 b580", "h200"};

    start(1);
    for (size_t index = 0; index < COUNT_OF(models); index++) {
        ck_assert_int_eq(set_node(0, models[index], NULL), 1);
        ck_assert_int_eq(set_node(0, models[index], NULL), 0);
    }
    ck_assert_uint_eq(table.class_count, 2);
}
END_TEST

START_TEST(discrete_units_come_first_and_a_limited_type_stays_hidden)
{
    start(1);
    set_node(0, "uhd770 a770 b580", NULL);
    need_of("gpu");
    const struct node_class *class = node_table_class(&table, 0);
    const struct class_match *match = &matches[table.class_of[0]];
    const unsigned a770 = 1U << 1;

    ck_assert_str_eq(
        type_names_of(class_candidates(class, match, 0, FROM_GRES, 1, RANK_DISCRETE).hidden_types),
        "[uhd770]");
    ck_assert_str_eq(
        type_names_of(class_candidates(class, match, a770, FROM_GRES, 1, RANK_HOST).hidden_types),
        "[a770]");
}
END_TEST

START_TEST(a_whole_node_needs_enough_units_and_a_cpu_device_is_the_last_resort)
{
    settings.gres = GRES_NONE;
    start(1);
    set_node(0, "a770 b580 cpu", "");
    need_of("type=gpu,cpu;fp64");
    const struct node_class *class = node_table_class(&table, 0);
    const struct class_match *match = &matches[table.class_of[0]];

    ck_assert(class_candidates(class, match, 0, FROM_WHOLE_NODE, 1, RANK_DISCRETE).usable);
    ck_assert(!class_candidates(class, match, 0, FROM_WHOLE_NODE, 2, RANK_INTEGRATED).usable);
    ck_assert(class_candidates(class, match, 0, FROM_WHOLE_NODE, 2, RANK_HOST).usable);
}
END_TEST

static void start_mixed_cluster(void)
{
    start(4);
    set_node(0, "a770 a770", NULL);
    set_node(1, "a770 b580", NULL);
    set_node(2, "max1550 max1550 cpu", NULL);
    ck_assert_int_eq(node_table_set(&table, 3, "sycl_v1:damaged", "sycl:b580:1", NULL), 1);
}

static const struct {
    const char *terms, *node, *type;
    unsigned per_node, total, nodes;
    const char *reason; /* NULL if the job can run */
} refusals[] = {
    {"fp64", .nodes = 2, .total = 3},
    {"fp64", .per_node = 3, .reason = "no node has 3 matching units: the most is 2, on n2"},
    {"fp64", "n1", .per_node = 2, .reason = "the most is 1, on n1 (the a770 lacks fp64)"},
    {"fp64", .nodes = 3, .reason = "the job needs 3 nodes, and only 2 can meet its request"},
    {"fp64", .total = 4, .reason = "the job needs 4 matching units, and there are only 3"},
    {"fp64", "n0", .reason = "a770, lacks fp64 (one that does is outside the job's partition"},
    {"fp64", .type = "a770", .reason = "too few units of GRES type \"a770\" meet the request"},
    {"vendor=amd", .reason = "has vendor=intel (node n3 was passed over: token"},
};

START_TEST(a_refusal_names_the_term_or_the_count_at_fault)
{
    sycldev_error error = {""};

    start_mixed_cluster();
    struct device_need need = need_of(refusals[_i].terms);

    need.type = refusals[_i].type;
    need.per_node = refusals[_i].per_node;
    need.total = refusals[_i].total;
    need.nodes = refusals[_i].nodes;
    ck_assert_int_eq(
        refusal_find(&table, &need, (struct node_filter){name_of, refusals[_i].node}, &error),
        refusals[_i].reason != NULL ? -1 : 0);
    if (refusals[_i].reason != NULL)
        ck_assert_contains(error.text, refusals[_i].reason);
}
END_TEST

START_TEST(a_cpu_device_is_taken_only_where_no_unit_matches)
{
    const struct node_filter all = {name_of, NULL};

    start_mixed_cluster();
    ck_assert(!refusal_leaves_host_devices(&table, need_of("type=gpu,cpu").request,
                                           (struct device_granularity){0}, all));
    ck_assert(refusal_leaves_host_devices(&table, need_of("type=accelerator,cpu").request,
                                          (struct device_granularity){0}, all));
}
END_TEST

static const struct {
    const char *terms;
    enum host_device_use use;
} host_device_uses[] = {
    {"fp64", HOST_DEVICE_NEVER},
    {"type!=cpu", HOST_DEVICE_NEVER},
    {"type=gpu,cpu", HOST_DEVICE_POSSIBLE},
    {"platform=FPGA", HOST_DEVICE_POSSIBLE},
    {"type=cpu;fp64", HOST_DEVICE_ONLY},
    {"opencl:cpu", HOST_DEVICE_ONLY},
    {"aspect=cpu", HOST_DEVICE_ONLY},
    {"platform=Emulation", HOST_DEVICE_ONLY},
};

START_TEST(a_request_shows_whether_it_needs_a_gres)
{
    request = fixture_request(host_device_uses[_i].terms);
    ck_assert_int_eq(request_host_device_use(request), host_device_uses[_i].use);
}
END_TEST

void add_tests(TCase *tests)
{
    ADD_TABLE_TEST(tests, a_type_matches_only_if_every_unit_of_it_does, matching_types);
    tcase_add_test(tests, a_sites_own_features_and_other_gres_do_not_part_like_nodes);
    tcase_add_test(tests, a_node_that_keeps_changing_does_not_grow_the_table);
    tcase_add_test(tests, discrete_units_come_first_and_a_limited_type_stays_hidden);
    tcase_add_test(tests, a_whole_node_needs_enough_units_and_a_cpu_device_is_the_last_resort);
    ADD_TABLE_TEST(tests, a_refusal_names_the_term_or_the_count_at_fault, refusals);
    tcase_add_test(tests, a_cpu_device_is_taken_only_where_no_unit_matches);
    ADD_TABLE_TEST(tests, a_request_shows_whether_it_needs_a_gres, host_device_uses);
}
