/* SPDX-License-Identifier: BSD-3-Clause */
#include "selection.h"

#include <stdlib.h>

#include "node/gres_list.h"
#include "slurm/job_record.h"

static bool has_node(bitstr_t *nodes, size_t index)
{
    return slurm_bit_test(nodes, (int64_t)index) != 0;
}

static struct class_state *class_of(const struct selection *selection, size_t node)
{
    return &selection->classes[selection->records.table.class_of[node]];
}

static bool asks_for_shards(const struct selection *selection)
{
    return selection->gres != NULL && gres_name_is_shared(span_of(selection->gres->gres_name));
}

static struct class_candidates candidates_of(const struct selection *selection, size_t index,
                                             enum device_rank rank)
{
    const struct class_state *state = &selection->classes[index];

    return class_candidates(&selection->records.table.entries[index].class, &state->match,
                            state->limited_types, selection->source, selection->least_units, rank);
}

/* Empties the batch. */
static bool hide_units(struct selection *selection, struct node_batch *batch, enum hiding hiding)
{
    node_batch_find_gres(batch, selection->gres);
    for (size_t item = 0; item < batch->count; item++) {
        const size_t node = batch->indices[item];

        if (batch->gres[item] != NULL &&
            !hidden_gres_add(&selection->hidden, batch->gres[item],
                             node_table_class(&selection->records.table, node),
                             ~class_of(selection, node)->candidates.hidden_types, hiding))
            return false;
    }
    batch->count = 0;
    return true;
}

/* Takes the nodes that are of no use out of the set, and hides units on the others. */
static bool hide(struct selection *selection, bitstr_t *nodes, enum device_rank rank,
                 enum hiding hiding)
{
    const struct node_table *table = &selection->records.table;
    struct node_batch batch = {0};

    for (size_t index = 0; index < table->class_count; index++)
        selection->classes[index].candidates = candidates_of(selection, index, rank);
    for (size_t node = 0; node < table->node_count; node++) {
        const struct class_candidates candidates = class_of(selection, node)->candidates;

        if (!candidates.usable)
            slurm_bit_clear(nodes, (int64_t)node);
        else if (candidates.hidden_types != 0 && has_node(nodes, node) &&
                 node_record_table_ptr[node] != NULL)
            batch.indices[batch.count++] = node;
        if (batch.count == NODE_BATCH_MAX && !hide_units(selection, &batch, hiding))
            return false;
    }
    return batch.count == 0 || hide_units(selection, &batch, hiding);
}

static int test_rank(struct selection *selection, const struct job_test *test,
                     enum device_rank rank)
{
    const bool picks_shards = job_test_mode(test) == SELECT_RUN_NOW &&
                              test->preemptee_candidates == NULL && asks_for_shards(selection);
    int result = SLURM_ERROR;

    /* Slurm adds to the list, and it may hold the victims of a result that we did not take. */
    if (test->preemptees != NULL && *test->preemptees != NULL) {
        slurm_list_destroy(*test->preemptees);
        *test->preemptees = NULL;
    }
    selection->rank = rank;
    slurm_bit_copybits(test->nodes, selection->nodes);
    if (hide(selection, test->nodes, rank, picks_shards ? HIDE_AS_USED_UP : HIDE_AS_ABSENT) &&
        slurm_bit_ffs(test->nodes) >= 0)
        result = stock_job_test(test);
    hidden_gres_restore(&selection->hidden);
    return result;
}

/* Whether a rank admits something, and less than the next one does. */
static bool rank_is_worth_a_test(const struct selection *selection, enum device_rank rank)
{
    bool usable = false, differs = false;

    for (size_t index = 0; index < selection->records.table.class_count; index++) {
        const struct class_candidates own = candidates_of(selection, index, rank);
        const struct class_candidates next = candidates_of(selection, index, rank + 1);

        usable = usable || own.usable;
        differs = differs || own.usable != next.usable || own.hidden_types != next.hidden_types;
    }
    return usable && differs;
}

/* A job neither waits nor preempts for a better rank. */
static int test_ranks(struct selection *selection, const struct job_test *test)
{
    struct job_test at_once = *test;

    at_once.preemptee_candidates = NULL;
    for (enum device_rank rank = RANK_DISCRETE; rank < RANK_HOST; rank++)
        if (job_test_mode(test) == SELECT_RUN_NOW && rank_is_worth_a_test(selection, rank) &&
            test_rank(selection, &at_once, rank) == SLURM_SUCCESS)
            return SLURM_SUCCESS;
    return test_rank(selection, test, RANK_HOST);
}

/* Whether no earlier class has that matching type, so that each type is dealt with once. */
static bool is_first_of_type(const struct selection *selection, size_t index, size_t type)
{
    const struct table_entry *entries = selection->records.table.entries;
    const uint32_t id = entries[index].class.types[type].id;

    for (size_t earlier = 0; earlier < index; earlier++)
        if (node_class_find_type(&entries[earlier].class, id) &
            selection->classes[earlier].match.types)
            return false;
    return (selection->classes[index].match.types >> type & 1) != 0;
}

