/* SPDX-License-Identifier: BSD-3-Clause */
#include "main.h"
#include "util/json.h"

START_TEST(a_document_is_written_with_all_its_members)
{
    struct json_object *document = json_object_new_object();

    json_put_span(json_put_array(document, "words"), NULL, span_cut(span_of("tiles"), 4));
    json_put_null(document, "mask");
    ck_assert_str_eq(json_write_line(document), "{\"words\":[\"tile\"],\"mask\":null}");
    json_object_put(document);
}
END_TEST

static const struct {
    const char *text, *json;
} texts[] = {
    {"n\xe9ud", "[\"n?ud\"]"},
    {"\xc3\xa9 \xe2\x82\xac \xf0\x9f\x98\x80", "[\"\xc3\xa9 \xe2\x82\xac \xf0\x9f\x98\x80\"]"},
    {"cut \xe2\x82", "[\"cut ??\"]"},
    {"\xc0\xaf \xed\xa0\x80 \xf4\x90\x80\x80 \xff", "[\"?? ??? ???? ?\"]"},
};

START_TEST(bytes_that_are_not_utf8_become_question_marks)
{
    struct json_object *document = json_object_new_array();

    json_put_text(document, NULL, texts[_i].text);
    ck_assert_str_eq(json_write_line(document), texts[_i].json);
    json_object_put(document);
}
END_TEST

START_TEST(a_missing_array_has_no_elements)
{
    JSON_FOR_EACH (element, NULL, "words")
        ck_abort();
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_document_is_written_with_all_its_members);
    ADD_TABLE_TEST(tests, bytes_that_are_not_utf8_become_question_marks, texts);
    tcase_add_test(tests, a_missing_array_has_no_elements);
}
