/* SPDX-License-Identifier: BSD-3-Clause */
#include "spank_sycl.h"

#include <dlfcn.h>
#include <string.h>

struct node_state *allocation_find_state(sycldev_error *error)
{
    void *plugin = dlopen("gres_sycl.so", RTLD_LAZY | RTLD_NOLOAD);
    void *(*get_state)(void *) = NULL;

    if (plugin == NULL) {
        error_write(error, "gres_sycl is not loaded: GresTypes must name sycl, and the plugin "
                           "must be built for this very version of Slurm");
        return NULL;
    }
    *(void **)&get_state = dlsym(plugin, GRES_BUILD_PROLOG_ENV);
    struct node_state *state = get_state != NULL ? get_state(NULL) : NULL;
    dlclose(plugin); /* Slurm still holds it */
    if (state == NULL || strcmp(state->stamp, NODE_STAMP) != 0 || state->size != sizeof(*state)) {
        error_write(error, "gres_sycl and spank_sycl come from different builds");
        return NULL;
    }
    return state;
}

/* gres/gpu has just set or unset this variable, so it is not the user's. */
static bool read_gpus(const struct node_state *state, char **environment, struct gres_bitmap *bits)
{
    const char *name = state->scope == SCOPE_JOB ? "SLURM_JOB_GPUS" : "SLURM_STEP_GPUS";

    return gres_bitmap_parse(
        bits, state->facts.gres_map.count > 0 ? environment_find(environment, name) : NULL);
}

/* Slurm's own variables serve other vendors well, so such jobs stay as they are unless they ask. */
static void leave_other_vendors(struct step *step)
{
    const struct sycldev_inventory *inventory = step->inventory;

    for (size_t card = 0; card < inventory->card_count; card++) {
        if (step->allocation.tiles[card] != 0 && inventory->cards[card].vendor_id == VENDOR_INTEL)
            return;
    }
    for (size_t card = 0; card < inventory->card_count; card++)
        step->unmanaged[card] |= inventory->cards[card].vendor_id != VENDOR_INTEL;
}

static bool manages_intel(const struct node_state *state)
{
    const struct gres_map *gres_map = &state->facts.gres_map;

    for (size_t bit = 0; bit < gres_map->count; bit++) {
        const size_t card = gres_map->units[bit].card;
        if (card < CARDS_MAX && state->inventory->cards[card].vendor_id == VENDOR_INTEL)
            return true;
    }
    return false;
}

int allocation_read(struct allocation *allocation, const struct node_state *state,
                    char **environment, sycldev_error *error)
{
    const struct node_facts *facts = &state->facts;

    allocation->bits = state->granted;
    allocation->is_confined = gres_use_local_device_index();
    for (size_t bit = 0; facts->gres == GRES_NONE && bit < facts->gres_map.count; bit++)
        allocation->bits.set[bit] = true;
    if (facts->gres == GRES_GPU && !read_gpus(state, environment, &allocation->bits))
        return error_set(error, "cannot read which GPUs Slurm granted");
    return 0;
}

int allocation_describe_step(struct allocation *allocation, const struct node_state *state,
                             const struct job_request *request, struct step *step,
                             sycldev_error *error)
{
    const struct node_facts *facts = &state->facts;
    const bool asked = job_request_has_terms(request) || request->has_bind;

    if (facts->gres != GRES_GPU)
        return node_describe_step(state, &allocation->bits, step, error);
    /* A node without Intel's driver may still run jobs that bring their own, in a container. */
    for (size_t bit = 0; !asked && !manages_intel(state) && bit < facts->gres_map.count; bit++)
        allocation->bits.set[bit] &= facts->gres_map.units[bit].card != CARD_LOST;
    if (node_describe_step(state, &allocation->bits, step, error) < 0)
        return -1;
    if (!asked)
        leave_other_vendors(step);
    return 0;
}

bool allocation_read_task(const struct allocation *allocation, const struct node_state *state,
                          char **environment, struct usable_gres *task)
{
    *task = state->task;
    if (state->facts.gres != GRES_GPU)
        return state->task_is_bound;
    if (!state->task_hook_ran || !read_gpus(state, environment, &task->bits) ||
        gres_bitmap_count(&task->bits) == 0)
        return false;

    /* Slurm stops renumbering under allow-task-sharing, and moves the bits to the front instead. */
    task->by_cgroup = gres_use_local_device_index();
    bool moved = allocation->is_confined && !task->by_cgroup && !state->facts.bits_are_global;
    for (size_t bit = 0; bit < UNITS_MAX; bit++)
        moved |= task->bits.set[bit] && !allocation->bits.set[bit];
    if (moved && !task->by_cgroup)
        gres_bitmap_spread(&task->bits, &allocation->bits);
    return true;
}

const job_info_t *allocation_load_job(job_info_msg_t **answer, uint32_t job_id, uint16_t detail)
{
    if (slurm_load_job(answer, job_id, SHOW_ALL | detail) != SLURM_SUCCESS)
        *answer = NULL;
    for (uint32_t index = 0; *answer != NULL && index < (*answer)->record_count; index++)
        if ((*answer)->job_array[index].job_id == job_id)
            return &(*answer)->job_array[index];
    return NULL;
}

static bool mentions(const char *list, const char *gres_name)
{
    return list != NULL && strstr(list, gres_name) != NULL;
}

bool allocation_may_hold_units(uint32_t job_id)
{
    job_info_msg_t *answer = NULL;
    const job_info_t *job = allocation_load_job(&answer, job_id, 0);

    if (answer == NULL)
        return true;
    const bool holds_units =
        job != NULL &&
        (mentions(job->tres_per_job, "sycl") || mentions(job->tres_per_node, "sycl") ||
         mentions(job->tres_per_socket, "sycl") || mentions(job->tres_per_task, "sycl"));

    slurm_free_job_info_msg(answer);
    return holds_units;
}

bool allocation_job_holds_none(uint32_t job_id, const char *gres_name)
{
    job_info_msg_t *answer = NULL;
    const job_info_t *job = allocation_load_job(&answer, job_id, SHOW_DETAIL);
    const bool holds_none =
        job != NULL && job->het_job_id == 0 && !mentions(job->gres_total, gres_name);

    slurm_free_job_info_msg(answer);
    return holds_none;
}

bool allocation_ask_request(uint32_t job_id, struct job_request *request)
{
    job_info_msg_t *answer = NULL;
    const job_info_t *job = allocation_load_job(&answer, job_id, 0);
    const bool found = job != NULL && admin_comment_read(request, job->admin_comment, NULL) > 0;

    slurm_free_job_info_msg(answer);
    return found;
}