static void mark_limited(struct selection *selection, uint32_t id)
{
    const struct node_table *table = &selection->records.table;

    for (size_t index = 0; index < table->class_count; index++)
        selection->classes[index].limited_types |=
            node_class_find_type(&table->entries[index].class, id) &
            selection->classes[index].match.types;
}

static void unmark_limited(struct selection *selection)
{
    for (size_t index = 0; index < selection->records.table.class_count; index++)
        selection->classes[index].limited_types = 0;
}

/* A limited type that the last test could still see on a node that it chose, or NULL. */
static const char *chosen_limited_type(const struct selection *selection, bitstr_t *chosen)
{
    const struct node_table *table = &selection->records.table;

    for (size_t node = 0; node < table->node_count; node++) {
        const struct class_state *state = class_of(selection, node);
        const unsigned types = state->limited_types & ~state->candidates.hidden_types;

        if (types != 0 && has_node(chosen, node))
            return node_table_class(table, node)->types[__builtin_ctz(types)].name;
    }
    return NULL;
}

static uint64_t chosen_units(const struct selection *selection, uint32_t id)
{
    const struct node_table *table = &selection->records.table;
    uint64_t units = 0;

    for (size_t index = 0; index < table->class_count; index++) {
        const struct node_class *class = &table->entries[index].class;

        units += selection->classes[index].chosen_nodes *
                 node_class_units(class, node_class_find_type(class, id));
    }
    return units;
}

/* Slurm holds an exclusive job to limits by all units of its nodes, so such nodes are ruled out. */
static const char *find_limited_whole_nodes(struct selection *selection,
                                            const struct job_test *test)
{
    const struct node_table *table = &selection->records.table;
    const size_t chosen = (size_t)slurm_bit_set_count(test->nodes);

    for (size_t index = 0; index < table->class_count; index++)
        selection->classes[index].chosen_nodes = 0;
    for (size_t node = 0; node < table->node_count; node++)
        class_of(selection, node)->chosen_nodes += has_node(test->nodes, node);
    for (size_t index = 0; index < table->class_count; index++) {
        const struct node_class *class = &table->entries[index].class;
        struct class_state *state = &selection->classes[index];

        for (size_t type = 0; state->chosen_nodes > 0 && type < class->type_count; type++) {
            if (!job_limits_allow(test->job, selection->gres, class->types[type].name, chosen,
                                  chosen_units(selection, class->types[type].id))) {
                state->limited_types = state->match.types;
                return class->types[__builtin_ctz(state->match.types)].name;
            }
        }
    }
    return NULL;
}

/*
 * Slurm holds only a typed job to typed limits. Marks the types that would stop this one, and
 * returns one that the chosen nodes show, or NULL. It needs the job's total, which a test has set.
 */
static const char *find_limited_type(struct selection *selection, const struct job_test *test)
{
    const struct node_table *table = &selection->records.table;
    const size_t chosen = (size_t)slurm_bit_set_count(test->nodes);
    bool found = false;

    if (job_record_is_exclusive(test->job) && !asks_for_shards(selection))
        return find_limited_whole_nodes(selection, test);
    for (size_t index = 0; index < table->class_count; index++) {
        const struct node_class *class = &table->entries[index].class;

        for (size_t type = 0; type < class->type_count; type++) {
            if ((selection->classes[index].limited_types >> type & 1) == 0 &&
                is_first_of_type(selection, index, type) &&
                !job_limits_allow(test->job, selection->gres, class->types[type].name, chosen, 0)) {
                mark_limited(selection, class->types[type].id);
                found = true;
            }
        }
    }
    return found ? chosen_limited_type(selection, test->nodes) : NULL;
}

/*
 * When a job cannot start, Slurm asks whether it ever could, and then checks its limits. If those
 * pass, the job waits for Resources, and nothing behind it starts in its partition. So a job that
 * only limited types could serve is lent one. It then waits for that limit, in nobody's way.
 */
static int test_beyond_limits(struct selection *selection, const struct job_test *test,
                              const char *limited_type)
{
    unmark_limited(selection);
    const int result = test_ranks(selection, test);

    if (result == SLURM_SUCCESS)
        job_gres_lend_type(selection->gres, limited_type);
    return result;
}

static bool is_untyped(const struct gres_state_head *gres)
{
    return gres != NULL && ((const struct gres_job_state_head *)gres->gres_data)->type_name == NULL;
}

