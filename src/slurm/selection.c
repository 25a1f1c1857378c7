/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * One test of a job can take several calls of Slurm's plugin. Each test_ function here calls the
 * one above it once or more, and returns Slurm's code. An ordinary job passes through each of them
 * once.
 */
#include "slurm/selection.h"

#include "node/gres_mode.h"
#include "slurm/job_record.h"
#include "slurm/typed_limits.h"

static enum select_mode mode_of(const struct job_test *test)
{
    return (enum select_mode)(test->mode & SELECT_MODE_MASK);
}

static int test_with_set(struct selection *selection, const struct job_test *test,
                         enum device_set set)
{
    const bool picks_shards = mode_of(test) == SELECT_RUN_NOW &&
                              test->preemptee_candidates == NULL &&
                              job_gres_is_shared(selection->gres);
    int result = SLURM_ERROR;

    /* Slurm adds to the list, and it may hold the victims of a result that we did not take. */
    if (test->preemptees != NULL && *test->preemptees != NULL) {
        slurm_list_destroy(*test->preemptees);
        *test->preemptees = NULL;
    }
    selection->set = set;
    candidates_show(&selection->candidates, set);
    slurm_bit_copybits(test->nodes, selection->nodes);
    if (hidden_gres_hide(&selection->hidden, &selection->candidates, selection->gres, test->nodes,
                         picks_shards ? HIDE_AS_USED_UP : HIDE_AS_ABSENT) == 0 &&
        slurm_bit_ffs(test->nodes) >= 0)
        result = selection->job_test(test->job, test->nodes, test->min_nodes, test->max_nodes,
                                     test->req_nodes, test->mode, test->preemptee_candidates,
                                     test->preemptees, JOB_TEST_LAST_OF(test->last_arguments));
    hidden_gres_restore(&selection->hidden);
    return result;
}

/* A job takes better devices if it can have them now, but neither waits nor preempts for them. */
static int test_best_devices_first(struct selection *selection, const struct job_test *test)
{
    struct job_test at_once = *test;

    at_once.preemptee_candidates = NULL;
    if (mode_of(test) == SELECT_RUN_NOW)
        for (enum device_set set = DISCRETE_CARDS; set < ALL_DEVICES; set++)
            if (candidates_set_is_narrower(&selection->candidates, set) &&
                test_with_set(selection, &at_once, set) == SLURM_SUCCESS)
                return SLURM_SUCCESS;
    return test_with_set(selection, test, ALL_DEVICES);
}

static bool spare_nodes(struct candidates *candidates, const struct job_record_head *job)
{
    struct job_request request;
    bool found = false;

    while ((job = job_record_next_component(job)) != NULL)
        if (admin_comment_read(&request, job->admin_comment, NULL) > 0 &&
            candidates_spare_nodes(candidates, &request))
            found = true;
    return found;
}

/*
 * Slurm gives each component of a heterogeneous job the first nodes that fit, and never goes back
 * on that. So a component leaves alone the nodes that a later one could use, if others are free
 * now.
 */
static int test_sparing_nodes(struct selection *selection, const struct job_test *test)
{
    struct job_test at_once = *test;

    if (mode_of(test) == SELECT_TEST_ONLY || !spare_nodes(&selection->candidates, test->job))
        return test_best_devices_first(selection, test);
    at_once.mode = SELECT_RUN_NOW;
    at_once.preemptee_candidates = NULL;
    int result = test_best_devices_first(selection, &at_once);

    if (result == SLURM_SUCCESS && mode_of(test) != SELECT_RUN_NOW)
        result = test_best_devices_first(selection, test);
    candidates_unspare_nodes(&selection->candidates);
    return result == SLURM_SUCCESS ? result : test_best_devices_first(selection, test);
}

