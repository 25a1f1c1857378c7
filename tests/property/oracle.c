/* SPDX-License-Identifier: BSD-3-Clause */
#include "oracle.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "launch.h"
#include "runtime.h"

#define LEVEL_ZERO ((unsigned)BIT(SYCLDEV_BACKEND_LEVEL_ZERO))
#define OPENCL ((unsigned)BIT(SYCLDEV_BACKEND_OPENCL))

/* What the scenario's tasks must get. */
struct expected {
    const struct scenario *scenario;
    const char *hierarchy;
    bool by_tile;
    unsigned backends[SCENARIO_CARDS_MAX]; /* on which each card meets the request */
    struct tiles matching;                 /* of the step's allocation */
    struct tiles divided;                  /* of that, what these tasks share */
    size_t matching_units, device_count;
};

static const struct sim_card *card_at(const struct expected *expected, size_t card)
{
    return &expected->scenario->node.cards[card];
}

/* As the task has it; empty if it is unset. */
static const char *variable(enum variable_id which)
{
    const char *value = getenv(variable_names[which]);

    return value != NULL ? value : "";
}

static bool is_intel(const struct sim_card *card)
{
    return card->model->stack == STACK_INTEL_GPU;
}

static bool meets(const struct drawn_request *request, const struct sim_card *card, unsigned tiles)
{
    const struct sim_model *model = card->model;

    return !request->only_cpu && (!request->fp64 || (model->traits & TRAIT_FP64)) &&
           card->memory * tiles >= request->least_memory &&
           (!request->most_memory || card->memory * tiles <= request->most_memory) &&
           model->slices * model->subslices * model->units * tiles >= request->least_units &&
           model->tiles >= request->least_tiles && !(request->subgroup & ~model->subgroups) &&
           (!request->vendor_id || request->vendor_id == model->vendor_id);
}

/* Of one card. */
static size_t count_devices(unsigned tiles, bool by_tile)
{
    return by_tile || tiles == 0 ? tile_count(tiles) : 1;
}

static void find_expected(struct expected *expected, const struct scenario *scenario)
{
    const struct drawn_request *request = scenario->request;

    *expected = (struct expected){.scenario = scenario, .hierarchy = request->hierarchy};
    if (expected->hierarchy == NULL)
        expected->hierarchy = scenario->inherited[VARIABLE_HIERARCHY];
    if (expected->hierarchy == NULL)
        expected->hierarchy = hierarchy_name(scenario->site_hierarchy);
    expected->by_tile = scenario->unit_is_tile || scenario->bind.grain == BIND_TILE ||
                        strcasecmp(expected->hierarchy, "composite") != 0;
    for (size_t i = 0; i < scenario->card_count; i++) {
        const struct sim_card *card = card_at(expected, i);

        if (meets(request, card, expected->by_tile ? 1 : card->model->tiles))
            expected->backends[i] =
                scenario_backends(card) & (request->backends ? request->backends : ~0U);

        unsigned matching = expected->backends[i] ? scenario->allocation.of[i] : 0;
        unsigned divided =
            scenario->has_usable_gres ? matching & scenario->usable_gres.of[i] : matching;

        expected->matching.of[i] = matching;
        expected->divided.of[i] = divided;
        expected->matching_units += count_devices(matching, scenario->unit_is_tile);
        expected->device_count += count_devices(divided, scenario->bind.grain == BIND_TILE);
    }
}

static bool uses_cpu_device(const struct expected *expected)
{
    return expected->matching_units == 0 && expected->scenario->request->takes_cpu &&
           expected->scenario->has_cpu;
}

static bool must_refuse(const struct expected *expected)
{
    const struct scenario *scenario = expected->scenario;

    if (scenario->least_units == 0)
        return scenario->request->takes_cpu && !scenario->has_cpu;
    return expected->matching_units < scenario->least_units || expected->device_count == 0;
}

/*
 * Where only one of Intel's drivers shows a card, the two count differently, and no one mask may
 * suit both.
 */
static bool drivers_disagree(const struct expected *expected)
{
    bool shown[2] = {false, false};

    for (size_t i = 0; i < expected->scenario->card_count; i++) {
        if (is_intel(card_at(expected, i)) && !card_at(expected, i)->denied)
            shown[card_at(expected, i)->shown_by[SIM_LEVEL_ZERO]] = true;
    }
    return shown[0] && shown[1];
}

