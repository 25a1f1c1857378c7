/* SPDX-License-Identifier: BSD-3-Clause */
#include "oracle.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "launch.h"
#include "runtime.h"

#define LEVEL_ZERO ((unsigned)BIT(SYCLDEV_BACKEND_LEVEL_ZERO))
#define OPENCL ((unsigned)BIT(SYCLDEV_BACKEND_OPENCL))

/* What the scenario's tasks are owed. */
struct due {
    const struct scenario *scenario;
    const char *hierarchy;
    bool by_tile;
    unsigned backends[SCENARIO_CARDS_MAX]; /* on which each card meets the request */
    struct tiles usable;                   /* of the step's grant */
    struct tiles divided;                  /* of that, what these tasks share */
    size_t usable_units, piece_count;
};

static const struct sim_card *card_at(const struct due *due, size_t card)
{
    return &due->scenario->node.cards[card];
}

/* As the task has it; empty if it is unset. */
static const char *variable(enum stale_variable which)
{
    const char *value = getenv(stale_names[which]);

    return value ? value : "";
}

static bool is_intel(const struct sim_card *card)
{
    return card->model->stack == STACK_INTEL_GPU;
}

static bool meets(const struct wish *wish, const struct sim_card *card, unsigned tiles)
{
    const struct sim_model *model = card->model;

    return !wish->only_cpu && (!wish->fp64 || (model->traits & TRAIT_FP64)) &&
           card->memory * tiles >= wish->least_memory &&
           (!wish->most_memory || card->memory * tiles <= wish->most_memory) &&
           model->slices * model->subslices * model->units * tiles >= wish->least_units &&
           model->tiles >= wish->least_tiles && !(wish->subgroup & ~model->subgroups) &&
           (!wish->vendor_id || wish->vendor_id == model->vendor_id);
}

static void work_out(struct due *due, const struct scenario *scenario)
{
    const struct wish *wish = scenario->wish;

    *due = (struct due){.scenario = scenario, .hierarchy = wish->hierarchy};
    if (!due->hierarchy)
        due->hierarchy = scenario->stale[STALE_HIERARCHY];
    if (!due->hierarchy)
        due->hierarchy = hierarchy_name(scenario->site_hierarchy);
    due->by_tile = scenario->unit_is_tile || scenario->bind.grain == BIND_TILE ||
                   strcasecmp(due->hierarchy, "composite") != 0;
    for (size_t i = 0; i < scenario->card_count; i++) {
        const struct sim_card *card = card_at(due, i);

        if (meets(wish, card, due->by_tile ? 1 : card->model->tiles))
            due->backends[i] = scenario_backends(card) & (wish->backends ? wish->backends : ~0U);

        unsigned usable = due->backends[i] ? scenario->allocation.of[i] : 0;
        unsigned divided = scenario->has_part ? usable & scenario->part.of[i] : usable;

        due->usable.of[i] = usable;
        due->divided.of[i] = divided;
        due->usable_units += scenario->unit_is_tile ? tile_count(usable) : usable != 0;
        due->piece_count += scenario->bind.grain == BIND_TILE ? tile_count(divided) : divided != 0;
    }
}

static bool cpu_stands_in(const struct due *due)
{
    return due->usable_units == 0 && due->scenario->wish->takes_cpu && due->scenario->has_cpu;
}

static bool must_refuse(const struct due *due)
{
    const struct scenario *scenario = due->scenario;

    if (scenario->least_units == 0)
        return scenario->wish->takes_cpu && !scenario->has_cpu;
    return due->usable_units < scenario->least_units || due->piece_count == 0;
}

/*
 * Where only one of Intel's drivers shows a card, the two count differently, and no one mask may
 * suit both.
 */
static bool drivers_disagree(const struct due *due)
{
    bool shown[2] = {false, false};

    for (size_t i = 0; i < due->scenario->card_count; i++) {
        if (is_intel(card_at(due, i)) && !card_at(due, i)->denied)
            shown[card_at(due, i)->shown_by[SIM_LEVEL_ZERO]] = true;
    }
    return shown[0] && shown[1];
}

