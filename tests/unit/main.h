/* SPDX-License-Identifier: BSD-3-Clause */
/* Each unit test program defines add_tests; main.c runs them. */
#ifndef TESTS_UNIT_MAIN_H
#define TESTS_UNIT_MAIN_H

#include <check.h>
#include <string.h>

void add_tests(TCase *tests);

#define ck_assert_contains(text, part)                                                             \
    ck_assert_msg(strstr(text, part) != NULL, "\"%s\" lacks \"%s\"", text, part)

#endif
