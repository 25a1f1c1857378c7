/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Wraps one of Slurm's jobacct_gather plugins, and adds the usage of the step's cards. It is linked
 * against that plugin, so Slurm finds there every operation that is not defined here. Slurm polls
 * under a lock that sstat and a task's end wait for, so a poll only copies what the sampler has.
 */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "slurm/gres_plugins.h"
#include "slurm/jobacct.h"
#include "slurm/slurmctld.h"
#include "usage/sampler.h"

PLUGIN_IDENTITY("slurm-sycl " PACKAGE_VERSION " over jobacct_gather/" WRAPPED_NAME,
                "jobacct_gather/sycl_" WRAPPED_NAME);

enum tres {
    TRES_GPUUTIL,
    TRES_GPUMEM,
    TRES_GPUENERGY,
    TRES_COUNT,
};

static const char *const tres_names[TRES_COUNT] = {"gpuutil", "gpumem", "gpuenergy"};

static struct {
    __typeof__(init) *init;
    void (*fini)(void);
    __typeof__(jobacct_gather_p_poll_data) *poll_data;
    __typeof__(jobacct_gather_p_endpoll) *endpoll;
} wrapped;

/* In slurmstepd. */
static struct {
    bool has_begun;
    uint64_t container;
    int positions[TRES_COUNT]; /* -1 for one that the site does not track */
    bool has_intel_card;
    bool is_left_to_slurm[TRES_COUNT];
    struct sampler *sampler;
} step;

static void check_tres(void)
{
    for (size_t tres = 0; tres < TRES_COUNT; tres++) {
        char name[WORD_MAX] = "";

        text_append(name, sizeof(name), "gres/%s", tres_names[tres]);
        if (!list_has_nocase(text_or_empty(slurm_conf.accounting_storage_tres), span_of(name)))
            slurm_error("sycl: %s is not recorded: add it to AccountingStorageTRES, which needs "
                        "slurmdbd",
                        name);
    }
}

int init(void)
{
    const uint32_t *version = dlsym(RTLD_NEXT, "plugin_version");

    *(void **)&wrapped.init = dlsym(RTLD_NEXT, "init");
    *(void **)&wrapped.fini = dlsym(RTLD_NEXT, "fini");
    *(void **)&wrapped.poll_data = dlsym(RTLD_NEXT, "jobacct_gather_p_poll_data");
    *(void **)&wrapped.endpoll = dlsym(RTLD_NEXT, "jobacct_gather_p_endpoll");
    if (version == NULL || *version != plugin_version || wrapped.init == NULL ||
        wrapped.fini == NULL || wrapped.poll_data == NULL || wrapped.endpoll == NULL) {
        slurm_error("sycl: the plugin that %s is linked against is of another Slurm", plugin_type);
        return SLURM_ERROR;
    }
    if (in_slurmctld())
        check_tres();
    return wrapped.init();
}

static void stop_sampler(void)
{
    sampler_stop(step.sampler);
    step.sampler = NULL;
}

int fini(void)
{
    stop_sampler();
    if (wrapped.fini != NULL)
        wrapped.fini();
    return SLURM_SUCCESS;
}

int jobacct_gather_p_endpoll(void)
{
    stop_sampler();
    return wrapped.endpoll();
}

static void find_processes(struct pids *pids)
{
    const pid_t own = getpid();
    pid_t *found = NULL;
    int count = 0;

    if (proctrack_g_get_pids(step.container, &found, &count) == SLURM_SUCCESS && count > 0)
        pids->pids = calloc((size_t)count, sizeof(*pids->pids));
    if (pids->pids != NULL)
        for (int i = 0; i < count; i++)
            if (found[i] != own)
                pids->pids[pids->count++] = found[i];
    SLURM_FREE(found);
}

/* Returns whether the site tracks any. */
static bool find_tres(void)
{
    bool has_any = false;

    for (size_t tres = 0; tres < TRES_COUNT; tres++) {
        slurmdb_tres_rec_t record = {.type = (char *)"gres", .name = (char *)tres_names[tres]};

        step.positions[tres] = assoc_mgr_find_tres_pos(&record, false);
        if (step.positions[tres] >= 0)
            has_any = true;
    }
    return has_any;
}

