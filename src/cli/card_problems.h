/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * What can be amiss with a GPU though no probe failed: conf warns of it, and check reports it. Each
 * _problem function writes the problem and returns a static remedy, or returns NULL if there is
 * none.
 */
#ifndef CLI_CARD_PROBLEMS_H
#define CLI_CARD_PROBLEMS_H

#include "node/gres_conf.h"

bool unclaimed_is_excluded(const struct unclaimed_card *unclaimed, const char *node,
                           const struct settings *settings);

/* There is none if the settings exclude the GPU. */
const char *unclaimed_problem(const struct unclaimed_card *card,
                              const struct sycldev_inventory *inventory,
                              const struct settings *settings, sycldev_error *problem);

/* conf is NULL unless it and the inventory are this machine's. */
const char *card_problem(size_t card, const struct sycldev_inventory *inventory,
                         const struct gres_conf *conf, sycldev_error *problem);

#endif
