/* SPDX-License-Identifier: BSD-3-Clause */
#include "slurm/hidden_gres.h"

#include <stdlib.h>

/* A count and its former value, or else a bit that was set. Slurm may move the bitmap meanwhile. */
struct gres_edit {
    uint64_t *count;
    bitstr_t **bitmap;
    uint64_t value;
};

static bool note(struct hidden_gres *hidden, struct gres_edit edit)
{
    if (hidden->count == hidden->capacity) {
        const size_t capacity = 2 * hidden->capacity + 64;
        struct gres_edit *edits = reallocarray(hidden->edits, capacity, sizeof(*edits));

        if (edits == NULL)
            return false;
        hidden->edits = edits;
        hidden->capacity = capacity;
    }
    hidden->edits[hidden->count++] = edit;
    return true;
}

static bool set_count(struct hidden_gres *hidden, uint64_t *count, uint64_t value)
{
    if (!note(hidden, (struct gres_edit){.count = count, .value = *count}))
        return false;
    *count = value;
    return true;
}

static bool set_bits(struct hidden_gres *hidden, bitstr_t **bitmap, bitstr_t *bits)
{
    if (*bitmap == NULL || bits == NULL)
        return true;
    for (int64_t bit = 0; bit < slurm_bit_size(*bitmap) && bit < slurm_bit_size(bits); bit++) {
        if (!slurm_bit_test(bits, bit) || slurm_bit_test(*bitmap, bit))
            continue;
        if (!note(hidden, (struct gres_edit){.bitmap = bitmap, .value = (uint64_t)bit}))
            return false;
        slurm_bit_set(*bitmap, bit);
    }
    return true;
}

static bool hide_topo(struct hidden_gres *hidden, struct gres_node_state_head *gres, size_t topo,
                      enum hiding hiding)
{
    switch (hiding) {
    case HIDE_AS_USED_UP:
        return set_count(hidden, &gres->topo_gres_cnt_alloc[topo], gres->topo_gres_cnt_avail[topo]);
    case HIDE_AS_ALLOCATED:
        return set_bits(hidden, &gres->gres_bit_alloc, gres->topo_gres_bitmap[topo]);
    default:
        return set_count(hidden, &gres->topo_gres_cnt_avail[topo], 0);
    }
}

/*
 * A node that has never booted has no bitmap. Slurm allocates there what is left of each type, and
 * would grant a negative count of one that has fewer units than are in use.
 */
static bool hide_type(struct hidden_gres *hidden, struct gres_node_state_head *gres, size_t type,
                      enum hiding hiding)
{
    const bool allocates_by_count = hiding == HIDE_AS_ALLOCATED && gres->gres_bit_alloc == NULL;

    return set_count(hidden, &gres->type_cnt_avail[type],
                     allocates_by_count ? gres->type_cnt_alloc[type] : 0);
}

bool hidden_gres_add(struct hidden_gres *hidden, struct gres_node_state_head *gres,
                     const struct node_class *class, unsigned shown_types, enum hiding hiding)
{
    for (size_t topo = 0; topo < gres->topo_cnt; topo++)
        if ((node_class_find_type(class, gres->topo_type_id[topo]) & shown_types) == 0 &&
            !hide_topo(hidden, gres, topo, hiding))
            return false;
    for (size_t type = 0; type < gres->type_cnt; type++)
        if ((node_class_find_type(class, gres->type_id[type]) & shown_types) == 0 &&
            !hide_type(hidden, gres, type, hiding))
            return false;
    return true;
}

void hidden_gres_restore(struct hidden_gres *hidden)
{
    while (hidden->count > 0) {
        const struct gres_edit *edit = &hidden->edits[--hidden->count];

        if (edit->count != NULL)
            *edit->count = edit->value;
        else
            slurm_bit_clear(*edit->bitmap, (int64_t)edit->value);
    }
}

void hidden_gres_fini(struct hidden_gres *hidden)
{
    free(hidden->edits);
    *hidden = (struct hidden_gres){0};
}
