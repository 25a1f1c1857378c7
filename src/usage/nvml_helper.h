/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The program usage-nvml, which loads NVIDIA's library so that no daemon has to. Its arguments are
 * PCI addresses, and its standard input is a socket. It answers each packet with one of lines:
 *
 *     card PLACE MICROJOULES HAS_CLIENTS
 *     client PLACE ID PID BUSY_NANOSECONDS BYTES
 *     error TEXT
 *
 * PLACE counts the arguments from 0. A number that it cannot read is ABSENT.
 */
#ifndef USAGE_NVML_HELPER_H
#define USAGE_NVML_HELPER_H

#include "usage/processes.h"
#include "usage/reading.h"

enum {
    NVML_ANSWER_MAX = 65536
};

struct nvml_helper {
    pid_t pid; /* 0 unless it runs */
    int socket;
    size_t count;
    size_t cards[CARDS_MAX]; /* the reading's card for each PLACE */
    char addresses[CARDS_MAX][PCI_TEXT_MAX];
};

/*
 * Starts it for the cards that the caller has filled in. library_path is its LD_LIBRARY_PATH, or
 * NULL. It ends with the calling thread at the latest. Returns 0 or -1.
 */
int nvml_helper_start(struct nvml_helper *helper, const char *library_path, sycldev_error *error);
void nvml_helper_stop(struct nvml_helper *helper);

/*
 * Adds the energy, and the clients of those processes, or of all if pids is NULL. A timeout of -1
 * waits for ever. Returns 0, or -1 with the first thing that it could not read.
 */
int nvml_helper_read(struct nvml_helper *helper, const struct pids *pids, int timeout_milliseconds,
                     struct reading *reading, sycldev_error *error);
/* The part of that after the answer has come. */
int nvml_answer_parse(const struct nvml_helper *helper, struct span text, const struct pids *pids,
                      struct reading *reading, sycldev_error *error);

#endif