/* The request's backend, else those of the user's selector that serve the card, else the best. */
static bool backends_are_right(const struct due *due, size_t card, unsigned seen)
{
    unsigned possible = due->backends[card];
    unsigned chosen = possible & due->scenario->selector_backends;

    if (drivers_disagree(due))
        return !(seen & ~possible);
    if (!chosen)
        chosen = possible == (LEVEL_ZERO | OPENCL) ? LEVEL_ZERO : possible;
    return seen == chosen;
}

static const char *judge_device(const struct due *due, const struct sight *sight)
{
    const struct sim_card *card = card_at(due, sight->card);

    if (sight->tiles & ~due->scenario->allocation.of[sight->card])
        return "it sees a device that was not granted";
    if (!meets(due->scenario->wish, card, tile_count(sight->tiles)))
        return "it sees a device that does not meet the request";
    if (sight->tiles & ~due->divided.of[sight->card])
        return "it sees a device that Slurm bound to other tasks";
    if (tile_count(sight->tiles) != (due->by_tile ? 1 : card->model->tiles))
        return "it sees a card for a tile, or a tile for a card";
    return NULL;
}

/* Sets *share to the hardware that a SYCL program sees. */
static const char *judge_sycl(const struct due *due, const struct sights *seen, struct tiles *share)
{
    const struct scenario *scenario = due->scenario;
    struct tiles by_backend[BACKEND_COUNT] = {{{0}}};
    unsigned backends[SCENARIO_CARDS_MAX] = {0};
    bool sees_cpu = false;

    for (const struct sight *sight = seen->items; sight < seen->items + seen->count; sight++) {
        sees_cpu |= sight->type == SYCLDEV_TYPE_CPU;
        if (sight->type == SYCLDEV_TYPE_ACCELERATOR)
            return "it sees an emulator that it did not ask for";
        if (sight->type == SYCLDEV_TYPE_GPU && sight->card >= scenario->card_count)
            return "it sees a GPU that discovery missed";
        if (sight->type == SYCLDEV_TYPE_CPU || scenario->unmanaged[sight->card])
            continue;

        const char *fault = judge_device(due, sight);

        if (fault)
            return fault;
        if (by_backend[sight->backend].of[sight->card] & sight->tiles)
            return "it sees a tile twice";
        by_backend[sight->backend].of[sight->card] |= sight->tiles;
        backends[sight->card] |= (unsigned)BIT(sight->backend);
        share->of[sight->card] |= sight->tiles;
    }
    for (size_t i = 0; i < scenario->card_count; i++) {
        if (backends[i] && !backends_are_right(due, i, backends[i]))
            return "it sees a device through the wrong backend";
    }
    if (sees_cpu != (scenario->has_cpu && due->usable_units == 0))
        return sees_cpu ? "it sees a CPU beside its units" : "it has no units and lost the CPU";
    return NULL;
}

static bool peers_can_be_reached(const struct due *due, const struct sights *seen)
{
    const struct sim_card *first = NULL;

    if (due->scenario->bind.mask || drivers_disagree(due))
        return false;
    for (size_t i = 0; i < seen->count; i++) {
        if (seen->items[i].backend != SYCLDEV_BACKEND_LEVEL_ZERO)
            return false;
    }
    for (size_t i = 0; i < due->scenario->card_count; i++) {
        if (!due->scenario->allocation.of[i] || !is_intel(card_at(due, i)))
            continue;
        if (first && first->model->family != card_at(due, i)->model->family)
            return false;
        first = card_at(due, i);
    }
    return seen->count > 0;
}

/* A task on Level Zero keeps the COMBINED that it wants, though OpenCL then ignores its mask. */
static bool escapes_mask(const struct due *due, const struct sight *sight,
                         const struct sights *seen)
{
    const char *hierarchy = getenv(stale_names[STALE_HIERARCHY]);
    bool on_level_zero = false;

    for (size_t i = 0; i < seen->count; i++)
        on_level_zero |= seen->items[i].backend == SYCLDEV_BACKEND_LEVEL_ZERO;
    return due->scenario->driver_age != DRIVER_NEW && sight->backend == SYCLDEV_BACKEND_OPENCL &&
           on_level_zero && !due->scenario->bind.mask && hierarchy &&
           strcmp(hierarchy, "COMBINED") == 0;
}

