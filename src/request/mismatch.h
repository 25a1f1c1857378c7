/* SPDX-License-Identifier: BSD-3-Clause */
/* Says why nothing meets a request: the closest device, the term that rules it out, its value. */
#ifndef REQUEST_MISMATCH_H
#define REQUEST_MISMATCH_H

#include "request/request.h"

/* Set it to {0}, call mismatch_consider for each candidate, then mismatch_report. */
struct mismatch {
    const struct sycldev_device *closest; /* in the inventory of that candidate; NULL at first */
    enum hierarchy hierarchy;
    bool by_tile;
    bool has_other_type; /* than the request asks for */
    size_t failed_terms;
    size_t first_failed_term;
    /* For each term, the set of terms that some candidate meets along with it. */
    uint32_t met_with[REQUEST_TERMS_MAX];
};

/* Keeps the device if it fails the request and is closer than the one so far. */
void mismatch_consider(struct mismatch *mismatch, const struct sycldev_request *request,
                       const struct sycldev_device *device, enum hierarchy hierarchy);
/* Considers the devices that a task would see of the card, if the request may use the card. */
void mismatch_consider_card(struct mismatch *mismatch, const struct sycldev_request *request,
                            const struct sycldev_inventory *inventory, size_t card,
                            struct device_granularity granularity);
/* As if the other's candidates had been considered too. */
void mismatch_merge(struct mismatch *mismatch, const struct sycldev_request *request,
                    const struct mismatch *other);
/* Returns -1 with 'no device meets "aspect=fp64": the closest, a770, lacks fp64'. */
int mismatch_report(const struct mismatch *mismatch, const struct sycldev_request *request,
                    sycldev_error *error);

/* Writes the device's value for one term, to follow its name: "lacks fp64", "has cu=448". */
void term_describe(const struct sycldev_request *request, size_t index,
                   const struct sycldev_device *device, enum hierarchy hierarchy, char *buffer,
                   size_t size);
/* Writes a size, rounded down so that it can be pasted after mem>=: "63.9GiB". */
void memory_describe(uint64_t bytes, char *buffer, size_t size);

#endif
