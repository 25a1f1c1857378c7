/* SPDX-License-Identifier: BSD-3-Clause */
#include "discovery/merge.h"

#include <stdlib.h>
#include <string.h>

#include "discovery/aspects.h"
#include "discovery/hip.h"
#include "discovery/identity.h"
#include "discovery/selector.h"

/* What becomes of one probed device. */
struct outcome {
    bool listed;
    bool kept;
    int card; /* for a card's first device: the card's index in the inventory, or -1 */
};

struct merge {
    struct sycldev_inventory *inventory;
    const struct probe_output *topology;
    size_t count;
    struct located_device *devices;
    struct outcome *outcomes;
    sycldev_error *error;
};

static void collect(struct merge *merge, const struct probe_output *output, sycldev_backend backend)
{
    for (size_t i = 0; i < output->device_count; i++) {
        const struct probed_device *probed = &output->devices[i];

        /* No variable or device file of ours confines a task to a MIG instance, so it is no unit.
         */
        if (output->platforms[probed->platform].backend != backend ||
            (probed->is_mig_instance && !merge->inventory->visible_only))
            continue;
        merge->outcomes[merge->count] = (struct outcome){.kept = true, .card = -1};
        merge->devices[merge->count++] = (struct located_device){
            .probed = probed, .platform = &output->platforms[probed->platform]};
    }
}

static void apply_selector(struct merge *merge, const char *selector)
{
    size_t roots[BACKEND_COUNT] = {0};
    struct selector_target target = {0};

    for (size_t i = 0; i < merge->count; i++) {
        const struct probed_device *probed = merge->devices[i].probed;
        const sycldev_backend backend = merge->devices[i].platform->backend;

        if (probed->role == PROBED_PARENT) {
            merge->inventory->hierarchy = HIERARCHY_COMBINED;
            continue;
        }
        if (probed->role == PROBED_ROOT) {
            target =
                (struct selector_target){backend, probed->type, roots[backend]++, SELECTOR_ROOT};
        } else {
            merge->inventory->hierarchy = HIERARCHY_COMPOSITE;
            target.sub_device++;
        }
        merge->outcomes[i].listed = selector_admits(selector, target);
    }
}

/* A program can also reach the tiles of a listed card, and the card of a listed tile. */
static bool is_reachable(const struct merge *merge, size_t index)
{
    const struct located_device *located = &merge->devices[index];

    if (located->probed->role == PROBED_ROOT && located->tile != WHOLE_CARD)
        return merge->outcomes[index].listed;
    for (size_t i = 0; i < merge->count; i++) {
        const struct located_device *other = &merge->devices[i];

        if (merge->outcomes[i].listed && other->card == located->card &&
            other->platform == located->platform &&
            (i == index || other->tile == WHOLE_CARD || located->tile == WHOLE_CARD))
            return true;
    }
    return false;
}

/* A card has one driver for each backend: Intel's own before Mesa's, else the loader's first. */
static bool is_superseded(const struct merge *merge, size_t index)
{
    const struct located_device *located = &merge->devices[index];
    const bool is_intels = located->probed->ip_version != 0;

    for (size_t i = 0; i < merge->count; i++) {
        const struct located_device *other = &merge->devices[i];
        const bool other_is_intels = other->probed->ip_version != 0;

        if (merge->outcomes[i].kept && other->card == located->card &&
            (other->platform != located->platform || other->tile == located->tile) &&
            other->platform->backend == located->platform->backend &&
            (other_is_intels == is_intels ? i < index : other_is_intels))
            return true;
    }
    return false;
}

static bool is_claimed(const struct merge *merge, const struct card *pci_card)
{
    for (size_t i = 0; i < merge->count; i++)
        if (strcmp(merge->devices[i].pci, pci_card->pci) == 0)
            return true;
    return false;
}

/* Mesa's Clover gives no address. If other drivers show all of that vendor's GPUs, this is one of
 * them. */
static bool is_duplicate(const struct merge *merge, size_t index)
{
    const struct located_device *located = &merge->devices[index];
    bool any = false;

    if (located->probed->type != SYCLDEV_TYPE_GPU || located->probed->ip_version != 0 ||
        located->platform->backend != SYCLDEV_BACKEND_OPENCL || located->pci[0] != '\0' ||
        located->card != index)
        return false;
    for (size_t i = 0; i < merge->topology->pci_card_count; i++) {
        const struct card *pci_card = &merge->topology->pci_cards[i];

        if (pci_card->vendor_id != located->probed->vendor_id)
            continue;
        if (!is_claimed(merge, pci_card))
            return false;
        any = true;
    }
    return any;
}

