/* SPDX-License-Identifier: BSD-3-Clause */
/* Requests: parsing and the one matcher. sycl-request(7) describes the language. */
#ifndef REQUEST_REQUEST_H
#define REQUEST_REQUEST_H

#include "inventory/inventory.h"

enum {
    REQUEST_LENGTH_MAX = 1024,
    REQUEST_TERMS_MAX = 32,
    /* Under REQUEST_FOR_JOB, where the text may be a job's request and its step's. */
    REQUEST_JOINED_LENGTH_MAX = 2 * REQUEST_LENGTH_MAX + 1,
};

enum request_use {
    REQUEST_FOR_NODE,    /* list, exec, env and the library: anything goes */
    REQUEST_FOR_EXCLUDE, /* no index */
    REQUEST_FOR_JOB,     /* no index, and no key that is not_for_jobs */
};

/*
 * NULL text is the empty request. Returns a request for sycldev_request_free, or NULL.
 * To narrow a request, parse the
 * two texts joined by ';'.
 */
struct sycldev_request *request_parse(const char *text, enum request_use use, sycldev_error *error);

/* The request owns the text that the following functions return. */

/* The terms joined by ';', on one line, without control characters. It parses to the same. */
const char *request_text(const struct sycldev_request *request);
/* The request's hierarchy, or else the given one. */
enum hierarchy request_hierarchy(const struct sycldev_request *request, enum hierarchy otherwise);
/* Whether it is one word that can only be a GRES type. */
bool request_is_gres_type(const struct sycldev_request *request);
/* Whether it is one word that may be a GRES type, though also an architecture or a vendor. */
bool request_may_be_gres_type(const struct sycldev_request *request);
/* Its text if that is just "a,b,...", with models, architectures or vendors; otherwise NULL. */
const char *request_card_words(const struct sycldev_request *request);
/* Whether it is a filter string with an index; if so, sets *index. */
bool request_index(const struct sycldev_request *request, size_t *index);

/* Whether every term holds for the device. An index is not a term: only a selection applies it. */
bool request_holds(const struct sycldev_request *request, const struct sycldev_device *device,
                   enum hierarchy hierarchy);

/* What a request has terms about, besides types, backends and the hierarchy. */
struct request_subjects {
    uint64_t aspects; /* the stored ones that it names */
    bool platform;
    bool driver; /* its version, or the lack of an aspect, which a later version may add */
    bool device; /* any other fact, such as a name, a size or a derived aspect */
};

struct request_subjects request_subjects(const struct sycldev_request *request);

/* Whether a job or exec may be given the card: a CPU or an emulator only if it is asked for. */
bool request_may_use_card(const struct sycldev_request *request,
                          const struct sycldev_inventory *inventory, size_t card);

/* Whether a CPU device or an emulator, which is no GRES unit, could meet it on some node. */
enum host_device_use {
    HOST_DEVICE_NEVER,
    HOST_DEVICE_POSSIBLE,
    HOST_DEVICE_ONLY, /* and no unit could */
};

enum host_device_use request_host_device_use(const struct sycldev_request *request);

/* How a task will see a card. */
struct device_granularity {
    enum hierarchy hierarchy;
    bool by_tile; /* tiles even under the composite hierarchy: unit=tile or --sycl-bind=tile */
};

/* Whether a task with that granularity sees the device, given its card and its backend. */
bool granularity_shows(struct device_granularity granularity, const struct sycldev_device *device);

/*
 * The set of backends on which each device that the task would see of a card meets the request;
 * empty if the request may not use the card. This is the test for scheduling and for binding.
 */
unsigned request_card_backends(const struct sycldev_request *request,
                               const struct sycldev_inventory *inventory, size_t card,
                               struct device_granularity granularity);

/* Single terms, for explanations. */
size_t request_term_count(const struct sycldev_request *request);
struct span request_term_text(const struct sycldev_request *request, size_t term);
bool request_term_holds(const struct sycldev_request *request, size_t index,
                        const struct sycldev_device *device, enum hierarchy hierarchy);

#endif
