/* SPDX-License-Identifier: BSD-3-Clause */
#include <stdlib.h>

#include "main.h"
#include "slurm/host_list.h"

static sycldev_error error;

static const struct {
    const char *list, *name;
    bool has_it;
} memberships[] = {
    {"n1", "n1", true},           {"n1", "n10", false},
    {"n[1-10]", "n10", true},     {"n[1-10]", "n01", false},
    {"n[01-10]", "n01", true},    {"n[01-10]", "n1", false},
    {"a,n[1,3-4],b", "n3", true}, {"a,n[1,3-4],b", "n2", false},
    {"a,n[1,3-4],b", "b", true},  {"r[1-2]n[8-9]", "r2n9", true},
    {"n1[0-5]", "n15", true},
};

START_TEST(a_list_has_its_names_and_no_others)
{
    struct hostlist *list = host_list_new(memberships[_i].list, &error);

    ck_assert_msg(list != NULL, "%s", error.text);
    ck_assert_int_eq(host_list_has(list, memberships[_i].name), memberships[_i].has_it);
    host_list_free(list);
}
END_TEST

static const char *const malformed[] = {"n[", "n[1", "n[]", "n[2-1]", "n[a]", "n[1-999999999]"};

START_TEST(a_malformed_list_is_refused)
{
    ck_assert_ptr_null(host_list_new(malformed[_i], &error));
    ck_assert_contains(error.text, "not a list of nodes");
}
END_TEST

START_TEST(a_short_list_of_too_many_nodes_is_refused)
{
    ck_assert_ptr_null(host_list_new("a[1-999]b[1-999]c[1-2]", &error));
    ck_assert_str_eq(error.text, "the list has more than 131072 nodes");
}
END_TEST

START_TEST(a_list_that_is_too_long_is_refused)
{
    static char text[HOST_LIST_LENGTH_MAX + 2];

    memset(text, 'n', sizeof(text) - 1);
    ck_assert_ptr_null(host_list_new(text, &error));
    ck_assert_contains(error.text, "longer than 65536 characters");
}
END_TEST

START_TEST(names_are_sorted_and_folded_into_ranges)
{
    const char *names[] = {"n10", "login", "n9", "g02", "n1", "g01", "n8", "x7"};
    char *folded = host_list_fold(names, COUNT_OF(names));

    ck_assert_str_eq(folded, "g[01-02],login,n[1,8-10],x7");
    free(folded);
}
END_TEST

START_TEST(no_names_fold_into_empty_text)
{
    char *folded = host_list_fold(NULL, 0);

    ck_assert_str_eq(folded, "");
    free(folded);
}
END_TEST

void add_tests(TCase *tests)
{
    ADD_TABLE_TEST(tests, a_list_has_its_names_and_no_others, memberships);
    ADD_TABLE_TEST(tests, a_malformed_list_is_refused, malformed);
    tcase_add_test(tests, a_short_list_of_too_many_nodes_is_refused);
    tcase_add_test(tests, a_list_that_is_too_long_is_refused);
    tcase_add_test(tests, names_are_sorted_and_folded_into_ranges);
    tcase_add_test(tests, no_names_fold_into_empty_text);
}
