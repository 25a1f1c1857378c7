/* SPDX-License-Identifier: BSD-3-Clause */
#include "slurm/step_frequency.h"

#include <string.h>

#include "job/job_env.h"
#include "slurm/compat.h"

#define TRES_PREFIX "gpu:"
#define OPTION_VARIABLE "SLURM_GPU_FREQ"
#define SRUN_SETS_OPTION_VARIABLE SLURM_AT_LEAST(23, 2)

/* Before, Slurm gave GpuFreqDef to no step without the option, and had this default for it. */
#define SLURM_PASSES_GPU_FREQ_DEF SLURM_AT_LEAST(23, 11)
#define OLD_GPU_FREQ_DEF "high,memory=high"

static void log_error(const char *message)
{
    slurm_error("sycl: %s", message);
}

/* Adds the step's Intel tiles to *tiles. Returns 0, or -1 if its clocks are not its own to set. */
static int find_tiles(const struct step_launch *launch, char *const *environment,
                      struct tile_set *tiles, sycldev_error *error)
{
    const struct gres_mode *mode = gres_mode_for(launch->state->config.gres);
    const struct sycldev_inventory *inventory = launch->step.inventory;
    int result = 0;

    for (size_t index = 0; index < inventory->card_count; index++) {
        const struct card *card = &inventory->cards[index];
        const bool is_intel = card->vendor_id == VENDOR_INTEL && card->type == SYCLDEV_TYPE_GPU;

        /* Slurm's own gpu plugin serves the other vendors' cards in GRES gpu. */
        if (launch->step.allocation.tiles[index] == 0 || (!is_intel && !mode->defines_gres))
            continue;
        if (!is_intel)
            result =
                error_set(error, "the %s is no Intel GPU; only those can be set under GRES sycl",
                          card->model);
        else if (card->pci[0] == '\0')
            result = error_set(error, "the PCI address of the %s is unknown", card->model);
        else if (!mode->is_scheduled || card->has_virtual_functions ||
                 environment_find(environment, "SLURM_SHARDS_ON_NODE") != NULL)
            result = error_set(error, "other jobs may use the card at %s too", card->pci);
        else
            tiles->tiles[index] = launch->step.allocation.tiles[index];
    }
    return result;
}

static const char *find_default(void)
{
    const char *text = slurm_conf.gpu_freq_def;

    if (!SLURM_PASSES_GPU_FREQ_DEF && strcmp(text_or_empty(text), OLD_GPU_FREQ_DEF) == 0)
        return NULL;
    return text;
}

/*
 * Most steps set no clock, and a thread would slow their launch. gres_p_step_hardware_init cannot
 * tell: Slurm skips it under gres=gpu, and on a node that lacks the first of a step's types.
 */
static bool may_set_clocks(char *const *environment)
{
    /* A heterogeneous job's variables have a suffix. */
    for (size_t i = 0; environment != NULL && environment[i] != NULL; i++)
        if (strncmp(environment[i], OPTION_VARIABLE, strlen(OPTION_VARIABLE)) == 0)
            return true;
    if (!SRUN_SETS_OPTION_VARIABLE &&
        strstr(text_or_empty(slurm_conf.cli_filter_plugins), "sycl") == NULL)
        return true;
    return find_default() != NULL || environment_find(environment, JOB_ENV_HAS_FREQUENCY) != NULL;
}

void step_frequency_init(struct step_frequency *frequency, const struct step_launch *launch,
                         char *const *environment)
{
    const struct node_state *state = launch->state;
    struct tile_set tiles = {0};

    *frequency = (struct step_frequency){
        .node = state->inventory->node,
        .is_job = state->is_job,
        .lacks_cards =
            gres_bitmap_count(&launch->allocation.bitmap) == 0 &&
            (gres_mode_for(state->config.gres)->defines_gres || node_has_intel_units(state)),
    };
    (void)find_tiles(launch, environment, &tiles, &frequency->refusal);
    if (!tile_set_is_empty(&tiles))
        frequency->clocks = frequency_step_new(state->inventory, &tiles, state->config.spool,
                                               log_error, &frequency->refusal);
    if (may_set_clocks(environment))
        frequency_step_listen(frequency->clocks, &frequency->refusal);
}

