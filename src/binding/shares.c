/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Divides devices among tasks, in two stages. First the devices are cut into even ranges, each with
 * slots for one task or more. Then the tasks take the slots that are near their CPUs.
 */
#include "binding/binding.h"

#include <string.h>

#include "binding/cpus.h"

enum {
    DIVIDED_MAX = CARDS_MAX * TILES_MAX,
};

/* One tile under BIND_TILE, and otherwise the step's tiles of one card. */
struct device {
    uint16_t card;
    uint16_t tiles;
};

/* The cards that have the same nearest CPUs. */
struct numa_domain {
    const char *cpu_list;
    cpu_set_t cpus;
    size_t devices; /* that are in no range yet */
    size_t tasks;   /* that run on those CPUs and for which no range has a slot yet */
};

struct range {
    uint16_t first, count; /* of the devices */
    uint32_t free_slots;
};

struct division {
    size_t device_count, domain_count, range_count;
    cpu_set_t domain_cpus; /* of all domains */
    struct device devices[DIVIDED_MAX];
    struct range ranges[DIVIDED_MAX];
    struct numa_domain domains[CARDS_MAX];
    uint8_t domain_of_card[CARDS_MAX];
};

/* How well a range suits a task's CPUs. */
enum locality {
    LOCAL_TO_NONE,
    LOCAL_TO_SOME, /* of the range's devices */
    LOCAL_TO_ALL,
    LOCAL_TO_NO_OTHER, /* to all of them, and the task has no CPU in another domain */
};

static void list_devices(struct division *division, const struct tile_set *tiles, bool by_tile)
{
    division->device_count = 0;
    for (size_t card = 0; card < CARDS_MAX; card++) {
        if (tiles->tiles[card] == 0)
            continue;
        if (!by_tile) {
            division->devices[division->device_count++] =
                (struct device){(uint16_t)card, tiles->tiles[card]};
            continue;
        }
        for (unsigned tile = 0; tile < TILES_MAX; tile++) {
            if (tiles->tiles[card] & BIT(tile))
                division->devices[division->device_count++] =
                    (struct device){(uint16_t)card, (uint16_t)BIT(tile)};
        }
    }
}

static struct numa_domain *domain_of(struct division *division, size_t device)
{
    return &division->domains[division->domain_of_card[division->devices[device].card]];
}

static void add_domain(struct division *division, const char *cpu_list, const cpu_set_t *cpus,
                       size_t tasks)
{
    struct numa_domain *domain = &division->domains[division->domain_count++];

    *domain = (struct numa_domain){.cpu_list = cpu_list};
    cpus_parse(cpu_list, &domain->cpus);
    CPU_OR(&division->domain_cpus, &division->domain_cpus, &domain->cpus);
    for (size_t task = 0; task < tasks; task++) {
        if (cpus == NULL || cpus_overlap(&cpus[task], &domain->cpus))
            domain->tasks++;
    }
}

static void find_domains(struct division *division, const struct sycldev_inventory *inventory,
                         const cpu_set_t *cpus, size_t tasks)
{
    division->domain_count = 0;
    CPU_ZERO(&division->domain_cpus);
    for (size_t device = 0; device < division->device_count; device++) {
        const size_t card = division->devices[device].card;
        const char *cpu_list = inventory->cards[card].cpus;
        size_t domain = 0;

        while (domain < division->domain_count &&
               strcmp(division->domains[domain].cpu_list, cpu_list) != 0)
            domain++;
        if (domain == division->domain_count)
            add_domain(division, cpu_list, cpus, tasks);
        division->domain_of_card[card] = (uint8_t)domain;
        division->domains[domain].devices++;
    }
}

/*
 * With more tasks than devices, each range is one device with several slots. Otherwise it has one
 * slot and several devices. The remainder of an uneven split goes to the domains that need it:
 * those with more tasks than slots, or with more devices than their tasks would take.
 */
