/* SPDX-License-Identifier: BSD-3-Clause */
/* sycl-gres nodes: the cluster's device classes, and how many units of each are free. */
#include "cli/classes.h"

static void print_text(struct json_object *result)
{
    struct table *table = classes_table_new(result);

    table_print(table);
    table_free(table);
}

static enum status report_no_match(const struct class_totals *totals,
                                   const struct sycldev_request *request)
{
    struct mismatch mismatch = {0};
    sycldev_error error;

    for (size_t i = 0; i < totals->count; i++)
        mismatch_merge(&mismatch, request, &totals->totals[i].mismatch);
    mismatch_report(&mismatch, request, &error);
    return cli_fail(STATUS_UNMET, "%s", error.text);
}

static enum status run(struct invocation *invocation)
{
    static const struct option options[] = {JSON_OPTION, COMMON_OPTIONS};

    cli_next_option(invocation, "", options);

    struct sycldev_request *request = cli_read_request(invocation, REQUEST_FOR_JOB);
    const bool shows_all = optind == invocation->argc;
    const struct device_need need = {
        .request = request,
        .granularity = cli_job_granularity(request, &invocation->settings),
        .host_device = true,
    };
    struct cluster_state cluster;
    struct class_totals totals;

    cli_load_cluster(&cluster, invocation);
    classes_sum(&totals, &cluster, &need);

    struct json_object *result = json_object_new_object();
    const size_t shown = classes_put(result, &cluster, &totals, need.granularity, shows_all);

    cli_print_result(invocation, result, print_text);

    const enum status status = shown > 0 ? STATUS_GOOD : report_no_match(&totals, request);

    class_totals_fini(&totals);
    cluster_state_fini(&cluster);
    sycldev_request_free(request);
    return status;
}

const struct command nodes_command = {
    .name = "nodes",
    .synopsis = "[REQUEST] [--json]",
    .summary = "show the cluster's device classes, and how many units are free",
    .slurm_use = USES_CONTROLLER,
    .run = run,
};
