/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Each stage renumbers what the one before left: the cgroup, then the driver's mask, then the
 * selector. So a mask counts the cards that the task can open, and a selector those in the mask.
 */
#include "binding/environment.h"

#include <string.h>

#include "binding/task_allocation.h"
#include "binding/visibility.h"

#define ALLOWLIST_VARIABLE "SYCL_DEVICE_ALLOWLIST"
#define CUDA_VARIABLE "CUDA_VISIBLE_DEVICES"
#define HIP_VARIABLE "HIP_VISIBLE_DEVICES"
#define ORDER_VARIABLE "ZE_ENABLE_PCI_ID_DEVICE_ORDER"
#define JOB_UNITS_VARIABLE "SLURM_JOB_SYCL"
#define STEP_UNITS_VARIABLE "SLURM_STEP_SYCL"

/* An empty mask would show every GPU, and an empty selector makes the runtime throw. */
#define MASK_OF_NOTHING "9999"
#define SELECTOR_OF_NOTHING "!*:*"
#define SELECTOR_OF_CPUS "opencl:cpu"

struct writer {
    struct environment *environment;
    const struct binding *binding;
    const struct sycldev_inventory *inventory;
    const struct task *task;
    struct visibility visibility;
};

static void start(struct environment *environment)
{
    environment->count = 0;
    environment->used = 0;
    environment->overflowed = false;
    environment->text[0] = '\0';
}

static void set(struct environment *environment, const char *name, const char *value)
{
    environment_begin(environment, name);
    environment_append(environment, "%s", value);
}

static bool is_blank(const struct environment *environment)
{
    return environment->variables[environment->count - 1].value[0] == '\0';
}

static bool is_open(const struct writer *writer, size_t card, enum mask_method method)
{
    return writer->visibility.methods[card] == method && !writer->task->denied[card];
}

static void begin_term(struct environment *environment, const char *term)
{
    environment_append(environment, "%s%s", is_blank(environment) ? "" : ";", term);
}

/* The vendor's variable leaves only the share, so the term counts it from zero. */
static void write_vendor_term(struct writer *writer, enum mask_method method, const char *backend)
{
    bool has_begun = false;
    size_t index = 0;

    for (size_t card = 0; card < writer->inventory->card_count; card++) {
        if (writer->visibility.methods[card] != method || writer->visibility.share.tiles[card] == 0)
            continue;
        if (writer->visibility.chosen[card] != BIT(SYCLDEV_BACKEND_OPENCL)) {
            if (!has_begun)
                begin_term(writer->environment, backend);
            has_begun = true;
            environment_append_index(writer->environment, index);
        }
        index++;
    }
}

static void write_opencl_term(struct writer *writer)
{
    static const char *const words[TYPE_COUNT] = {
        [SYCLDEV_TYPE_GPU] = "gpu",
        [SYCLDEV_TYPE_CPU] = "cpu",
        [SYCLDEV_TYPE_ACCELERATOR] = "fpga",
    };
    const char *comma = "";

    if (writer->visibility.opencl_types != 0)
        begin_term(writer->environment, "opencl:");
    for (size_t type = SYCLDEV_TYPE_GPU; type < TYPE_COUNT; type++) {
        if (writer->visibility.opencl_types & BIT(type)) {
            environment_append(writer->environment, "%s%s", comma, words[type]);
            comma = ",";
        }
    }
}

/* Writes the indices of one card's part of the share; root is the index of its first device. */
static void write_level_zero_card(struct writer *writer, size_t card, size_t root)
{
    const struct visibility *visibility = &writer->visibility;
    const unsigned masked = visibility->masked.tiles[card];
    const bool composite = visibility->hierarchy == HIERARCHY_COMPOSITE;

    /* A card of which the mask leaves one tile has no sub-devices: it is that tile. */
    if (tile_count(masked) == 1 || (composite && !visibility->by_tile)) {
        environment_append_index(writer->environment, root);
        return;
    }
    for (unsigned tile = 0; tile < TILES_MAX; tile++) {
        if (!(visibility->share.tiles[card] & BIT(tile)))
            continue;
        const unsigned place = tile_count(masked & (unsigned)(BIT(tile) - 1));
        environment_append_index(writer->environment, composite ? root : root + place);
        if (composite)
            environment_append(writer->environment, ".%u", place);
    }
}

