/* SPDX-License-Identifier: BSD-3-Clause */
/* The line that every witness prints for a device; tests/sim/README.md describes it. */
#ifndef WITNESS_H
#define WITNESS_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    WITNESS_INTEL = 0x8086,
    WITNESS_UUID_SIZE = 16,
    WITNESS_TEXT_MAX = 40,
    WITNESS_KERNEL_ITEMS = 1024,
};

struct witness_device {
    const char *backend;
    const char *type;
    const char *name;
    const uint8_t *uuid; /* NULL if unknown */
    bool intel_gpu;
    bool fp64;
    char pci[WITNESS_TEXT_MAX]; /* empty if unknown */
};

/* A launcher that runs inside a Slurm task knows better than Slurm. */
static inline const char *witness_rank(void)
{
    const char *const names[] = {"OMPI_COMM_WORLD_RANK", "PMI_RANK", "SLURM_PROCID"};

    for (size_t i = 0; i < sizeof(names) / sizeof(names[0]); i++) {
        const char *rank = getenv(names[i]);

        if (rank)
            return rank;
    }
    return "0";
}

static inline void witness_set_pci(struct witness_device *device, unsigned domain, unsigned bus,
                                   unsigned slot, unsigned function)
{
    snprintf(device->pci, sizeof(device->pci), "%04x:%02x:%02x.%x", domain, bus, slot, function);
}

static inline void witness_format_uuid(char text[WITNESS_TEXT_MAX], const uint8_t *uuid)
{
    for (size_t i = 0; i < WITNESS_UUID_SIZE; i++) {
        bool dash = i == 4 || i == 6 || i == 8 || i == 10;

        text += snprintf(text, 4, "%s%02x", dash ? "-" : "", uuid[i]);
    }
}

/* Intel's driver ends a tile's UUID with its number plus one. -1 for anything but a tile. */
static inline int witness_tile(const struct witness_device *device)
{
    return device->intel_gpu && device->uuid ? device->uuid[WITNESS_UUID_SIZE - 1] - 1 : -1;
}

/* Flushed at once, so that the lines of tasks that share an output stay whole. */
static inline void witness_print(const struct witness_device *device)
{
    char uuid[WITNESS_TEXT_MAX] = "-";
    char tile[WITNESS_TEXT_MAX] = "-";

    if (device->uuid)
        witness_format_uuid(uuid, device->uuid);
    if (witness_tile(device) >= 0)
        snprintf(tile, sizeof(tile), "%d", witness_tile(device));
    printf("%s %s %s %s %s %s %s %s\n", witness_rank(), device->backend, device->type,
           device->pci[0] ? device->pci : "-", tile, uuid, device->fp64 ? "fp64" : "nofp64",
           device->name);
    fflush(stdout);
}

/* Kernels compute 1 + i * step. The step is exact in a double and lost in a float. */
#define WITNESS_STEP (1.0 / 1099511627776.0)

/* Prints the verdict and returns the exit status. */
static inline int witness_judge(const double *results, const char *device_name)
{
    bool right = true;

    for (size_t i = 0; i < WITNESS_KERNEL_ITEMS; i++)
        right = right && results[i] == 1.0 + (double)i * WITNESS_STEP;
    printf("%s kernel %s %s\n", witness_rank(), right ? "ok" : "wrong", device_name);
    return right ? EXIT_SUCCESS : EXIT_FAILURE;
}

#endif
