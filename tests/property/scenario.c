/* SPDX-License-Identifier: BSD-3-Clause */
#include "scenario.h"

#include <inttypes.h>
#include <string.h>

#define ON(backend) ((unsigned)BIT(SYCLDEV_BACKEND_##backend))
#define GIB(count) ((uint64_t)(count) << 30)
#define PICK(array) ((array)[random_below(SIM_COUNT(array))])

const char *const variable_names[VARIABLE_COUNT] = {
    "ONEAPI_DEVICE_SELECTOR",
    "ZE_FLAT_DEVICE_HIERARCHY",
    "ZE_AFFINITY_MASK",
    "ZE_ENABLE_PCI_ID_DEVICE_ORDER",
    "CUDA_VISIBLE_DEVICES",
    "ROCR_VISIBLE_DEVICES",
    "HIP_VISIBLE_DEVICES",
    "NEO_ZE_AFFINITY_MASK",
    "NEO_L0_ZE_AFFINITY_MASK",
    "NEO_OCL_ZE_AFFINITY_MASK",
    "NEO_ZE_ENABLE_PCI_ID_DEVICE_ORDER",
    "SYCL_DEVICE_ALLOWLIST",
};

static const struct drawn_request requests[] = {
    {.text = ""},
    {.text = "gpu"},
    {"gpu+fp64", .fp64 = true},
    {"backend=opencl", .backends = ON(OPENCL)},
    {"backend=level_zero,cuda,hip", .backends = ON(LEVEL_ZERO) | ON(CUDA) | ON(HIP)},
    {"opencl+fp64;hierarchy=composite", "COMPOSITE", .backends = ON(OPENCL), .fp64 = true},
    {"hierarchy=flat", .hierarchy = "FLAT"},
    {"hierarchy=composite", .hierarchy = "COMPOSITE"},
    {"hierarchy=combined", .hierarchy = "COMBINED"},
    {"mem>=100G", .least_memory = GIB(100)},
    {"mem>=100G;hierarchy=composite", "COMPOSITE", .least_memory = GIB(100)},
    {"mem<=70G", .most_memory = GIB(70)},
    {"cu>=450", .least_units = 450},
    {"tiles>=2", .least_tiles = 2},
    {"subgroup=8", .subgroup = 8},
    {"vendor=intel;type=gpu", .vendor_id = VENDOR_INTEL},
    {"type=gpu,cpu;aspect=fp64", .fp64 = true, .takes_cpu = true},
};

static const struct drawn_request requests_without_units[] = {
    {.text = ""},
    {"type=cpu", .takes_cpu = true, .only_cpu = true},
    {"type=gpu,cpu", .takes_cpu = true},
};

static const struct {
    const char *text;
    unsigned backends;
} selectors[] = {
    {"level_zero:gpu", ON(LEVEL_ZERO)},
    {"level_zero:3", ON(LEVEL_ZERO)},
    {"LEVEL_ZERO:0.1", ON(LEVEL_ZERO)},
    {"opencl:gpu", ON(OPENCL)},
    {"opencl:1", ON(OPENCL)},
    {"level_zero:*;opencl:*", ON(LEVEL_ZERO) | ON(OPENCL)},
    {"cuda:1", ON(CUDA)},
    {"*:gpu", 0},
    {"level_zero:gpu:1", ON(LEVEL_ZERO)},
    {"none", 0},
    {"", 0},
};

static uint64_t state;

