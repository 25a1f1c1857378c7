/* SPDX-License-Identifier: BSD-3-Clause */
/* A parsed request, as only src/request sees it. */
#ifndef REQUEST_TERMS_H
#define REQUEST_TERMS_H

#include "request/request.h"

enum key {
    KEY_PLATFORM,
    KEY_NAME,
    KEY_TYPE,
    KEY_BACKEND,
    KEY_VENDOR,
    KEY_ARCH,
    KEY_ASPECT,
    KEY_SUBGROUP,
    KEY_MEM,
    KEY_CU,
    KEY_TILES,
    KEY_DRIVER,
    KEY_PCI,
    KEY_HIERARCHY,
    KEY_COUNT,
    KEY_WORDS = KEY_COUNT, /* in a term without a key: bare words, or a filter string */
};

/*
 * A key with a quantity takes a whole number and all six operators. A key with a text takes a list,
 * and holds if the text contains one of its values. term.c and match.c name the keys that differ.
 */
struct key_definition {
    const char *name;
    const char *(*text)(const struct sycldev_device *device);
    uint64_t (*quantity)(const struct sycldev_device *device);
    const char *not_for_jobs; /* if tokens lack the fact, what to call it in the refusal */
};

extern const struct key_definition keys[KEY_COUNT];

/* Returns the key with that name, or -1. */
int key_parse(struct span name, sycldev_error *error);

/* The outcomes of a comparison that satisfy an operator. */
enum relation {
    LESS = 1,
    EQUAL = 2,
    GREATER = 4,
    UNEQUAL = LESS | GREATER,
};

struct term {
    enum key key;
    unsigned relation;
    struct span text;
    struct span values; /* after the operator; among bare words, the GRES type */
    uint64_t quantity;
    uint64_t set;   /* of the aspects, vendors or sub-group sizes that it names */
    unsigned types; /* sets; empty where the term names none */
    unsigned backends;
};

struct sycldev_request {
    size_t term_count;
    unsigned backends;
    bool names_backend;
    bool names_cpu;
    bool has_hierarchy;
    enum hierarchy hierarchy;
    bool has_index;
    size_t index;
    char gres_type[WORD_MAX];
    struct term terms[REQUEST_TERMS_MAX];
    char text[]; /* the terms point into it */
};

/* Parses term->text, and notes in the request what concerns all of it. Returns 0 or -1. */
int term_parse(struct sycldev_request *request, struct term *term, enum request_use use,
               sycldev_error *error);
/* Returns the device whose driver a driver term tests in place of this one's. */
const struct sycldev_device *device_for_driver_term(const struct sycldev_request *request,
                                                    const struct sycldev_device *device);

#endif
