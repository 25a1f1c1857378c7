/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Slurm gives each component of a heterogeneous job the first nodes that fit it, and never goes
 * back on that. A component that could take any card would so keep a later one from its only nodes.
 */
#include "slurm/job_record.h"
#include "stages.h"

static void mark_suitable_classes(struct selection *selection,
                                  const struct job_record_head *component)
{
    const struct node_table *table = &selection->records.table;
    struct job_request request;

    if (admin_comment_read(&request, component->admin_comment, NULL) <= 0)
        return;
    struct sycldev_request *terms = request_parse(request.terms, REQUEST_FOR_JOB, NULL);

    for (size_t index = 0; terms != NULL && index < table->class_count; index++) {
        const struct node_class *class = &table->entries[index].class;
        const struct class_match match = node_class_match(
            class, terms, job_request_granularity(&request, terms, table->settings),
            table->settings);

        if (match.types != 0 &&
            node_class_units(class, match.types) >= job_request_least_units(&request, 1)) {
            selection->classes[index].suits_later_component = true;
            selection->spares_nodes = true;
        }
    }
    sycldev_request_free(terms);
}

/* The other nodes count only if they are free now, also where Slurm asks when the job could run. */
int components_test(struct selection *selection, const struct job_test *test)
{
    struct job_test at_once = *test;
    int result = SLURM_ERROR;

    if (job_test_mode(test) == SELECT_TEST_ONLY)
        return ranks_test(selection, test);
    for (const struct job_record_head *later = job_record_next_component(test->job); later != NULL;
         later = job_record_next_component(later))
        mark_suitable_classes(selection, later);
    at_once.mode = SELECT_RUN_NOW;
    at_once.preemptee_candidates = NULL;
    if (selection->spares_nodes)
        result = ranks_test(selection, &at_once);
    if (result == SLURM_SUCCESS && job_test_mode(test) != SELECT_RUN_NOW)
        result = ranks_test(selection, test);
    selection->spares_nodes = false;
    return result == SLURM_SUCCESS ? result : ranks_test(selection, test);
}
