/* SPDX-License-Identifier: BSD-3-Clause */
/* Each unit test program defines add_tests; main.c runs them. */
#ifndef TESTS_UNIT_MAIN_H
#define TESTS_UNIT_MAIN_H

#include <check.h>
#include <string.h>

void add_tests(TCase *tests);

/* Runs the test once for each row, with _i as the row's index. */
#define ADD_TABLE_TEST(tests, test, table)                                                         \
    tcase_add_loop_test(tests, test, 0, sizeof(table) / sizeof((table)[0]))

#define ck_assert_contains(text, part)                                                             \
    ck_assert_msg(strstr(text, part) != NULL, "\"%s\" lacks \"%s\"", text, part)

#endif