/* The request's backend, else those of the user's selector that serve the card, else the best. */
static bool backends_are_right(const struct expected *expected, size_t card, unsigned seen)
{
    unsigned possible = expected->backends[card];
    unsigned chosen = possible & expected->scenario->selector_backends;

    if (drivers_disagree(expected))
        return !(seen & ~possible);
    if (!chosen)
        chosen = possible == (LEVEL_ZERO | OPENCL) ? LEVEL_ZERO : possible;
    return seen == chosen;
}

static const char *check_device(const struct expected *expected,
                                const struct seen_device *seen_device)
{
    const struct sim_card *card = card_at(expected, seen_device->card);

    if (seen_device->tiles & ~expected->scenario->allocation.of[seen_device->card])
        return "it sees a device that was not granted";
    if (!meets(expected->scenario->request, card, tile_count(seen_device->tiles)))
        return "it sees a device that does not meet the request";
    if (seen_device->tiles & ~expected->divided.of[seen_device->card])
        return "it sees a device that Slurm bound to other tasks";
    if (tile_count(seen_device->tiles) != (expected->by_tile ? 1 : card->model->tiles))
        return "it sees a card for a tile, or a tile for a card";
    return NULL;
}

/* Sets *share to the hardware that a SYCL program sees. */
static const char *check_sycl(const struct expected *expected, const struct device_list *seen,
                              struct tiles *share)
{
    const struct scenario *scenario = expected->scenario;
    struct tiles by_backend[BACKEND_COUNT] = {{{0}}};
    unsigned backends[SCENARIO_CARDS_MAX] = {0};
    bool sees_cpu = false;

    for (const struct seen_device *seen_device = seen->items;
         seen_device < seen->items + seen->count; seen_device++) {
        sees_cpu |= seen_device->type == SYCLDEV_TYPE_CPU;
        if (seen_device->type == SYCLDEV_TYPE_ACCELERATOR)
            return "it sees an emulator that it did not ask for";
        if (seen_device->type == SYCLDEV_TYPE_GPU && seen_device->card >= scenario->card_count)
            return "it sees a GPU that discovery missed";
        if (seen_device->type == SYCLDEV_TYPE_CPU || scenario->unmanaged[seen_device->card])
            continue;

        const char *fault = check_device(expected, seen_device);

        if (fault != NULL)
            return fault;
        if (by_backend[seen_device->backend].of[seen_device->card] & seen_device->tiles)
            return "it sees a tile twice";
        by_backend[seen_device->backend].of[seen_device->card] |= seen_device->tiles;
        backends[seen_device->card] |= (unsigned)BIT(seen_device->backend);
        share->of[seen_device->card] |= seen_device->tiles;
    }
    for (size_t i = 0; i < scenario->card_count; i++) {
        if (backends[i] && !backends_are_right(expected, i, backends[i]))
            return "it sees a device through the wrong backend";
    }
    if (sees_cpu != (scenario->has_cpu && expected->matching_units == 0))
        return sees_cpu ? "it sees a CPU beside its units" : "it has no units and lost the CPU";
    return NULL;
}

static bool peers_can_be_reached(const struct expected *expected, const struct device_list *seen)
{
    const struct sim_card *first = NULL;

    if (expected->scenario->bind.mask || drivers_disagree(expected))
        return false;
    for (size_t i = 0; i < seen->count; i++) {
        if (seen->items[i].backend != SYCLDEV_BACKEND_LEVEL_ZERO)
            return false;
    }
    for (size_t i = 0; i < expected->scenario->card_count; i++) {
        if (!expected->scenario->allocation.of[i] || !is_intel(card_at(expected, i)))
            continue;
        if (first != NULL && first->model->family != card_at(expected, i)->model->family)
            return false;
        first = card_at(expected, i);
    }
    return seen->count > 0;
}

/* A task on Level Zero keeps the COMBINED that it wants, though OpenCL then ignores its mask. */
static bool escapes_mask(const struct expected *expected, const struct seen_device *seen_device,
                         const struct device_list *seen)
{
    const char *hierarchy = getenv(variable_names[VARIABLE_HIERARCHY]);
    bool on_level_zero = false;

    for (size_t i = 0; i < seen->count; i++)
        on_level_zero |= seen->items[i].backend == SYCLDEV_BACKEND_LEVEL_ZERO;
    return expected->scenario->driver_age != DRIVER_NEW &&
           seen_device->backend == SYCLDEV_BACKEND_OPENCL && on_level_zero &&
           !expected->scenario->bind.mask && hierarchy != NULL &&
           strcmp(hierarchy, "COMBINED") == 0;
}

