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

START_TEST(a_missing_array_has_no_elements)
{
    JSON_FOR_EACH (element, NULL, "words")
        ck_abort();
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_document_is_written_with_all_its_members);
    tcase_add_test(tests, a_missing_array_has_no_elements);
}
