/* SPDX-License-Identifier: BSD-3-Clause */
/* What a step must learn of its job from the controller. An ordinary step asks nothing. */
#include "spank_sycl.h"

#include <string.h>

#include "node/gres_list.h"
#include "slurm/cluster_state.h"

/* The job's units on this node. */
struct job_units {
    struct gres_bitmap bits;
    bool were_asked_for; /* otherwise they came with the whole node */
};

/* gres_detail_str is in the order of Slurm's node indices, which need not be that of their names.
 */
static int find_position(const job_info_t *job, const char *name, size_t *position,
                         sycldev_error *error)
{
    node_info_msg_t *nodes = NULL;

    *position = 0;
    if (job->gres_detail_cnt <= 1)
        return 0;
    if (slurm_load_node(0, &nodes, SHOW_ALL | SHOW_LOCAL) != SLURM_SUCCESS)
        return rpc_failed("ask the controller for the job's nodes", error);
    for (size_t node = 0; node < nodes->record_count; node++) {
        if (nodes->node_array[node].name != NULL && strcmp(nodes->node_array[node].name, name) == 0)
            break;
        *position += node_ranges_have(job->node_inx, node);
    }
    slurm_free_node_info_msg(nodes);
    return 0;
}

static bool lists_gres(const char *list, const char *name)
{
    struct gres_parts gres;

    return !gres_parts_read(&gres, list, name) || gres.count > 0;
}

static int read_units(struct job_units *units, const job_info_t *job,
                      const struct node_state *state, sycldev_error *error)
{
    const char *name = gres_mode_for(state->facts.gres)->gres_name;
    size_t position = 0;

    units->were_asked_for =
        lists_gres(job->tres_per_job, name) || lists_gres(job->tres_per_node, name) ||
        lists_gres(job->tres_per_socket, name) || lists_gres(job->tres_per_task, name);
    if (!units->were_asked_for) {
        const bool has_all = job->shared == JOB_SHARED_NONE && lists_gres(job->gres_total, name);

        for (size_t bit = 0; bit < state->facts.gres_map.count; bit++)
            units->bits.set[bit] = has_all;
        return 0;
    }
    if (find_position(job, state->inventory->node, &position, error) < 0)
        return -1;
    struct span rest =
        span_of(position < job->gres_detail_cnt ? job->gres_detail_str[position] : NULL);

    for (struct gres_item item; gres_list_next(&rest, &item);)
        for (unsigned bit = 0; span_equals_nocase(item.name, name) && bit < UNITS_MAX; bit++)
            units->bits.set[bit] = units->bits.set[bit] || gres_item_has_index(&item, bit);
    return 0;
}

static int ask_units(struct job_units *units, uint32_t job_id, uint16_t detail,
                     const struct node_state *state, sycldev_error *error)
{
    job_info_msg_t *answer = NULL;
    const job_info_t *job = allocation_load_job(&answer, job_id, detail);

    *units = (struct job_units){0};
    if (answer == NULL)
        return rpc_failed("ask the controller which devices the job holds", error);
    const int status = job != NULL ? read_units(units, job, state, error) : 0;

    slurm_free_job_info_msg(answer);
    return status;
}

static int add_whole_node(struct gres_bitmap *bits, uint32_t job_id, const struct node_state *state,
                          sycldev_error *error)
{
    struct job_units units;

    if (ask_units(&units, job_id, 0, state, error) < 0)
        return -1;
    if (!units.were_asked_for)
        *bits = units.bits;
    return 0;
}

static bool has_model_of(const struct gres_bitmap *bits, size_t wanted,
                         const struct node_state *state)
{
    const struct unit *units = state->facts.gres_map.units;
    const struct card *cards = state->inventory->cards;

    for (size_t bit = 0; units[wanted].card < CARDS_MAX && bit < state->facts.gres_map.count; bit++)
        if (bits->set[bit] && units[bit].card < CARDS_MAX &&
            strcmp(cards[units[bit].card].model, cards[units[wanted].card].model) == 0)
            return true;
    return false;
}

/*
 * Slurm's _set_step_gres_bit_alloc runs once for the units beside the step's cores and once for the
 * rest. Under --overlap, up to 24.11, the second run takes the same units again.
 */
static void add_repeated_units(struct gres_bitmap *bits, size_t wanted,
                               const struct job_units *units, const struct node_state *state)
{
    for (size_t bit = 0; bit < state->facts.gres_map.count && gres_bitmap_count(bits) < wanted;
         bit++)
        bits->set[bit] = bits->set[bit] || (units->bits.set[bit] && has_model_of(bits, bit, state));
}

static bool has_count_of_job(char **environment, const struct job_request *request)
{
    struct job_request job;

    return job_env_read_job(&job, environment, NULL) == 0 && job.count == request->count &&
           job.per == request->per;
}

void job_complete_allocation(struct allocation *allocation, struct node_state *state,
                             char **environment, const struct job_request *request, uint32_t job_id)
{
    const size_t granted = gres_bitmap_count(&allocation->bits);
    const size_t wanted = allocation->least_units > state->granted_count ? allocation->least_units
                                                                         : state->granted_count;
    /* Only GRES gpu's own plugin could open more of its files in a cgroup. */
    const bool may_add =
        state->scope == SCOPE_STEP && (state->facts.gres == GRES_SYCL || !allocation->is_confined);
    sycldev_error error = {""};
    struct job_units units;

    if (state->facts.gres == GRES_NONE || state->facts.gres_map.count == 0)
        return;
    if (granted == 0 && may_add && request->count == 0 &&
        environment_find(environment, JOB_ENV_INHERIT) != NULL) {
        add_whole_node(&allocation->bits, job_id, state, &error);
    } else if (granted > 0 && granted < wanted &&
               ask_units(&units, job_id, SHOW_DETAIL, state, &error) == 0) {
        /* scontrol update may have lowered the job's count since the submission. */
        if (gres_bitmap_count(&units.bits) > 0 && has_count_of_job(environment, request))
            allocation->least_units =
                minimum(allocation->least_units, gres_bitmap_count(&units.bits));
        if (may_add)
            add_repeated_units(&allocation->bits, wanted, &units, state);
    }
    if (error.text[0] != '\0')
        slurm_error("sycl: %s", error.text);
    for (size_t bit = 0; state->facts.gres == GRES_SYCL && bit < UNITS_MAX; bit++)
        state->added.set[bit] = allocation->bits.set[bit] && !state->granted.set[bit];
}
