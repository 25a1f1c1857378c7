/* SPDX-License-Identifier: BSD-3-Clause */
#include "slurm/step_job.h"

#include <string.h>

#include "job/job_env.h"
#include "node/gres_list.h"
#include "slurm/cluster_state.h"
#include "slurm/compat.h"
#include "slurm/jobs.h"

/* What the controller says of a job and one GRES. All is false for a job that it does not show. */
struct job_gres {
    bool is_requested;
    bool is_held;
    bool is_exclusive;
    bool is_heterogeneous;
    bool has_request;
    struct job_request request; /* from AdminComment */
    struct gres_bitmap indices; /* on the node, if one was named */
};

static bool has_same_gres_on_each_node(const job_info_t *job)
{
    for (size_t node = 1; node < job->gres_detail_cnt; node++)
        if (strcmp(text_or_empty(job->gres_detail_str[node]),
                   text_or_empty(job->gres_detail_str[0])) != 0)
            return false;
    return true;
}

/* gres_detail_str is in the order of Slurm's node table, which need not be that of the names. */
static int find_node_position(const job_info_t *job, const char *name, size_t *position,
                              sycldev_error *error)
{
    node_info_msg_t *nodes = NULL;

    *position = 0;
    if (has_same_gres_on_each_node(job))
        return 0;
    if (slurm_load_node(0, &nodes, SHOW_ALL | SHOW_LOCAL) != SLURM_SUCCESS)
        return rpc_failed("ask the controller for the job's nodes", error);
    for (size_t node = 0; node < nodes->record_count; node++) {
        if (nodes->node_array[node].name != NULL && strcmp(nodes->node_array[node].name, name) == 0)
            break;
        if (node_ranges_have(job->node_inx, node))
            ++*position;
    }
    slurm_free_node_info_msg(nodes);
    return 0;
}

static int read_indices(struct gres_bitmap *indices, const job_info_t *job, const char *gres_name,
                        const char *node, sycldev_error *error)
{
    size_t position = 0;

    if (find_node_position(job, node, &position, error) < 0)
        return -1;
    for (unsigned index = 0; position < job->gres_detail_cnt && index < UNITS_MAX; index++)
        indices->set[index] = gres_list_has_index(job->gres_detail_str[position], gres_name, index);
    return 0;
}

/* node may be NULL, which spares the controller the details. */
static int load_job_gres(struct job_gres *gres, uint32_t job_id, const char *gres_name,
                         const char *node, sycldev_error *error)
{
    const uint16_t flags = node != NULL ? SHOW_ALL | SHOW_DETAIL : SHOW_ALL;
    job_info_msg_t *jobs = NULL;
    int result = 0;

    *gres = (struct job_gres){0};
    if (slurm_load_job(&jobs, job_id, flags) != SLURM_SUCCESS)
        return rpc_failed("ask the controller which devices the job holds", error);
    for (uint32_t i = 0; i < jobs->record_count; i++) {
        const job_info_t *job = &jobs->job_array[i];

        if (job->job_id != job_id)
            continue;
        gres->is_requested = job_info_names_gres(job, gres_name);
        gres->is_held = gres_list_has_name(job->gres_total, gres_name);
        gres->is_exclusive = job->shared == JOB_SHARED_NONE;
        gres->is_heterogeneous = job->het_job_id != 0;
        gres->has_request = admin_comment_read(&gres->request, job->admin_comment, NULL) > 0;
        if (node != NULL)
            result = read_indices(&gres->indices, job, gres_name, node, error);
    }
    slurm_free_job_info_msg(jobs);
    return result;
}

/*
 * Slurm gives an exclusive job all units of its nodes that are in service. But a step that names
 * none gets only what the job asked for (_copy_job_tres_to_step, 22.05 to 26.05).
 */
static int add_whole_node(const struct step_job *step, const struct node_state *state,
                          struct step_allocation *allocation, sycldev_error *error)
{
    const struct gres_mode *mode = gres_mode_for(state->config.gres);
    struct job_gres job;

    if (state->is_job || step->request.count > 0 ||
        environment_find(step->environment, JOB_ENV_INHERIT) == NULL)
        return 0;
    /* The step would be left to Slurm, whatever the answer. */
    if (mode->leave_to_slurm != NULL && !step_asks_for_sycl(&step->request) &&
        !node_has_intel_units(state))
        return 0;
    if (load_job_gres(&job, step->job_id, mode->gres_name, NULL, error) < 0)
        return -1;
    if (!job.is_exclusive || !job.is_held || job.is_requested)
        return 0;
    if (load_job_gres(&job, step->job_id, mode->gres_name, state->inventory->node, error) < 0)
        return -1;
    allocation->bitmap = allocation->added = job.indices;
    return 0;
}