/* MPI, AdaptiveCpp and plain Level Zero programs ignore the selector. */
static const char *check_without_selector(const struct expected *expected,
                                          const struct device_list *listed,
                                          const struct device_list *seen, const struct tiles *share)
{
    const struct scenario *scenario = expected->scenario;
    struct tiles reached = {{0}};

    for (const struct seen_device *seen_device = listed->items;
         seen_device < listed->items + listed->count; seen_device++) {
        if (seen_device->type != SYCLDEV_TYPE_GPU || escapes_mask(expected, seen_device, seen))
            continue;
        if (seen_device->card >= scenario->card_count)
            return "a program without a selector reaches a GPU that discovery missed";
        if (!scenario->unmanaged[seen_device->card])
            reached.of[seen_device->card] |= seen_device->tiles;
    }
    for (size_t i = 0; i < scenario->card_count; i++) {
        if (reached.of[i] & ~scenario->allocation.of[i])
            return "a program without a selector reaches a device that was not granted";
        if (scenario->bind.mask && reached.of[i] != share->of[i])
            return "the mask is not the task's share";
        if (is_intel(card_at(expected, i)) && !card_at(expected, i)->denied &&
            peers_can_be_reached(expected, seen) && (expected->matching.of[i] & ~reached.of[i]))
            return "MPI cannot reach a peer's device";
    }
    return NULL;
}

static bool is_as_it_was(const struct scenario *scenario, enum variable_id variable)
{
    const char *now = getenv(variable_names[variable]);
    const char *before = scenario->inherited[variable];

    return now != NULL && before != NULL ? strcmp(now, before) == 0 : now == before;
}

/* Beside components DPC++ drops all else: cards without tiles and, in some drivers, lone tiles. */
static bool mixes_components(const struct expected *expected, const struct device_list *listed)
{
    const bool opencl_obeys = expected->scenario->driver_age == DRIVER_NEW ||
                              strcmp(variable(VARIABLE_HIERARCHY), "COMBINED") != 0;
    struct tiles reached = {{0}};
    enum {
        SEVERAL_TILES = 1,
        LONE_TILE = 2,
        CARD_WITHOUT_TILES = 4
    };
    unsigned found = 0;

    for (const struct seen_device *seen_device = listed->items;
         seen_device < listed->items + listed->count; seen_device++) {
        if (seen_device->type == SYCLDEV_TYPE_GPU &&
            seen_device->card < expected->scenario->card_count &&
            is_intel(card_at(expected, seen_device->card)) &&
            (opencl_obeys || seen_device->backend != SYCLDEV_BACKEND_OPENCL))
            reached.of[seen_device->card] |= seen_device->tiles;
    }
    for (size_t i = 0; i < expected->scenario->card_count; i++) {
        if (tile_count(reached.of[i]) > 1)
            found |= SEVERAL_TILES;
        else if (reached.of[i] != 0)
            found |= card_at(expected, i)->model->tiles > 1 ? LONE_TILE : CARD_WITHOUT_TILES;
    }
    return tile_count(found) > 1;
}

static bool needs_mask_on_opencl(const struct expected *expected)
{
    return getenv(variable_names[VARIABLE_MASK]) != NULL &&
           (expected->scenario->bind.mask ||
            strstr(variable(VARIABLE_SELECTOR), "opencl:gpu") != NULL);
}

static bool hierarchy_is_right(const struct expected *expected, const struct device_list *listed)
{
    const char *given = getenv(variable_names[VARIABLE_HIERARCHY]);

    if (given == NULL)
        return false;
    if (expected->scenario->driver_age == DRIVER_WITHOUT_HIERARCHY)
        return true;
    if (strcasecmp(expected->hierarchy, "combined") == 0 && strcmp(given, "COMBINED") == 0)
        return !mixes_components(expected, listed);
    if (strcasecmp(expected->hierarchy, "combined") == 0)
        return strcmp(given, "FLAT") == 0 &&
               (mixes_components(expected, listed) ||
                (expected->scenario->driver_age != DRIVER_NEW && needs_mask_on_opencl(expected)));
    /* Only FLAT can show tiles that no index can select. */
    return strcasecmp(given, expected->hierarchy) == 0 ||
           (expected->by_tile && strcasecmp(expected->hierarchy, "composite") == 0 &&
            strcmp(given, "FLAT") == 0);
}

