/* SPDX-License-Identifier: BSD-3-Clause */
/* Drains and resumes single cards through slurmctld. Never call these under its locks. */
#ifndef SLURM_CARD_STATE_H
#define SLURM_CARD_STATE_H

#include "node/card_drain.h"
#include "slurm/controller.h"

/*
 * Returns 0 if the controller would keep jobs off a drained card, or -1 with the reason. Ask it
 * before card_state_drain, and drain the node if it fails.
 */
int card_state_check_wrapper(const struct settings *settings, sycldev_error *error);

/*
 * Both return 0 or -1, and leave the rest of the node's Comment as it is. A drain replaces an
 * earlier one of that card, unless it resumes itself and the earlier one does not. To resume, only
 * the index and the address count, and a card that is not drained is no error.
 */
int card_state_drain(const char *node, const struct card_drain *drain, sycldev_error *error);
int card_state_resume(const char *node, const struct card_drain *drain, sycldev_error *error);

#endif