static bool have_same_model(const struct node_state *state, size_t index, size_t other_index)
{
    const size_t card = state->config.gres_devices.units[index].card;
    const size_t other = state->config.gres_devices.units[other_index].card;

    return card < CARDS_MAX && other < CARDS_MAX &&
           strcmp(state->inventory->cards[card].model, state->inventory->cards[other].model) == 0;
}

static bool holds_model_of(const struct gres_bitmap *bitmap, const struct node_state *state,
                           size_t index)
{
    for (size_t other = 0; other < state->config.gres_devices.unit_count; other++)
        if (bitmap->set[other] && have_same_model(state, index, other))
            return true;
    return false;
}

static bool has_count_of_job(const struct step_job *step)
{
    struct job_request job;

    return job_env_read_job(&job, step->environment, NULL) == 0 &&
           job.count == step->request.count && job.per == step->request.per;
}

/*
 * Slurm's _set_step_gres_bit_alloc runs once for the units beside the step's cores and once for the
 * rest. Under --overlap, up to 24.11, the second run takes the same units again.
 */
static int add_missing_units(const struct step_job *step, const struct node_state *state,
                             size_t wanted, struct step_allocation *allocation,
                             sycldev_error *error)
{
    struct job_gres job;

    if (load_job_gres(&job, step->job_id, gres_mode_for(state->config.gres)->gres_name,
                      state->inventory->node, error) < 0)
        return -1;

    /* scontrol update may have lowered the job's count since the submission. */
    const size_t held = gres_bitmap_count(&job.indices);
    if (held > 0 && has_count_of_job(step))
        allocation->least_units = minimum(allocation->least_units, held);
    if (state->is_job)
        return 0;

    for (size_t index = 0; index < state->config.gres_devices.unit_count; index++) {
        if (gres_bitmap_count(&allocation->bitmap) >= wanted)
            break;
        if (job.indices.set[index] && !allocation->bitmap.set[index] &&
            holds_model_of(&allocation->bitmap, state, index))
            allocation->bitmap.set[index] = allocation->added.set[index] = true;
    }
    return 0;
}

int step_job_complete_allocation(const struct step_job *step, const struct node_state *state,
                                 struct step_allocation *allocation, sycldev_error *error)
{
    const size_t granted = gres_bitmap_count(&allocation->bitmap);
    const size_t wanted =
        allocation->least_units > state->gres_cnt ? allocation->least_units : state->gres_cnt;

    if (!gres_mode_for(state->config.gres)->is_scheduled ||
        state->config.gres_devices.unit_count == 0)
        return 0;
    if (granted == 0)
        return add_whole_node(step, state, allocation, error);
    if (granted < wanted)
        return add_missing_units(step, state, wanted, allocation, error);
    return 0;
}

/* A job that asked for no device may hold some all the same, and its steps may go without them. */
int step_job_check_bind(const struct step_job *step, const struct step_launch *launch,
                        sycldev_error *error)
{
    const struct gres_mode *mode = gres_mode_for(launch->state->config.gres);
    struct job_request submitted;
    struct job_gres job;

    if (!mode->is_scheduled || !step->request.has_bind || step->request.bind.grain == BIND_NONE ||
        job_request_has_terms(&step->request) || gres_bitmap_count(&launch->allocation.bitmap) > 0)
        return 0;
    if (job_env_read_job(&submitted, step->environment, NULL) < 0 || submitted.count > 0 ||
        job_request_has_terms(&submitted))
        return 0;
    /* The components of a heterogeneous job may hold units for each other. */
    if (load_job_gres(&job, step->job_id, mode->gres_name, NULL, NULL) < 0 || job.is_held ||
        job.is_heterogeneous)
        return 0;
    return error_set(error, "--sycl-bind has nothing to divide, since this job holds no device: "
                            "add --gres=sycl:COUNT");
}

bool step_job_has_new_request(const struct step_job *step, struct job_request *job)
{
    struct job_gres recorded;

    if (job_env_read_job(job, step->environment, NULL) < 0 ||
        strcmp(job->terms, step->request.terms) != 0)
        return false;
    if (load_job_gres(&recorded, step->job_id, "sycl", NULL, NULL) < 0 || !recorded.has_request ||
        strcmp(job->terms, recorded.request.terms) == 0)
        return false;
    TEXT_COPY(job->terms, recorded.request.terms);
    return true;
}

bool step_job_may_hold_units(const struct step_job *step)
{
    struct job_gres job;

    return load_job_gres(&job, step->job_id, "sycl", NULL, NULL) < 0 || job.is_requested;
}
