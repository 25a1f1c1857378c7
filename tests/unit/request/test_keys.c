/* SPDX-License-Identifier: BSD-3-Clause */
/* What each key of the request language needs, so that a new one cannot be left half done. */
#include <stdlib.h>

#include "main.h"
#include "request/terms.h"
#include "util/file.h"

static void assert_file_has_term(const char *path, const char *key)
{
    char *text = file_read(path, 1 << 20, NULL);
    char equal[WORD_MAX] = "";
    char at_least[WORD_MAX] = "";

    ck_assert_ptr_nonnull(text);
    text_append(equal, sizeof(equal), "%s=", key);
    text_append(at_least, sizeof(at_least), "%s>=", key);
    ck_assert_msg(strstr(text, equal) != NULL || strstr(text, at_least) != NULL, "%s lacks %s",
                  path, key);
    free(text);
}

START_TEST(each_key_has_a_row_in_the_table)
{
    const bool is_special = _i == KEY_ASPECT || _i == KEY_SUBGROUP || _i == KEY_HIERARCHY;

    ck_assert_ptr_nonnull(keys[_i].name);
    ck_assert_int_eq(key_parse(span_of(keys[_i].name), NULL), _i);
    ck_assert(is_special || (keys[_i].text != NULL) != (keys[_i].quantity != NULL));
}
END_TEST

START_TEST(each_key_is_in_the_man_page)
{
    assert_file_has_term(SOURCE_DIR "/doc/man/sycl-request.7", keys[_i].name);
}
END_TEST

START_TEST(each_key_that_takes_a_list_is_in_the_completion)
{
    for (size_t key = 0; key < KEY_COUNT; key++)
        if (keys[key].quantity == NULL)
            assert_file_has_term(SOURCE_DIR "/etc/completion/sycl-gres", keys[key].name);
}
END_TEST

void add_tests(TCase *tests)
{
    ADD_TABLE_TEST(tests, each_key_has_a_row_in_the_table, keys);
    ADD_TABLE_TEST(tests, each_key_is_in_the_man_page, keys);
    tcase_add_test(tests, each_key_that_takes_a_list_is_in_the_completion);
}
