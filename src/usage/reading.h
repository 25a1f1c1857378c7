/* SPDX-License-Identifier: BSD-3-Clause */
/* What the drivers say of some cards and of their clients, at one moment. */
#ifndef USAGE_READING_H
#define USAGE_READING_H

#include <sys/types.h>
#include <time.h>

#include "inventory/inventory.h"

#define NANOSECONDS UINT64_C(1000000000)
/* In place of a number that cannot be read. */
#define ABSENT UINT64_MAX

enum {
    CLIENTS_MAX = 1024
};

/* The kernel's word for one opening of a card, which several processes may share. */
struct client {
    size_t card;
    uint64_t id;     /* unique on its card */
    pid_t pid;       /* one of its processes */
    uint64_t busy;   /* of its busiest class of engines since it was opened, over all tiles */
    uint64_t clock;  /* the card's, if busy counts its cycles. ABSENT if it counts nanoseconds. */
    uint64_t memory; /* bytes */
};

/* A driver gives a counter or the power, and some give a counter for each tile too. */
struct energy_reading {
    uint64_t microjoules;
    uint64_t microwatts;
    uint64_t tile_microjoules[TILES_MAX];
};

struct card_reading {
    bool is_open;                  /* by one of the processes */
    bool lacks_busy, lacks_memory; /* the clients do not tell all */
    uint64_t busy_percent;         /* of the whole card, where it stands in for the clients' */
    struct energy_reading energy;
};

struct reading {
    uint64_t time;
    struct card_reading *cards;
    size_t client_count;
    struct client clients[CLIENTS_MAX];
};

/* Adds a client, unless the reading has it. */
void reading_add_client(struct reading *reading, const struct client *client);

static inline uint64_t nanoseconds_of(clockid_t clock)
{
    struct timespec now = {0};

    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * NANOSECONDS + (uint64_t)now.tv_nsec;
}

#endif
