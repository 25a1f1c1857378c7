/* SPDX-License-Identifier: BSD-3-Clause */
#include <stdlib.h>

#include "main.h"
#include "match/saved_reports.h"

static const char *names[] = {"n0", "n1", "n2"};
static struct saved_reports saved;

static size_t find_node(const char *name)
{
    const int index = span_find(span_of(name), names, COUNT_OF(names));

    return index >= 0 ? (size_t)index : SIZE_MAX;
}

static void start(void)
{
    saved_reports_fini(&saved);
    ck_assert_int_eq(saved_reports_index(&saved, COUNT_OF(names), find_node), 0);
}

static void note(size_t node, const char *report, bool is_complete)
{
    ck_assert_int_eq(saved_reports_set(&saved, node, names[node], report, is_complete), 0);
}

START_TEST(the_last_complete_report_outlasts_a_fault_and_a_restart)
{
    start();
    note(0, "whole", true);
    note(0, "faulty", false);
    note(2, "whole", true);
    char *file = saved_reports_format(&saved);

    start();
    ck_assert_int_eq(saved_reports_parse(&saved, file, find_node, NULL), 0);
    ck_assert_str_eq(saved_reports_latest(&saved, 0, "n0"), "faulty");
    ck_assert_str_eq(saved_reports_complete(&saved, 0, "n0"), "whole");
    ck_assert_ptr_null(saved_reports_latest(&saved, 1, "n1"));
    ck_assert_str_eq(saved_reports_latest(&saved, 2, "n2"), "whole");
    free(file);
}
END_TEST

START_TEST(the_same_report_again_is_no_change)
{
    start();
    note(0, "whole", true);
    saved.is_changed = false;
    note(0, "whole", true);
    ck_assert(!saved.is_changed);
}
END_TEST

START_TEST(reports_follow_their_nodes_to_new_indices)
{
    start();
    note(0, "first", true);
    note(1, "second", true);
    names[0] = "n1";
    names[1] = "new";
    ck_assert_ptr_null(saved_reports_latest(&saved, 1, "new"));
    ck_assert_int_eq(saved_reports_index(&saved, COUNT_OF(names), find_node), 0);
    ck_assert_str_eq(saved_reports_latest(&saved, 0, "n1"), "second");
    char *file = saved_reports_format(&saved);

    ck_assert_ptr_null(strstr(file, "first"));
    free(file);
}
END_TEST

START_TEST(a_file_with_any_byte_changed_or_cut_short_gives_nothing)
{
    start();
    note(0, "whole", true);
    char *file = saved_reports_format(&saved);

    start();
    for (size_t at = 0; file[at] != '\0'; at++) {
        char changed[256], cut[256];

        TEXT_COPY(changed, file);
        TEXT_COPY(cut, file);
        changed[at] ^= 1;
        cut[at] = '\0';
        ck_assert_int_eq(saved_reports_parse(&saved, changed, find_node, NULL), -1);
        ck_assert_int_eq(saved_reports_parse(&saved, cut, find_node, NULL), -1);
    }
    ck_assert_ptr_null(saved_reports_latest(&saved, 0, "n0"));
    free(file);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, the_last_complete_report_outlasts_a_fault_and_a_restart);
    tcase_add_test(tests, the_same_report_again_is_no_change);
    tcase_add_test(tests, reports_follow_their_nodes_to_new_indices);
    tcase_add_test(tests, a_file_with_any_byte_changed_or_cut_short_gives_nothing);
}
