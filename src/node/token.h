/* SPDX-License-Identifier: BSD-3-Clause */
/* One device class as one node feature. doc/tokens.md describes the format, which sites store. */
#ifndef NODE_TOKEN_H
#define NODE_TOKEN_H

#include "node/gres_devices.h"

enum {
    TOKEN_FORMAT = 1,
    TOKEN_MAX = 1024, /* with the terminator */
};

#define TOKEN_PREFIX "sycl_v"

/* The least that the cards of a class have on one backend. */
struct token_backend {
    sycldev_backend backend;
    bool has_tiles; /* if not, the figures for a tile mean nothing */
    uint64_t card_mebibytes, tile_mebibytes;
    uint64_t card_compute_units, tile_compute_units;
    uint64_t subgroups;
    uint64_t aspects;
    bool has_first_aspects_only;
    char driver_version[TEXT_MAX];
    char platform[TEXT_MAX];
    char name[TEXT_MAX];
};

struct token {
    struct card card; /* its model, type, vendor, architecture, tiles and two flags */
    unsigned cards;
    char gres_type[TYPE_NAME_MAX];
    size_t backend_count;
    struct token_backend backends[BACKEND_COUNT - 1];
};

/* Returns 0, or -1 if the class does not fit into a token. */
int token_write(const struct token *token, char text[TOKEN_MAX], sycldev_error *error);
/* Returns 0, or -1 if the text is damaged or from a newer release. */
int token_read(struct token *token, struct span text, sycldev_error *error);

#endif
