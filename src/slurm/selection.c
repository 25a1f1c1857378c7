/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * One test of a job can take several calls of Slurm's plugin. Each test_ function here calls the
 * one above it once or more, and returns Slurm's code. An ordinary job passes through each of them
 * once.
 */
#include "slurm/selection.h"

#include "inventory/models.h"
#include "node/gres_mode.h"
#include "slurm/job_record.h"
#include "slurm/typed_limits.h"

static enum select_mode mode_of(const struct job_test *test)
{
    return (enum select_mode)(test->mode & SELECT_MODE_MASK);
}

static enum hiding hiding_for(const struct job_test *test, const struct gres_state_head *gres)
{
    const bool picks_shards = mode_of(test) == SELECT_RUN_NOW &&
                              test->preemptee_candidates == NULL && job_gres_is_shared(gres);

    if (job_gres_is_shared(gres) && job_record_is_exclusive(test->job))
        return HIDE_WITH_NODE;
    return picks_shards ? HIDE_AS_USED_UP : HIDE_AS_ABSENT;
}

static int call_slurm(const struct selection *selection, const struct job_test *test)
{
    return selection->job_test(test->job, test->nodes, test->min_nodes, test->max_nodes,
                               test->req_nodes, test->mode, test->preemptee_candidates,
                               test->preemptees, JOB_TEST_LAST_OF(test->last_arguments));
}

/* Slurm adds to the list, and it may hold the victims of a result that we did not take. */
static void forget_preemptees(const struct job_test *test)
{
    if (test->preemptees != NULL && *test->preemptees != NULL) {
        slurm_list_destroy(*test->preemptees);
        *test->preemptees = NULL;
    }
}

static int test_with_set(struct selection *selection, const struct job_test *test,
                         enum device_set set)
{
    int result = SLURM_ERROR;

    forget_preemptees(test);
    selection->set = set;
    candidates_show(&selection->candidates, set);
    slurm_bit_copybits(test->nodes, selection->nodes);
    if (hidden_gres_hide(&selection->hidden, &selection->candidates, selection->gres, test->nodes,
                         hiding_for(test, selection->gres)) == 0 &&
        slurm_bit_ffs(test->nodes) >= 0)
        result = call_slurm(selection, test);
    hidden_gres_restore(&selection->hidden);
    return result;
}