static void write_level_zero_term(struct writer *writer)
{
    const struct visibility *visibility = &writer->visibility;
    const uint64_t level_zero = BIT(SYCLDEV_BACKEND_LEVEL_ZERO);
    bool needs_indices = !visibility->sees_all_open;
    unsigned chosen = 0;
    size_t root = 0;

    for (size_t card = 0; card < writer->inventory->card_count; card++) {
        chosen |= visibility->chosen[card];
        if (visibility->masked.tiles[card] == 0 || !(visibility->backends[card] & level_zero))
            continue;
        needs_indices |= !(visibility->chosen[card] & level_zero) ||
                         (visibility->hierarchy == HIERARCHY_COMPOSITE && visibility->by_tile &&
                          tile_count(visibility->masked.tiles[card]) > 1);
    }
    if (!(chosen & level_zero))
        return;

    /* Without indices it holds on other nodes too, and under any hierarchy. */
    begin_term(writer->environment, needs_indices ? "level_zero:" : "level_zero:gpu");
    for (size_t card = 0; needs_indices && card < writer->inventory->card_count; card++) {
        if (visibility->masked.tiles[card] == 0 || !(visibility->backends[card] & level_zero))
            continue;
        if ((visibility->chosen[card] & level_zero) || !visibility->order_is_known)
            write_level_zero_card(writer, card, root);
        root += visibility->hierarchy == HIERARCHY_COMPOSITE
                    ? 1
                    : tile_count(visibility->masked.tiles[card]);
    }
}

/* Whether a selector would hide devices that are not ours, when masks alone can hide ours. */
static bool selector_is_not_ours(const struct writer *writer)
{
    const struct visibility *visibility = &writer->visibility;
    bool foreign = visibility->present & ~visibility->managed & ~BIT(MASK_BY_NOTHING);

    for (size_t index = 0; index < writer->inventory->unclaimed_count; index++) {
        const uint32_t vendor = writer->inventory->unclaimed[index].vendor_id;
        foreign |= vendor == VENDOR_NVIDIA || vendor == VENDOR_AMD;
    }
    return visibility->managed == 0 || (foreign && !(visibility->managed & BIT(MASK_BY_CGROUP)));
}

static bool cpus_are_excluded(const struct writer *writer)
{
    bool any = false;

    for (size_t card = 0; card < writer->inventory->card_count; card++) {
        if (writer->inventory->cards[card].type != SYCLDEV_TYPE_CPU)
            continue;
        if (!writer->binding->step->gres_devices->excluded[card])
            return false;
        any = true;
    }
    return any;
}

static void write_selector(struct writer *writer)
{
    struct environment *environment = writer->environment;

    if (writer->visibility.shared != 0 || writer->visibility.opencl_types != 0) {
        environment_begin(environment, SELECTOR_VARIABLE);
        write_opencl_term(writer);
        write_vendor_term(writer, MASK_BY_CUDA, "cuda:");
        write_vendor_term(writer, MASK_BY_ROCR, "hip:");
        write_level_zero_term(writer);
    } else if (!selector_is_not_ours(writer)) {
        set(environment, SELECTOR_VARIABLE,
            cpus_are_excluded(writer) ? SELECTOR_OF_NOTHING : SELECTOR_OF_CPUS);
    } else if (cpus_are_excluded(writer)) {
        set(environment, SELECTOR_VARIABLE, "!" SELECTOR_OF_CPUS);
    } else if (writer->binding->step->selector_is_stale) {
        environment_unset(environment, SELECTOR_VARIABLE);
    }
}

static void write_mask_card(struct writer *writer, size_t card, size_t root)
{
    const unsigned masked = writer->visibility.masked.tiles[card];
    const bool composite = writer->visibility.hierarchy == HIERARCHY_COMPOSITE;

    if (composite && masked == card_tiles(&writer->inventory->cards[card])) {
        environment_append_index(writer->environment, root);
        return;
    }
    for (unsigned tile = 0; masked >> tile != 0; tile++) {
        if (!(masked & BIT(tile)))
            continue;
        environment_append_index(writer->environment, composite ? root : root + tile);
        if (composite)
            environment_append(writer->environment, ".%u", tile);
    }
}

/* Returns the index that follows those of the cards that the driver counts early, or late. */
static size_t write_mask_cards(struct writer *writer, bool late, size_t root)
{
    for (size_t index = 0; index < writer->inventory->card_count; index++) {
        const struct card *card = &writer->inventory->cards[index];

        if (!is_open(writer, index, MASK_BY_ZE_AFFINITY) ||
            late != (card->integrated && !writer->visibility.has_old_driver))
            continue;
        write_mask_card(writer, index, root);
        root += writer->visibility.hierarchy == HIERARCHY_COMPOSITE ? 1 : card->tiles;
    }
    return root;
}