static const char *check_variables(const struct expected *expected,
                                   const struct device_list *listed, const struct tiles *share)
{
    const struct scenario *scenario = expected->scenario;

    for (size_t i = 0; i < scenario->card_count; i++) {
        bool nvidia = card_at(expected, i)->model->stack == STACK_NVIDIA;

        if (scenario->unmanaged[i] &&
            !is_as_it_was(scenario, nvidia ? VARIABLE_CUDA : VARIABLE_ROCR))
            return "the variable of unmanaged devices was changed";
        if (share->of[i] && is_intel(card_at(expected, i)) && !hierarchy_is_right(expected, listed))
            return "the hierarchy is wrong";
    }
    return NULL;
}

/* Where the share is all that a task can open, a number would be wrong on another node. */
static const char *check_copying(const struct expected *expected, const struct device_list *seen,
                                 const struct tiles *share)
{
    const struct scenario *scenario = expected->scenario;

    if (seen->count == 0 || scenario->has_unclaimed || drivers_disagree(expected))
        return NULL;
    for (size_t i = 0; i < seen->count; i++) {
        if (seen->items[i].backend != SYCLDEV_BACKEND_LEVEL_ZERO)
            return NULL;
    }
    for (size_t i = 0; i < scenario->card_count; i++) {
        const struct sim_card *card = card_at(expected, i);

        if (is_intel(card) && !card->denied && share->of[i] != all_tiles(card))
            return NULL;
    }
    if (getenv(variable_names[VARIABLE_MASK]) != NULL)
        return "it has a mask that hides nothing";
    /* Only an index takes a tile out of its card. */
    return strcmp(variable(VARIABLE_SELECTOR), "level_zero:gpu") == 0 ||
                   strchr(variable(VARIABLE_SELECTOR), '.') != NULL
               ? NULL
               : "its selector has indices that hide nothing";
}

/* The same for NVIDIA's or AMD's cards, whose variable must then be unset. */
static const char *check_vendor_copying(const struct expected *expected, const struct tiles *share,
                                        enum sim_stack stack, enum variable_id name)
{
    bool has_any = false;

    for (size_t i = 0; i < expected->scenario->card_count; i++) {
        const struct sim_card *card = card_at(expected, i);

        if (card->model->stack != stack || card->denied)
            continue;
        if (share->of[i] == 0)
            return NULL;
        has_any = true;
    }
    if (has_any && getenv(variable_names[name]) != NULL)
        return "it has a vendor's list that hides nothing";
    return NULL;
}

/* A selector would hide the unmanaged devices too, so a task without units keeps its own. */
static bool keeps_own_selector(const struct expected *expected)
{
    bool any_unmanaged = false;

    for (size_t i = 0; i < expected->scenario->card_count; i++)
        any_unmanaged |= expected->scenario->unmanaged[i];
    return any_unmanaged && expected->matching_units == 0 && !uses_cpu_device(expected);
}

static const char *check_task(const struct expected *expected, struct tiles *share)
{
    struct device_list listed;
    struct device_list seen;
    const char *fault = NULL;

    seen.count = 0;
    runtime_list_devices(&listed, expected->scenario);
    if (!keeps_own_selector(expected)) {
        fault = runtime_select(&seen, &listed);
        fault = fault != NULL ? fault : check_sycl(expected, &seen, share);
    } else if (!is_as_it_was(expected->scenario, VARIABLE_SELECTOR)) {
        fault = "its selector hides unmanaged devices";
    }
    if (fault == NULL)
        fault = check_without_selector(expected, &listed, &seen, share);
    if (fault == NULL)
        fault = check_copying(expected, &seen, share);
    if (fault == NULL)
        fault = check_vendor_copying(expected, share, STACK_NVIDIA, VARIABLE_CUDA);
    if (fault == NULL)
        fault = check_vendor_copying(expected, share, STACK_AMD, VARIABLE_ROCR);
    return fault != NULL ? fault : check_variables(expected, &listed, share);
}

/* The tiles or cards that a share holds, one bit each in PCI and tile order; 0 if it splits one. */
static unsigned devices_of(const struct expected *expected, const struct tiles *share, int *sockets)
{
    unsigned devices = 0;
    unsigned device = 0;

    for (size_t i = 0; i < expected->scenario->card_count; i++) {
        for (unsigned rest = expected->divided.of[i]; rest; device++) {
            unsigned tiles = expected->scenario->bind.grain == BIND_TILE ? rest & -rest : rest;

            if ((share->of[i] & tiles) == tiles)
                devices |= 1U << device;
            else if (share->of[i] & tiles)
                return 0;
            sockets[device] = (int)card_at(expected, i)->numa;
            rest &= ~tiles;
        }
    }
    return devices;
}