/* SplitMix64, so that a seed means the same everywhere. */
static size_t random_below(size_t limit)
{
    uint64_t value = state += UINT64_C(0x9e3779b97f4a7c15);

    value = (value ^ value >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    value = (value ^ value >> 27) * UINT64_C(0x94d049bb133111eb);
    return (value ^ value >> 31) % limit;
}

static bool one_in(size_t count)
{
    return random_below(count) == 0;
}

static struct sim_card *add_card(struct sim_node *node, const char *word)
{
    struct sim_card *card = &node->cards[node->card_count++];
    const struct sim_model *model = sim_model_find(word);

    *card = (struct sim_card){.model = model,
                              .memory = model->memory,
                              .partitions = 1,
                              .shown_by = {model->driver != NULL, true}};
    return card;
}

static void draw_drivers(struct scenario *scenario)
{
    static const char *const versions[][SIM_BACKEND_COUNT] = {
        [DRIVER_NEW] = {"1.6.32567+17", "25.05.32567.17"},
        [DRIVER_IGNORING_COMBINED_MASK] = {"1.6.32224+5", "24.52.032224"},
        [DRIVER_WITHOUT_HIERARCHY] = {"1.3.24595", "22.43.24595.41"},
    };

    for (size_t i = 0; i < scenario->node.card_count; i++) {
        struct sim_card *card = &scenario->node.cards[i];

        for (size_t backend = 0; backend < SIM_BACKEND_COUNT; backend++)
            TEXT_COPY(card->driver[backend], versions[scenario->driver_age][backend]);
    }
}

/* Nothing is known of the node's own drivers for it, so it comes only beside ordinary cards. */
static void draw_unclaimed(struct scenario *scenario)
{
    struct sim_node *node = &scenario->node;

    for (size_t i = 0; i < scenario->card_count; i++) {
        if (!node->cards[i].shown_by[SIM_LEVEL_ZERO] ||
            (node->cards[i].model->traits & TRAIT_INTEGRATED))
            return;
    }
    scenario->has_unclaimed = true;
    add_card(node, "irisxe")->on_bus = true;
}

static void draw_cards(struct scenario *scenario, bool one_model)
{
    static const char *const without_hardware[] = {"max1550", "max1550", "max1550", "a770", "b580"};
    static const char *const intel[] = {"max1550", "max1550", "max1550", "max1100",
                                        "a770",    "b580",    "b60",     "uhd770"};
    static const char *const others[] = {"h200", "mi250x"};
    const char *other = PICK(others);
    const char *usual = one_model ? PICK(without_hardware) : one_in(6) ? other : PICK(intel);
    bool mixed = !one_model && one_in(2);
    bool lacks_level_zero = !one_model && one_in(12);

    scenario->card_count = 1 + random_below(SCENARIO_CARDS_MAX);
    for (unsigned i = 0; i < scenario->card_count; i++) {
        const char *word = !mixed || one_in(3) ? usual : one_in(6) ? other : PICK(intel);
        struct sim_card *card = add_card(&scenario->node, word);

        card->pci = (struct sim_pci){.domain = i / 3, .bus = 0x18 + i % 3 * 0x2a};
        card->on_bus = true;
        card->numa = (unsigned)random_below(SCENARIO_SOCKETS);
        if (card->model->stack == STACK_AMD)
            card->kfd = (unsigned)random_below(SCENARIO_CARDS_MAX);
        /* Old integrated GPUs are often served by OpenCL alone. */
        if (lacks_level_zero || ((card->model->traits & TRAIT_INTEGRATED) && one_in(4)))
            card->shown_by[SIM_LEVEL_ZERO] = false;
        /* The first card is never excluded, so that the node has a managed device. */
        scenario->excluded[i] = i > 0 && one_in(8);
    }
    scenario->has_emulator = !one_model && one_in(10);
    if (scenario->has_emulator)
        add_card(&scenario->node, "fpga");
    if (!one_model && one_in(3))
        scenario->driver_age = one_in(2) ? DRIVER_IGNORING_COMBINED_MASK : DRIVER_WITHOUT_HIERARCHY;
    if (!one_model && !scenario->has_emulator && scenario->driver_age != DRIVER_WITHOUT_HIERARCHY &&
        one_in(6))
        draw_unclaimed(scenario);
    draw_drivers(scenario);
    scenario->has_cpu = one_in(2);
}

/* The site hands out its NVIDIA or AMD cards as another GRES. */
static void draw_unmanaged(struct scenario *scenario)
{
    if (scenario->node.cards[0].model->stack != STACK_INTEL_GPU || !one_in(3))
        return;
    for (size_t i = 0; i < scenario->card_count; i++) {
        if (scenario->node.cards[i].model->stack != STACK_INTEL_GPU) {
            scenario->unmanaged[i] = true;
            scenario->excluded[i] = false;
        }
    }
}

/* Takes some units of *from, and returns how many. */
static size_t draw_units(const struct scenario *scenario, const struct tiles *from,
                         struct tiles *taken)
{
    size_t count = 0;
    bool all = one_in(4);

    for (size_t i = 0; i < scenario->card_count; i++) {
        for (unsigned rest = from->of[i]; rest;) {
            unsigned unit = scenario->unit_is_tile ? rest & -rest : rest;

            rest &= ~unit;
            if (all || !one_in(3)) {
                taken->of[i] |= unit;
                count++;
            }
        }
    }
    return count;
}

static void draw_allocation(struct scenario *scenario)
{
    struct tiles offered = {{0}};
    size_t count = 0;

    for (size_t i = 0; i < scenario->card_count; i++) {
        if (!scenario->excluded[i] && !scenario->unmanaged[i])
            offered.of[i] = all_tiles(&scenario->node.cards[i]);
    }
    if (!one_in(20))
        count = draw_units(scenario, &offered, &scenario->allocation);
    if (count == 0) {
        scenario->request = &PICK(requests_without_units);
        return;
    }
    scenario->request = one_in(4) ? &requests[0] : &PICK(requests);
    scenario->least_units = one_in(2) ? 1 : 1 + random_below(count);
    if (one_in(6))
        scenario->has_usable_gres =
            draw_units(scenario, &scenario->allocation, &scenario->usable_gres) > 0;
}

static void draw_tasks(struct scenario *scenario)
{
    bool pinned = one_in(2);
    size_t tiles = 0;
    size_t cards = 0;

    for (size_t i = 0; i < scenario->card_count; i++) {
        tiles += tile_count(scenario->allocation.of[i]);
        cards += scenario->allocation.of[i] != 0;
    }
    scenario->bind.grain = (enum bind_grain)random_below(3);
    scenario->bind.mask = one_in(4);
    if (cards && one_in(3))
        scenario->task_count = scenario->bind.grain == BIND_TILE ? tiles : cards;
    else
        scenario->task_count = 1 + random_below(one_in(2) ? 4 : SCENARIO_TASKS_MAX);
    for (size_t i = 0; i < scenario->task_count; i++)
        scenario->sockets[i] = pinned ? (int)random_below(SCENARIO_SOCKETS) : -1;
}

static void draw_inherited_variables(struct scenario *scenario)
{
    static const char *const hierarchies[] = {"FLAT", "COMPOSITE", "COMBINED"};
    static const char *const masks[] = {"0", "1", "2,3", "0.1", "", "9999"};
    static const char *const lists[] = {"0", "1", "3,2", ""};

    if (one_in(3)) {
        size_t selector = random_below(SIM_COUNT(selectors));

        scenario->inherited[VARIABLE_SELECTOR] = selectors[selector].text;
        scenario->selector_backends = selectors[selector].backends;
    }
    if (one_in(2))
        scenario->inherited[VARIABLE_HIERARCHY] = PICK(hierarchies);
    if (one_in(3))
        scenario->inherited[VARIABLE_MASK] = PICK(masks);
    if (one_in(3))
        scenario->inherited[VARIABLE_ORDER] = one_in(2) ? "0" : "1";
    for (size_t i = VARIABLE_CUDA; i <= VARIABLE_HIP; i++) {
        if (one_in(6))
            scenario->inherited[i] = PICK(lists);
    }
    for (size_t i = VARIABLE_NEO_MASK; i <= VARIABLE_OCL_MASK; i++) {
        if (one_in(8))
            scenario->inherited[i] = PICK(masks);
    }
    if (one_in(8))
        scenario->inherited[VARIABLE_NEO_ORDER] = one_in(2) ? "0" : "1";
}

/* A cgroup closes each card that Slurm hands out and that the task holds no part of. */
static void confine(struct scenario *scenario)
{
    const struct tiles *held =
        scenario->has_usable_gres ? &scenario->usable_gres : &scenario->allocation;

    for (size_t i = 0; i < scenario->card_count; i++)
        scenario->node.cards[i].denied = !held->of[i] && !scenario->excluded[i];
}

void scenario_draw(struct scenario *scenario, uint64_t seed, bool one_model)
{
    memset(scenario, 0, sizeof(*scenario));
    scenario->seed = state = seed;
    draw_cards(scenario, one_model);
    draw_unmanaged(scenario);
    scenario->unit_is_tile = one_in(4);
    scenario->site_hierarchy = (enum hierarchy)random_below(3);
    scenario->confined = one_in(2);
    draw_allocation(scenario);
    draw_tasks(scenario);
    draw_inherited_variables(scenario);
    if (scenario->confined)
        confine(scenario);
}

unsigned scenario_backends(const struct sim_card *card)
{
    if (card->model->stack == STACK_NVIDIA)
        return ON(CUDA);
    if (card->model->stack == STACK_AMD)
        return ON(HIP);
    return ON(OPENCL) | (card->shown_by[SIM_LEVEL_ZERO] ? ON(LEVEL_ZERO) : 0);
}

static void print_card(const struct scenario *scenario, size_t index, FILE *stream)
{
    const struct sim_card *card = &scenario->node.cards[index];

    fprintf(
        stream,
        "%s pci=%04x:%02x:00.0 numa=%u kfd=%u driver=%s opencl_driver=%s%s%s # granted tiles %#x",
        card->model->word, card->pci.domain, card->pci.bus, card->numa, card->kfd,
        card->driver[SIM_LEVEL_ZERO], card->driver[SIM_OPENCL],
        card->shown_by[SIM_LEVEL_ZERO] ? "" : " backends=opencl", card->denied ? " denied" : "",
        scenario->allocation.of[index]);
    if (scenario->has_usable_gres)
        fprintf(stream, ", left to these tasks %#x", scenario->usable_gres.of[index]);
    fprintf(stream, "%s%s\n", scenario->excluded[index] ? ", excluded" : "",
            scenario->unmanaged[index] ? ", unmanaged" : "");
}

void scenario_print(const struct scenario *scenario, FILE *stream)
{
    for (size_t i = 0; i < scenario->card_count; i++)
        print_card(scenario, i, stream);
    if (scenario->has_emulator)
        fputs("fpga\n", stream);
    if (scenario->has_unclaimed)
        fprintf(stream, "irisxe pci=0000:00:00.0 opencl_driver=%s # unclaimed\n",
                scenario->node.cards[0].driver[SIM_OPENCL]);
    fprintf(stream, "# seed %" PRIu64 "%s: unit=%s hierarchy=%s, %zu of '%s', bind=%s%s\n",
            scenario->seed, scenario->has_cpu ? ", with a CPU device" : "",
            scenario->unit_is_tile ? "tile" : "card", hierarchy_name(scenario->site_hierarchy),
            scenario->least_units, scenario->request->text, bind_grain_name(scenario->bind.grain),
            scenario->bind.mask ? ",mask" : "");
    fputs("# tasks on sockets", stream);
    for (size_t i = 0; i < scenario->task_count; i++)
        fprintf(stream, " %d", scenario->sockets[i]);
    fputc('\n', stream);
    for (size_t i = 0; i < VARIABLE_COUNT; i++) {
        if (scenario->inherited[i] != NULL)
            fprintf(stream, "# inherited %s=%s\n", variable_names[i], scenario->inherited[i]);
    }
}
