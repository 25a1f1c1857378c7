/* SPDX-License-Identifier: BSD-3-Clause */
#include "slurm/hidden_gres.h"

#include <stdlib.h>

#include "slurm/job_record.h"
#include "slurm/node_records.h"

enum {
    BATCH_MAX = 32,
    LIST_SIZE = 104, /* about that of Slurm's list_t, with its lock */
};

/* A count and its former value, or else a bit that was set. Slurm may move the bitmap meanwhile. */
struct gres_edit {
    uint64_t *count;
    bitstr_t **bitmap;
    uint64_t value;
};

/* Room for one more edit, or NULL without memory. */
static struct gres_edit *add_edit(struct hidden_gres *hidden)
{
    if (hidden->count == hidden->capacity) {
        const size_t capacity = 2 * hidden->capacity + 64;
        struct gres_edit *edits = reallocarray(hidden->edits, capacity, sizeof(*edits));

        if (edits == NULL)
            return NULL;
        hidden->edits = edits;
        hidden->capacity = capacity;
    }
    return &hidden->edits[hidden->count++];
}

static int set_count(struct hidden_gres *hidden, uint64_t *count, uint64_t value)
{
    struct gres_edit *edit = add_edit(hidden);

    if (edit == NULL)
        return -1;
    *edit = (struct gres_edit){.count = count, .value = *count};
    *count = value;
    return 0;
}

static int set_bits(struct hidden_gres *hidden, bitstr_t **bitmap, bitstr_t *bits)
{
    if (*bitmap == NULL || bits == NULL)
        return 0;
    for (int64_t bit = 0; bit < slurm_bit_size(*bitmap) && bit < slurm_bit_size(bits); bit++) {
        if (!slurm_bit_test(bits, bit) || slurm_bit_test(*bitmap, bit))
            continue;
        struct gres_edit *edit = add_edit(hidden);

        if (edit == NULL)
            return -1;
        *edit = (struct gres_edit){.bitmap = bitmap, .value = (uint64_t)bit};
        slurm_bit_set(*bitmap, bit);
    }
    return 0;
}

