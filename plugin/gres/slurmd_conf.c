/* SPDX-License-Identifier: BSD-3-Clause */
#include "slurmd_conf.h"

#include <stdio.h>
#include <string.h>

#include "binding/cpus.h"
#include "node/gres_mode.h"
#include "slurm/gres_lines.h"

#define GRES_NAME "sycl"

struct reader {
    struct gres_conf *conf;
    sycldev_error *error;
};

static bool is_named(const gres_slurmd_conf_t *record, const char *name)
{
    return record->name != NULL && strcmp(record->name, name) == 0;
}

static int read_record(void *item, void *context)
{
    const gres_slurmd_conf_t *record = item;
    const struct reader *reader = context;
    const struct gres_line line = {
        .name = record->name,
        .type = record->type_name,
        .files = record->file,
        .count = record->count,
        .is_multiple_files = (record->config_flags & GRES_CONF_HAS_MULT) != 0,
        .is_count_only = (record->config_flags & GRES_CONF_COUNT_ONLY) != 0,
    };

    if (is_named(record, "gpu") && (record->config_flags & GRES_CONF_GLOBAL_INDEX) != 0)
        reader->conf->gpu_indices_are_global = true;
    return gres_conf_add_line(reader->conf, &line, reader->error);
}

int slurmd_conf_read(slurm_list gres_conf_list, struct gres_conf *conf, sycldev_error *error)
{
    struct reader reader = {conf, error};

    *conf = (struct gres_conf){0};
    return slurm_list_for_each(gres_conf_list, read_record, &reader) < 0 ? -1 : 0;
}

/*
 * Returns the cores of each socket that has one of the CPUs, by Slurm's numbers, or NULL if they
 * are unknown. From 24.11 the controller refuses a node whose GRES have part of a socket.
 */
static char *cores_near(const cpu_set_t *cpus)
{
    const size_t sockets = slurmd_conf->conf_sockets;
    const size_t cores = slurmd_conf->conf_cores;
    const size_t cpu_count = slurmd_conf->block_map_size;
    char list[CPUS_TEXT_MAX] = "";
    cpu_set_t near;

    if (sockets == 0 || sockets * cores > CPU_SETSIZE || slurmd_conf->block_map_inv == NULL)
        return NULL;
    CPU_ZERO(&near);
    for (size_t cpu = 0; cpu < minimum(cpu_count, CPU_SETSIZE); cpu++) {
        if (!CPU_ISSET(cpu, cpus))
            continue;
        /* Slurm's numbers run socket by socket. Under config_overrides a CPU may span several. */
        const size_t abstract_cpu = slurmd_conf->block_map_inv[cpu] % cpu_count;
        const size_t first_socket = abstract_cpu * sockets / cpu_count;
        const size_t last_socket = ((abstract_cpu + 1) * sockets - 1) / cpu_count;

        for (size_t core = first_socket * cores; core < (last_socket + 1) * cores; core++)
            CPU_SET(core, &near);
    }
    return cpus_append(list, sizeof(list), &near) && list[0] != '\0' ? slurm_xstrdup(list) : NULL;
}

static void set_cpus(gres_slurmd_conf_t *record, const char *nearest)
{
    cpu_set_t cpus;

    cpus_parse(nearest, &cpus);
    record->cpus = cores_near(&cpus);
    if (record->cpus == NULL) {
        /* Either all records have cores or none may, so a card of unknown place is near all. */
        memset(&cpus, 0xff, sizeof(cpus));
        record->cpus = cores_near(&cpus);
    }
    record->cpus_bitmap = slurm_bit_alloc(record->cpu_cnt);
    for (uint32_t cpu = 0; cpu < minimum(record->cpu_cnt, CPU_SETSIZE); cpu++)
        if (CPU_ISSET(cpu, &cpus))
            slurm_bit_set(record->cpus_bitmap, cpu);
}

/* It also keeps the flag that an admin may have given the record. */
static int is_ours(void *item, void *context)
{
    const gres_slurmd_conf_t *record = item;
    uint32_t *flags = context;

    if (!is_named(record, GRES_NAME))
        return false;
    *flags |= record->config_flags & GRES_CONF_EXPLICIT;
    return true;
}

void slurmd_conf_report(slurm_list gres_conf_list, const struct node_state *state, uint32_t cpu_cnt)
{
    const struct gres_devices *gres_devices = &state->config.gres_devices;
    uint32_t flags = GRES_CONF_HAS_FILE;

    slurm_list_delete_all(gres_conf_list, is_ours, &flags);
    if (!gres_mode_for(state->config.gres)->defines_gres)
        return;
    /*
     * Under a cgroup Slurm gives a task local indices, and only its open files show which units it
     * has. Where they cannot, we ask for the node's indices, which map: and mask: then count too.
     */
    if (!node_units_have_own_files(state))
        flags |= GRES_CONF_GLOBAL_INDEX;

    for (size_t index = 0; index < gres_devices->unit_count; index++) {
        static const struct card no_card;
        const size_t number = gres_devices->units[index].card;
        const struct card *card = number != CARD_LOST ? &state->inventory->cards[number] : &no_card;
        const char *type = state->numbering->now.units[index].model;

        /* With too few, Slurm takes the node out of service. */
        if (number == CARD_LOST && !state->numbering->keeps_lost_units)
            continue;
        gres_slurmd_conf_t *record = SLURM_ALLOCATE(sizeof(*record));
        char name[WORD_MAX];

        snprintf(name, sizeof(name), GRES_NAME "%zu", index);
        *record = (gres_slurmd_conf_t){
            .config_flags = type[0] != '\0' ? flags | GRES_CONF_HAS_TYPE : flags,
            .count = 1,
            .cpu_cnt = cpu_cnt,
            /* Slurm gives indices only to a GRES that has files, but never opens them. */
            .file = slurm_xstrdup(card->file[0] != '\0' ? card->file : name),
            .name = slurm_xstrdup(GRES_NAME),
            .type_name = type[0] != '\0' ? slurm_xstrdup(type) : NULL,
            .unique_id = (flags & GRES_CONF_GLOBAL_INDEX) != 0 ? slurm_xstrdup(name) : NULL,
            .plugin_id = gres_build_id(GRES_NAME),
        };
        set_cpus(record, card->cpus);
        slurm_list_append(gres_conf_list, record);
    }
}

static int add_dummy_file(void *item, void *context)
{
    gres_slurmd_conf_t *record = item;

    (void)context;
    if (is_named(record, GRES_NAME) && record->count > 0 && record->file == NULL) {
        record->config_flags |= GRES_CONF_HAS_FILE;
        record->file = slurm_xstrdup(GRES_NAME);
    }
    return 0;
}

void slurmd_conf_add_dummy_files(slurm_list gres_conf_list)
{
    slurm_list_for_each(gres_conf_list, add_dummy_file, NULL);
}
