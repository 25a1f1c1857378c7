/* SPDX-License-Identifier: BSD-3-Clause */
#include <stdlib.h>

#include "config/hosts.h"
#include "main.h"
#include "util/error.h"

/* Each is older than the next. */
static const char *const versions[] = {
    "",
    "1",
    "1.3.28454",
    "1.6",
    "1.6.9",
    "1.6.33578",
    "1.6.33578+9",
    "1.6.33578+42",
    "1.15.38308+1",
    "24.05.28454.6",
    "24.48.31907.7",
    "2021.13.11.0.23_160000",
    "2021.13.11.0.23_160001",
    "2024.18.6.0.02_160000",
    "99999999999999999999998",
    "99999999999999999999999",
};

START_TEST(versions_are_in_natural_order)
{
    for (size_t a = 0; a < COUNT_OF(versions); a++) {
        for (size_t b = 0; b < COUNT_OF(versions); b++) {
            const int order = natural_compare(span_of(versions[a]), span_of(versions[b]));
            ck_assert_msg(COMPARE(order, 0) == COMPARE(a, b), "%s, %s", versions[a], versions[b]);
        }
    }
    ck_assert_int_eq(natural_compare(span_of("24.05"), span_of("24.5")), 0);
}
END_TEST

START_TEST(numbers_stop_at_their_limit)
{
    uint64_t number = 0;
    ck_assert(span_number(span_of("18446744073709551615"), UINT64_MAX, &number));
    ck_assert_uint_eq(number, UINT64_MAX);
    ck_assert(!span_number(span_of("18446744073709551616"), UINT64_MAX, &number));
    ck_assert(!span_number(span_of("11"), 10, &number));
    ck_assert(!span_number(span_of(""), 10, &number));
    ck_assert(!span_number(span_of("+1"), 10, &number));
}
END_TEST

START_TEST(a_message_is_one_harmless_line)
{
    sycldev_error error;
    error_write(&error, "%s", "a\nb\033[2J%n");
    error_prefix(&error, "in %s", "x\ry");
    ck_assert_str_eq(error.text, "in x y: a b?[2J%n");
}
END_TEST

static const struct {
    const char *list, *name;
    bool contained;
} memberships[] = {
    {"n1", "n1", true},
    {"n1", "n10", false},
    {"n[1-10]", "n10", true},
    {"n[1-10]", "n01", false},
    {"n[01-10]", "n01", true},
    {"n[01-10]", "n1", false},
    {"a,n[1,3-4],b", "n3", true},
    {"a,n[1,3-4],b", "n2", false},
    {"a,n[1,3-4],b", "b", true},
    {"r[1-2]n[8-9]x", "r2n9x", true},
    {"r[1-2]n[8-9]x", "r2n9", false},
    {"n1[0-5]", "n15", true},
    {"/dev/dri/renderD[128-129]", "/dev/dri/renderD129", true},
};

START_TEST(host_lists_hold_their_names)
{
    ck_assert_int_eq(hosts_contain(span_of(memberships[_i].list), memberships[_i].name),
                     memberships[_i].contained);
}
END_TEST

START_TEST(malformed_host_lists_are_refused)
{
    static const char *const lists[] = {"",     "n[", "n[1",  "n[]", "n[2-1]",
                                        "n[a]", "n]", "a,,b", "a b", "n[1-]"};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        ck_assert_msg(!hosts_are_valid(span_of(lists[i])), "%s", lists[i]);
}
END_TEST

static bool collect(const char *name, void *names)
{
    return text_append(names, 128, "%s ", name);
}

START_TEST(names_fold_and_expand)
{
    const char *names[] = {"n10",  "login", "n9", "g02", "n1", "g01",
                           "g099", "g100",  "n8", "x7",  "n"};
    char expanded[128] = "";

    char *folded = hosts_fold(names, COUNT_OF(names));
    ck_assert_str_eq(folded, "g[01-02,099-100],login,n,n[1,8-10],x7");
    ck_assert(hosts_each(span_of(folded), collect, expanded));
    ck_assert_str_eq(expanded, "g01 g02 g099 g100 login n n1 n8 n9 n10 x7 ");
    ck_assert(!hosts_each(span_of("n[1-999999999]"), collect, expanded));
    free(folded);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, versions_are_in_natural_order);
    tcase_add_test(tests, numbers_stop_at_their_limit);
    tcase_add_test(tests, a_message_is_one_harmless_line);
    ADD_TABLE_TEST(tests, host_lists_hold_their_names, memberships);
    tcase_add_test(tests, malformed_host_lists_are_refused);
    tcase_add_test(tests, names_fold_and_expand);
}
