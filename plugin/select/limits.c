/* SPDX-License-Identifier: BSD-3-Clause */
/* Holds an untyped job to the limits and reservations that Slurm applies only to typed ones. */
#include "slurm/job_record.h"
#include "stages.h"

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
    const int result = components_test(selection, test);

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
    int result = components_test(selection, test);
    const char *limited_type = NULL, *next;

    if (!limits_are_enforced() || !is_untyped(selection->gres))
        return result;
    while (result == SLURM_SUCCESS && (next = find_limited_type(selection, test)) != NULL) {
        limited_type = next;
        result = components_test(selection, test);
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
 * without such types, and then as a job of each type that matches.
 */
static int test_around_reservations(struct selection *selection, const struct job_test *test)
{
    const struct node_table *table = &selection->records.table;
    bool any_reserved = false;

    if (!is_untyped(selection->gres) || job_test_mode(test) == SELECT_TEST_ONLY)
        return test_within_limits(selection, test);
    for (size_t index = 0; index < table->class_count; index++) {
        for (size_t type = 0; type < table->entries[index].class.type_count; type++) {
            if (is_reserved(selection, test, index, type)) {
                mark_limited(selection, table->entries[index].class.types[type].id);
                any_reserved = true;
            }
        }
    }
    const int result = test_within_limits(selection, test);

    if (result == SLURM_SUCCESS || !any_reserved)
        return result;
    unmark_limited(selection);
    for (size_t index = 0; index < table->class_count; index++) {
        for (size_t type = 0; type < table->entries[index].class.type_count; type++) {
            if (!is_first_of_type(selection, index, type) ||
                table->entries[index].class.types[type].name[0] == '\0')
                continue;
            job_gres_lend_type_to_select(selection->gres,
                                         table->entries[index].class.types[type].name);
            if (components_test(selection, test) == SLURM_SUCCESS)
                return SLURM_SUCCESS;
            job_gres_take_type_back(selection->gres);
        }
    }
    return SLURM_ERROR;
}

/* A failed test settles nothing, and may be Slurm's last, as under --constraint=[a|b]. */
int limits_test(struct selection *selection, const struct job_test *test)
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