static int hide_topo(struct hidden_gres *hidden, struct gres_node_state_head *gres, size_t topo,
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
 * A node that has never booted has no bitmap. There Slurm's _job_alloc (all releases) takes what is
 * left of each type, and would grant a negative count of one that has fewer units than are in use.
 */
static int hide_type(struct hidden_gres *hidden, struct gres_node_state_head *gres, size_t type,
                     enum hiding hiding)
{
    const bool allocates_by_count = hiding == HIDE_AS_ALLOCATED && gres->gres_bit_alloc == NULL;

    return set_count(hidden, &gres->type_cnt_avail[type],
                     allocates_by_count ? gres->type_cnt_alloc[type] : 0);
}

/*
 * Whether Slurm may go by the node's count of each type. To test an untyped job, its select plugins
 * use the topo entries alone where there are any: from 23.11, once the node has registered.
 */
static bool uses_type_counts(const struct gres_node_state_head *gres,
                             const struct gres_state_head *job_gres, enum hiding hiding)
{
    return hiding == HIDE_AS_ALLOCATED || !job_gres_is_untyped(job_gres) || gres->topo_cnt == 0 ||
           (SLURM_AT_LEAST(23, 11) && gres->gres_cnt_found == NO_VAL64);
}

static int hide_units(struct hidden_gres *hidden, struct gres_node_state_head *gres,
                      const struct gres_state_head *job_gres, const struct node_class *class,
                      unsigned shown_types, enum hiding hiding)
{
    for (size_t topo = 0; topo < gres->topo_cnt; topo++)
        if ((node_class_find_type(class, gres->topo_type_id[topo]) & shown_types) == 0 &&
            hide_topo(hidden, gres, topo, hiding) < 0)
            return -1;
    if (!uses_type_counts(gres, job_gres, hiding))
        return 0;
    for (size_t type = 0; type < gres->type_cnt; type++)
        if ((node_class_find_type(class, gres->type_id[type]) & shown_types) == 0 &&
            hide_type(hidden, gres, type, hiding) < 0)
            return -1;
    return 0;
}

/*
 * A node's counts lie behind a chain of pointers, and on a large cluster each one misses the CPU's
 * cache. Following one link for several nodes before the next link lets those waits overlap.
 */
static void find_gres(const size_t *nodes, size_t count, const struct gres_state_head *job_gres,
                      enum hiding hiding, struct gres_node_state_head **gres)
{
    const struct gres_state_head *first[BATCH_MAX];

    for (size_t item = 0; item < count; item++)
        prefetch(node_record_table_ptr[nodes[item]]->gres_list, LIST_SIZE);
    for (size_t item = 0; item < count; item++) {
        slurm_list list = node_record_table_ptr[nodes[item]]->gres_list;

        first[item] = list != NULL ? slurm_list_peek(list) : NULL;
        __builtin_prefetch(first[item]);
    }
    for (size_t item = 0; item < count; item++) {
        if (first[item] != NULL && first[item]->plugin_id == job_gres->plugin_id)
            gres[item] = first[item]->gres_data;
        else
            gres[item] = node_record_gres(node_record_table_ptr[nodes[item]], job_gres);
        if (gres[item] != NULL)
            prefetch(gres[item], offsetof(struct gres_node_state_head, type_cnt));
    }
    for (size_t item = 0; item < count; item++) {
        if (gres[item] == NULL)
            continue;
        __builtin_prefetch(gres[item]->topo_type_id);
        __builtin_prefetch(gres[item]->topo_gres_cnt_avail);
        if (uses_type_counts(gres[item], job_gres, hiding)) {
            __builtin_prefetch(gres[item]->type_id);
            __builtin_prefetch(gres[item]->type_cnt_avail);
        }
    }
}

static int hide_batch(struct hidden_gres *hidden, const struct candidates *candidates,
                      const struct gres_state_head *job_gres, const size_t *nodes, size_t count,
                      enum hiding hiding)
{
    struct gres_node_state_head *gres[BATCH_MAX];

    find_gres(nodes, count, job_gres, hiding, gres);
    for (size_t item = 0; item < count; item++) {
        const size_t index = candidates->table->class_of[nodes[item]];

        if (gres[item] != NULL &&
            hide_units(hidden, gres[item], job_gres, &candidates->table->entries[index].class,
                       candidates->classes[index].shown_types, hiding) < 0)
            return -1;
    }
    return 0;
}

int hidden_gres_hide(struct hidden_gres *hidden, const struct candidates *candidates,
                     const struct gres_state_head *job_gres, bitstr_t *nodes, enum hiding hiding)
{
    const struct node_table *table = candidates->table;
    const size_t end = nodes_end(nodes);
    size_t batch[BATCH_MAX], count = 0;

    for (size_t node = nodes_start(nodes); node < end; node++) {
        const struct class_candidates *class = &candidates->classes[table->class_of[node]];

        if (!class->is_shown) {
            slurm_bit_clear(nodes, (int64_t)node);
            continue;
        }
        if (class->shown_types == node_class_all_types(node_table_class(table, node)) ||
            !nodes_have(nodes, node) || node_record_table_ptr[node] == NULL)
            continue;
        __builtin_prefetch(&node_record_table_ptr[node]->gres_list);
        batch[count++] = node;
        if (count == BATCH_MAX) {
            if (hide_batch(hidden, candidates, job_gres, batch, count, hiding) < 0)
                return -1;
            count = 0;
        }
    }
    return hide_batch(hidden, candidates, job_gres, batch, count, hiding);
}

void hidden_gres_restore(struct hidden_gres *hidden)
{
    while (hidden->count > 0) {
        const struct gres_edit *edit = &hidden->edits[--hidden->count];

        if (hidden->count >= BATCH_MAX)
            __builtin_prefetch(edit[-BATCH_MAX].count);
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
