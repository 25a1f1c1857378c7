/* SPDX-License-Identifier: BSD-3-Clause */
/* A parsed request, as only src/request sees it. */
#ifndef REQUEST_TERMS_H
#define REQUEST_TERMS_H

#include "request/request.h"

#define QUOTED(span) SPAN_ARG(span_cut(span, QUOTE_MAX))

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

/* Bare words joined by ',', of which one must describe the card. */
struct card_words {
    struct span text;
    unsigned vendors; /* the set that it names */
    bool has_xpu;
    bool has_architecture;
    uint64_t architectures; /* see architecture_set_of */
    bool has_gres_type;     /* a word that can be nothing else */
};

struct term {
    enum key key;
    unsigned relation;
    struct span text;
    struct span values; /* after the operator */
    uint64_t quantity;
    uint64_t set; /* of the vendors, sub-group sizes or architectures that it names */
    aspect_set aspects;
    const struct card_words *card_words; /* in the request; all must hold */
    size_t card_words_count;
    unsigned types; /* sets; empty where the term names none */
    unsigned backends;
};

struct sycldev_request {
    size_t term_count;
    bool names_backend;
    bool names_cpu;
    bool has_hierarchy;
    enum hierarchy hierarchy;
    bool has_index;
    size_t index;
    char gres_type[WORD_MAX]; /* a bare word without alternatives that is no other name */
    size_t card_words_count;
    /* From here on, only what is counted above is initialized. */
    struct card_words card_words[REQUEST_TERMS_MAX];
    struct term terms[REQUEST_TERMS_MAX];
    char text[]; /* the terms point into it */
};

/* Adds a backend or a type to a set. Both enumerations start with "all". */
static inline unsigned with_member(unsigned set, int member)
{
    return member == 0 ? ~0U : set | 1U << member;
}

static inline void term_add_backend(struct term *term, int backend)
{
    term->backends = with_member(term->backends, backend);
}

static inline void term_add_type(struct sycldev_request *request, struct term *term, int type)
{
    term->types = with_member(term->types, type);
    request->names_cpu |= type == SYCLDEV_TYPE_CPU && term->relation == EQUAL;
}

/* Parses term->text, and notes in the request what concerns all of it. Returns 0 or -1. */
int term_parse(struct sycldev_request *request, struct term *term, enum request_use use,
               sycldev_error *error);
/* The same for a term of bare words. */
int words_parse(struct sycldev_request *request, struct term *term, sycldev_error *error);
/* Reads a size such as "48GB". Returns 0 or -1. */
int size_parse(struct span text, uint64_t *bytes, sycldev_error *error);

/* Whether the driver left out the architecture, the sub-group sizes or the quantity of that key. */
bool fact_is_unknown(enum key key, const struct sycldev_device *device);
/* Returns the first of the term's that does not describe the card, or NULL. */
const struct card_words *first_failed_card_words(const struct term *term, const struct card *card);
/* Returns the device whose driver a driver term tests in place of this one's. */
const struct sycldev_device *device_for_driver_term(const struct sycldev_request *request,
                                                    const struct sycldev_device *device);

#endif
