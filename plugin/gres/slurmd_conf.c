/* SPDX-License-Identifier: BSD-3-Clause */
/* Slurm's GRES records: what they say that the node should have, and what we report. */
#include "gres_sycl.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "binding/cpus.h"

struct reading {
    const struct node_state *state;
    size_t type_count;
    struct gres_count gres_counts[UNITS_MAX];
    struct gres_map gpus;
    bool gpus_are_global;
};

static bool is_named(const struct gres_record *record, const char *name)
{
    return record->name != NULL && strcmp(record->name, name) == 0;
}

/* A device file, and the names that it may go by: gres.conf may give a link, or /dev/dri/cardN. */
struct file_identity {
    const char *path;
    dev_t device;
    char pci[PCI_TEXT_MAX];
};

static struct file_identity identify_file(const char *path)
{
    struct file_identity identity = {.path = path};
    struct stat status;
    char link[TEXT_MAX];

    if (stat(path, &status) < 0 || !S_ISCHR(status.st_mode))
        return identity;
    identity.device = status.st_rdev;
    snprintf(link, sizeof(link), "/sys/dev/char/%u:%u/device", major(status.st_rdev),
             minor(status.st_rdev));
    char *parent = realpath(link, NULL);
    if (parent != NULL && !pci_normalize(span_of(basename(parent)), identity.pci))
        identity.pci[0] = '\0';
    free(parent);
    return identity;
}

static size_t find_card(const struct node_state *state, const char *path)
{
    const struct sycldev_inventory *inventory = state->inventory;
    const struct file_identity file = identify_file(path);

    for (size_t card = 0; card < inventory->card_count; card++) {
        if (strcmp(inventory->cards[card].file, path) == 0 ||
            (file.device != 0 && file.device == state->facts.files[card]))
            return card;
    }
    for (size_t card = 0; file.pci[0] != '\0' && card < inventory->card_count; card++) {
        if (strcmp(inventory->cards[card].pci, file.pci) == 0)
            return card;
    }
    for (size_t index = 0; index < inventory->unclaimed_count; index++) {
        const struct unclaimed_card *card = &inventory->unclaimed[index];

        if (card->vendor_id == VENDOR_INTEL &&
            (strcmp(card->file, path) == 0 || strcmp(card->pci, file.pci) == 0))
            return CARD_LOST;
    }
    return CARD_UNKNOWN;
}

/* Numbers the files as gres/gpu does: one bit for each, or one for all of MultipleFiles. */
static void read_gpu_record(struct reading *reading, const struct gres_record *record)
{
    struct gres_map *gpus = &reading->gpus;
    void *files = slurm_hostlist_create(record->file);
    const size_t first = gpus->count;
    char *path = NULL;

    reading->gpus_are_global |= (record->config_flags & RECORD_GLOBAL_INDEX) != 0;
    while (files != NULL && (path = slurm_hostlist_shift(files)) != NULL) {
        const struct unit unit = {find_card(reading->state, path), WHOLE_CARD};
        const bool joins = (record->config_flags & RECORD_HAS_MULTIPLE) && gpus->count > first;

        if (!joins && gpus->count < UNITS_MAX)
            gpus->units[gpus->count++] = unit;
        else if (joins && gpus->units[first].card == CARD_UNKNOWN)
            gpus->units[first] = unit;
        free(path);
    }
    slurm_hostlist_destroy(files);
}

static int read_record(void *item, void *context)
{
    const struct gres_record *record = item;
    struct reading *reading = context;

    if (is_named(record, "gpu") && record->file != NULL &&
        !(record->config_flags & RECORD_COUNT_ONLY))
        read_gpu_record(reading, record);
    if (!is_named(record, GRES_NAME) || record->count == 0)
        return 0;

    struct gres_count gres_count = {.count = record->count};
    TEXT_COPY(gres_count.type, record->type_name);
    for (size_t index = 0; index < reading->type_count; index++) {
        if (strcmp(reading->gres_counts[index].type, gres_count.type) == 0) {
            reading->gres_counts[index].count += gres_count.count;
            return 0;
        }
    }
    if (reading->type_count < UNITS_MAX)
        reading->gres_counts[reading->type_count++] = gres_count;
    return 0;
}

static int match_sycl(struct node_state *state, const struct reading *reading, sycldev_error *error)
{
    bool foreign[CARDS_MAX] = {false};

    for (size_t bit = 0; bit < reading->gpus.count; bit++) {
        if (reading->gpus.units[bit].card < CARDS_MAX)
            foreign[reading->gpus.units[bit].card] = true;
    }
    return gres_map_fill(&state->facts.gres_map, state->inventory, &state->facts.gres_devices,
                         reading->gres_counts, reading->type_count, foreign, error);
}

static int match_gpu(struct node_state *state, const struct reading *reading, sycldev_error *error)
{
    struct gres_map *gres_map = &state->facts.gres_map;

    *gres_map = reading->gpus;
    state->facts.bits_are_global = reading->gpus_are_global;
    gres_map_leave_rest(gres_map, state->inventory, &state->facts.gres_devices);
    for (size_t bit = 0; bit < gres_map->count; bit++) {
        if (gres_map->units[bit].card == CARD_LOST)
            return error_set(error, "no driver shows GPU %zu of gres.conf", bit);
    }
    return 0;
}

