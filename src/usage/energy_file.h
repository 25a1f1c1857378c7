/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Divides a card's energy among the steps of a node, so that each joule counts once. They share a
 * file, in which each has a slot. Whoever reads the card credits all of them with what it has used
 * since anyone last did. A slot lasts as long as its lock, so a step that is killed leaves nothing.
 */
#ifndef USAGE_ENERGY_FILE_H
#define USAGE_ENERGY_FILE_H

#include "usage/reader.h"

/* A tile's energy goes, in equal parts, to the steps with the strongest claim to it. */
enum energy_claim {
    CLAIM_NONE,
    CLAIM_JOB, /* a batch script or an interactive shell holds it */
    CLAIM_STEP,
    CLAIM_OPEN, /* a process has the card open */
};

struct energy_file {
    int fd;   /* -1 if it is not open */
    int slot; /* -1 until the first settlement */
};

struct energy_share {
    double microjoules; /* since the last settlement, or negative if the reading has no energy */
    unsigned openers;   /* the steps that have the card open */
};

/* Returns 0 or -1, and needs energy_file_fini either way. */
int energy_file_init(struct energy_file *file, const char *directory, const char *pci,
                     sycldev_error *error);
void energy_file_fini(struct energy_file *file);

/* Enters a reading and the step's claim, and takes out its share. Returns 0 or -1. It can block. */
int energy_file_settle(struct energy_file *file, const struct usage_card *card,
                       const struct energy_reading *energy, uint64_t time, enum energy_claim claim,
                       struct energy_share *share, sycldev_error *error);

#endif
