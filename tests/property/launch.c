/* SPDX-License-Identifier: BSD-3-Clause */
#include "launch.h"

#include <stdlib.h>
#include <string.h>

#include "../sim/exposure.h"
#include "../witness/witness.h"
#include "binding/environment.h"

/* A failure here is the test's own, and says nothing about the binding. */
static size_t must(int result, const sycldev_error *error)
{
    if (result < 0) {
        fprintf(stderr, "cannot set the scenario up: %s\n", error->text);
        abort();
    }
    return (size_t)result;
}

static size_t add_platform(struct launch *launch, sycldev_backend backend, const char *name)
{
    struct sycldev_inventory *inventory = launch->inventory;
    struct sycldev_platform platform = {.backend = backend};

    for (size_t i = 0; i < inventory->platform_count; i++) {
        if (inventory->platforms[i].backend == backend &&
            strcmp(inventory->platforms[i].name, name) == 0)
            return i;
    }
    TEXT_COPY(platform.name, name);
    return must(inventory_add_platform(inventory, &platform, &launch->error), &launch->error);
}

static void write_uuid(char *text, const struct sim_card *card, int tile)
{
    const struct sim_device device = {.card = card,
                                      .tiles = tile == WHOLE_CARD ? all_tiles(card) : 1U << tile};
    char formatted[WITNESS_TEXT_MAX];
    uint8_t uuid[SIM_UUID_SIZE];

    sim_device_uuid(&device, uuid);
    witness_format_uuid(formatted, uuid);
    span_copy(text, UUID_TEXT_MAX, span_of(formatted));
}

static void add_devices(struct launch *launch, const struct sim_card *card, sycldev_backend backend)
{
    const struct sim_model *model = card->model;
    const size_t platform = add_platform(launch, backend, card->on_bus ? "Graphics" : "Emulation");

    for (int tile = WHOLE_CARD; tile < (model->tiles > 1 ? (int)model->tiles : 0); tile++) {
        const unsigned tiles = tile == WHOLE_CARD ? model->tiles : 1;
        struct sycldev_device device = {
            .card = launch->inventory->card_count - 1,
            .platform = platform,
            .tile = tile,
            .position = card->kfd,
            .compute_units = model->slices * model->subslices * model->units * tiles,
            .memory = card->memory * tiles,
            .aspects = (card->on_bus ? ASPECT(GPU) : ASPECT(ACCELERATOR)) |
                       (model->traits & TRAIT_FP64 ? ASPECT(FP64) : 0),
            .subgroups = model->subgroups,
        };

        TEXT_COPY(device.name, model->name);
        TEXT_COPY(device.driver_version, card->driver[SIM_LEVEL_ZERO]);
        if (backend == SYCLDEV_BACKEND_OPENCL)
            TEXT_COPY(device.driver_version, card->driver[SIM_OPENCL]);
        write_uuid(device.uuid, card, tile);
        must(inventory_add_device(launch->inventory, &device, &launch->error), &launch->error);
    }
}

static const char *architecture_of(const struct sim_model *model)
{
    static const char *const families[] = {"unknown", "tgllp", "adl_s",
                                           "acm_g10", "pvc",   "bmg_g21"};

    return families[model->family];
}

static void add_card(struct launch *launch, const struct sim_card *from)
{
    const struct sim_model *model = from->model;
    const unsigned first_cpu = from->numa * CPUS_PER_SOCKET;
    struct card card = {.type = from->on_bus ? SYCLDEV_TYPE_GPU : SYCLDEV_TYPE_ACCELERATOR,
                        .vendor_id = model->vendor_id,
                        .device_id = model->device_id,
                        .tiles = model->tiles,
                        .numa_node = from->on_bus ? (int)from->numa : -1,
                        .integrated = model->traits & TRAIT_INTEGRATED,
                        .emulator = !from->on_bus};

    TEXT_COPY(card.arch, architecture_of(model));
    if (from->on_bus) {
        text_append(card.pci, sizeof(card.pci), "%04x:%02x:00.0", from->pci.domain, from->pci.bus);
        text_append(card.file, sizeof(card.file), "/dev/dri/renderD%zu",
                    200 - launch->inventory->card_count);
        text_append(card.cpus, sizeof(card.cpus), "%u-%u", first_cpu,
                    first_cpu + CPUS_PER_SOCKET - 1);
        write_uuid(card.uuid, from, WHOLE_CARD);
    }
    must(inventory_add_card(launch->inventory, &card, &launch->error), &launch->error);
    for (sycldev_backend backend = 0; backend < (sycldev_backend)BACKEND_COUNT; backend++) {
        if (scenario_backends(from) & BIT(backend))
            add_devices(launch, from, backend);
    }
}

static void add_cpu(struct launch *launch)
{
    const struct card card = {.type = SYCLDEV_TYPE_CPU, .tiles = 1, .numa_node = -1};
    const struct sycldev_device device = {
        .card = must(inventory_add_card(launch->inventory, &card, &launch->error), &launch->error),
        .platform = add_platform(launch, SYCLDEV_BACKEND_OPENCL, "Host"),
        .tile = WHOLE_CARD,
        .aspects = ASPECT(CPU) | ASPECT(FP64),
        .name = "CPU",
    };

    must(inventory_add_device(launch->inventory, &device, &launch->error), &launch->error);
}

