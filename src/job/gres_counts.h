/* SPDX-License-Identifier: BSD-3-Clause */
/* A job's counts of one GRES, as Slurm's tres_per_node and its like hold them. */
#ifndef JOB_GRES_COUNTS_H
#define JOB_GRES_COUNTS_H

#include "node/gres_devices.h"

enum count_scope {
    COUNT_PER_NODE, /* --gres, --gpus-per-node */
    COUNT_PER_JOB,  /* --gpus */
    COUNT_PER_TASK,
    COUNT_PER_SOCKET,
};

enum {
    SCOPE_COUNT = COUNT_PER_SOCKET + 1,
    GRES_TYPES_MAX = 8, /* on one node, or in one list */
    GRES_TEXT_MAX = GRES_TYPES_MAX * (TYPE_NAME_MAX + 32),
};

extern const char *const scope_names[SCOPE_COUNT];

/* The entries of one GRES in a list. */
struct gres_parts {
    size_t count;
    struct gres_part {
        char type[TYPE_NAME_MAX]; /* empty for an untyped count */
        unsigned count;
    } part[GRES_TYPES_MAX];
};

/* Reads the entries for the GRES name. False if they are too many, or a type is too long. */
bool gres_parts_read(struct gres_parts *gres, const char *list, const char *name);
/* The sum of the counts. */
uint64_t gres_parts_units(const struct gres_parts *gres);
/* Whether a part has the type, which is "" for an untyped count. */
bool gres_parts_have_type(const struct gres_parts *gres, const char *type);

static inline struct gres_parts gres_parts_untyped(unsigned count)
{
    return (struct gres_parts){.count = 1, .part = {{.count = count}}};
}

/* Writes "[TYPE:]COUNT,...", with a label such as "gres/sycl:" before each part. */
void gres_parts_format(const struct gres_parts *gres, const char *label, char text[GRES_TEXT_MAX]);
/*
 * Returns list, which may be NULL, with gres in place of its entries for the GRES name. prefix is
 * Slurm's "gres/" or "gres:". The caller frees the result, which is NULL without memory.
 */
char *gres_parts_replace(const char *list, const char *prefix, const char *name,
                         const struct gres_parts *gres);

#endif
