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

static const struct {
    const char *word, *message;
} mistakes[] = {
    {"exclude=n[1@gpu", "setting \"exclude=n[1@...\": not a list of nodes"},
    {"exclude=n9@aspect=fp46", "setting \"exclude=aspect=fp46\""},
};

START_TEST(an_exclusion_for_other_nodes_is_checked_too)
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
    ADD_TABLE_TEST(tests, an_exclusion_for_other_nodes_is_checked_too, mistakes);
}
