/* SPDX-License-Identifier: BSD-3-Clause */
#include "fixture.h"

#include <check.h>
#include <stdlib.h>

#include "node/features.h"

#define MIB(n) ((uint64_t)(n) << 20)
#define USUAL                                                                                      \
    (ASPECT(ONLINE_COMPILER) | ASPECT(ONLINE_LINKER) | ASPECT(QUEUE_PROFILING) |                   \
     ASPECT(USM_DEVICE_ALLOCATIONS) | ASPECT(USM_HOST_ALLOCATIONS) |                               \
     ASPECT(USM_SHARED_ALLOCATIONS))
#define GPU (USUAL | ASPECT(GPU) | ASPECT(FP16) | ASPECT(ATOMIC64))
#define XE (GPU | ASPECT(EXT_INTEL_ESIMD) | ASPECT(EXT_INTEL_MATRIX))

enum platform {
    LEVEL_ZERO,
    GRAPHICS,
    CUDA,
    HIP,
    HOST,
    EMULATOR
};

static const struct {
    sycldev_backend backend;
    const char *name;
    const char *driver;
} platforms[] = {
    {SYCLDEV_BACKEND_LEVEL_ZERO, "Intel(R) oneAPI Unified Runtime over Level-Zero", "1.6.33578+42"},
    {SYCLDEV_BACKEND_OPENCL, "Intel(R) OpenCL Graphics", "24.48.31907.7"},
    {SYCLDEV_BACKEND_CUDA, "NVIDIA CUDA BACKEND", "580.178.04"},
    {SYCLDEV_BACKEND_HIP, "AMD HIP BACKEND", "3452.0 (HSA1.1,LC)"},
    {SYCLDEV_BACKEND_OPENCL, "Intel(R) OpenCL", "2021.13.11.0.23_160000"},
    {SYCLDEV_BACKEND_OPENCL, "Intel(R) FPGA Emulation Platform for OpenCL(TM)",
     "2024.18.6.0.02_160000"},
};

static const struct model {
    const char *word, *name, *arch;
    enum platform platform;
    uint32_t vendor_id, device_id, tiles, compute_units;
    uint64_t memory, subgroups, aspects;
} models_known[] = {
    {"max1550", "Intel(R) Data Center GPU Max 1550", "pvc", LEVEL_ZERO, VENDOR_INTEL, 0x0bd5, 2,
     512, MIB(65520), 16 | 32, XE | ASPECT(FP64)},
    {"max1100", "Intel(R) Data Center GPU Max 1100", "pvc", LEVEL_ZERO, VENDOR_INTEL, 0x0bda, 1,
     448, MIB(49136), 16 | 32, XE | ASPECT(FP64)},
    {"a770", "Intel(R) Arc(TM) A770 Graphics", "acm_g10", LEVEL_ZERO, VENDOR_INTEL, 0x56a0, 1, 512,
     16225243136, 8 | 16 | 32, XE},
    {"b580", "Intel(R) Arc(TM) B580 Graphics", "bmg_g21", LEVEL_ZERO, VENDOR_INTEL, 0xe20b, 1, 160,
     MIB(12216), 16 | 32, XE | ASPECT(FP64)},
    {"uhd770", "Intel(R) UHD Graphics 770", "adl_s", LEVEL_ZERO, VENDOR_INTEL, 0x4680, 1, 32,
     53651849216, 8 | 16 | 32, GPU | ASPECT(EXT_INTEL_ESIMD)},
    {"h200", "NVIDIA H200", "sm_90", CUDA, VENDOR_NVIDIA, 0x2335, 1, 132, 150109880320, 32,
     GPU | ASPECT(FP64)},
    {"mi250x", "gfx90a:sramecc+:xnack-", "gfx90a", HIP, VENDOR_AMD, 0x7408, 1, 110, MIB(65520), 64,
     GPU | ASPECT(FP64)},
    {"cpu", "Intel(R) Xeon(R) Platinum 8480+", "spr", HOST, VENDOR_INTEL, 0, 1, 112, MIB(257000),
     4 | 8 | 16 | 32 | 64, USUAL | ASPECT(CPU) | ASPECT(FP64) | ASPECT(ATOMIC64)},
    {"fpga", "Intel(R) FPGA Emulation Device", "unknown", EMULATOR, 0x1172, 0, 1, 112, MIB(257000),
     4 | 8 | 16 | 32 | 64, USUAL | ASPECT(ACCELERATOR) | ASPECT(FP64)},
};