/* Slurm leaves the job's option to its steps, but a script may run its program without srun. */
static const char *find_option(const struct step_frequency *frequency, char *const *environment)
{
    const char *of_job = environment_find(environment, OPTION_VARIABLE);
    const char *text = environment_find(environment, STEP_FREQUENCY_VARIABLE);

    if (of_job == NULL)
        of_job = environment_find(environment, OPTION_VARIABLE "_HET_GROUP_0");
    if (frequency->is_job)
        return of_job;
    if (text == NULL || strncmp(text, TRES_PREFIX, strlen(TRES_PREFIX)) != 0)
        return text;
    text += strlen(TRES_PREFIX);
    if (SLURM_PASSES_GPU_FREQ_DEF && of_job == NULL &&
        strcmp(text, text_or_empty(slurm_conf.gpu_freq_def)) == 0)
        return NULL;
    return text;
}

static int ask(const struct step_frequency *frequency, struct frequency_request request,
               bool is_verbose, sycldev_error *error)
{
    struct frequency_reply reply;

    frequency_step_ask(frequency->clocks, request, &reply);
    if (reply.failure.text[0] != '\0')
        return error_set(error, "%s", reply.failure.text);
    struct span rest = span_of(is_verbose ? reply.clocks : NULL);

    for (struct span line; span_next(&rest, '\n', &line) && rest.start != NULL;)
        slurm_spank_log("gpu-freq: %s: %.*s", frequency->node, SPAN_ARG(line));
    return 0;
}

/* GpuFreqDef is for all of a site's cards, so it fails no job. */
static void apply_default(const struct step_frequency *frequency, bool is_verbose,
                          bool is_first_task)
{
    struct frequency_option site;
    sycldev_error error;

    if (frequency->clocks == NULL)
        return;
    int result = frequency_option_parse(&site, find_default(), &error);

    is_verbose = is_verbose || site.verbose;
    if (result == 0 && (site.graphics.kind != FREQUENCY_UNSET || is_verbose))
        result = ask(frequency, (struct frequency_request){site.graphics, RANK_DEFAULT},
                     is_verbose && is_first_task, &error);
    if (result < 0 && is_first_task)
        slurm_spank_log("sycl: warning: %s: %s: %s", frequency->node,
                        find_default() != NULL ? "GpuFreqDef" : "--gpu-freq", error.text);
}

static int apply_option(const struct step_frequency *frequency, const char *text,
                        bool is_first_task, sycldev_error *error)
{
    struct frequency_option option;

    if (frequency->refusal.text[0] != '\0')
        return error_set(error, "%s", frequency->refusal.text);
    if (frequency->lacks_cards && is_first_task)
        slurm_spank_log("sycl: warning: %s: --gpu-freq has no effect on a step that holds no card",
                        frequency->node);
    if (frequency->clocks == NULL)
        return 0;
    if (frequency_option_parse(&option, text, error) < 0)
        return -1;
    if (option.memory.kind != FREQUENCY_UNSET && option.memory.kind != FREQUENCY_HIGH)
        return error_set(error, "the memory clock of an Intel card cannot be set");
    /* Scripts for other vendors' cards often say this. */
    if (option.memory.kind == FREQUENCY_HIGH && is_first_task)
        slurm_spank_log(
            "sycl: warning: %s: --gpu-freq leaves an Intel card's memory clock as it is",
            frequency->node);
    if (option.graphics.kind == FREQUENCY_UNSET) {
        apply_default(frequency, option.verbose, is_first_task);
        return 0;
    }
    const struct frequency_request request = {option.graphics,
                                              frequency->is_job ? RANK_JOB : RANK_STEP};

    return ask(frequency, request, option.verbose && is_first_task, error);
}

int step_frequency_apply(const struct step_frequency *frequency, char *const *environment,
                         bool is_first_task, sycldev_error *error)
{
    const char *text = find_option(frequency, environment);

    if (text == NULL) {
        apply_default(frequency, false, is_first_task);
        return 0;
    }
    if (apply_option(frequency, text, is_first_task, error) == 0)
        return 0;
    error_prefix(error, "--gpu-freq=%.*s", QUOTE_MAX, text);
    return -1;
}

void step_frequency_fini(struct step_frequency *frequency)
{
    frequency_step_free(frequency->clocks);
    frequency->clocks = NULL;
}
