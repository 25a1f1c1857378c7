/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Who has set a tile's clock, and what it was before. A tile that is set has a file in slurmd's
 * spool directory with its old limits. A step's claim is a lock on that file, so the kernel drops
 * it however slurmstepd ends. The tile runs at the frequency of the claim of the highest rank.
 *
 * These are POSIX locks: a process that holds a claim must not settle that tile.
 */
#ifndef USAGE_FREQUENCY_CLAIMS_H
#define USAGE_FREQUENCY_CLAIMS_H

#include "inventory/inventory.h"
#include "usage/frequency_option.h"

enum frequency_rank {
    RANK_DEFAULT, /* GpuFreqDef, which is moved into the tile's range */
    RANK_JOB,     /* a batch script or an interactive shell */
    RANK_STEP,    /* steps that share a tile must agree */
    RANK_COUNT,
};

struct frequency_tile {
    const char *spool;
    char pci[PCI_TEXT_MAX];
    unsigned number;
};

struct frequency_claim {
    struct frequency_tile tile;
    int file; /* -1 if there is no claim */
};

/* Fills the rest of a claim that has its tile. Returns 0 or -1, and needs a release either way. */
int frequency_claim_make(struct frequency_claim *claim, struct frequency frequency,
                         enum frequency_rank rank, sycldev_error *error);
/* Drops the claim and settles its tile. Returns 0 or -1. */
int frequency_claim_release(struct frequency_claim *claim, sycldev_error *error);

/* Gives a tile the frequency that is still claimed, or else its old limits. Returns 0 or -1. */
int frequency_tile_settle(const struct frequency_tile *tile, sycldev_error *error);
/* Whether a name in the spool directory is that of a tile's file. If so, it fills in the tile. */
bool frequency_tile_from_name(struct frequency_tile *tile, const char *name);

#endif