/* Intel's driver prefers these to the plain names. */
static void unset_prefixed_variables(struct environment *environment)
{
    static const char *const names[] = {
        "NEO_" MASK_VARIABLE,  "NEO_L0_" MASK_VARIABLE,  "NEO_OCL_" MASK_VARIABLE,
        "NEO_" ORDER_VARIABLE, "NEO_L0_" ORDER_VARIABLE, "NEO_OCL_" ORDER_VARIABLE,
    };

    for (size_t index = 0; index < COUNT_OF(names); index++)
        environment_unset(environment, names[index]);
}

static void write_intel_variables(struct writer *writer)
{
    struct environment *environment = writer->environment;

    set(environment, HIERARCHY_VARIABLE, hierarchy_variable_value(writer->visibility.hierarchy));
    /* The driver's own order puts integrated GPUs last, where an unknown one shifts no index. */
    set(environment, ORDER_VARIABLE, writer->visibility.has_old_driver ? "1" : "0");
    unset_prefixed_variables(environment);
    if (!writer->visibility.needs_mask) {
        environment_unset(environment, MASK_VARIABLE);
        return;
    }

    environment_begin(environment, MASK_VARIABLE);
    write_mask_cards(writer, true, write_mask_cards(writer, false, 0));
    if (is_blank(environment))
        environment_append(environment, MASK_OF_NOTHING);
}

static int write_cuda_variables(struct writer *writer, sycldev_error *error)
{
    struct environment *environment = writer->environment;

    environment_begin(environment, CUDA_VARIABLE);
    for (size_t index = 0; index < writer->inventory->card_count; index++) {
        const struct card *card = &writer->inventory->cards[index];

        if (writer->visibility.methods[index] != MASK_BY_CUDA ||
            writer->visibility.share.tiles[index] == 0)
            continue;
        if (card->uuid[0] == '\0')
            return error_set(error, "cannot select the %s at %s: its driver reports no UUID",
                             card->model, card->pci);
        environment_append(environment, "%sGPU-%s", is_blank(environment) ? "" : ",", card->uuid);
    }
    return 0;
}

static void write_hip_variables(struct writer *writer)
{
    struct environment *environment = writer->environment;
    size_t index = 0;
    size_t shared = 0;

    environment_begin(environment, "ROCR_VISIBLE_DEVICES");
    for (size_t card = 0; card < writer->inventory->card_count; card++) {
        if (!is_open(writer, card, MASK_BY_ROCR))
            continue;
        if (writer->visibility.share.tiles[card] != 0) {
            environment_append_index(environment, index);
            shared++;
        }
        index++;
    }
    if (shared == 0)
        return;

    /* AMD's runtimes filter again by these; HIP reads CUDA's variable where its own is unset. */
    environment_unset(environment, "GPU_DEVICE_ORDINAL");
    if (writer->visibility.present & BIT(MASK_BY_CUDA)) {
        environment_begin(environment, HIP_VARIABLE);
        for (index = 0; index < shared; index++)
            environment_append_index(environment, index);
    } else {
        environment_unset(environment, HIP_VARIABLE);
        environment_unset(environment, CUDA_VARIABLE);
    }
}

/* "opencl:gpu" takes in Mesa's view of each GPU too, unless that is turned off. */
static void write_rusticl_variable(struct writer *writer)
{
    static const char *const drivers[2][2] = {{"", "radeonsi"}, {"iris", "iris,radeonsi"}};
    bool intel = false;
    bool amd = false;

    for (size_t card = 0; card < writer->inventory->card_count; card++) {
        const uint32_t vendor = writer->inventory->cards[card].vendor_id;

        if (!visibility_uses_rusticl(&writer->visibility, writer->inventory, card))
            continue;
        if (vendor != VENDOR_INTEL && vendor != VENDOR_AMD)
            return;
        intel |= vendor == VENDOR_INTEL;
        amd |= vendor == VENDOR_AMD;
    }
    set(writer->environment, "RUSTICL_ENABLE", drivers[intel][amd]);
}

/* By version, since DPC++ prints a warning for a platform's name. Dots need no escaping. */
static void allow_cpu_driver(struct environment *environment, const char *version)
{
    environment_append(environment, "|DeviceType:cpu,DriverVersion:{{");
    for (; *version != '\0'; version++)
        environment_append(environment, "%c", ascii_is_alnum(*version) ? *version : '.');
    environment_append(environment, "}}");
}