static void build_inventory(struct launch *launch)
{
    const struct scenario *scenario = launch->scenario;
    const struct unclaimed_card unclaimed = {VENDOR_INTEL, 0x9a49, .pci = "0000:00:00.0",
                                             .file = "/dev/null"};

    launch->inventory = inventory_new(&launch->error);
    must(launch->inventory != NULL ? 0 : -1, &launch->error);
    for (size_t i = 0; i < scenario->card_count + scenario->has_emulator; i++)
        add_card(launch, &scenario->node.cards[i]);
    if (scenario->has_unclaimed)
        must(inventory_add_unclaimed(launch->inventory, &unclaimed, &launch->error),
             &launch->error);
    if (scenario->has_cpu)
        add_cpu(launch);
    must(inventory_finish(launch->inventory, &launch->error), &launch->error);
    inventory_set_hierarchy(launch->inventory, scenario->site_hierarchy);
}

static void build_gres_devices(struct launch *launch)
{
    const struct scenario *scenario = launch->scenario;
    struct settings settings;

    settings_init(&settings);
    settings.unit_is_tile = scenario->unit_is_tile;
    for (size_t i = 0; i < scenario->card_count; i++) {
        char word[64] = "exclude=pci=";

        text_append(word, sizeof(word), "%s", launch->inventory->cards[i].pci);
        if (scenario->excluded[i])
            must(settings_apply(&settings, word, &launch->error), &launch->error);
    }
    must(gres_devices_build(&launch->gres_devices, launch->inventory, &settings, &launch->error),
         &launch->error);
}

static void build_step(struct launch *launch)
{
    const struct scenario *scenario = launch->scenario;

    launch->request = request_parse(scenario->request->text, REQUEST_FOR_JOB, &launch->error);
    must(launch->request != NULL ? 0 : -1, &launch->error);
    launch->step = (struct step){.inventory = launch->inventory,
                                 .gres_devices = &launch->gres_devices,
                                 .request = launch->request,
                                 .least_units = scenario->least_units,
                                 .bind = scenario->bind,
                                 .unit_is_tile = scenario->unit_is_tile,
                                 .site_hierarchy = scenario->site_hierarchy,
                                 .user_hierarchy = scenario->inherited[VARIABLE_HIERARCHY],
                                 .user_selector = scenario->inherited[VARIABLE_SELECTOR]};
    for (size_t i = 0; i < scenario->card_count; i++) {
        launch->step.allocation.tiles[i] = (uint16_t)scenario->allocation.of[i];
        launch->step.unmanaged[i] = scenario->unmanaged[i];
        launch->usable_gres.tiles[i] = (uint16_t)scenario->usable_gres.of[i];
    }
}

static const struct tile_set *usable_gres_of(const struct launch *launch)
{
    return launch->scenario->has_usable_gres ? &launch->usable_gres : NULL;
}

bool launch_init(struct launch *launch, const struct scenario *scenario)
{
    cpu_set_t cpus[SCENARIO_TASKS_MAX];

    *launch = (struct launch){.scenario = scenario};
    build_inventory(launch);
    build_gres_devices(launch);
    build_step(launch);
    if (binding_prepare(&launch->binding, &launch->step, &launch->error) < 0)
        return false;
    for (size_t rank = 0; rank < scenario->task_count; rank++) {
        CPU_ZERO(&cpus[rank]);
        if (scenario->sockets[rank] >= 0)
            CPU_SET((size_t)scenario->sockets[rank] * CPUS_PER_SOCKET + rank % CPUS_PER_SOCKET,
                    &cpus[rank]);
    }
    binding_divide(&launch->binding, usable_gres_of(launch),
                   scenario->sockets[0] >= 0 ? cpus : NULL, scenario->task_count, launch->shares);
    return true;
}

static void put_variable(const char *name, const char *value)
{
    if (value != NULL)
        setenv(name, value, 1);
    else
        unsetenv(name);
}

bool launch_set_variables(struct launch *launch, size_t rank)
{
    static struct environment environment;
    const struct scenario *scenario = launch->scenario;
    struct task task = {
        .scope = SCOPE_STEP, .usable_gres = usable_gres_of(launch), .share = launch->shares[rank]};

    for (size_t i = 0; i < scenario->card_count; i++)
        task.denied[i] = scenario->node.cards[i].denied;
    if (environment_build(&environment, &launch->binding, &task, &launch->error) < 0)
        return false;
    for (size_t i = 0; i < VARIABLE_COUNT; i++)
        put_variable(variable_names[i], scenario->inherited[i]);
    for (size_t i = 0; i < environment.count; i++)
        put_variable(environment.variables[i].name, environment.variables[i].value);
    return true;
}

void launch_fini(struct launch *launch)
{
    sycldev_request_free(launch->request);
    sycldev_inventory_free(launch->inventory);
}