static size_t platform_index(struct sycldev_inventory *inventory, enum platform which)
{
    struct sycldev_platform platform = {.backend = platforms[which].backend, .version = "1.0"};

    for (size_t i = 0; i < inventory->platform_count; i++)
        if (span_equals_nocase(span_of(platforms[which].name), inventory->platforms[i].name))
            return i;
    TEXT_COPY(platform.name, platforms[which].name);
    ck_assert_int_ge(inventory_add_platform(inventory, &platform, NULL), 0);
    return inventory->platform_count - 1;
}

static void add_views(struct sycldev_inventory *inventory, const struct model *model,
                      enum platform platform)
{
    for (int tile = WHOLE_CARD; tile < (model->tiles > 1 ? (int)model->tiles : 0); tile++) {
        const unsigned parts = tile == WHOLE_CARD ? model->tiles : 1;
        struct sycldev_device device = {
            .card = inventory->card_count - 1,
            .platform = platform_index(inventory, platform),
            .tile = tile,
            .listed = parts == 1,
            .compute_units = model->compute_units * parts,
            .memory = model->memory * parts,
            .aspects =
                model->aspects | (platform == LEVEL_ZERO ? ASPECT(EXT_ONEAPI_VIRTUAL_MEM) : 0),
            .subgroups = model->subgroups,
        };
        TEXT_COPY(device.name, model->name);
        TEXT_COPY(device.uuid, inventory->cards[device.card].uuid);
        if (device.uuid[0])
            device.uuid[UUID_TEXT_MAX - 2] = (char)('1' + tile);
        TEXT_COPY(device.driver_version, platforms[platform].driver);
        ck_assert_int_ge(inventory_add_device(inventory, &device, NULL), 0);
    }
}

static void add_card(struct sycldev_inventory *inventory, const struct model *model)
{
    const size_t number = inventory->card_count;
    struct card card = {
        .type = model->platform == HOST       ? SYCLDEV_TYPE_CPU
                : model->platform == EMULATOR ? SYCLDEV_TYPE_ACCELERATOR
                                              : SYCLDEV_TYPE_GPU,
        .vendor_id = model->vendor_id,
        .device_id = model->device_id,
        .tiles = model->tiles,
        .numa_node = -1,
        .integrated = span_equals_nocase(span_of("uhd770"), model->word),
        .emulator = model->platform == EMULATOR,
    };

    TEXT_COPY(card.arch, model->arch);
    if (card_is_schedulable(&card)) {
        text_append(card.pci, sizeof(card.pci), "0000:%02zx:00.0", 0x10 + number);
        text_append(card.file, sizeof(card.file), "/dev/dri/renderD%zu", 128 + number);
        text_append(card.uuid, sizeof(card.uuid), "11111111-2222-3333-%04zx-000000000000", number);
    }
    ck_assert_int_ge(inventory_add_card(inventory, &card, NULL), 0);
    add_views(inventory, model, model->platform);
    if (model->platform == LEVEL_ZERO)
        add_views(inventory, model, GRAPHICS);
}

struct sycldev_inventory *fixture_draft(const char *models)
{
    struct sycldev_inventory *inventory = inventory_new(NULL);
    struct span rest = span_of(models);

    ck_assert_ptr_nonnull(inventory);
    TEXT_COPY(inventory->node, "n1");
    for (struct span word; span_next(&rest, ' ', &word);) {
        size_t i = 0;
        if (!word.length)
            continue;
        while (i < COUNT_OF(models_known) && !span_equals_nocase(word, models_known[i].word))
            i++;
        ck_assert_msg(i < COUNT_OF(models_known), "no model %.*s", SPAN_ARG(word));
        add_card(inventory, &models_known[i]);
    }
    return inventory;
}

struct sycldev_inventory *fixture_inventory(const char *models)
{
    struct sycldev_inventory *inventory = fixture_draft(models);
    sycldev_error error = {""};

    ck_assert_msg(inventory_finish(inventory, &error) == 0, "%s", error.text);
    return inventory;
}

void fixture_node(struct fixture_node *node, const char *models)
{
    static struct settings settings;
    struct sycldev_inventory *inventory = fixture_inventory(models);
    struct gres_devices gres_devices;

    settings_init(&settings);
    ck_assert_int_eq(gres_devices_build(&gres_devices, inventory, &settings, NULL), 0);
    char *features = features_encode(inventory, &gres_devices, NULL, NULL);
    char *gres = gres_encode(inventory, &gres_devices, NULL);

    ck_assert(features && gres && TEXT_COPY(node->features, features) &&
              TEXT_COPY(node->gres, gres));
    free(features);
    free(gres);
    sycldev_inventory_free(inventory);
}

struct sycldev_request *fixture_request(const char *text)
{
    sycldev_error error = {""};
    struct sycldev_request *request = request_parse(text, REQUEST_FOR_NODE, &error);

    ck_assert_msg(request != NULL, "%s", error.text);
    return request;
}
