/* SPDX-License-Identifier: BSD-3-Clause */
/* Drains and resumes single cards through slurmctld. Never call these under its locks. */
#ifndef SLURM_CARD_STATE_H
#define SLURM_CARD_STATE_H

#include "node/card_drain.h"
#include "node/gres_mode.h"
#include "slurm/controller.h"

/*
 * Returns 1 if the controller would keep jobs off a drained card, 0 with the reason if it would
 * not, or -1 if it does not say. Ask it before card_state_drain.
 */
int card_state_has_wrapper(const struct gres_mode *mode, sycldev_error *error);
/* Returns 0 if it would, or else -1. */
int card_state_check_wrapper(const struct settings *settings, sycldev_error *error);

/*
 * Both return 0 or -1, and leave the rest of the node's Comment as it is. A drain replaces an
 * earlier one of that card, unless it resumes itself and the earlier one does not. To resume, only
 * the index and the address count, and a card that is not drained is no error.
 */
int card_state_drain(const char *node, const struct card_drain *drain, sycldev_error *error);
int card_state_resume(const char *node, const struct card_drain *drain, sycldev_error *error);
/* As card_state_resume, but it leaves a drain that does not resume itself. */
int card_state_resume_own(const char *node, const struct card_drain *drain, sycldev_error *error);

#endif
