/* SPDX-License-Identifier: BSD-3-Clause */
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
    const char *haystack, *needle;
    bool is_contained;
} searches[] = {
    {"Intel(R) Arc(TM)", "ARC", true},
    {"Arc", "Intel Arc", false},
    {"Arc", "arc", true},
    {"Arc", "", true},
    {"", "a", false},
    {"a[b", "{", false},
};

START_TEST(a_search_ignores_only_the_case_of_letters)
{
    ck_assert_int_eq(
        span_contains_nocase(span_of(searches[_i].haystack), span_of(searches[_i].needle)),
        searches[_i].is_contained);
}
END_TEST

START_TEST(a_search_ends_with_the_span)
{
    ck_assert(!span_contains_nocase(span_cut(span_of("level_zero"), 9), span_of("zero")));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, versions_are_in_natural_order);
    tcase_add_test(tests, numbers_stop_at_their_limit);
    tcase_add_test(tests, a_message_is_one_harmless_line);
    ADD_TABLE_TEST(tests, a_search_ignores_only_the_case_of_letters, searches);
    tcase_add_test(tests, a_search_ends_with_the_span);
}