/* MPI, AdaptiveCpp and plain Level Zero programs ignore the selector. */
static const char *judge_below(const struct due *due, const struct sights *below,
                               const struct sights *seen, const struct tiles *share)
{
    const struct scenario *scenario = due->scenario;
    struct tiles reached = {{0}};

    for (const struct sight *sight = below->items; sight < below->items + below->count; sight++) {
        if (sight->type != SYCLDEV_TYPE_GPU || escapes_mask(due, sight, seen))
            continue;
        if (sight->card >= scenario->card_count)
            return "a program without a selector reaches a GPU that discovery missed";
        if (!scenario->unmanaged[sight->card])
            reached.of[sight->card] |= sight->tiles;
    }
    for (size_t i = 0; i < scenario->card_count; i++) {
        if (reached.of[i] & ~scenario->allocation.of[i])
            return "a program without a selector reaches a device that was not granted";
        if (scenario->bind.mask && reached.of[i] != share->of[i])
            return "the mask is not the task's share";
        if (is_intel(card_at(due, i)) && !card_at(due, i)->denied &&
            peers_can_be_reached(due, seen) && (due->usable.of[i] & ~reached.of[i]))
            return "MPI cannot reach a peer's device";
    }
    return NULL;
}

static bool is_as_it_was(const struct scenario *scenario, enum stale_variable variable)
{
    const char *now = getenv(stale_names[variable]);
    const char *before = scenario->stale[variable];

    return now && before ? strcmp(now, before) == 0 : now == before;
}

/* Beside components DPC++ drops all else: cards without tiles and, in some drivers, lone tiles. */
static bool mixes_components(const struct due *due, const struct sights *below)
{
    const bool opencl_obeys = due->scenario->driver_age == DRIVER_NEW ||
                              strcmp(variable(STALE_HIERARCHY), "COMBINED") != 0;
    struct tiles reached = {{0}};
    unsigned sorts = 0;

    for (const struct sight *sight = below->items; sight < below->items + below->count; sight++) {
        if (sight->type == SYCLDEV_TYPE_GPU && sight->card < due->scenario->card_count &&
            is_intel(card_at(due, sight->card)) &&
            (opencl_obeys || sight->backend != SYCLDEV_BACKEND_OPENCL))
            reached.of[sight->card] |= sight->tiles;
    }
    for (size_t i = 0; i < due->scenario->card_count; i++) {
        if (reached.of[i])
            sorts |= 1U << ((card_at(due, i)->model->tiles > 1) + (tile_count(reached.of[i]) > 1));
    }
    return tile_count(sorts) > 1;
}

static bool needs_mask_on_opencl(const struct due *due)
{
    return getenv(stale_names[STALE_MASK]) &&
           (due->scenario->bind.mask || strstr(variable(STALE_SELECTOR), "opencl:gpu"));
}

static bool hierarchy_is_right(const struct due *due, const struct sights *below)
{
    const char *given = getenv(stale_names[STALE_HIERARCHY]);

    if (!given)
        return false;
    if (due->scenario->driver_age == DRIVER_WITHOUT_HIERARCHY)
        return true;
    if (strcasecmp(due->hierarchy, "combined") == 0 && strcmp(given, "COMBINED") == 0)
        return !mixes_components(due, below);
    if (strcasecmp(due->hierarchy, "combined") == 0)
        return strcmp(given, "FLAT") == 0 &&
               (mixes_components(due, below) ||
                (due->scenario->driver_age != DRIVER_NEW && needs_mask_on_opencl(due)));
    /* Only FLAT can show tiles that no index can select. */
    return strcasecmp(given, due->hierarchy) == 0 ||
           (due->by_tile && strcasecmp(due->hierarchy, "composite") == 0 &&
            strcmp(given, "FLAT") == 0);
}

