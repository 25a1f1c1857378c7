/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Intel's driver opens the cards, sorts them, applies the mask and groups what is left by family.
 * Each step renumbers, so the order of the steps here is the behaviour under test.
 */
#include "exposure.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "fault.h"

struct opened {
    const struct sim_card *card;
    unsigned partition;
    unsigned tiles; /* those that the mask leaves */
};

struct opened_list {
    struct opened items[SIM_DEVICES_MAX];
    size_t count;
};

/* Whether /dev/dri stands for the simulated node's: it has by-path, and none of the real GPUs. */
static bool node_has_device_files(void)
{
    static const unsigned drm_major = 226;
    DIR *directory = access("/dev/dri/by-path", F_OK) == 0 ? opendir("/dev/dri") : NULL;
    bool is_real = false;
    struct stat status;

    if (directory == NULL)
        return false;
    for (const struct dirent *entry; (entry = readdir(directory)) != NULL;)
        is_real |= fstatat(dirfd(directory), entry->d_name, &status, 0) == 0 &&
                   S_ISCHR(status.st_mode) && major(status.st_rdev) == drm_major;
    closedir(directory);
    return !is_real;
}

/* On a node without device files every card is free to open, so tests need no root. */
static bool can_open(const struct sim_card *card, unsigned partition)
{
    char path[64];

    if (card->denied || !card->render)
        return !card->denied;
    snprintf(path, sizeof(path), "/dev/dri/renderD%u", card->render + partition);

    int descriptor = open(path, O_RDWR | O_CLOEXEC);

    if (descriptor < 0)
        return errno == ENOENT && !node_has_device_files();
    close(descriptor);
    return true;
}

static void open_cards(struct opened_list *list, const struct sim_node *node,
                       enum sim_backend backend, enum sim_stack stack)
{
    list->count = 0;
    for (size_t i = 0; i < node->card_count; i++) {
        const struct sim_card *card = &node->cards[i];
        /* ROCr counts a card that the library above it does not support. */
        const bool is_counted =
            stack == STACK_AMD ? backend == SIM_OPENCL && !card->no_kfd : card->shown_by[backend];

        if (card->model->stack != stack || !is_counted)
            continue;
        for (unsigned partition = 0; partition < card->partitions; partition++) {
            if (can_open(card, partition))
                list->items[list->count++] =
                    (struct opened){card, partition, (1U << card->model->tiles) - 1};
        }
    }
}

