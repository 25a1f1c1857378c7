/* SPDX-License-Identifier: BSD-3-Clause */
/* The device classes of one node class, and whether each serves a job. */
#ifndef MATCH_DEVICE_CLASS_H
#define MATCH_DEVICE_CLASS_H

#include "match/refusal.h"

#define NO_CARD SIZE_MAX

struct device_class {
    const struct node_class *node_class;
    size_t card;      /* NO_CARD for units of the node's Gres that no token describes */
    const char *type; /* the GRES type, else the model; empty for a host device */
    unsigned types;   /* the set of the node's GRES types that may hold them */
    unsigned units;   /* on each node; a host device counts as one */
};

/* Moves to the next one, if there is one. Start from {.node_class = ...}, with *cursor 0. */
bool device_class_next(struct device_class *class, size_t *cursor, const struct settings *settings);

/* Whether it is a host device, which needs no GRES. */
bool device_class_is_host(const struct device_class *class);
/* Whether it meets the request. */
bool device_class_meets(const struct device_class *class, const struct device_need *need,
                        const struct settings *settings);
/* Whether it also fits the job's GRES: the type that it names, or its having none. */
bool device_class_serves(const struct device_class *class, const struct device_need *need,
                         const struct settings *settings);
/* What a task would see on its best backend, which the node class owns, or NULL for NO_CARD. */
const struct sycldev_device *device_class_device(const struct device_class *class,
                                                 struct device_granularity granularity);
/* Whether two show the same values, and each term of the request holds for both or neither. */
bool device_classes_are_alike(const struct device_class *a, const struct device_class *b,
                              const struct sycldev_request *request);

#endif
