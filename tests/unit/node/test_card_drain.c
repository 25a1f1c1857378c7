/* SPDX-License-Identifier: BSD-3-Clause */
#include <stdlib.h>

#include "main.h"
#include "node/card_drain.h"

#define FIRST "sycl_drain{index=0 pci=0000:10:00.0 reason=fan}"
#define SECOND "sycl_drain{index=1 pci=0000:20:00.0 reason=fan}"

static const struct {
    const char *comment;
    const char *report; /* its units and addresses, or NULL */
    const char *drained;
} drains[] = {
    {NULL, "u+u,pci:10+20", ""},
    {"rack 7 " SECOND, "u+u,pci:10+20", "1"},
    {FIRST " " SECOND, "u+u,pci:10+20", "0 1"},
    /* The address wins where the node's cards have new numbers. */
    {SECOND, "u+u,pci:20+30", "0"},
    {SECOND, "u+u,pci:10+30", ""},
    {SECOND, "u+u+u+u,pci:10+10+20+20", "2 3"},
    {SECOND, "u+u,pci:+", "1"},
    {SECOND, NULL, "1"},
    {"sycl_drain{index=3 reason=}", "u+u+u+u,pci:10+10+20+20", "2 3"},
    {"sycl_drain{later=key INDEX=1 reason=x}", NULL, "1"},
    {"sycl_drain{index=0 sycl_drain{index=1}", NULL, "1"},
    {"sycl_drain{index=256} sycl_drain{} sycl_drain{index=0", NULL, ""},
};

START_TEST(a_comment_names_the_drained_indices)
{
    char text[TEXT_MAX] = "", indices[TEXT_MAX] = "";
    struct node_report report;

    text_append(text, sizeof(text), "sycl_report_v1,units:%s", text_or_empty(drains[_i].report));
    ck_assert_int_eq(node_report_parse_units(&report, text, NULL), 0);

    const struct gres_bitmap units =
        card_drains_units(drains[_i].comment, drains[_i].report != NULL ? &report : NULL);

    for (size_t index = 0; index < UNITS_MAX; index++)
        if (units.set[index])
            text_append(indices, sizeof(indices), "%s%zu", indices[0] != '\0' ? " " : "", index);
    ck_assert_str_eq(indices, drains[_i].drained);
}
END_TEST

static const struct {
    const char *before, *after;
} removals[] = {
    {FIRST, ""},
    {"mine " FIRST, "mine"},
    {"mine  " FIRST, "mine "},
    {FIRST " " SECOND, SECOND},
    {"a " FIRST " b " FIRST " c", "a b c"},
    {"a " SECOND, "a " SECOND},
};

START_TEST(a_resume_removes_only_its_own_drain)
{
    char *comment = card_drains_remove(removals[_i].before, NULL, &(struct card_drain){.index = 0});

    ck_assert_str_eq(comment, removals[_i].after);
    free(comment);
}
END_TEST

START_TEST(a_reason_of_any_bytes_reads_back)
{
    struct card_drain drain = {.index = 7, .resumes_itself = true}, read;

    for (size_t byte = 1; byte < DRAIN_REASON_MAX; byte++)
        drain.reason[byte - 1] = (char)byte;
    char *comment = card_drains_add("mine", NULL, &drain);

    ck_assert_ptr_null(strchr(comment, '\n'));
    ck_assert(card_drains_find(comment, NULL, 7, &read));
    ck_assert_str_eq(read.reason, drain.reason);
    ck_assert(read.resumes_itself);
    free(comment);
}
END_TEST

void add_tests(TCase *tests)
{
    ADD_TABLE_TEST(tests, a_comment_names_the_drained_indices, drains);
    ADD_TABLE_TEST(tests, a_resume_removes_only_its_own_drain, removals);
    tcase_add_test(tests, a_reason_of_any_bytes_reads_back);
}