static int test_within_limits(struct selection *selection, const struct job_test *test)
{
    int result = test_ranks(selection, test);
    const char *limited_type = NULL, *next;

    if (!limits_are_enforced() || !is_untyped(selection->gres))
        return result;
    while (result == SLURM_SUCCESS && (next = find_limited_type(selection, test)) != NULL) {
        limited_type = next;
        result = test_ranks(selection, test);
    }
    if (result == SLURM_SUCCESS || limited_type == NULL || job_test_mode(test) == SELECT_RUN_NOW)
        return result;
    return test_beyond_limits(selection, test, limited_type);
}

static bool is_reserved(const struct selection *selection, const struct job_test *test,
                        size_t index, size_t type)
{
    return reservations_name_type(test->last_arguments[0], selection->gres,
                                  selection->records.table.entries[index].class.types[type].id) &&
           is_first_of_type(selection, index, type);
}

/*
 * Slurm applies a reservation of a GRES type only to jobs of that type. So the job is tested
 * without such types, and then as a job of each.
 */
static int test_around_reservations(struct selection *selection, const struct job_test *test)
{
    const struct node_table *table = &selection->records.table;

    if (!is_untyped(selection->gres) || job_test_mode(test) == SELECT_TEST_ONLY)
        return test_within_limits(selection, test);
    for (size_t index = 0; index < table->class_count; index++)
        for (size_t type = 0; type < table->entries[index].class.type_count; type++)
            if (is_reserved(selection, test, index, type))
                mark_limited(selection, table->entries[index].class.types[type].id);
    if (test_within_limits(selection, test) == SLURM_SUCCESS)
        return SLURM_SUCCESS;
    unmark_limited(selection);
    for (size_t index = 0; index < table->class_count; index++) {
        for (size_t type = 0; type < table->entries[index].class.type_count; type++) {
            if (!is_reserved(selection, test, index, type))
                continue;
            job_gres_lend_type_to_select(selection->gres,
                                         table->entries[index].class.types[type].name);
            if (test_ranks(selection, test) == SLURM_SUCCESS)
                return SLURM_SUCCESS;
            job_gres_take_type_back(selection->gres);
        }
    }
    return SLURM_ERROR;
}

/* A failed test settles nothing, and may be Slurm's last, as under --constraint=[a|b]. */
static int test_without_lent_type(struct selection *selection, const struct job_test *test)
{
    char lent_type[WORD_MAX] = "";

    if (selection->gres != NULL) {
        text_append(lent_type, sizeof(lent_type), "%s", job_gres_lent_type(selection->gres));
        job_gres_take_type_back(selection->gres);
    }
    const int result = test_around_reservations(selection, test);

    if (result != SLURM_SUCCESS && lent_type[0] != '\0')
        job_gres_lend_type(selection->gres, lent_type);
    return result;
}

/* After a restart, 22.05 offers a busy node before it has registered, and grants no device there.
 */
static bool awaits_registration(const struct selection *selection, size_t index)
{
    const struct node_record_head *node = node_record_table_ptr[index];
    const struct gres_node_state_head *gres =
        node != NULL && selection->gres != NULL ? node_record_gres(node, selection->gres->gres_name)
                                                : NULL;

    return gres != NULL && gres->type_cnt > 0 && gres->topo_cnt == 0 &&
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
                         struct outlook outlook, sycldev_error *error)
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
                terms != NULL ? node_class_match(class, terms, outlook, table->settings)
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
    if (settings->gres == GRES_NONE)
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
    struct outlook outlook = {0};
    int result = SLURM_ERROR;

    if (request != NULL) {
        terms = request_parse(request->terms, REQUEST_FOR_JOB, error);
        if (terms == NULL)
            return SLURM_ERROR;
        outlook = job_request_outlook(request, terms, selection->records.table.settings);
    }
    describe_job(selection, test, request, terms);
    int again = node_records_read_some(&selection->records, error) < 0 ? -1 : 1;

    while (again > 0 && (again = match_classes(selection, terms, outlook, error)) == 0) {
        result = test_without_lent_type(selection, test);
        again = check_result(selection, test, result, error);
    }
    sycldev_request_free(terms);
    if (again == 0 && result == SLURM_SUCCESS && job_test_mode(test) == SELECT_RUN_NOW) {
        selection->job = test->job;
        slurm_bit_copybits(selection->nodes, test->nodes);
    }
    return again < 0 ? SLURM_ERROR : result;
}

/* If memory fails here, the job gets units that its node then hides or refuses. */
void selection_hide_for_allocation(struct selection *selection, enum device_rank rank)
{
    if (!asks_for_shards(selection))
        hide(selection, selection->nodes, rank, HIDE_AS_ALLOCATED);
}

void selection_forget_job(struct selection *selection)
{
    if (selection->nodes != NULL)
        slurm_bit_free(&selection->nodes);
    free(selection->classes);
    *selection = (struct selection){.records = selection->records, .hidden = selection->hidden};
}

void selection_clear(struct selection *selection)
{
    selection_forget_job(selection);
    hidden_gres_clear(&selection->hidden);
    node_table_clear(&selection->records.table);
}
