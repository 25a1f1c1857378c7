/* SPDX-License-Identifier: BSD-3-Clause */
#include "kernel_files.h"

#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sysexits.h>

#include "exposure.h"

#define KFD_NODES "sys/class/kfd/kfd/topology/nodes"
#define PCI_DEVICE "sys/bus/pci/devices/%04x:%02x:%02x.%x"
#define ADDRESS_OF(card)                                                                           \
    (card)->pci.domain, (card)->pci.bus, (card)->pci.device, (card)->pci.function

/* Adds text to a file, and makes its directories. */
__attribute__((format(printf, 2, 3))) static void put(const char *text, const char *format, ...)
{
    char path[PATH_MAX];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(path, sizeof(path), format, arguments);
    va_end(arguments);
    for (char *slash = strchr(path, '/'); slash != NULL; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0755);
        *slash = '/';
    }

    FILE *file = fopen(path, "ae");
    if (file == NULL || fputs(text, file) == EOF || fclose(file) != 0) {
        perror(path);
        exit(EX_IOERR);
    }
    if (strncmp(path, "dev/", strlen("dev/")) == 0)
        chmod(path, 0666);
}

static uint64_t unique_id(const struct sim_device *device)
{
    uint8_t uuid[SIM_UUID_SIZE];
    uint64_t id = 0;

    sim_device_uuid(device, uuid);
    for (size_t i = 0; i < sizeof(id); i++)
        id = id << 8 | uuid[i];
    return id;
}

/* The lines and their order are those of a real MI300A's file, less most that nothing reads. */
static void put_kfd_node(const struct sim_device *device, unsigned node)
{
    const struct sim_card *card = device->card;
    const struct sim_model *model = card->model;
    const unsigned render = card->render + device->partition;
    const unsigned simds_per_unit = model->subgroups == 64 ? 4 : 2;
    const unsigned units = model->subgroups == 64 ? model->units : 2 * model->units;
    char text[1024];

    snprintf(text, sizeof(text),
             "cpu_cores_count 0\nsimd_count %u\nmem_banks_count 1\nsimd_id_base 2147487744\n"
             "wave_front_size %u\nsimd_per_cu %u\ngfx_target_version %u\nvendor_id %u\n"
             "device_id %u\nlocation_id %u\ndomain %u\ndrm_render_minor %u\nlocal_mem_size 0\n"
             "capability 1013424768\nunique_id %" PRIu64 "\n",
             simds_per_unit * units / card->partitions, model->subgroups, simds_per_unit,
             model->gfx, model->vendor_id, model->device_id,
             card->pci.bus << 8 | card->pci.device << 3 | card->pci.function | device->partition,
             card->pci.domain, render, unique_id(device));
    put(text, KFD_NODES "/%u/properties", node);
    snprintf(text, sizeof(text), "heap_type 1\nsize_in_bytes %" PRIu64 "\nflags 0\n",
             card->memory / card->partitions);
    put(text, KFD_NODES "/%u/mem_banks/0/properties", node);
    if (!card->denied)
        put("", "dev/dri/renderD%u", render);
}

static int by_kfd_node(const void *left, const void *right)
{
    return sim_compare_in_kfd(*(const struct sim_card *const *)left,
                              *(const struct sim_card *const *)right);
}

static void put_amd(const struct sim_node *node)
{
    const struct sim_card *cards[SIM_CARDS_MAX];
    size_t count = 0;
    unsigned number = 0;
    char line[128];

    for (size_t i = 0; i < node->card_count; i++) {
        if (node->cards[i].model->stack == STACK_AMD && !node->cards[i].no_kfd)
            cards[count++] = &node->cards[i];
    }
    if (count == 0)
        return;
    qsort(cards, count, sizeof(const struct sim_card *), by_kfd_node);
    put("", "dev/kfd");
    put("cpu_cores_count 64\nsimd_count 0\n", KFD_NODES "/%u/properties", number++);
    put("# List of AMDGPU IDs\n", "usr/share/libdrm/amdgpu.ids");
    for (size_t i = 0; i < count; i++) {
        const struct sim_model *model = cards[i]->model;

        put("0x00\n", PCI_DEVICE "/revision", ADDRESS_OF(cards[i]));
        /* As in Debian 12, whose table is older than the MI300A. */
        snprintf(line, sizeof(line), "%04X,\t00,\t%s\n", model->device_id, model->board);
        if (model->device_id != 0x74a0 && !cards[i]->unnamed)
            put(line, "usr/share/libdrm/amdgpu.ids");
        for (unsigned partition = 0; partition < cards[i]->partitions; partition++)
            put_kfd_node(&(struct sim_device){.card = cards[i], .partition = partition}, number++);
    }
}

void sim_write_kernel_files(const struct sim_node *node)
{
    char text[256];

    for (size_t i = 0; i < node->card_count; i++) {
        const struct sim_card *card = &node->cards[i];

        snprintf(text, sizeof(text), "%u\n", card->virtual_functions);
        if (card->virtual_functions != 0)
            put(text, PCI_DEVICE "/sriov_numvfs", ADDRESS_OF(card));
        snprintf(text, sizeof(text),
                 "NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  %s  Release Build\n",
                 card->driver[SIM_OPENCL]);
        if (card->model->stack == STACK_NVIDIA)
            put(text, "proc/driver/nvidia/version");
    }
    put_amd(node);
}