static const struct card *find_card_at(const struct card *cards, size_t count, const char *pci)
{
    if (pci[0] == '\0')
        return NULL;
    for (size_t i = 0; i < count; i++)
        if (strcmp(cards[i].pci, pci) == 0)
            return &cards[i];
    return NULL;
}

static void locate_card(const struct merge *merge, struct card *card)
{
    const struct card *pci_card =
        find_card_at(merge->topology->pci_cards, merge->topology->pci_card_count, card->pci);

    if (pci_card == NULL)
        return;
    if (card->device_id == 0)
        card->device_id = pci_card->device_id;
    card->numa_node = pci_card->numa_node;
    TEXT_COPY(card->cpus, pci_card->cpus);
    card->has_virtual_functions = pci_card->has_virtual_functions;
    if (card->file[0] == '\0')
        TEXT_COPY(card->file, pci_card->file);
}

/* Each fact comes from the first device that knows it. */
static int add_card(const struct merge *merge, size_t first)
{
    const struct probed_device *probed = merge->devices[first].probed;
    struct card card = {
        .type = probed->type,
        .vendor_id = probed_device_vendor(probed),
        .tiles = 1,
        .numa_node = -1,
        .integrated = probed->integrated,
        .emulator = strstr(merge->devices[first].platform->name, "Emulation") != NULL,
    };

    for (size_t i = first; i < merge->count; i++) {
        const struct located_device *located = &merge->devices[i];
        /* An environment may show only the first tile of two. */
        const unsigned tiles = located->tile == 0 ? 2 : (unsigned)(located->tile + 1);

        if (located->card != first)
            continue;
        if (tiles > card.tiles)
            card.tiles = tiles;
        if (card.device_id == 0)
            card.device_id = located->probed->device_id;
        if (card.pci[0] == '\0')
            TEXT_COPY(card.pci, located->pci);
        if (card.uuid[0] == '\0')
            TEXT_COPY(card.uuid, located->card_uuid);
        if (card.arch[0] == '\0' || strcmp(card.arch, "unknown") == 0)
            probed_device_architecture(located->probed, located->platform->backend, card.arch);
    }
    TEXT_COPY(card.file, probed->file);
    locate_card(merge, &card);
    return inventory_add_card(merge->inventory, &card, merge->error);
}

static int add_device(const struct merge *merge, size_t index, size_t card, size_t platform)
{
    const struct located_device *located = &merge->devices[index];
    const struct probed_device *probed = located->probed;
    /* ROCR_VISIBLE_DEVICES counts in KFD's order, which is not always that of PCI. */
    const bool keeps_position =
        merge->inventory->visible_only || located->platform->backend == SYCLDEV_BACKEND_HIP;
    struct sycldev_device device = {
        .card = card,
        .platform = platform,
        .tile = located->tile,
        .listed = merge->outcomes[index].listed,
        .position = keeps_position ? (uint32_t)index : 0,
        .compute_units = probed->compute_units,
        .memory = probed->memory,
        .aspects = probed_device_aspects(probed, located->platform->backend),
        .subgroups = probed->subgroups,
    };

    TEXT_COPY(device.uuid, probed->uuid);
    TEXT_COPY(device.name, probed->name);
    TEXT_COPY(device.vendor, probed->vendor);
    TEXT_COPY(device.driver_version, probed->driver_version);
    /* The cuda backend's device version is the compute capability. */
    if (probed->capability != 0)
        text_append(device.version, sizeof(device.version), "%u.%u", probed->capability / 10,
                    probed->capability % 10);
    else
        TEXT_COPY(device.version, probed->version);
    return inventory_add_device(merge->inventory, &device, merge->error);
}

/* As in SYCL, a platform without devices is left out. */
static int add_devices(const struct merge *merge)
{
    const struct sycldev_platform *last_added = NULL;
    int platform = 0;

    for (size_t i = 0; i < merge->count; i++) {
        const struct located_device *located = &merge->devices[i];
        int *card = &merge->outcomes[located->card].card;

        if (!merge->outcomes[i].kept)
            continue;
        if (located->platform != last_added)
            platform = inventory_add_platform(merge->inventory, located->platform, merge->error);
        last_added = located->platform;
        if (*card < 0)
            *card = add_card(merge, located->card);
        if (platform < 0 || *card < 0 || add_device(merge, i, (size_t)*card, (size_t)platform) < 0)
            return -1;
    }
    return 0;
}

