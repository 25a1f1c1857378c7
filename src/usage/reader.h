/* SPDX-License-Identifier: BSD-3-Clause */
/* Takes readings of some cards, each from what its driver offers. Any of these can block. */
#ifndef USAGE_READER_H
#define USAGE_READER_H

#include "usage/processes.h"
#include "usage/reading.h"

/* Plain data. */
struct usage_card {
    char pci[PCI_TEXT_MAX];
    uint32_t vendor_id;
    dev_t file; /* 0 if it has none */
    bool is_partition;
    /* For its energy, the partitions of an AMD GPU stand as the tiles of one card. */
    unsigned tiles;
    uint16_t held;       /* those of them that the step holds */
    unsigned unit_tiles; /* how many make one unit */
};

/* Describes a card of the inventory, of which those tiles are held. It reads no file. */
struct usage_card usage_card_of(const struct sycldev_inventory *inventory, size_t card, dev_t file,
                                uint16_t held, bool unit_is_tile);

struct reader;

/*
 * Returns a reader for reader_free, or NULL without memory. It borrows the cards and library_path,
 * which is for the NVML helper and may be NULL. So is the timeout, which may be -1.
 */
struct reader *reader_new(const struct usage_card *cards, size_t count, const char *library_path,
                          int timeout_milliseconds);
void reader_free(struct reader *reader);

/*
 * Returns a reading, which the reader owns until the next, with the clients of those processes, or
 * of all if pids is NULL. If it lacks something and *problem is empty, that is set to the reason.
 */
const struct reading *reader_read(struct reader *reader, const struct pids *pids,
                                  sycldev_error *problem);

#endif
