/* SPDX-License-Identifier: BSD-3-Clause */
/* Says why nothing meets a request: the closest device, the term that rules it out, its value. */
#ifndef REQUEST_MISMATCH_H
#define REQUEST_MISMATCH_H

#include "request/request.h"

/* Start from {0}, show it every candidate, then report. It points into their inventories. */
struct mismatch {
    const struct sycldev_device *closest;
    enum hierarchy hierarchy;
    size_t failed_terms;
    size_t first_failed_term;
};

void mismatch_consider(struct mismatch *mismatch, const struct sycldev_request *request,
                       const struct sycldev_device *device, enum hierarchy hierarchy);
/* Considers what a task would see of the card, if the request is offered it. */
void mismatch_consider_card(struct mismatch *mismatch, const struct sycldev_request *request,
                            const struct sycldev_inventory *inventory, size_t card,
                            struct device_granularity granularity);
/* Always returns -1: 'no device meets "aspect=fp64": the closest, a770, lacks fp64'. */
int mismatch_report(const struct mismatch *mismatch, const struct sycldev_request *request,
                    sycldev_error *error);

/* What the device has where a term looks, as a predicate: "lacks fp64", "has cu=448". */
void term_describe(const struct sycldev_request *request, size_t index,
                   const struct sycldev_device *device, enum hierarchy hierarchy, char *buffer,
                   size_t size);
/* Bytes for people, rounded down so that the figure is safe in mem>=: "63.9GiB". */
void memory_describe(uint64_t bytes, char *buffer, size_t size);

#endif