/* A job takes better devices if it can have them now, but neither waits nor preempts for them. */
static int test_best_devices_first(struct selection *selection, const struct job_test *test)
{
    struct job_test at_once = *test;

    at_once.preemptee_candidates = NULL;
    if (mode_of(test) == SELECT_RUN_NOW)
        for (enum device_set set = PREFERRED; set < ALL_DEVICES; set++)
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
    if (limited_type == NULL)
        return result;
    /* Whole classes are barred for an exclusive job, though a few of their nodes might fit. */
    if (mode_of(test) == SELECT_RUN_NOW)
        return job_record_is_exclusive(test->job) ? test_as_each_type(selection, test) : result;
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
 * Slurm can fail with several types though it would succeed with one of them: with --spread-job in
 * _eval_nodes_spread (seen in 26.05), and with --gres-flags=enforce-binding for a job that needs
 * the cores of two sockets (seen in 22.05).
 */
static int test_types_singly_too(struct selection *selection, const struct job_test *test)
{
    const int result = test_around_reservations(selection, test);

    if (result == SLURM_SUCCESS || (test->job->bit_flags & (SPREAD_JOB | GRES_ENFORCE_BIND)) == 0 ||
        !job_gres_is_untyped(selection->gres) || selection->candidates.type_count < 2)
        return result;
    return test_as_each_type(selection, test);
}

/* A failed test settles nothing, and may be Slurm's last, as under --constraint=[a|b]. */
static int test_without_lent_type(struct selection *selection, const struct job_test *test)
{
    char lent_type[TYPE_NAME_MAX] = "";

    if (selection->gres != NULL) {
        TEXT_COPY(lent_type, job_gres_lent_type(selection->gres));
        job_gres_take_type_back(selection->gres);
    }
    const int result = test_types_singly_too(selection, test);

    if (result != SLURM_SUCCESS && lent_type[0] != '\0')
        job_gres_lend_type(selection->gres, lent_type);
    return result;
}

/* What a job asks for. The pointers are NULL for one that is only held to typed limits. */
struct wanted {
    const struct job_request *request;
    struct sycldev_request *terms;
    struct device_granularity granularity;
};

static int test_on_table(struct selection *selection, const struct job_test *test,
                         const struct node_table *table, const struct wanted *wanted, int *result,
                         sycldev_error *error)
{
    candidates_fini(&selection->candidates);
    selection->candidates.table = table;
    if (candidates_init(&selection->candidates, wanted->terms, wanted->granularity, error) < 0)
        return -1;
    if (wanted->request != NULL && mode_of(test) == SELECT_RUN_NOW &&
        candidates_prefer(&selection->candidates, wanted->request, error) < 0)
        return -1;
    *result = test_without_lent_type(selection, test);
    return 0;
}

/* Slurm holds a job that could never run, so no passing fault may count here. */
static int test_for_any_time(struct selection *selection, const struct job_test *test,
                             const struct wanted *wanted, int *result, sycldev_error *error)
{
    const struct node_records *records = &selection->records;

    selection->candidates.is_for_any_time = true;
    if (test_on_table(selection, test, &records->usual, wanted, result, error) < 0)
        return -1;
    /* A node that has lost one thing may have gained another. */
    if (*result == SLURM_SUCCESS || records->current.incomplete_nodes == 0)
        return 0;
    return test_on_table(selection, test, &records->current, wanted, result, error);
}

/* The table may lag behind Slurm's nodes. If one that a job would start on has changed, it is
 * tested again. */
static int test_for_now(struct selection *selection, const struct job_test *test,
                        const struct wanted *wanted, int *result, sycldev_error *error)
{
    struct node_records *records = &selection->records;

    for (;;) {
        const uint64_t changes = records->current.changes;

        if (test_on_table(selection, test, &records->current, wanted, result, error) < 0)
            return -1;
        if (*result != SLURM_SUCCESS || mode_of(test) != SELECT_RUN_NOW)
            return 0;
        if (node_records_drop_unregistered(selection->nodes, test->nodes, selection->gres))
            continue;
        if (node_records_read_bitmap(records, test->nodes, error) < 0)
            return -1;
        if (records->current.changes == changes)
            return 0;
    }
}

int selection_test(struct selection *selection, const struct job_test *test,
                   const struct job_request *request, int *result, sycldev_error *error)
{
    const struct settings *settings = selection->records.current.settings;
    struct candidates *candidates = &selection->candidates;
    struct wanted wanted = {.request = request};

    *candidates = (struct candidates){0};
    if (node_records_read_urgent(&selection->records, error) < 0)
        return -1;
    if (request != NULL) {
        wanted.terms = request_parse(request->terms, REQUEST_FOR_JOB, error);
        if (wanted.terms == NULL)
            return -1;
        wanted.granularity = job_request_granularity(request, wanted.terms, settings);
        candidates->least_units = job_request_least_units(request, 1);
    }
    /* Slurm adds all GRES of its nodes to the list of an exclusive job that has any. */
    if (wanted.terms == NULL || request_host_device_use(wanted.terms) != HOST_DEVICE_ONLY)
        selection->gres = job_record_gres(test->job, settings);
    if (!gres_mode(settings)->is_scheduled)
        candidates->source = FROM_WHOLE_NODE;
    else
        candidates->source = selection->gres != NULL ? FROM_GRES : FROM_HOST;
    selection->nodes = slurm_bit_copy(test->nodes);
    const int status = mode_of(test) == SELECT_TEST_ONLY
                           ? test_for_any_time(selection, test, &wanted, result, error)
                           : test_for_now(selection, test, &wanted, result, error);

    sycldev_request_free(wanted.terms);
    if (status == 0 && *result == SLURM_SUCCESS && mode_of(test) == SELECT_RUN_NOW) {
        selection->starting_job = test->job;
        slurm_bit_copybits(selection->nodes, test->nodes);
    }
    return status;
}

static int test_without_units_out(struct selection *selection, const struct job_test *test,
                                  const struct gres_state_head *gres)
{
    int result = SLURM_ERROR;

    if (hidden_gres_hide_units_out(&selection->hidden, &selection->records.current, gres,
                                   test->nodes, hiding_for(test, gres)) == 0 &&
        slurm_bit_ffs(test->nodes) >= 0)
        result = call_slurm(selection, test);
    hidden_gres_restore(&selection->hidden);
    return result;
}

/* A failure to read the nodes is no reason to stop a job that asks nothing of us. */
int selection_test_plain(struct selection *selection, const struct job_test *test)
{
    struct node_records *records = &selection->records;
    const struct node_table *table = &records->current;

    if (mode_of(test) == SELECT_TEST_ONLY ||
        (mode_of(test) == SELECT_WILL_RUN && table->nodes_with_units_out == 0))
        return call_slurm(selection, test);
    const struct gres_state_head *gres = job_record_gres(test->job, table->settings);

    if (gres == NULL) {
        const int result = call_slurm(selection, test);

        if (result == SLURM_SUCCESS && job_record_is_exclusive(test->job))
            (void)node_records_read_bitmap(records, test->nodes, NULL);
        return result;
    }
    if (table->nodes_with_units_out > 0)
        (void)node_records_read_urgent(records, NULL);
    selection->nodes = slurm_bit_copy(test->nodes);
    for (;;) {
        const uint64_t changes = table->changes;
        const int result = test_without_units_out(selection, test, gres);

        if (result != SLURM_SUCCESS || mode_of(test) != SELECT_RUN_NOW)
            return result;
        if (!node_records_drop_unregistered(selection->nodes, test->nodes, gres) &&
            (node_records_read_bitmap(records, test->nodes, NULL) < 0 ||
             table->changes == changes || table->nodes_with_units_out == 0))
            return result;
        forget_preemptees(test);
        slurm_bit_copybits(test->nodes, selection->nodes);
    }
}

/* If memory fails here, the job gets units that its node then hides or refuses. */
void selection_hide_for_allocation(struct selection *selection, const struct job_record_head *job)
{
    const struct node_table *table = &selection->records.current;
    const char *name = gres_mode(table->settings)->gres_name;

    if (selection->starting_job == job && selection->gres != NULL &&
        !job_gres_is_shared(selection->gres)) {
        candidates_show(&selection->candidates,
                        job_record_is_exclusive(job) ? ALL_DEVICES : selection->set);
        (void)hidden_gres_hide(&selection->hidden, &selection->candidates, selection->gres,
                               selection->nodes, HIDE_AS_ALLOCATED);
        return;
    }
    /* An exclusive job gets the site's GRES without asking for it. */
    const struct gres_state_head site_gres = {.plugin_id = gres_type_hash(name),
                                              .gres_name = (char *)name};

    (void)hidden_gres_hide_units_out(&selection->hidden, table, &site_gres, NULL,
                                     HIDE_AS_ALLOCATED);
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
    node_records_fini(&selection->records);
}
