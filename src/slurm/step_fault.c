/* SPDX-License-Identifier: BSD-3-Clause */
#include "slurm/step_fault.h"

#include <unistd.h>

#include "binding/kernel_driver.h"
#include "job/job_request.h"
#include "slurm/compat.h"

enum {
    RESTARTS_MAX = 5, /* as for Slurm's own launch failures */
    ATTEMPTS = 3,
    CONTROLLER_WAIT_SECONDS = 600,
};

/* After a failed probe, a card that seems lost may only have been busy. A typo loses cards too. */
static bool is_lost(const struct node_state *state, size_t index)
{
    const struct gres_devices *gres_devices = &state->config.gres_devices;

    return gres_devices->units[index].card == CARD_LOST && !state->inventory->incomplete &&
           gres_devices->mistake.text[0] == '\0';
}

static void ask_kernel(struct card_faults *faults, const struct node_state *state, size_t index,
                       size_t card_index)
{
    const struct card *card = &state->inventory->cards[card_index];
    const char *reason = NULL;
    const enum card_state answer = kernel_driver_ask(card, &reason);
    sycldev_error text;

    if (!card_has_failed(answer) &&
        (answer != CARD_WITHOUT_FILE || state->config.files[card_index] == 0))
        return;
    error_write(&text, "the driver has dropped the granted %s at %s: %s: %s", card->model,
                card->pci, card->file, reason);
    card_faults_add(faults, index, card->pci, text.text);
}

void step_fault_find_cards(struct card_faults *faults, const struct node_state *state,
                           const struct gres_bitmap *granted)
{
    const struct gres_devices *gres_devices = &state->config.gres_devices;
    bool is_asked[CARDS_MAX] = {0};

    for (size_t index = 0; index < gres_devices->unit_count; index++) {
        const size_t card = gres_devices->units[index].card;
        sycldev_error text;

        if (!granted->set[index])
            continue;
        if (is_lost(state, index)) {
            error_write(&text, "no driver shows the granted GPU %zu, or the site excludes it",
                        index);
            card_faults_add(faults, index, "", text.text);
        } else if (card < CARDS_MAX && !is_asked[card]) {
            is_asked[card] = true;
            ask_kernel(faults, state, index, card);
        }
    }
}

static void log_info(const char *message)
{
    slurm_info("sycl: %s", message);
}

static int drain(const struct node_state *state, const struct card_faults *faults,
                 sycldev_error *error)
{
    if (faults->count == 0)
        return 0;
    slurm_conf_t *config = controller_load_config(error);
    struct card_health health;
    sycldev_error aside;

    if (config == NULL)
        return -1;
    card_health_init(&health, config, state->inventory->node);
    slurm_free_conf(config);
    if (card_health_lock(&health, &aside) < 0)
        log_info(aside.text);
    const int result =
        card_health_drain(&health, gres_mode_for(state->config.gres), faults, log_info, error);

    if (card_health_unlock(&health, &aside) < 0)
        log_info(aside.text);
    return result;
}

/* The limit ends a job that kills each card that it gets, or that is sent here again and again. */
static bool deserves_requeue(const job_info_t *job, enum requeue_cause cause)
{
    if (job->batch_flag == 0 || job->requeue == 0)
        return false;
    /* Without a recorded request the controller would choose no better the next time. */
    if (cause == REQUEUE_UNMET && admin_comment_find(job->admin_comment).length == 0)
        return false;
    return cause == REQUEUE_DEAD_CARD || job->restart_cnt < RESTARTS_MAX;
}

static int requeue(uint32_t job_id, enum requeue_cause cause, sycldev_error *error)
{
    job_info_msg_t *jobs = NULL;
    uint32_t leader = 0;

    if (slurm_load_job(&jobs, job_id, SHOW_ALL | SHOW_LOCAL) != SLURM_SUCCESS)
        return rpc_failed("read the job", error);
    for (uint32_t i = 0; i < jobs->record_count; i++) {
        const job_info_t *job = &jobs->job_array[i];

        if (job->job_id == job_id && deserves_requeue(job, cause))
            leader = job->het_job_id != 0 ? job->het_job_id : job_id;
    }
    slurm_free_job_info_msg(jobs);
    /* Without JOB_RUNNING, a job that has just been cancelled would come back. */
    if (leader != 0 && slurm_requeue(leader, JOB_RUNNING) != SLURM_SUCCESS)
        return rpc_failed("requeue the job", error);
    return 0;
}

static void wait_for_controller(time_t deadline)
{
    while (controller_ping(NULL) < 0 && time(NULL) < deadline)
        sleep(1);
}

void step_fault_handle(const struct node_state *state, const struct card_faults *faults,
                       uint32_t job_id, enum requeue_cause cause)
{
    const time_t deadline = time(NULL) + CONTROLLER_WAIT_SECONDS;
    sycldev_error error;

    for (unsigned attempt = 1; attempt <= ATTEMPTS; attempt++) {
        wait_for_controller(deadline);
        if (drain(state, faults, &error) < 0) {
            slurm_error("sycl: %s", error.text);
            if (attempt < ATTEMPTS)
                continue;
            /* The job may meet the same card again. */
            cause = REQUEUE_CARD_DIED;
        }
        if (requeue(job_id, cause, &error) == 0)
            return;
        slurm_error("sycl: %s", error.text);
    }
}