static const char *judge_variables(const struct due *due, const struct sights *below,
                                   const struct tiles *share)
{
    const struct scenario *scenario = due->scenario;

    for (size_t i = 0; i < scenario->card_count; i++) {
        bool nvidia = card_at(due, i)->model->stack == STACK_NVIDIA;

        if (scenario->unmanaged[i] && !is_as_it_was(scenario, nvidia ? STALE_CUDA : STALE_ROCR))
            return "the variable of unmanaged devices was changed";
        if (share->of[i] && is_intel(card_at(due, i)) && !hierarchy_is_right(due, below))
            return "the hierarchy is wrong";
    }
    return NULL;
}

/* Where the share is all that a task can open, a number would be wrong on another node. */
static const char *judge_travel(const struct due *due, const struct sights *seen,
                                const struct tiles *share)
{
    const struct scenario *scenario = due->scenario;

    if (seen->count == 0 || scenario->has_unclaimed || drivers_disagree(due))
        return NULL;
    for (size_t i = 0; i < seen->count; i++) {
        if (seen->items[i].backend != SYCLDEV_BACKEND_LEVEL_ZERO)
            return NULL;
    }
    for (size_t i = 0; i < scenario->card_count; i++) {
        const struct sim_card *card = card_at(due, i);

        if (is_intel(card) && !card->denied && share->of[i] != all_tiles(card))
            return NULL;
    }
    if (getenv(stale_names[STALE_MASK]))
        return "it has a mask that hides nothing";
    /* Only an index takes a tile out of its card. */
    return strcmp(variable(STALE_SELECTOR), "level_zero:gpu") == 0 ||
                   strchr(variable(STALE_SELECTOR), '.')
               ? NULL
               : "its selector has indices that hide nothing";
}

/* A selector would hide the unmanaged devices too, so a task without units keeps its own. */
static bool keeps_own_selector(const struct due *due)
{
    bool any_unmanaged = false;

    for (size_t i = 0; i < due->scenario->card_count; i++)
        any_unmanaged |= due->scenario->unmanaged[i];
    return any_unmanaged && due->usable_units == 0 && !cpu_stands_in(due);
}

static const char *judge_task(const struct due *due, struct tiles *share)
{
    struct sights below;
    struct sights seen;
    const char *fault = NULL;

    seen.count = 0;
    runtime_look_below(&below, due->scenario);
    if (!keeps_own_selector(due)) {
        fault = runtime_select(&seen, &below);
        fault = fault ? fault : judge_sycl(due, &seen, share);
    } else if (!is_as_it_was(due->scenario, STALE_SELECTOR)) {
        fault = "its selector hides unmanaged devices";
    }
    if (!fault)
        fault = judge_below(due, &below, &seen, share);
    if (!fault)
        fault = judge_travel(due, &seen, share);
    return fault ? fault : judge_variables(due, &below, share);
}

/* The pieces that a share holds, one bit each in PCI and tile order; 0 if it splits one. */
static unsigned pieces_of(const struct due *due, const struct tiles *share, int *sockets)
{
    unsigned pieces = 0;
    unsigned piece = 0;

    for (size_t i = 0; i < due->scenario->card_count; i++) {
        for (unsigned rest = due->divided.of[i]; rest; piece++) {
            unsigned tiles = due->scenario->bind.grain == BIND_TILE ? rest & -rest : rest;

            if ((share->of[i] & tiles) == tiles)
                pieces |= 1U << piece;
            else if (share->of[i] & tiles)
                return 0;
            sockets[piece] = (int)card_at(due, i)->numa;
            rest &= ~tiles;
        }
    }
    return pieces;
}

