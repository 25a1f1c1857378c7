/* SPDX-License-Identifier: BSD-3-Clause */
#include "main.h"
#include "slurm/site_settings.h"

static struct settings settings;
static sycldev_error error;

static void set_up(void)
{
    settings_init(&settings);
}

START_TEST(an_exclusion_applies_to_the_selected_node_only_if_it_is_listed)
{
    ck_assert_int_eq(settings_apply(&settings, "exclude=n[2-4],m1@gpu", &error), 0);
    site_settings_select_node(&settings, "n3");
    ck_assert(settings.excludes[0].applies);
    site_settings_select_node(&settings, "n1");
    ck_assert(!settings.excludes[0].applies);
}
END_TEST

START_TEST(an_exclusion_without_nodes_applies_to_any)
{
    ck_assert_int_eq(settings_apply(&settings, "exclude=gpu", &error), 0);
    site_settings_select_node(&settings, "n1");
    ck_assert(settings.excludes[0].applies);
}
END_TEST

START_TEST(a_node_is_outside_the_pilot_only_if_a_list_leaves_it_out)
{
    site_settings_select_node(&settings, "n1");
    ck_assert(!settings.is_outside_pilot);
    ck_assert_int_eq(settings_apply(&settings, "nodes=n[2-4],m1", &error), 0);
    site_settings_select_node(&settings, "n1");
    ck_assert(settings.is_outside_pilot);
    site_settings_select_node(&settings, "n3");
    ck_assert(!settings.is_outside_pilot);
}
END_TEST

START_TEST(an_exclusion_with_a_broken_list_applies_to_any_node)
{
    ck_assert_int_eq(settings_apply(&settings, "exclude=n[1@gpu", &error), 0);
    ck_assert_int_eq(site_settings_check(&settings, &error), -1);
    site_settings_select_node(&settings, "m7");
    ck_assert(settings.excludes[0].applies);
}
END_TEST

static const struct {
    const char *first, *second;
    int result;
} counting[] = {
    {"gres=gup", "unit=card", -1},
    {"gres=sycl", "unit=slice", -1},
    {"gres=gpu", "unit=slice", 0},
    {"gres=sycl", "exclude=n1@", 0},
};

START_TEST(only_gres_and_unit_decide_what_a_count_means)
{
    (void)settings_apply(&settings, counting[_i].first, NULL);
    (void)settings_apply(&settings, counting[_i].second, NULL);
    ck_assert_int_eq(site_settings_check_counting(&settings, &error), counting[_i].result);
}
END_TEST

static const struct {
    const char *word, *message;
} mistakes[] = {
    {"exclude=n[1@gpu", "setting \"exclude=n[1@...\": not a list of nodes"},
    {"nodes=n[1", "setting \"nodes=n[1\": not a list of nodes"},
    {"exclude=n9@aspect=fp46", "setting \"exclude=aspect=fp46\""},
};

START_TEST(lists_and_requests_are_checked_whichever_node_they_name)
{
    ck_assert_int_eq(settings_apply(&settings, mistakes[_i].word, &error), 0);
    ck_assert_int_eq(site_settings_check(&settings, &error), -1);
    ck_assert_contains(error.text, mistakes[_i].message);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, set_up, NULL);
    tcase_add_test(tests, an_exclusion_applies_to_the_selected_node_only_if_it_is_listed);
    tcase_add_test(tests, an_exclusion_without_nodes_applies_to_any);
    tcase_add_test(tests, a_node_is_outside_the_pilot_only_if_a_list_leaves_it_out);
    tcase_add_test(tests, an_exclusion_with_a_broken_list_applies_to_any_node);
    ADD_TABLE_TEST(tests, only_gres_and_unit_decide_what_a_count_means, counting);
    ADD_TABLE_TEST(tests, lists_and_requests_are_checked_whichever_node_they_name, mistakes);
}