static bool is_intels_driver(const struct sycldev_device *device)
{
    return span_contains_nocase(span_of(device_platform(device)->name), span_of("Intel"));
}

/*
 * Each driver's view of the CPU is a card, and no selector parts them. A job may bring Intel's
 * driver in a release that slurmd lacks, so the list is written only where the request calls for
 * it. It allows all but CPUs, so that it takes no GPU from a job that inherits it.
 */
static void write_cpu_allowlist(struct writer *writer)
{
    const struct sycldev_inventory *inventory = writer->inventory;
    const struct sycldev_device *const end = inventory->devices + inventory->device_count;
    const uint8_t *serves = writer->binding->backends;
    bool is_needed = request_names_platform(writer->binding->step->request);
    bool intels_fails = false;

    for (const struct sycldev_device *device = inventory->devices; device < end; device++) {
        if (device_card(device)->type == SYCLDEV_TYPE_CPU && serves[device->card] == 0) {
            is_needed = true;
            intels_fails |= is_intels_driver(device);
        }
    }
    if (!is_needed)
        return;

    set(writer->environment, ALLOWLIST_VARIABLE, "DeviceType:gpu|DeviceType:acc");
    for (const struct sycldev_device *device = inventory->devices; device < end; device++) {
        if (device_card(device)->type != SYCLDEV_TYPE_CPU || serves[device->card] == 0)
            continue;
        if (is_intels_driver(device) && !intels_fails)
            environment_append(writer->environment, "|DeviceType:cpu,DriverVersion:{{20..[.].*}}");
        else
            allow_cpu_driver(writer->environment, device->driver_version);
    }
}

static void write_unit_numbers(struct writer *writer)
{
    const struct step *step = writer->binding->step;
    const struct tile_set *granted =
        writer->task->usable_gres != NULL ? writer->task->usable_gres : &step->allocation;
    const bool is_job = writer->task->scope == SCOPE_JOB;
    bool any = false;

    for (size_t index = 0; index < step->gres_devices->unit_count; index++) {
        const struct unit unit = step->gres_devices->units[index];

        if (!tile_set_touches(granted, step->inventory, unit) || step->unmanaged[unit.card])
            continue;
        if (!any)
            environment_begin(writer->environment,
                              is_job ? JOB_UNITS_VARIABLE : STEP_UNITS_VARIABLE);
        any = true;
        environment_append_index(writer->environment, index);
    }
    if (is_job && !any)
        environment_unset(writer->environment, JOB_UNITS_VARIABLE);
    if (is_job || !any)
        environment_unset(writer->environment, STEP_UNITS_VARIABLE);
}

int environment_build(struct environment *environment, const struct binding *binding,
                      const struct task *task, sycldev_error *error)
{
    struct writer writer;

    writer.environment = environment;
    writer.binding = binding;
    writer.inventory = binding->step->inventory;
    writer.task = task;
    start(environment);
    if (visibility_build(&writer.visibility, binding, task, error) < 0)
        return -1;

    write_selector(&writer);
    if (writer.visibility.managed & BIT(MASK_BY_ZE_AFFINITY))
        write_intel_variables(&writer);
    if ((writer.visibility.managed & BIT(MASK_BY_CUDA)) && write_cuda_variables(&writer, error) < 0)
        return -1;
    if (writer.visibility.managed & BIT(MASK_BY_ROCR))
        write_hip_variables(&writer);
    if (writer.visibility.opencl_types & BIT(SYCLDEV_TYPE_GPU))
        write_rusticl_variable(&writer);
    if (binding->host_device == SYCLDEV_TYPE_CPU)
        write_cpu_allowlist(&writer);
    if (task->scope != SCOPE_COMMAND)
        write_unit_numbers(&writer);
    if (task->origin != NULL)
        task_allocation_write(environment, binding, task);
    return environment->overflowed ? error_set(error, "too many devices for one environment") : 0;
}

void environment_build_without_inventory(struct environment *environment)
{
    start(environment);
    set(environment, SELECTOR_VARIABLE, SELECTOR_OF_CPUS);
    set(environment, MASK_VARIABLE, MASK_OF_NOTHING);
    unset_prefixed_variables(environment);
    environment_unset(environment, STEP_UNITS_VARIABLE);
    environment_unset(environment, JOB_RECEIPT_VARIABLE);
    environment_unset(environment, STEP_RECEIPT_VARIABLE);
}