/* With one device for each task, as many are local as the counts on each socket allow. */
static const char *check_locality(const struct expected *expected, const unsigned *devices,
                                  const int *sockets)
{
    const struct scenario *scenario = expected->scenario;

    if (scenario->sockets[0] < 0 || scenario->task_count != expected->device_count)
        return NULL;
    for (int socket = 0; socket < SCENARIO_SOCKETS; socket++) {
        size_t tasks = 0;
        size_t near = 0;
        size_t local = 0;

        for (size_t i = 0; i < scenario->task_count; i++) {
            tasks += scenario->sockets[i] == socket;
            near += sockets[i] == socket;
            local += scenario->sockets[i] == socket && sockets[__builtin_ctz(devices[i])] == socket;
        }
        if (local < tasks && local < near)
            return "a task is far from its device although a near one could be had";
    }
    return NULL;
}

static bool is_one_range(unsigned devices)
{
    return devices >> __builtin_ctz(devices) == (1U << tile_count(devices)) - 1;
}

static bool is_fair(size_t got, size_t total, size_t takers)
{
    return got > 0 && (got == total / takers || got == (total + takers - 1) / takers);
}

static const char *check_division(const struct expected *expected, const struct tiles *shares)
{
    const size_t tasks = expected->scenario->task_count;
    unsigned devices[SCENARIO_TASKS_MAX];
    int sockets[SCENARIO_CARDS_MAX * 2];

    if (expected->device_count == 0)
        return NULL;
    for (size_t rank = 0; rank < tasks; rank++) {
        unsigned own = devices[rank] = devices_of(expected, &shares[rank], sockets);

        if (expected->scenario->bind.grain == BIND_NONE) {
            if (tile_count(own) != expected->device_count)
                return "an unbound task does not see the whole allocation";
        } else if (!is_fair(tile_count(own), expected->device_count, tasks)) {
            return "a task's share is too small or too large";
        } else if (!is_one_range(own)) {
            return "a task's share is not one range";
        }
    }
    if (expected->scenario->bind.grain == BIND_NONE)
        return NULL;
    for (size_t device = 0; device < expected->device_count; device++) {
        size_t users = 0;

        for (size_t rank = 0; rank < tasks; rank++)
            users += devices[rank] >> device & 1;
        if (!is_fair(users, tasks, expected->device_count))
            return "a device is idle, or shared by too many";
    }
    return check_locality(expected, devices, sockets);
}

static const char *check_refusal(const struct expected *expected, const struct launch *launch)
{
    if (!launch->error.text[0])
        return "it was refused without a reason";
    if (expected->scenario->driver_age == DRIVER_WITHOUT_HIERARCHY && expected->by_tile &&
        strstr(launch->error.text, "too old") != NULL)
        return NULL;
    return must_refuse(expected) || drivers_disagree(expected) ? NULL
                                                               : "it was refused without need";
}

struct outcome oracle_check(const struct scenario *scenario)
{
    static struct launch launch;
    struct tiles shares[SCENARIO_TASKS_MAX] = {{{0}}};
    struct outcome outcome = {.refused = !launch_init(&launch, scenario)};
    struct expected expected;

    find_expected(&expected, scenario);
    for (size_t rank = 0; rank < scenario->task_count && !outcome.refused && outcome.broken == NULL;
         rank++) {
        outcome.rank = rank;
        outcome.refused = !launch_set_variables(&launch, rank);
        if (!outcome.refused)
            outcome.broken = check_task(&expected, &shares[rank]);
    }
    if (outcome.refused)
        outcome.broken = check_refusal(&expected, &launch);
    else if (must_refuse(&expected) && !uses_cpu_device(&expected))
        outcome.broken = "it runs with fewer matching devices than it asked for";
    else if (outcome.broken == NULL)
        outcome.broken = check_division(&expected, shares);
    outcome.reason = launch.error;
    launch_fini(&launch);
    return outcome;
}

void outcome_print(const struct outcome *outcome, const struct scenario *scenario, FILE *stream)
{
    fprintf(stream, "rank %zu: %s\n", outcome->rank, outcome->broken);
    scenario_print(scenario, stream);
    if (outcome->refused)
        fprintf(stream, "# refused: %s\n", outcome->reason.text);
    for (size_t i = 0; i < VARIABLE_COUNT && !outcome->refused; i++) {
        const char *value = getenv(variable_names[i]);

        if (value != NULL)
            fprintf(stream, "# given %s=%s\n", variable_names[i], value);
    }
}
