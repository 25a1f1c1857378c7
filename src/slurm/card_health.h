/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * How a node takes its own failed cards out of service. The health check and each slurmstepd may
 * do so at the same time, so they take a lock in SlurmdSpoolDir, where the cards' history is too.
 */
#ifndef SLURM_CARD_HEALTH_H
#define SLURM_CARD_HEALTH_H

#include "node/card_history.h"
#include "node/gres_mode.h"
#include "slurm/card_state.h"

/* Plain data. */
struct card_faults {
    size_t count;
    struct card_drain drains[UNITS_MAX];
};

/* Adds one, unless that card has one already. pci may be empty. */
void card_faults_add(struct card_faults *faults, size_t index, const char *pci, const char *reason);

struct card_health {
    const char *node;
    char spool[PATH_MAX];
    char path[PATH_MAX]; /* of the history */
    int lock;            /* -1 unless it is held */
    struct card_history history;
};

/* Reads the history. config is the controller's, and node must outlive health. */
void card_health_init(struct card_health *health, const slurm_conf_t *config, const char *node);
/*
 * Takes the lock and reads the history again. Returns 0, or -1 if the caller may not or has waited
 * too long; all else works even then, but nothing is remembered.
 */
int card_health_lock(struct card_health *health, sycldev_error *error);
/* Saves the history and releases the lock, if that is held. Returns 0 or -1. */
int card_health_unlock(struct card_health *health, sycldev_error *error);

enum drain_scope {
    DRAINS_CARDS,
    DRAINS_NODE, /* since no wrapper would keep jobs off a card */
};

/*
 * Drains the cards, or else the node, and counts a failure of each that was in service. A drain
 * that is there already stays as it is. Returns an enum drain_scope, or -1.
 */
int card_health_drain(struct card_health *health, const struct gres_mode *mode,
                      const struct card_faults *faults, void (*log_drain)(const char *message),
                      sycldev_error *error);

#endif