static int compare_numbers(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

static int by_address(const void *left, const void *right)
{
    const struct opened *a = left;
    const struct opened *b = right;
    int order = compare_numbers(sim_pci_order(&a->card->pci), sim_pci_order(&b->card->pci));

    return order ? order : compare_numbers(a->partition, b->partition);
}

static int by_kfd_node(const void *left, const void *right)
{
    const int order = sim_compare_in_kfd(((const struct opened *)left)->card,
                                         ((const struct opened *)right)->card);

    return order != 0 ? order : by_address(left, right);
}

static int discrete_first(const struct sim_card *a, const struct sim_card *b)
{
    return compare_numbers(a->model->traits & TRAIT_INTEGRATED,
                           b->model->traits & TRAIT_INTEGRATED);
}

static int by_kind_and_address(const void *left, const void *right)
{
    int order =
        discrete_first(((const struct opened *)left)->card, ((const struct opened *)right)->card);

    return order ? order : by_address(left, right);
}

static int by_family_and_address(const void *left, const void *right)
{
    const struct sim_card *a = ((const struct opened *)left)->card;
    const struct sim_card *b = ((const struct opened *)right)->card;
    int order = discrete_first(a, b);

    if (!order)
        order = compare_numbers(b->model->family, a->model->family);
    return order ? order : by_address(left, right);
}

/* A build is the third number of a version. A card without a version has the newest driver. */
static bool driver_predates(const struct sim_card *card, enum sim_backend backend,
                            unsigned long build)
{
    const char *dot = strchr(card->driver[backend], '.');

    dot = dot != NULL ? strchr(dot + 1, '.') : NULL;
    return dot != NULL && strtoul(dot + 1, NULL, 10) < build;
}

static const char *intel_variable(const char *name, enum sim_backend backend)
{
    const char *const prefixes[] = {backend == SIM_OPENCL ? "NEO_OCL_" : "NEO_L0_", "NEO_", ""};
    const char *value = NULL;
    char prefixed[64];

    for (size_t i = 0; value == NULL && i < SIM_COUNT(prefixes); i++) {
        snprintf(prefixed, sizeof(prefixed), "%s%s", prefixes[i], name);
        value = getenv(prefixed);
    }
    return value;
}

static enum sim_hierarchy choose_hierarchy(const struct sim_card *first_opened,
                                           enum sim_backend backend)
{
    static const char *const names[] = {"COMPOSITE", "FLAT", "COMBINED"};
    const char *name = getenv("ZE_FLAT_DEVICE_HIERARCHY");

    if (driver_predates(first_opened, backend, 26516))
        return SIM_COMPOSITE;
    for (size_t i = 0; name != NULL && i < SIM_COUNT(names); i++) {
        if (strcmp(name, names[i]) == 0)
            return (enum sim_hierarchy)i;
    }
    return first_opened->model->family == FAMILY_PVC ? SIM_FLAT : SIM_COMPOSITE;
}

/* The driver calls std::stoul with base 0, and nothing catches what that throws. */
static uint32_t mask_number(const char *text)
{
    char *end;
    unsigned long number = strtoul(text, &end, 0);

    if (end == text) {
        fprintf(stderr, "terminate called: ZE_AFFINITY_MASK has no number at \"%s\"\n", text);
        abort();
    }
    return (uint32_t)number;
}

static void enable_running_tile(struct opened_list *list, uint32_t index)
{
    for (size_t i = 0; i < list->count; i++) {
        unsigned tiles = list->items[i].card->model->tiles;

        if (index < tiles) {
            list->items[i].tiles |= 1U << index;
            return;
        }
        index -= tiles;
    }
}

static void apply_mask_entry(struct opened_list *list, enum sim_hierarchy hierarchy,
                             const char *entry)
{
    uint32_t index = mask_number(entry);
    const char *dot = strchr(entry, '.');
    const char *tile = dot != NULL && dot[1] ? dot + 1 : NULL;

    if (hierarchy != SIM_COMPOSITE) {
        if (tile == NULL)
            enable_running_tile(list, index);
        return;
    }
    if (index >= list->count)
        return;

    struct opened *opened = &list->items[index];
    unsigned tiles = opened->card->model->tiles;

    if (tile == NULL)
        opened->tiles = (1U << tiles) - 1;
    else if (mask_number(tile) < tiles && strchr(tile, '.') == NULL)
        opened->tiles |= 1U << mask_number(tile);
}

/* Copies the next entry of a comma-separated list, and returns what follows it. */
static const char *next_entry(const char *list, char *entry, size_t size)
{
    size_t length = strcspn(list, ",");

    snprintf(entry, size, "%.*s", (int)length, list);
    return list + length + (list[length] == ',');
}

static void apply_mask(struct opened_list *list, enum sim_hierarchy hierarchy,
                       enum sim_backend backend)
{
    const char *mask = intel_variable("ZE_AFFINITY_MASK", backend);
    char entry[64];

    if (mask == NULL || !*mask || strcmp(mask, "default") == 0)
        return;
    if (backend == SIM_OPENCL && hierarchy == SIM_COMBINED &&
        driver_predates(list->items[0].card, backend, 32567))
        return;
    for (size_t i = 0; i < list->count; i++)
        list->items[i].tiles = 0;
    while (*mask) {
        mask = next_entry(mask, entry, sizeof(entry));
        apply_mask_entry(list, hierarchy, entry);
    }
}

static struct sim_platform *platform_for(struct sim_exposure *exposure, const struct sim_card *card)
{
    for (unsigned i = 0; i < exposure->platform_count; i++) {
        const struct sim_model *model = exposure->platforms[i].card->model;

        if (model->stack == card->model->stack && model->family == card->model->family)
            return &exposure->platforms[i];
    }

    struct sim_platform *platform = &exposure->platforms[exposure->platform_count++];

    platform->card = card;
    platform->device_count = 0;
    platform->mesa = SIM_NOT_MESA;
    return platform;
}

static struct sim_device *add_device(struct sim_exposure *exposure, const struct opened *opened,
                                     unsigned tiles, struct sim_device *parent)
{
    struct sim_device *device = &exposure->devices[exposure->device_count++];

    *device = (struct sim_device){.card = opened->card,
                                  .platform = platform_for(exposure, opened->card),
                                  .parent = parent,
                                  .tiles = tiles,
                                  .partition = opened->partition};
    return device;
}

static void add_card(struct sim_exposure *exposure, const struct opened *opened)
{
    struct sim_device *root = add_device(exposure, opened, opened->tiles, NULL);
    struct sim_platform *platform = root->platform;
    unsigned card_tiles = opened->card->model->tiles;

    /* A lone tile stands in for its card, unless COMBINED needs a card for it to lead back to. */
    if (sim_device_tile_count(root) > 1 ||
        (card_tiles > 1 && exposure->hierarchy == SIM_COMBINED)) {
        for (unsigned tile = 0; tile < card_tiles; tile++) {
            if (opened->tiles >> tile & 1)
                root->children[root->child_count++] =
                    add_device(exposure, opened, 1U << tile, root);
        }
    }
    if (exposure->hierarchy == SIM_COMPOSITE || root->child_count == 0) {
        platform->devices[platform->device_count++] = root;
        return;
    }
    for (unsigned i = 0; i < root->child_count; i++)
        platform->devices[platform->device_count++] = root->children[i];
}

static void expose_intel(struct sim_exposure *exposure, struct opened_list *list,
                         enum sim_backend backend)
{
    const char *pci_order = intel_variable("ZE_ENABLE_PCI_ID_DEVICE_ORDER", backend);
    bool only_address = pci_order != NULL && strtol(pci_order, NULL, 10) != 0;

    if (list->count == 0)
        return;
    exposure->hierarchy = choose_hierarchy(list->items[0].card, backend);
    qsort(list->items, list->count, sizeof(list->items[0]),
          only_address ? by_address : by_kind_and_address);
    apply_mask(list, exposure->hierarchy, backend);
    qsort(list->items, list->count, sizeof(list->items[0]), by_family_and_address);
    for (size_t i = 0; i < list->count; i++) {
        if (list->items[i].tiles)
            add_card(exposure, &list->items[i]);
    }
}

/* NVIDIA writes a UUID with dashes and accepts a prefix; AMD writes its first eight bytes. */
static bool is_named(const struct opened *opened, const char *entry)
{
    const struct sim_device device = {.card = opened->card, .partition = opened->partition};
    bool nvidia = opened->card->model->stack == STACK_NVIDIA;
    uint8_t uuid[SIM_UUID_SIZE];
    char name[48] = "GPU-";

    sim_device_uuid(&device, uuid);
    for (size_t i = 0; i < (nvidia ? SIM_UUID_SIZE : 8); i++) {
        bool dash = nvidia && (i == 4 || i == 6 || i == 8 || i == 10);

        snprintf(name + strlen(name), 4, "%s%02x", dash ? "-" : "", uuid[i]);
    }
    return !opened->card->zero_uuid && strlen(entry) > 4 &&
           strncmp(name, entry, strlen(entry)) == 0;
}

static struct opened *find_entry(struct opened_list *list, const char *entry)
{
    char *end;
    unsigned long index = strtoul(entry, &end, 10);

    if (end != entry && !*end)
        return index < list->count ? &list->items[index] : NULL;
    for (size_t i = 0; i < list->count; i++) {
        if (is_named(&list->items[i], entry))
            return &list->items[i];
    }
    return NULL;
}

/* Unlike Intel's mask, these lists reorder, end at their first bad entry, and hide all if empty. */
static void expose_listed(struct sim_exposure *exposure, struct opened_list *list,
                          enum sim_backend backend, const char *visible)
{
    char entry[64];

    qsort(list->items, list->count, sizeof(list->items[0]), by_kfd_node);
    for (size_t i = 0; visible == NULL && i < list->count; i++) {
        if (list->items[i].card->shown_by[backend])
            add_card(exposure, &list->items[i]);
    }
    while (visible != NULL && *visible) {
        visible = next_entry(visible, entry, sizeof(entry));

        struct opened *opened = find_entry(list, entry);

        if (opened == NULL || !opened->tiles)
            return;
        if (opened->card->shown_by[backend])
            add_card(exposure, opened);
        opened->tiles = 0;
    }
}

static bool mesa_shows(enum sim_mesa mesa, const struct sim_card *card)
{
    const char *enabled = getenv("RUSTICL_ENABLE");

    if (mesa == SIM_CLOVER)
        return card->clover;
    return card->rusticl && enabled != NULL &&
           strstr(enabled, card->model->stack == STACK_AMD ? "radeonsi" : "iris") != NULL;
}

/* Mesa's drivers show whole cards, and obey no mask. */
static void expose_mesa(struct sim_exposure *exposure, enum sim_mesa mesa)
{
    struct sim_platform *platform = NULL;

    for (size_t i = 0; i < exposure->node.card_count; i++) {
        const struct sim_card *card = &exposure->node.cards[i];

        if (!mesa_shows(mesa, card) || !can_open(card, 0))
            continue;
        if (platform == NULL) {
            platform = &exposure->platforms[exposure->platform_count++];
            *platform = (struct sim_platform){.card = card, .mesa = mesa};
        }

        struct sim_device *device = &exposure->devices[exposure->device_count++];

        *device = (struct sim_device){
            .card = card, .platform = platform, .tiles = (1U << card->model->tiles) - 1};
        platform->devices[platform->device_count++] = device;
    }
}

void sim_expose_again(struct sim_exposure *exposure, enum sim_backend backend)
{
    const struct sim_node *node = &exposure->node;
    struct opened_list list;

    exposure->platform_count = exposure->device_count = 0;
    open_cards(&list, node, backend, STACK_INTEL_GPU);
    expose_intel(exposure, &list, backend);
    open_cards(&list, node, backend, STACK_NVIDIA);
    expose_listed(exposure, &list, backend, getenv("CUDA_VISIBLE_DEVICES"));
    open_cards(&list, node, backend, STACK_AMD);
    expose_listed(exposure, &list, backend, getenv("ROCR_VISIBLE_DEVICES"));
    open_cards(&list, node, backend, STACK_FPGA_EMULATOR);
    expose_listed(exposure, &list, backend, NULL);
    if (backend == SIM_OPENCL) {
        expose_mesa(exposure, SIM_RUSTICL);
        expose_mesa(exposure, SIM_CLOVER);
    }
}

void sim_expose(struct sim_exposure *exposure, enum sim_backend backend)
{
    const char *path = getenv("SYCL_SIM_NODE");

    if (path == NULL)
        return;
    sim_node_read(&exposure->node, path);
    exposure->broken = exposure->node.faults[backend].kind == FAULT_ERROR;
    if (sim_fault_act(&exposure->node, backend))
        sim_expose_again(exposure, backend);
}

bool sim_all_denied(const struct sim_node *node)
{
    bool denied = false;

    for (size_t i = 0; i < node->card_count; i++) {
        const struct sim_card *card = &node->cards[i];

        if (card->model->stack != STACK_INTEL_GPU)
            continue;
        errno = 0;
        if (can_open(card, 0))
            return false;
        denied |= card->denied || errno == EACCES || errno == EPERM;
    }
    return denied;
}

unsigned sim_device_tile_count(const struct sim_device *device)
{
    return (unsigned)__builtin_popcount(device->tiles);
}

uint64_t sim_device_memory(const struct sim_device *device)
{
    return device->card->memory * sim_device_tile_count(device) / device->card->partitions;
}

static void put_little_endian(uint8_t *bytes, uint64_t value, size_t size)
{
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)(value >> 8 * i);
}