static bool has_mig_instance(const struct probe_output *cuda, const char *pci)
{
    for (size_t i = 0; i < cuda->device_count; i++)
        if (cuda->devices[i].is_mig_instance && strcmp(cuda->devices[i].pci, pci) == 0)
            return true;
    return false;
}

/* ROCr counts each partition of a GPU that HIP drops, so each one's file must be known. */
static int add_other_partitions(const struct merge *merge, struct unclaimed_card card,
                                const char *first_file)
{
    for (size_t i = 0; i < merge->topology->device_count; i++) {
        const struct probed_device *node = &merge->topology->devices[i];
        char address[PCI_TEXT_MAX];

        hip_card_address(address, node, merge->topology);
        if (strcmp(address, card.pci) != 0 || strcmp(node->file, first_file) == 0)
            continue;
        TEXT_COPY(card.file, node->file);
        if (inventory_add_unclaimed(merge->inventory, &card, merge->error) < 0)
            return -1;
    }
    return 0;
}

static int add_unclaimed(const struct merge *merge, const struct probe_output *cuda)
{
    struct sycldev_inventory *inventory = merge->inventory;

    for (size_t i = 0; i < merge->topology->pci_card_count; i++) {
        const struct card *pci_card = &merge->topology->pci_cards[i];
        struct unclaimed_card card = {.vendor_id = pci_card->vendor_id,
                                      .device_id = pci_card->device_id,
                                      .has_mig = has_mig_instance(cuda, pci_card->pci)};

        if (find_card_at(inventory->cards, inventory->card_count, pci_card->pci) != NULL)
            continue;
        TEXT_COPY(card.pci, pci_card->pci);
        TEXT_COPY(card.file, pci_card->file);
        if (inventory_add_unclaimed(inventory, &card, merge->error) < 0 ||
            add_other_partitions(merge, card, pci_card->file) < 0)
            return -1;
    }
    return 0;
}

static int merge_devices(struct merge *merge, const struct probe_results *results,
                         const struct probe_output *hip)
{
    const bool visible_only = merge->inventory->visible_only;

    collect(merge, results->level_zero, SYCLDEV_BACKEND_LEVEL_ZERO);
    collect(merge, results->cuda, SYCLDEV_BACKEND_CUDA);
    collect(merge, hip, SYCLDEV_BACKEND_HIP);
    collect(merge, results->opencl, SYCLDEV_BACKEND_OPENCL);
    if (devices_locate(merge->devices, merge->count, visible_only, merge->error) < 0)
        return -1;
    if (visible_only) {
        apply_selector(merge, results->selector);
        for (size_t i = 0; i < merge->count; i++)
            merge->outcomes[i].kept = is_reachable(merge, i);
    }
    for (size_t i = 0; i < merge->count; i++)
        if (is_superseded(merge, i) || is_duplicate(merge, i))
            merge->outcomes[i].kept = false;
    if (add_devices(merge) < 0 || (!visible_only && add_unclaimed(merge, results->cuda) < 0))
        return -1;
    if (inventory_finish(merge->inventory, merge->error) < 0)
        return -1;
    if (!visible_only)
        inventory_set_hierarchy(merge->inventory, merge->inventory->hierarchy);
    return 0;
}

int probe_results_merge(struct sycldev_inventory *inventory, const struct probe_results *results,
                        sycldev_error *error)
{
    struct probe_output hip;

    if (hip_devices_init(&hip, results->topology, results->opencl, error) < 0)
        return -1;

    const size_t capacity = results->level_zero->device_count + results->cuda->device_count +
                            hip.device_count + results->opencl->device_count + 1;
    struct located_device *devices = calloc(capacity, sizeof(*devices));
    struct outcome *outcomes = calloc(capacity, sizeof(*outcomes));
    struct merge merge = {inventory, results->topology, 0, devices, outcomes, error};
    const int result = devices != NULL && outcomes != NULL ? merge_devices(&merge, results, &hip)
                                                           : error_no_memory(error);

    free(devices);
    free(outcomes);
    probe_output_fini(&hip);
    return result;
}