static void cut_ranges(struct division *division, size_t tasks)
{
    const bool devices_are_shared = tasks > division->device_count;
    const size_t ranges = devices_are_shared ? division->device_count : tasks;
    const size_t total = devices_are_shared ? tasks : division->device_count;
    const size_t quotient = total / ranges;
    size_t remainder = total % ranges;
    size_t next = 0;

    for (size_t index = 0; index < ranges; index++) {
        struct numa_domain *domain = domain_of(division, next);
        const bool needs_more = devices_are_shared ? domain->tasks > domain->devices * quotient
                                                   : domain->devices > domain->tasks * quotient;
        size_t size = quotient;

        if (remainder > 0 && (needs_more || remainder == ranges - index)) {
            remainder--;
            size++;
        }
        const size_t devices = devices_are_shared ? 1 : size;
        const size_t slots = devices_are_shared ? size : 1;

        division->ranges[index] =
            (struct range){(uint16_t)next, (uint16_t)devices, (uint32_t)slots};
        domain->tasks -= minimum(slots, domain->tasks);
        for (const size_t end = next + devices; next < end; next++)
            domain_of(division, next)->devices--;
    }
    division->range_count = ranges;
}

static enum locality locality(struct division *division, const struct range *range,
                              const cpu_set_t *task_cpus)
{
    const struct numa_domain *previous = NULL;
    bool some = false;
    bool all = true;
    bool no_other = true;
    cpu_set_t cpus;

    /* A CPU that is near no card says nothing about where the task belongs. */
    CPU_AND(&cpus, task_cpus, &division->domain_cpus);
    for (size_t device = range->first; device < (size_t)range->first + range->count; device++) {
        const struct numa_domain *domain = domain_of(division, device);

        if (domain == previous)
            continue;
        previous = domain;
        const bool is_local = cpus_overlap(&cpus, &domain->cpus);
        some |= is_local;
        all &= is_local;
        no_other &= cpus_within(&cpus, &domain->cpus);
    }
    if (all)
        return no_other ? LOCAL_TO_NO_OTHER : LOCAL_TO_ALL;
    return some ? LOCAL_TO_SOME : LOCAL_TO_NONE;
}

/* Gives each task that has no share yet the first free slot that is at least that local. */
static void fill_slots(struct division *division, enum locality least, const cpu_set_t *cpus,
                       size_t tasks, struct tile_set *shares)
{
    for (size_t task = 0; task < tasks; task++) {
        if (!tile_set_is_empty(&shares[task]))
            continue;
        for (size_t index = 0; index < division->range_count; index++) {
            struct range *range = &division->ranges[index];

            if (range->free_slots == 0 ||
                (least != LOCAL_TO_NONE && locality(division, range, &cpus[task]) < least))
                continue;
            range->free_slots--;
            for (size_t offset = 0; offset < range->count; offset++) {
                const struct device device = division->devices[range->first + offset];

                shares[task].tiles[device.card] |= device.tiles;
            }
            break;
        }
    }
}

void binding_divide(const struct binding *binding, const struct tile_set *usable_gres,
                    const cpu_set_t *cpus, size_t tasks, struct tile_set *shares)
{
    const enum bind_grain grain = binding->step->bind.grain;
    struct tile_set tiles = binding->matching;
    struct division division;

    if (usable_gres != NULL) {
        for (size_t card = 0; card < binding->step->inventory->card_count; card++)
            tiles.tiles[card] &= usable_gres->tiles[card];
    }
    if (grain == BIND_NONE || tasks <= 1 || tile_set_is_empty(&tiles)) {
        for (size_t task = 0; task < tasks; task++)
            shares[task] = tiles;
        return;
    }

    memset(shares, 0, tasks * sizeof(*shares));
    list_devices(&division, &tiles, grain == BIND_TILE);
    find_domains(&division, binding->step->inventory, cpus, tasks);
    cut_ranges(&division, tasks);
    if (cpus != NULL) {
        /* The tasks with the least choice go first. */
        fill_slots(&division, LOCAL_TO_NO_OTHER, cpus, tasks, shares);
        fill_slots(&division, LOCAL_TO_ALL, cpus, tasks, shares);
        fill_slots(&division, LOCAL_TO_SOME, cpus, tasks, shares);
    }
    fill_slots(&division, LOCAL_TO_NONE, cpus, tasks, shares);
}

size_t binding_count_devices(const struct binding *binding, const struct tile_set *tiles)
{
    struct division division;

    list_devices(&division, tiles, binding->step->bind.grain == BIND_TILE);
    return division.device_count;
}
