/* SPDX-License-Identifier: BSD-3-Clause */
/* A node's report, and on a second line its Comment, as the controller takes them. */
#include "fuzz.h"
#include "match/node_table.h"
#include "node/card_drain.h"

static void check_class(const struct node_class *class)
{
    const unsigned all = node_class_all_types(class);

    fuzz_require(class->type_count <= CLASS_TYPES_MAX);
    fuzz_require(node_class_units_in_service(class, all) <= node_class_units(class, all));
    for (size_t index = 0; index < class->unit_count; index++)
        fuzz_require(class->type_of_unit[index] < class->type_count);
}

static void check_drain(const char *comment)
{
    struct card_drain drain = {.index = 1}, read;

    TEXT_COPY(drain.reason, comment);
    char *drained = card_drains_add(comment, NULL, &drain);

    fuzz_require(card_drains_find(drained, NULL, 1, &read));
    free(drained);
}

void fuzz_text(char *text)
{
    static const char *const lists[] = {"sycl:2", "sycl:a770:1,sycl:b580:1", "sycl:max1550:3"};
    struct sycldev_request *request = request_parse("fp64", REQUEST_FOR_JOB, NULL);
    char *comment = strchr(text, '\n');
    struct settings settings;
    struct node_table table = {.settings = &settings};

    if (comment != NULL) {
        *comment++ = '\0';
        check_drain(comment);
    }
    settings_init(&settings);
    fuzz_require(node_table_reset(&table, COUNT_OF(lists), NULL) == 0);
    for (size_t node = 0; node < COUNT_OF(lists); node++) {
        const struct node_facts facts = {
            .gres = lists[node], .comment = comment, .report = node_report_find(text)};

        fuzz_require(node_table_set(&table, node, &facts, NULL) == 0);
        check_class(node_table_class(&table, node));
    }
    free(node_table_match(&table, request, (struct device_granularity){0}));
    node_table_fini(&table);
    sycldev_request_free(request);
}
