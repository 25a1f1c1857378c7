/* SPDX-License-Identifier: BSD-3-Clause */
#include "selection.h"

#include <stdlib.h>

#include "node/gres_mode.h"
#include "slurm/job_record.h"
#include "stages.h"

/* After a restart, Slurm can offer a node before it has registered, and grant no device there. */
static bool awaits_registration(const struct selection *selection, size_t index)
{
    const struct node_record_head *node = node_record_table_ptr[index];
    const struct gres_node_state_head *gres =
        node != NULL && selection->gres != NULL ? node_record_gres(node, selection->gres->gres_name)
                                                : NULL;

    return gres != NULL && gres->type_cnt > 0 &&
           (gres->topo_cnt == 0 || !SLURM_USES_SAVED_GRES_TOPOLOGY) &&
           gres->gres_cnt_found == NO_VAL64 &&
           (node->node_state & (NODE_STATE_POWERED_DOWN | NODE_STATE_POWERING_UP)) == 0;
}

/* Returns 1 if the job must be tested again since a chosen node is not as it seemed, 0 or -1. */
static int check_chosen_nodes(struct selection *selection, bitstr_t *chosen, sycldev_error *error)
{
    const size_t count = selection->records.table.node_count;
    bool changed = false, unregistered = false;

    for (size_t node = 0; node < count; node++) {
        if (!has_node(chosen, node))
            continue;
        const int result = node_records_read(&selection->records, node, error);

        if (result < 0)
            return -1;
        changed = changed || result > 0;
        unregistered = unregistered || awaits_registration(selection, node);
    }
    for (size_t node = 0; unregistered && node < count; node++)
        if (awaits_registration(selection, node))
            slurm_bit_clear(selection->nodes, (int64_t)node);
    if (changed && node_records_read_all(&selection->records, error) < 0)
        return -1;
    return changed || unregistered;
}

/* The table may lag behind Slurm's nodes, so the two results that cannot be undone are checked. */
static int check_result(struct selection *selection, const struct job_test *test, int result,
                        sycldev_error *error)
{
    if (result == SLURM_SUCCESS && job_test_mode(test) == SELECT_RUN_NOW)
        return check_chosen_nodes(selection, test->nodes, error);
    /* Slurm would refuse the job, or hold it for good. */
    if (result != SLURM_SUCCESS && job_test_mode(test) == SELECT_TEST_ONLY)
        return node_records_read_all(&selection->records, error);
    return 0;
}

/* terms is NULL where any unit will do. */
static int match_classes(struct selection *selection, const struct sycldev_request *terms,
                         struct device_granularity granularity, sycldev_error *error)
{
    const struct node_table *table = &selection->records.table;

    free(selection->classes);
    selection->classes = calloc(table->class_count, sizeof(*selection->classes));
    if (selection->classes == NULL)
        return error_no_memory(error);
    for (size_t index = 0; index < table->class_count; index++) {
        const struct node_class *class = &table->entries[index].class;
        const unsigned all = node_class_all_types(class);

        if (table->entries[index].nodes > 0)
            selection->classes[index].match =
                terms != NULL ? node_class_match(class, terms, granularity, table->settings)
                              : (struct class_match){.types = all, .discrete_types = all};
    }
    return 0;
}

static void describe_job(struct selection *selection, const struct job_test *test,
                         const struct job_request *request, const struct sycldev_request *terms)
{
    const struct settings *settings = selection->records.table.settings;

    /* Slurm adds all GRES of its nodes to the list of an exclusive job that has any. */
    if (terms == NULL || request_host_device_use(terms) != HOST_DEVICE_ONLY)
        selection->gres = job_record_gres(test->job, settings);
    if (!gres_mode(settings)->is_scheduled)
        selection->source = FROM_WHOLE_NODE;
    else
        selection->source = selection->gres != NULL ? FROM_GRES : FROM_HOST;
    selection->least_units = request != NULL ? job_request_least_units(request, 1) : 0;
    selection->nodes = slurm_bit_copy(test->nodes);
}

int selection_test(struct selection *selection, const struct job_test *test,
                   const struct job_request *request, sycldev_error *error)
{
    struct sycldev_request *terms = NULL;
    struct device_granularity granularity = {0};
    int result = SLURM_ERROR;

    if (request != NULL) {
        terms = request_parse(request->terms, REQUEST_FOR_JOB, error);
        if (terms == NULL)
            return SLURM_ERROR;
        granularity = job_request_granularity(request, terms, selection->records.table.settings);
    }
    describe_job(selection, test, request, terms);
    int again = node_records_read_some(&selection->records, error) < 0 ? -1 : 1;

    while (again > 0 && (again = match_classes(selection, terms, granularity, error)) == 0) {
        result = limits_test(selection, test);
        again = check_result(selection, test, result, error);
    }
    sycldev_request_free(terms);
    if (again == 0 && result == SLURM_SUCCESS && job_test_mode(test) == SELECT_RUN_NOW) {
        selection->job = test->job;
        slurm_bit_copybits(selection->nodes, test->nodes);
    }
    return again < 0 ? SLURM_ERROR : result;
}

void selection_forget_job(struct selection *selection)
{
    if (selection->nodes != NULL)
        slurm_bit_free(&selection->nodes);
    free(selection->classes);
    *selection = (struct selection){.records = selection->records, .hidden = selection->hidden};
}

void selection_fini(struct selection *selection)
{
    selection_forget_job(selection);
    hidden_gres_fini(&selection->hidden);
    node_table_fini(&selection->records.table);
}
