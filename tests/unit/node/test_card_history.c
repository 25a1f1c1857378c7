/* SPDX-License-Identifier: BSD-3-Clause */
#include <stdlib.h>
#include <unistd.h>

#include "main.h"
#include "node/card_history.h"
#include "util/file.h"

#define STORED SOURCE_DIR "/tests/stored/1.1/sycl_health"

enum {
    OLDER_FAILURE = 1767160000,
    DAY = 24 * 60 * 60,
};

static struct card_history history;

START_TEST(the_history_of_release_1_1_is_read)
{
    card_history_read(&history, STORED);
    const struct card_past *twice = card_history_find(&history, "0000:3a:00.0", 0);
    const struct card_past *once = card_history_find(&history, "0000:9a:00.0", 1);

    ck_assert(!card_history_find(&history, "", 3)->has_errors);
    ck_assert_uint_eq(history.count, 3);
    ck_assert(history.probe_has_failed && twice->has_errors);
    ck_assert_uint_eq(twice->errors.counts[COUNTER_AER], 2);
    ck_assert_uint_eq(twice->errors.counts[COUNTER_RAS], 5);
    ck_assert(card_past_is_last_failure(twice, OLDER_FAILURE + DAY - 1));
    ck_assert(!card_past_is_last_failure(twice, OLDER_FAILURE + DAY));
    ck_assert(!card_past_is_last_failure(once, OLDER_FAILURE + DAY - 1));
}
END_TEST

START_TEST(a_history_is_written_as_it_was_read)
{
    char path[] = "/tmp/sycl_health.XXXXXX";

    close(mkstemp(path));
    card_history_read(&history, STORED);
    ck_assert_int_eq(card_history_write(&history, path, NULL), 0);
    char *stored = file_read(STORED, PATH_MAX, NULL), *written = file_read(path, PATH_MAX, NULL);

    unlink(path);
    ck_assert_str_eq(written, stored);
    free(stored);
    free(written);
}
END_TEST

static const struct {
    struct fatal_errors before, now;
    const char *risen;
} counts[] = {
    {{{2, 5}}, {{2, 5}}, NULL},  {{{2, 5}}, {{3, 5}}, "PCIe"},
    {{{0, 0}}, {{0, 1}}, "RAS"}, {{{2, 5}}, {{0, 0}}, NULL}, /* a boot */
    {{{2, 5}}, {{2, 1}}, "RAS"}, /* a new load of the driver, and then an error */
};

START_TEST(only_a_new_error_is_a_rise)
{
    ck_assert_pstr_eq(fatal_errors_risen(&counts[_i].before, &counts[_i].now), counts[_i].risen);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, the_history_of_release_1_1_is_read);
    tcase_add_test(tests, a_history_is_written_as_it_was_read);
    ADD_TABLE_TEST(tests, only_a_new_error_is_a_rise, counts);
}
