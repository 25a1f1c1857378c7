/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Only selectors whose meaning is the same in every DPC++ release and OpenCL loader are modelled.
 * The rest are unfit for a task, whatever they would select here.
 */
#include "runtime.h"

#include <stdlib.h>
#include <string.h>

#include "../sim/exposure.h"

static struct sim_exposure exposure;

static sycldev_backend backend_of(const struct sim_device *device, enum sim_backend driver)
{
    if (device->card->model->stack == STACK_NVIDIA)
        return SYCLDEV_BACKEND_CUDA;
    if (device->card->model->stack == STACK_AMD)
        return SYCLDEV_BACKEND_HIP;
    return driver == SIM_LEVEL_ZERO ? SYCLDEV_BACKEND_LEVEL_ZERO : SYCLDEV_BACKEND_OPENCL;
}

static size_t position_of(const struct sim_device *device)
{
    const struct sim_device *root = device->parent != NULL ? device->parent : device;
    size_t position = 0;

    for (const struct sim_device *earlier = exposure.devices; earlier < root; earlier++)
        position += earlier->parent == NULL;
    return position;
}

/* HIP narrows what ROCR_VISIBLE_DEVICES leaves by its own list, or failing that by CUDA's. */
static bool hip_shows(unsigned index)
{
    const char *list = getenv("HIP_VISIBLE_DEVICES");
    struct span rest = span_of(list != NULL ? list : getenv("CUDA_VISIBLE_DEVICES"));
    uint64_t number;

    if (list == NULL && getenv("CUDA_VISIBLE_DEVICES") == NULL)
        return true;
    for (struct span entry; span_next(&rest, ',', &entry);) {
        if (span_number(entry, UINT32_MAX, &number) && number == index)
            return true;
    }
    return false;
}

static void list_driver(struct device_list *list, enum sim_backend driver)
{
    sim_expose_again(&exposure, driver);
    for (unsigned p = 0; p < exposure.platform_count; p++) {
        for (unsigned i = 0; i < exposure.platforms[p].device_count; i++) {
            const struct sim_device *device = exposure.platforms[p].devices[i];

            if (device->card->model->stack == STACK_AMD && !hip_shows(i))
                continue;
            list->items[list->count++] = (struct seen_device){
                .backend = backend_of(device, driver),
                .type = device->card->on_bus ? SYCLDEV_TYPE_GPU : SYCLDEV_TYPE_ACCELERATOR,
                .card = (size_t)(device->card - exposure.node.cards),
                .position = position_of(device),
                .tiles = device->tiles,
                .sub_devices = device->child_count > 1 ? device->tiles : 0,
                .is_sub_device = device->parent != NULL,
            };
        }
    }
}

void runtime_list_devices(struct device_list *list, const struct scenario *scenario)
{
    exposure.node = scenario->node;
    list->count = 0;
    list_driver(list, SIM_LEVEL_ZERO);
    list_driver(list, SIM_OPENCL);
    if (scenario->has_cpu)
        list->items[list->count++] =
            (struct seen_device){.backend = SYCLDEV_BACKEND_OPENCL, .type = SYCLDEV_TYPE_CPU};
}

/* A selector names a set, so this is what it has picked of each device so far. */
struct picks {
    bool whole[SEEN_MAX];
    unsigned tiles[SEEN_MAX];
};

static unsigned nth_tile(unsigned tiles, uint64_t n)
{
    for (; n > 0 && tiles; n--)
        tiles &= tiles - 1;
    return tiles & -tiles;
}

static const char *pick_by_type(struct picks *picks, const struct device_list *listed,
                                sycldev_backend backend, struct span entry)
{
    static const char *const types[] = {"*", "gpu", "cpu", "fpga"};
    int type = span_find(entry, types, SIM_COUNT(types));

    if (type < 0)
        return "DPC++ throws on this selector";
    if (backend == SYCLDEV_BACKEND_LEVEL_ZERO && type != SYCLDEV_TYPE_GPU)
        return "the Level Zero term may take in an NPU";
    for (size_t i = 0; i < listed->count; i++) {
        if (listed->items[i].backend == backend &&
            (type == SYCLDEV_TYPE_ALL || type == (int)listed->items[i].type))
            picks->whole[i] = true;
    }
    return NULL;
}

static const char *pick(struct picks *picks, const struct device_list *listed,
                        sycldev_backend backend, struct span entry)
{
    struct span rest = entry;
    struct span root;
    struct span sub;
    uint64_t index;
    uint64_t sub_index = 0;

    if (!span_next(&rest, '.', &root) || !span_number(root, UINT32_MAX, &index))
        return pick_by_type(picks, listed, backend, entry);
    if (backend == SYCLDEV_BACKEND_OPENCL)
        return "OpenCL indices differ between loaders";
    if (backend != SYCLDEV_BACKEND_LEVEL_ZERO)
        return "an index of cuda or hip is wrong on a node with more cards";

    bool has_sub = span_next(&rest, '.', &sub);

    if (has_sub && !span_number(sub, UINT32_MAX, &sub_index))
        return "a sub-device is not numeric";
    for (size_t i = 0; i < listed->count; i++) {
        if (listed->items[i].backend != backend || index-- != 0)
            continue;
        if (has_sub)
            picks->tiles[i] |= nth_tile(listed->items[i].sub_devices, sub_index);
        else
            picks->whole[i] = true;
    }
    return NULL;
}

static const char *read_selector(struct picks *picks, const struct device_list *listed,
                                 const char *text)
{
    static const char *const backends[] = {"*", "level_zero", "opencl", "cuda", "hip"};
    struct span terms = span_of(text);
    unsigned named = 0;

    if (text == NULL || !*text)
        return "there is no selector";
    if (strcmp(text, "!*:*") == 0)
        return NULL;
    for (struct span term; span_next(&terms, ';', &term);) {
        struct span name;
        struct span entries;
        struct span entry;

        if (!span_next(&term, ':', &name) || !span_next(&term, ':', &entries) ||
            span_next(&term, ':', &entry))
            return "DPC++ throws on this selector";

        int backend = span_find(name, backends, SIM_COUNT(backends));

        if (backend <= SYCLDEV_BACKEND_ALL)
            return "a term is a discard, or names no one backend";
        if (named & (BIT(backend) | BIT(SYCLDEV_BACKEND_LEVEL_ZERO)))
            return "a backend has two terms, or Level Zero's is not the last";
        named |= (unsigned)BIT(backend);
        while (span_next(&entries, ',', &entry)) {
            const char *fault = pick(picks, listed, (sycldev_backend)backend, entry);

            if (fault != NULL)
                return fault;
        }
    }
    return NULL;
}

const char *runtime_select(struct device_list *selected, const struct device_list *listed)
{
    struct picks picks = {{false}, {0}};
    const char *fault = read_selector(&picks, listed, getenv("ONEAPI_DEVICE_SELECTOR"));

    selected->count = 0;
    for (size_t i = 0; i < listed->count; i++) {
        if (picks.whole[i])
            selected->items[selected->count++] = listed->items[i];
        for (unsigned rest = picks.tiles[i]; rest; rest &= rest - 1) {
            struct seen_device *tile = &selected->items[selected->count++];

            *tile = listed->items[i];
            tile->tiles = rest & -rest;
            tile->is_sub_device = true;
        }
    }
    return fault;
}
