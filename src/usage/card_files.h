/* SPDX-License-Identifier: BSD-3-Clause */
/* A card's files in sysfs that tell of its usage. A read of one can block. */
#ifndef USAGE_CARD_FILES_H
#define USAGE_CARD_FILES_H

#include "usage/reading.h"

enum {
    SYSFS_PATH_MAX = 128
};

/* Plain data. A path is empty if the driver has no such file. */
struct card_files {
    char energy[SYSFS_PATH_MAX];
    char power[SYSFS_PATH_MAX];
    char tile_energy[TILES_MAX][SYSFS_PATH_MAX];
    char busy_percent[SYSFS_PATH_MAX];
    char clients[SYSFS_PATH_MAX]; /* a directory, which Intel's own i915 has in place of fdinfo */
};

void card_files_find(struct card_files *files, const char *pci);
/* Fills in the energy and busy_percent. */
void card_files_read(const struct card_files *files, struct card_reading *card);

/*
 * Returns the thread that last made a context for the client with that id, or 0. The thread may
 * have ended.
 */
pid_t card_files_client_thread(const struct card_files *files, uint64_t id, bool *is_closed);
/* Fills in the busy, clock and memory of the client with client->id. */
void card_files_read_client(const struct card_files *files, struct client *client);

#endif
