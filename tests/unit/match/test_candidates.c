/* SPDX-License-Identifier: BSD-3-Clause */
/* What the select wrapper lets Slurm see. */
#include "fixture.h"
#include "inventory/models.h"
#include "main.h"
#include "match/candidates.h"

enum {
    NODES_MAX = 3
};

static struct settings settings;
static struct node_table table = {.settings = &settings};
static struct candidates candidates;
static size_t node_count;

static void set_up(void)
{
    settings_init(&settings);
    node_count = 0;
    ck_assert_int_eq(node_table_reset(&table, NODES_MAX, NULL), 0);
}

static void clean_up(void)
{
    candidates_fini(&candidates);
    node_table_fini(&table);
}

static void add_node(const char *models)
{
    struct fixture_node node;

    fixture_node(&node, models);
    ck_assert_int_eq(node_table_set(&table, node_count++,
                                    &(struct node_facts){.features = node.features,
                                                         .gres = node.gres,
                                                         .has_registered = true},
                                    NULL),
                     0);
}

static void ask(const char *terms, enum device_source source, unsigned least_units)
{
    struct sycldev_request *request = terms != NULL ? fixture_request(terms) : NULL;

    candidates = (struct candidates){.table = &table, .source = source, .least_units = least_units};
    ck_assert_int_eq(candidates_init(&candidates, request, (struct device_granularity){0}, NULL),
                     0);
    sycldev_request_free(request);
}

/* For each node, "[the types that Slurm sees]" or "hidden". */
static const char *shown(enum device_set set)
{
    static char text[TEXT_MAX];

    text[0] = '\0';
    candidates_show(&candidates, set);
    for (size_t node = 0; node < node_count; node++) {
        const struct class_candidates *own = &candidates.classes[table.class_of[node]];
        const struct node_class *class = node_table_class(&table, node);
        char types[TEXT_MAX] = "";

        for (size_t type = 0; type < class->type_count; type++)
            if (types_have(own->shown_types, type))
                text_append(types, sizeof(types), " %s", class->types[type].name);
        if (own->is_shown)
            text_append(text, sizeof(text), " [%s]", types + 1);
        else
            text_append(text, sizeof(text), " hidden");
    }
    return text + 1;
}

START_TEST(only_matching_types_are_shown)
{
    add_node("a770 b580");
    add_node("a770");
    ask("fp64", FROM_GRES, 1);
    ck_assert_str_eq(shown(ALL_DEVICES), "[b580] hidden");
    ck_assert(!candidates_set_is_narrower(&candidates, DISCRETE_CARDS));
}
END_TEST

START_TEST(without_a_request_every_type_is_shown)
{
    add_node("uhd770 b580");
    ask(NULL, FROM_GRES, 0);
    ck_assert_str_eq(shown(DISCRETE_CARDS), "[uhd770 b580]");
}
END_TEST

START_TEST(discrete_cards_come_first)
{
    add_node("uhd770 a770 b580");
    ask("gpu", FROM_GRES, 1);
    ck_assert(candidates_set_is_narrower(&candidates, DISCRETE_CARDS));
    ck_assert_str_eq(shown(DISCRETE_CARDS), "[a770 b580]");
    ck_assert_str_eq(shown(ALL_CARDS), "[uhd770 a770 b580]");
}
END_TEST

START_TEST(each_matching_type_is_listed_once)
{
    add_node("a770 b580");
    add_node("b580 max1550");
    ask("fp64", FROM_GRES, 1);
    ck_assert_uint_eq(candidates.type_count, 2);
    ck_assert_str_eq(candidates.types[0]->name, "b580");
    ck_assert_str_eq(candidates.types[1]->name, "max1550");
}
END_TEST

START_TEST(a_barred_type_is_hidden_on_all_nodes_until_it_is_allowed_again)
{
    add_node("uhd770 a770 b580");
    add_node("a770");
    ask("gpu", FROM_GRES, 1);
    candidates_bar_type(&candidates, gres_type_hash("a770"));
    ck_assert_str_eq(shown(ALL_DEVICES), "[uhd770 b580] hidden");
    candidates_unbar_types(&candidates);
    ck_assert_str_eq(shown(ALL_DEVICES), "[uhd770 a770 b580] [a770]");
}
END_TEST

START_TEST(nodes_are_spared_only_if_they_have_enough_for_the_later_component)
{
    add_node("max1550 max1550");
    add_node("max1550");
    ask("fp64", FROM_GRES, 1);
    ck_assert(
        !candidates_spare_nodes(&candidates, &(struct job_request){.count = 3, .terms = "fp64"}));
    ck_assert(
        candidates_spare_nodes(&candidates, &(struct job_request){.count = 2, .terms = "fp64"}));
    ck_assert_str_eq(shown(ALL_DEVICES), "hidden [max1550]");
    candidates_unspare_nodes(&candidates);
    ck_assert_str_eq(shown(ALL_DEVICES), "[max1550] [max1550]");
}
END_TEST

START_TEST(a_whole_node_needs_enough_matching_units)
{
    settings.gres = GRES_NONE;
    add_node("a770 b580");
    add_node("a770 b580 b580");
    ask("fp64", FROM_WHOLE_NODE, 2);
    ck_assert_str_eq(shown(DISCRETE_CARDS), "hidden [a770 b580]");
}
END_TEST

START_TEST(a_host_device_is_the_last_resort)
{
    settings.gres = GRES_NONE;
    add_node("a770 b580 cpu");
    ask("type=gpu,cpu;fp64", FROM_WHOLE_NODE, 2);
    ck_assert_str_eq(shown(ALL_CARDS), "hidden");
    ck_assert_str_eq(shown(ALL_DEVICES), "[a770 b580]");
}
END_TEST

START_TEST(a_job_without_a_gres_needs_a_host_device)
{
    add_node("b580");
    add_node("b580 cpu");
    ask("type=gpu,cpu", FROM_HOST, 1);
    ck_assert_str_eq(shown(ALL_DEVICES), "hidden [b580]");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, set_up, clean_up);
    tcase_add_test(tests, only_matching_types_are_shown);
    tcase_add_test(tests, without_a_request_every_type_is_shown);
    tcase_add_test(tests, discrete_cards_come_first);
    tcase_add_test(tests, each_matching_type_is_listed_once);
    tcase_add_test(tests, a_barred_type_is_hidden_on_all_nodes_until_it_is_allowed_again);
    tcase_add_test(tests, nodes_are_spared_only_if_they_have_enough_for_the_later_component);
    tcase_add_test(tests, a_whole_node_needs_enough_matching_units);
    tcase_add_test(tests, a_host_device_is_the_last_resort);
    tcase_add_test(tests, a_job_without_a_gres_needs_a_host_device);
}