/* With one piece for each task, as many are local as the counts on each socket allow. */
static const char *judge_locality(const struct due *due, const unsigned *pieces, const int *sockets)
{
    const struct scenario *scenario = due->scenario;

    if (scenario->sockets[0] < 0 || scenario->task_count != due->piece_count)
        return NULL;
    for (int socket = 0; socket < SCENARIO_SOCKETS; socket++) {
        size_t tasks = 0;
        size_t near = 0;
        size_t local = 0;

        for (size_t i = 0; i < scenario->task_count; i++) {
            tasks += scenario->sockets[i] == socket;
            near += sockets[i] == socket;
            local += scenario->sockets[i] == socket && sockets[__builtin_ctz(pieces[i])] == socket;
        }
        if (local < tasks && local < near)
            return "a task is far from its device although a near one could be had";
    }
    return NULL;
}

static bool is_fair(size_t got, size_t total, size_t takers)
{
    return got > 0 && (got == total / takers || got == (total + takers - 1) / takers);
}

static const char *judge_division(const struct due *due, const struct tiles *shares)
{
    const size_t tasks = due->scenario->task_count;
    unsigned pieces[SCENARIO_TASKS_MAX];
    int sockets[SCENARIO_CARDS_MAX * 2];

    if (due->piece_count == 0)
        return NULL;
    for (size_t rank = 0; rank < tasks; rank++) {
        unsigned own = pieces[rank] = pieces_of(due, &shares[rank], sockets);

        if (due->scenario->bind.grain == BIND_NONE) {
            if (tile_count(own) != due->piece_count)
                return "an unbound task does not see the whole grant";
        } else if (!is_fair(tile_count(own), due->piece_count, tasks)) {
            return "a task's share is too small or too large";
        } else if ((own + (own & -own)) & own) {
            return "a task's share is not one block";
        }
    }
    if (due->scenario->bind.grain == BIND_NONE)
        return NULL;
    for (size_t piece = 0; piece < due->piece_count; piece++) {
        size_t users = 0;

        for (size_t rank = 0; rank < tasks; rank++)
            users += pieces[rank] >> piece & 1;
        if (!is_fair(users, tasks, due->piece_count))
            return "a device is idle, or shared by too many";
    }
    return judge_locality(due, pieces, sockets);
}

static const char *judge_refusal(const struct due *due, const struct launch *launch)
{
    if (!launch->error.text[0])
        return "it was refused without a reason";
    if (due->scenario->driver_age == DRIVER_WITHOUT_HIERARCHY && due->by_tile &&
        strstr(launch->error.text, "too old"))
        return NULL;
    return must_refuse(due) || drivers_disagree(due) ? NULL : "it was refused without need";
}

struct verdict verdict_on(const struct scenario *scenario)
{
    static struct launch launch;
    struct tiles shares[SCENARIO_TASKS_MAX] = {{{0}}};
    struct verdict verdict = {.refused = !launch_start(&launch, scenario)};
    struct due due;

    work_out(&due, scenario);
    for (size_t rank = 0; rank < scenario->task_count && !verdict.refused && !verdict.broken;
         rank++) {
        verdict.rank = rank;
        verdict.refused = !launch_enter(&launch, rank);
        if (!verdict.refused)
            verdict.broken = judge_task(&due, &shares[rank]);
    }
    if (verdict.refused)
        verdict.broken = judge_refusal(&due, &launch);
    else if (must_refuse(&due) && !cpu_stands_in(&due))
        verdict.broken = "it runs with fewer matching devices than it asked for";
    else if (!verdict.broken)
        verdict.broken = judge_division(&due, shares);
    verdict.reason = launch.error;
    launch_end(&launch);
    return verdict;
}

void verdict_print(const struct verdict *verdict, const struct scenario *scenario, FILE *stream)
{
    fprintf(stream, "rank %zu: %s\n", verdict->rank, verdict->broken);
    scenario_print(scenario, stream);
    if (verdict->refused)
        fprintf(stream, "# refused: %s\n", verdict->reason.text);
    for (size_t i = 0; i < STALE_COUNT && !verdict->refused; i++) {
        const char *value = getenv(stale_names[i]);

        if (value)
            fprintf(stream, "# given %s=%s\n", stale_names[i], value);
    }
}