int records_match(struct node_state *state, slurm_list records, sycldev_error *error)
{
    struct node_facts *facts = &state->facts;
    struct reading reading = {.state = state};

    slurm_list_for_each(records, read_record, &reading);
    if (facts->gres == GRES_SYCL)
        return match_sycl(state, &reading, error);
    if (facts->gres == GRES_GPU)
        return match_gpu(state, &reading, error);
    facts->gres_map = (struct gres_map){.count = facts->gres_devices.unit_count};
    memcpy(facts->gres_map.units, facts->gres_devices.units, sizeof(facts->gres_devices.units));
    return 0;
}

/* Slurm takes only whole sockets, as the controller counts them. NULL if they are not known. */
static char *name_cores(const cpu_set_t *cpus)
{
    const size_t sockets = slurmd_conf->conf_sockets;
    const size_t cores = slurmd_conf->conf_cores;
    const size_t cpu_count = slurmd_conf->block_map_size;
    char list[CPUS_TEXT_MAX] = "";
    cpu_set_t near;

    if (sockets == 0 || sockets * cores > CPU_SETSIZE || slurmd_conf->block_map_inv == NULL)
        return NULL;
    CPU_ZERO(&near);
    for (size_t cpu = 0; cpu < cpu_count && cpu < CPU_SETSIZE; cpu++) {
        /* Slurm's own numbers for CPUs run socket by socket. */
        const size_t place = slurmd_conf->block_map_inv[cpu] % cpu_count;
        const size_t end = (((place + 1) * sockets - 1) / cpu_count + 1) * cores;

        for (size_t core = place * sockets / cpu_count * cores; core < end; core++) {
            if (CPU_ISSET(cpu, cpus))
                CPU_SET(core, &near);
        }
    }
    return cpus_append(list, sizeof(list), &near) && list[0] != '\0' ? slurm_xstrdup(list) : NULL;
}

static void give_cpus(struct gres_record *record, const struct card *card)
{
    cpu_set_t cpus;

    cpus_parse(card->cpus, &cpus);
    record->cpus = name_cores(&cpus);
    if (record->cpus == NULL) {
        /* Either all records have cores or none may, so an unplaced card is near them all. */
        memset(&cpus, 0xff, sizeof(cpus));
        record->cpus = name_cores(&cpus);
    }
    record->cpus_bitmap = slurm_bit_alloc(record->cpu_cnt);
    for (uint32_t cpu = 0; cpu < record->cpu_cnt && cpu < CPU_SETSIZE; cpu++) {
        if (CPU_ISSET(cpu, &cpus))
            slurm_bit_set(record->cpus_bitmap, cpu);
    }
}

/*
 * Under a cgroup Slurm renumbers a task's bits, and only its open files show which it has. Where
 * they cannot, we ask for the node's numbers, at the price that map: and mask: count those too.
 */
static bool files_tell_units_apart(const struct node_facts *facts)
{
    const struct gres_map *gres_map = &facts->gres_map;

    for (size_t bit = 0; bit < gres_map->count; bit++) {
        const dev_t file = facts->files[gres_map->units[bit].card];

        if (file == 0 || (bit > 0 && file == facts->files[gres_map->units[bit - 1].card]))
            return false;
    }
    return true;
}

static int take_our_record(void *item, void *context)
{
    const struct gres_record *record = item;
    uint32_t *kept_flags = context;

    if (!is_named(record, GRES_NAME))
        return 0;
    *kept_flags |= record->config_flags & RECORD_EXPLICIT;
    return 1;
}

void records_replace(struct node_state *state, slurm_list records, uint32_t cpu_count)
{
    struct node_facts *facts = &state->facts;
    uint32_t flags = RECORD_HAS_FILE | RECORD_HAS_TYPE;

    slurm_list_delete_all(records, take_our_record, &flags);
    if (facts->gres != GRES_SYCL)
        return;
    facts->bits_are_global = SLURM_AT_LEAST(23, 11) && !files_tell_units_apart(facts);

    for (size_t bit = 0; bit < facts->gres_map.count; bit++) {
        const struct card *card = &state->inventory->cards[facts->gres_map.units[bit].card];
        struct gres_record *record = SLURM_ALLOCATE(sizeof(*record));
        char name[WORD_MAX];

        snprintf(name, sizeof(name), GRES_NAME "%zu", bit);
        *record = (struct gres_record){
            .config_flags = flags | (facts->bits_are_global ? RECORD_GLOBAL_INDEX : 0),
            .count = 1,
            .cpu_cnt = cpu_count,
            /* Slurm counts a GRES by bits only if it has files, but never opens them. */
            .file = slurm_xstrdup(card->file[0] != '\0' ? card->file : name),
            .name = slurm_xstrdup(GRES_NAME),
            .type_name = slurm_xstrdup(card->model),
            .unique_id = facts->bits_are_global ? slurm_xstrdup(name) : NULL,
            .plugin_id = gres_build_id(GRES_NAME),
        };
        give_cpus(record, card);
        slurm_list_append(records, record);
    }
}

static int presume_file(void *item, void *context)
{
    struct gres_record *record = item;

    (void)context;
    if (is_named(record, GRES_NAME) && record->count > 0 && record->file == NULL) {
        record->config_flags |= RECORD_HAS_FILE;
        record->file = slurm_xstrdup(GRES_NAME);
    }
    return 0;
}

void records_presume(slurm_list records)
{
    slurm_list_for_each(records, presume_file, NULL);
}
