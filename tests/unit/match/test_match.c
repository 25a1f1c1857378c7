/* SPDX-License-Identifier: BSD-3-Clause */
/* The node table, what a request matches in it, and why a job is refused. */
#include <stdlib.h>

#include "fixture.h"
#include "main.h"
#include "match/refusal.h"

static struct settings settings;
static struct node_table table = {.settings = &settings};
static struct class_match *matches;
static struct sycldev_request *request;

/* gres is NULL for the one that the cards give. */
static void set_node(size_t index, const char *models, const char *gres)
{
    struct fixture_node node;

    fixture_node(&node, models);
    ck_assert_int_eq(node_table_set(&table, index,
                                    &(struct node_facts){.features = node.features,
                                                         .gres = gres != NULL ? gres : node.gres,
                                                         .has_registered = true},
                                    NULL),
                     0);
}

static void reset_table(size_t nodes)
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
    reset_table(1);
    set_node(0, matching_types[_i].models, matching_types[_i].gres);
    need_of(matching_types[_i].terms);
    ck_assert_str_eq(type_names_of(matches[table.class_of[0]].types), matching_types[_i].types);
}
END_TEST

START_TEST(a_sites_own_features_and_other_gres_do_not_split_a_class)
{
    struct fixture_node node;

    reset_table(2);
    fixture_node(&node, "b580");
    ck_assert_int_eq(node_table_set(&table, 0,
                                    &(struct node_facts){.features = node.features,
                                                         .gres = node.gres,
                                                         .has_registered = true},
                                    NULL),
                     0);
    text_append(node.features, sizeof(node.features), ",rack7");
    ck_assert_int_eq(node_table_set(&table, 1,
                                    &(struct node_facts){.features = node.features,
                                                         .gres = "nic:3,sycl:b580:1(S:0)",
                                                         .has_registered = true},
                                    NULL),
                     0);
    ck_assert_uint_eq(table.class_of[0], table.class_of[1]);
    ck_assert_str_eq(node_table_class(&table, 1)->types[0].name, "b580");
}
END_TEST

START_TEST(a_node_that_keeps_changing_does_not_grow_the_table)
{
    static const char *const models[] = {"a770", "b580", "max1550", "a770 b580", "h200"};

    reset_table(1);
    for (size_t index = 0; index < COUNT_OF(models); index++) {
        const uint64_t changes = table.changes;

        set_node(0, models[index], NULL);
        ck_assert_uint_eq(table.changes, changes + 1);
        set_node(0, models[index], NULL);
        ck_assert_uint_eq(table.changes, changes + 1);
    }
    ck_assert_uint_eq(table.class_count, 2);
}
END_TEST

START_TEST(like_cards_are_tested_once_for_all_classes_of_node)
{
    reset_table(3);
    set_node(0, "b580", NULL);
    set_node(1, "b580 b580", NULL);
    set_node(2, "a770 b580", NULL);
    ck_assert_uint_eq(table.card_id_count, 2);
}
END_TEST

/* With the edit in its token, a Max 1550 no longer meets the request. */
static const struct {
    const char *from, *to, *terms;
} token_edits[] = {
    {":max1550:", ":other:", "max1550"},
    {":gpu:", ":accelerator:", "type=gpu"},
    {":intel:", ":amd:", "vendor=intel"},
    {":pvc:", ":acm_g10:", "arch=pvc"},
    {":2t", ":3t", "tiles=2"},
    {"level_zero:1.6.", "level_zero:1.5.", "driver>=1.6"},
    {"-65520M", "-60000M", "backend=level_zero;mem>=60G"},
    {"-512cu", "-256cu", "backend=level_zero;cu>=512"},
    {"sg16.32", "sg32", "backend=level_zero;subgroup=16"},
    {":@z:", ":Other:", "platform=Level-Zero"},
    {"Max_1550", "Max_1551", "name=1550"},
};

START_TEST(cards_that_differ_in_one_value_are_tested_apart)
{
    struct fixture_node node;
    char edited[sizeof(node.features)] = "";

    fixture_node(&node, "max1550");
    const char *place = strstr(node.features, token_edits[_i].from);

    ck_assert_msg(place != NULL, "%s lacks %s", node.features, token_edits[_i].from);
    text_append(edited, sizeof(edited), "%.*s%s%s", (int)(place - node.features), node.features,
                token_edits[_i].to, place + strlen(token_edits[_i].from));
    reset_table(2);
    node_table_set(
        &table, 0,
        &(struct node_facts){.features = node.features, .gres = node.gres, .has_registered = true},
        NULL);
    node_table_set(
        &table, 1,
        &(struct node_facts){.features = edited, .gres = node.gres, .has_registered = true}, NULL);
    need_of(token_edits[_i].terms);
    ck_assert_pstr_eq(node_table_class(&table, 1)->fault, NULL);
    ck_assert_uint_eq(matches[table.class_of[0]].matching_units, 1);
    ck_assert_uint_eq(matches[table.class_of[1]].matching_units, 0);
}
END_TEST

static void set_mixed_cluster(void)
{
    reset_table(4);
    set_node(0, "a770 a770", NULL);
    set_node(1, "a770 b580", NULL);
    set_node(2, "max1550 max1550 cpu", NULL);
    ck_assert_int_eq(node_table_set(&table, 3,
                                    &(struct node_facts){.features = "sycl_v1:damaged",
                                                         .gres = "sycl:b580:1",
                                                         .has_registered = true},
                                    NULL),
                     0);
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
    {"vendor=amd", .reason = "has vendor=intel (node n3 was skipped: token"},
};

START_TEST(a_refusal_names_the_term_or_the_count_at_fault)
{
    sycldev_error error = {""};

    set_mixed_cluster();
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

START_TEST(a_host_device_is_taken_only_where_no_unit_matches)
{
    const struct node_filter all = {name_of, NULL};

    set_mixed_cluster();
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
    tcase_add_test(tests, a_sites_own_features_and_other_gres_do_not_split_a_class);
    tcase_add_test(tests, a_node_that_keeps_changing_does_not_grow_the_table);
    tcase_add_test(tests, like_cards_are_tested_once_for_all_classes_of_node);
    ADD_TABLE_TEST(tests, cards_that_differ_in_one_value_are_tested_apart, token_edits);
    ADD_TABLE_TEST(tests, a_refusal_names_the_term_or_the_count_at_fault, refusals);
    tcase_add_test(tests, a_host_device_is_taken_only_where_no_unit_matches);
    ADD_TABLE_TEST(tests, a_request_shows_whether_it_needs_a_gres, host_device_uses);
}
