/* SPDX-License-Identifier: BSD-3-Clause */
/* sycl-gres nodes */
#include "cli/class_table.h"
#include "util/json.h"

static enum status report_no_match(const struct class_totals *list,
                                   const struct sycldev_request *request)
{
    const struct class_total *closest[MISSES_MAX];
    struct mismatch mismatch = {0};
    sycldev_error error;

    if (class_totals_closest(list, request, closest) > 0)
        mismatch = closest[0]->mismatch;
    mismatch_report(&mismatch, request, &error);
    return cli_fail(STATUS_UNMET, "%s", error.text);
}

static enum status report(const struct class_table *classes, const struct sycldev_request *request,
                          bool json)
{
    const size_t rows = class_table_rows(classes);

    if (json) {
        struct json_object *root = cli_need(json_object_new_object());

        class_table_put(classes, root);
        if (cli_print_json(root) != STATUS_GOOD)
            return STATUS_USAGE;
    } else if (rows > 0) {
        class_table_print(classes);
    }
    return rows > 0 ? STATUS_GOOD : report_no_match(&classes->list, request);
}

static enum status run(struct invocation *invocation)
{
    static const struct option options[] = {JSON_OPTION, COMMON_OPTIONS};
    struct cluster cluster;
    sycldev_error error;

    cli_next_option(invocation, "", options);
    if (invocation->argc - optind > 1)
        return cli_fail(STATUS_USAGE,
                        "nodes takes one request: join terms with ';' and quote them");
    const char *text = invocation->argv[optind];
    struct sycldev_request *request = request_parse(text, REQUEST_FOR_JOB, &error);

    if (request == NULL)
        return cli_fail(STATUS_USAGE, "%s", error.text);
    cluster_open(&cluster, &invocation->settings);

    const struct device_need need = {
        .request = request,
        .granularity = granularity_here(request, &invocation->settings),
        .host_device = true,
    };
    struct class_table classes = class_table_sum(&cluster, &need);

    classes.shows_all = text == NULL;
    const enum status status = report(&classes, request, invocation->json);

    class_totals_fini(&classes.list);
    cluster_fini(&cluster);
    sycldev_request_free(request);
    return status;
}

const struct command nodes_command = {
    .name = "nodes",
    .synopsis = "[REQUEST] [--json]",
    .summary = "show the cluster's classes of devices, and how many are free",
    .run = run,
};