static size_t find_cards(const struct node_state *state, struct usage_card cards[CARDS_MAX])
{
    const struct gres_bitmap *granted =
        state->spank_is_loaded ? &state->granted : &state->gres_bit_alloc;
    const struct node_config *config = &state->config;
    struct tile_set tiles = {0};
    size_t count = 0;

    for (size_t index = 0; index < config->gres_devices.unit_count; index++) {
        const struct unit unit = config->gres_devices.units[index];

        /* The figures of the other units would pass for the step's. */
        if (granted->set[index] && unit.card >= CARDS_MAX)
            return 0;
        if (granted->set[index])
            tile_set_add(&tiles, state->inventory, unit);
    }
    for (size_t card = 0; card < state->inventory->card_count; card++) {
        if (tiles.tiles[card] == 0)
            continue;
        cards[count++] = usage_card_of(state->inventory, card, config->files[card],
                                       tiles.tiles[card], config->unit_is_tile);
        if (state->inventory->cards[card].vendor_id == VENDOR_INTEL)
            step.has_intel_card = true;
    }
    return count;
}

static void log_problem(const sycldev_error *problem)
{
    /* An error would reach the user's terminal, in every step. */
    slurm_info("sycl: the step's usage may lack a figure: %s", problem->text);
}

static void start_sampler(void)
{
    struct usage_card cards[CARDS_MAX];
    struct sampler_setup setup = {.cards = cards, .find_processes = find_processes};
    sycldev_error error;

    if (assoc_mgr_find_tres_pos == NULL || proctrack_g_get_pids == NULL || !find_tres())
        return;

    const struct node_state *state = gres_plugins_find_state(&error);

    if (state == NULL)
        log_problem(&error);
    if (state == NULL || node_has_fault(state) || state->inventory == NULL)
        return;
    setup.card_count = find_cards(state, cards);
    if (setup.card_count == 0)
        return;
    setup.is_job = state->is_job;
    setup.spool_directory = state->config.spool;
    step.sampler = sampler_start(&setup, &error);
    if (step.sampler == NULL)
        log_problem(&error);
}

static bool has_tres(const struct jobacctinfo_head *task, enum tres tres)
{
    return step.positions[tres] >= 0 && (uint32_t)step.positions[tres] < task->tres_count;
}

/* From 23.02, _local_jobacctinfo_aggregate copies max over tot, so all three must be the same. */
static void set_in(struct jobacctinfo_head *task, enum tres tres, uint64_t value)
{
    const int position = step.positions[tres];

    if (has_tres(task, tres) && !step.is_left_to_slurm[tres])
        task->tres_usage_in_max[position] = task->tres_usage_in_min[position] =
            task->tres_usage_in_tot[position] = value;
}

static void set_out(struct jobacctinfo_head *task, enum tres tres, uint64_t value, uint64_t total)
{
    const int position = step.positions[tres];

    if (!has_tres(task, tres))
        return;
    task->tres_usage_out_max[position] = task->tres_usage_out_min[position] = value;
    task->tres_usage_out_tot[position] = total;
}

static int clear_usage(void *task, void *unused)
{
    (void)unused;
    for (enum tres tres = 0; tres < TRES_COUNT; tres++)
        set_in(task, tres, ABSENT);
    return 0;
}

static int write_usage(void *item, void *unused)
{
    _Static_assert(ABSENT == INFINITE64, "Slurm leaves out a figure of INFINITE64");
    struct jobacctinfo_head *task = item;
    const struct task_usage usage = sampler_task_usage(step.sampler, task->pid);

    (void)unused;
    /* Slurm's NVML and RSMI plugins give zero for an Intel card. */
    for (enum tres tres = 0; tres < TRES_COUNT; tres++)
        if (!step.has_intel_card && has_tres(task, tres) &&
            task->tres_usage_in_max[step.positions[tres]] != INFINITE64)
            step.is_left_to_slurm[tres] = true;
    set_in(task, TRES_GPUUTIL, usage.busy_percent);
    set_in(task, TRES_GPUMEM, usage.peak_memory);
    set_in(task, TRES_GPUENERGY, usage.joules);
    set_out(task, TRES_GPUUTIL, usage.busy_milliseconds, usage.busy_milliseconds);
    set_out(task, TRES_GPUMEM, usage.card_peak_memory, ABSENT);
    return 0;
}

void jobacct_gather_p_poll_data(slurm_list tasks, uint64_t container, bool profile)
{
    sycldev_error problem;

    /* Slurm names the container once the tasks are forked, and so after the step has its units. */
    if (!step.has_begun && container != NO_VAL64) {
        step.has_begun = true;
        step.container = container;
        start_sampler();
    }
    if (step.sampler != NULL)
        slurm_list_for_each(tasks, clear_usage, NULL);
    wrapped.poll_data(tasks, container, profile);
    if (step.sampler == NULL)
        return;
    slurm_list_for_each(tasks, write_usage, NULL);
    if (sampler_take_problem(step.sampler, &problem))
        log_problem(&problem);
}
