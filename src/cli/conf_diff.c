/* SPDX-License-Identifier: BSD-3-Clause */
/* sycl-gres conf --diff */
#include <stdlib.h>

#include "cli/conf.h"
#include "cli/node_line.h"
#include "slurm/controller.h"
#include "util/json.h"

struct report {
    struct json_object *differences; /* NULL for text */
    size_t count;
};

static void report_difference(struct report *report, const char *node, const char *field,
                              bool missing, struct span value)
{
    report->count++;
    if (!report->differences) {
        printf("%s: %c %s=%.*s\n", node, missing ? '+' : '-', field, SPAN_ARG(value));
        return;
    }

    struct json_object *item = json_put_object(report->differences, NULL);
    json_put_text(item, "node", node);
    json_put_text(item, "change", missing ? "add" : "remove");
    json_put_text(item, "field", field);
    json_put_span(item, "value", value);
}

/* Reports our items of one list that the other lacks. */
static void report_surplus(struct report *report, const char *node, bool is_gres, bool missing,
                           const char *list, const char *other)
{
    const struct span addresses = features_addresses(list);
    struct span rest = span_of(list);

    for (struct span item; span_next(&rest, ',', &item);)
        if (item.length && (is_gres || feature_is_ours(item)) && item.start != addresses.start &&
            !list_has_nocase(other, item))
            report_difference(report, node, is_gres ? "Gres" : "Features", missing, item);
}

static int compare_node(struct report *report, const struct conf_entry *entry, sycldev_error *error)
{
    struct node_record record;

    const int found = controller_read_node(&record, entry->name, error);
    if (found == 0)
        report_difference(report, entry->name, "NodeName", true, span_of(entry->name));
    if (found <= 0)
        return found;

    char *gres = gres_ours(record.gres);
    report_surplus(report, entry->name, true, false, gres, entry->gres);
    report_surplus(report, entry->name, true, true, entry->gres, gres);
    report_surplus(report, entry->name, false, false, record.features, entry->features);
    report_surplus(report, entry->name, false, true, entry->features, record.features);
    free(gres);
    node_record_fini(&record);
    return 0;
}

enum status conf_diff(const struct conf_entry *entries, size_t count, bool json)
{
    struct report report = {0};
    struct json_object *root = cli_need(json_object_new_object());
    sycldev_error error;

    if (json)
        report.differences = cli_need(json_put_array(root, "differences"));

    int result = controller_connect(&error);
    for (size_t i = 0; i < count && result == 0; i++)
        result = entries[i].done ? 0 : compare_node(&report, &entries[i], &error);

    enum status status = report.count ? STATUS_UNMET : STATUS_GOOD;
    if (result < 0)
        status = cli_fail(STATUS_USAGE, "%s", error.text);
    else if (json && cli_print_json(json_object_get(root)) != STATUS_GOOD)
        status = STATUS_USAGE;
    json_object_put(root);
    return status;
}