static int test_within_limits(struct selection *selection, const struct job_test *test)
{
    int result = test_sparing_nodes(selection, test);
    const char *limited_type = NULL;

    if (!limits_are_enforced() || !job_gres_is_untyped(selection->gres))
        return result;
    while (result == SLURM_SUCCESS) {
        const char *type =
            typed_limits_bar(&selection->candidates, test->job, selection->gres, test->nodes);

        if (type == NULL)
            return result;
        limited_type = type;
        result = test_sparing_nodes(selection, test);
    }
    if (limited_type == NULL || mode_of(test) == SELECT_RUN_NOW)
        return result;
    /*
     * When a job cannot start, Slurm's select_nodes (all releases) asks whether it ever could, and
     * then checks its limits. If those pass, the job waits for Resources and blocks its partition.
     * So a job that only limited types could serve is lent one, and waits for that type's limit.
     */
    candidates_unbar_types(&selection->candidates);
    result = test_sparing_nodes(selection, test);
    if (result == SLURM_SUCCESS)
        job_gres_lend_type(selection->gres, limited_type);
    return result;
}

/* On success the job keeps the type, and Slurm itself holds it to that type's limits. */
static int test_as_type(struct selection *selection, const struct job_test *test, const char *type)
{
    job_gres_lend_type_to_select(selection->gres, type);
    const int result = test_sparing_nodes(selection, test);

    if (result != SLURM_SUCCESS)
        job_gres_take_type_back(selection->gres);
    return result;
}

/* A type that is at a limit comes last, and the job then waits for that limit. */
static int test_as_each_type(struct selection *selection, const struct job_test *test)
{
    const char *limited_type = NULL;

    candidates_unbar_types(&selection->candidates);
    for (size_t index = 0; index < selection->candidates.type_count; index++) {
        const char *type = selection->candidates.types[index]->name;

        if (type[0] == '\0' || test_as_type(selection, test, type) != SLURM_SUCCESS)
            continue;
        job_gres_take_type_back(selection->gres);
        if (typed_limits_allow(test->job, selection->gres, type, test->nodes)) {
            job_gres_lend_type_to_select(selection->gres, type);
            return SLURM_SUCCESS;
        }
        limited_type = type;
    }
    return limited_type != NULL ? test_as_type(selection, test, limited_type) : SLURM_ERROR;
}

/*
 * Slurm's _handle_gres_exc_by_type (from 23.11) applies a reservation of a GRES type only to jobs
 * of that type. So the job is tested without such types, and then as a job of each type that
 * matches.
 */
static int test_around_reservations(struct selection *selection, const struct job_test *test)
{
    struct candidates *candidates = &selection->candidates;
    bool any_reserved = false;

    if (!job_gres_is_untyped(selection->gres) || mode_of(test) == SELECT_TEST_ONLY)
        return test_within_limits(selection, test);
    for (size_t index = 0; index < candidates->type_count; index++) {
        const uint32_t type_id = candidates->types[index]->id;

        if (reservations_hold_type(test->last_arguments[0], selection->gres, type_id)) {
            candidates_bar_type(candidates, type_id);
            any_reserved = true;
        }
    }
    const int result = test_within_limits(selection, test);

    if (result == SLURM_SUCCESS || !any_reserved)
        return result;
    return test_as_each_type(selection, test);
}

/*
 * With --spread-job, Slurm's _eval_nodes_spread (seen in 26.05) can fail on a set of nodes though
 * it would succeed on a part of them, such as those with one type.
 */
static int test_spread_job(struct selection *selection, const struct job_test *test)
{
    const int result = test_around_reservations(selection, test);

    if (result == SLURM_SUCCESS || (test->job->bit_flags & SPREAD_JOB) == 0 ||
        !job_gres_is_untyped(selection->gres) || selection->candidates.type_count < 2)
        return result;
    return test_as_each_type(selection, test);
}

/* A failed test settles nothing, and may be Slurm's last, as under --constraint=[a|b]. */
static int test_without_lent_type(struct selection *selection, const struct job_test *test)
{
    char lent_type[WORD_MAX] = "";

    if (selection->gres != NULL) {
        TEXT_COPY(lent_type, job_gres_lent_type(selection->gres));
        job_gres_take_type_back(selection->gres);
    }
    const int result = test_spread_job(selection, test);

    if (result != SLURM_SUCCESS && lent_type[0] != '\0')
        job_gres_lend_type(selection->gres, lent_type);
    return result;
}