void sim_device_uuid(const struct sim_device *device, uint8_t uuid[SIM_UUID_SIZE])
{
    const struct sim_card *card = device->card;
    const struct sim_model *model = card->model;
    uint64_t serial = (sim_pci_order(&card->pci) * SIM_PARTITIONS_MAX + device->partition + 1) *
                      UINT64_C(0x9e3779b97f4a7c15);

    serial ^= serial >> 29;
    memset(uuid, 0, SIM_UUID_SIZE);
    if (card->zero_uuid)
        return;
    if (model->stack != STACK_INTEL_GPU || card->opaque_uuid ||
        (card->telemetry && geteuid() == 0)) {
        put_little_endian(uuid, serial, 8);
        if (model->stack == STACK_NVIDIA)
            put_little_endian(uuid + 8, ~serial, 8);
    } else {
        put_little_endian(uuid, model->vendor_id, 2);
        put_little_endian(uuid + 2, model->device_id, 2);
        put_little_endian(uuid + 4, model->family == FAMILY_PVC ? 0x2f : 0x08, 2); /* revision */
        put_little_endian(uuid + 6, card->pci.domain, 2);
        uuid[8] = (uint8_t)card->pci.bus;
        uuid[9] = (uint8_t)card->pci.device;
        uuid[10] = (uint8_t)card->pci.function;
    }
    if (model->tiles > 1 && sim_device_tile_count(device) == 1)
        uuid[SIM_UUID_SIZE - 1] = (uint8_t)(__builtin_ctz(device->tiles) + 1);
}

bool sim_device_has(const struct sim_device *device, enum sim_trait trait)
{
    const char *emulation = getenv("NEO_FP64_EMULATION");

    if (trait == TRAIT_FP64 && device->card->model->family == FAMILY_DG2)
        return emulation != NULL && strcmp(emulation, "1") == 0;
    return device->card->model->traits & trait;
}