/*
 * The table may lag behind Slurm's nodes. So the two results that cannot be undone are checked:
 * that a job starts, and that it could never run. If a node has changed, the job is tested again.
 */
static int select_on_current_nodes(struct selection *selection, const struct job_test *test,
                                   const struct sycldev_request *terms,
                                   struct device_granularity granularity, int *result,
                                   sycldev_error *error)
{
    struct node_records *records = &selection->records;

    if (node_records_read_some(records, error) < 0)
        return -1;
    for (;;) {
        const uint64_t changes = records->table.changes;

        candidates_fini(&selection->candidates);
        if (candidates_init(&selection->candidates, terms, granularity, error) < 0)
            return -1;
        *result = test_without_lent_type(selection, test);
        const bool starts = *result == SLURM_SUCCESS && mode_of(test) == SELECT_RUN_NOW;
        const bool never_runs = *result != SLURM_SUCCESS && mode_of(test) == SELECT_TEST_ONLY;

        if (starts &&
            node_records_drop_unregistered(selection->nodes, test->nodes, selection->gres))
            continue;
        if (starts && node_records_read_bitmap(records, test->nodes, error) < 0)
            return -1;
        if (never_runs && node_records_read_all(records, error) < 0)
            return -1;
        if (records->table.changes == changes)
            return 0;
    }
}

int selection_test(struct selection *selection, const struct job_test *test,
                   const struct job_request *request, int *result, sycldev_error *error)
{
    const struct settings *settings = selection->records.table.settings;
    struct candidates *candidates = &selection->candidates;
    struct sycldev_request *terms = NULL;
    struct device_granularity granularity = {0};

    *candidates = (struct candidates){.table = &selection->records.table};
    if (request != NULL) {
        terms = request_parse(request->terms, REQUEST_FOR_JOB, error);
        if (terms == NULL)
            return -1;
        granularity = job_request_granularity(request, terms, settings);
        candidates->least_units = job_request_least_units(request, 1);
    }
    /* Slurm adds all GRES of its nodes to the list of an exclusive job that has any. */
    if (terms == NULL || request_host_device_use(terms) != HOST_DEVICE_ONLY)
        selection->gres = job_record_gres(test->job, settings);
    if (!gres_mode(settings)->is_scheduled)
        candidates->source = FROM_WHOLE_NODE;
    else
        candidates->source = selection->gres != NULL ? FROM_GRES : FROM_HOST;
    selection->nodes = slurm_bit_copy(test->nodes);
    const int status = select_on_current_nodes(selection, test, terms, granularity, result, error);

    sycldev_request_free(terms);
    if (status == 0 && *result == SLURM_SUCCESS && mode_of(test) == SELECT_RUN_NOW) {
        selection->starting_job = test->job;
        slurm_bit_copybits(selection->nodes, test->nodes);
    }
    return status;
}

void selection_hide_for_allocation(struct selection *selection, bool has_chosen)
{
    if (job_gres_is_shared(selection->gres))
        return;
    candidates_show(&selection->candidates, has_chosen ? ALL_DEVICES : selection->set);
    /* If memory fails here, the job gets units that its node then hides or refuses. */
    (void)hidden_gres_hide(&selection->hidden, &selection->candidates, selection->gres,
                           selection->nodes, HIDE_AS_ALLOCATED);
}

void selection_forget_job(struct selection *selection)
{
    if (selection->nodes == NULL)
        return;
    slurm_bit_free(&selection->nodes);
    candidates_fini(&selection->candidates);
    selection->starting_job = NULL;
    selection->gres = NULL;
}

void selection_fini(struct selection *selection)
{
    selection_forget_job(selection);
    hidden_gres_fini(&selection->hidden);
    node_table_fini(&selection->records.table);
}
