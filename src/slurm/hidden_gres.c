/* SPDX-License-Identifier: BSD-3-Clause */
#include "slurm/hidden_gres.h"

#include <stdlib.h>

#include "slurm/job_record.h"
#include "slurm/node_records.h"

enum {
    BATCH_MAX = 32,
    LIST_SIZE = 104, /* about that of Slurm's list_t, with its lock */
};

/* A count or else a bit, and its former value. Slurm may move the bitmap meanwhile. */
struct gres_edit {
    uint64_t *count;
    bitstr_t **bitmap;
    uint64_t value;
    int64_t bit;
};

/* What to hide on the nodes of one class. */
struct unit_filter {
    const struct node_class *class;
    unsigned shown_types;
    bool hides_units_out;
    enum hiding hiding;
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

static int lower_count(struct hidden_gres *hidden, uint64_t *count, uint64_t by)
{
    return set_count(hidden, count, *count - minimum(*count, by));
}

static bool has_bit(bitstr_t *bitmap, int64_t bit)
{
    return bitmap != NULL && bit < slurm_bit_size(bitmap) && slurm_bit_test(bitmap, bit);
}

static void write_bit(bitstr_t *bitmap, int64_t bit, bool is_set)
{
    if (is_set)
        slurm_bit_set(bitmap, bit);
    else
        slurm_bit_clear(bitmap, bit);
}

static int set_bit(struct hidden_gres *hidden, bitstr_t **bitmap, int64_t bit, bool is_set)
{
    if (*bitmap == NULL || bit >= slurm_bit_size(*bitmap) || has_bit(*bitmap, bit) == is_set)
        return 0;
    struct gres_edit *edit = add_edit(hidden);

    if (edit == NULL)
        return -1;
    *edit = (struct gres_edit){.bitmap = bitmap, .value = is_set ? 0 : 1, .bit = bit};
    write_bit(*bitmap, bit, is_set);
    return 0;
}

static int set_bits(struct hidden_gres *hidden, bitstr_t **bitmap, bitstr_t *bits)
{
    for (int64_t bit = 0; bits != NULL && bit < slurm_bit_size(bits); bit++)
        if (slurm_bit_test(bits, bit) && set_bit(hidden, bitmap, bit, true) < 0)
            return -1;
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

static bool goes_by_index(const struct unit_filter *filter)
{
    return (filter->hides_units_out && filter->class->has_units_out) ||
           (filter->class->is_split && filter->shown_types != node_class_all_types(filter->class));
}

static bool hides_type(const struct unit_filter *filter, uint32_t type_id)
{
    return !filter->class->is_split && filter->shown_types != node_class_all_types(filter->class) &&
           (node_class_find_type(filter->class, type_id) & filter->shown_types) == 0;
}

static bool hides_index(const struct unit_filter *filter, size_t index)
{
    const struct node_class *class = filter->class;

    if (index >= class->unit_count)
        return true;
    return (filter->hides_units_out && class->units_out.set[index]) ||
           (class->is_split && !types_have(filter->shown_types, class->type_of_unit[index]));
}

static int lower_type(struct hidden_gres *hidden, struct gres_node_state_head *gres, size_t topo,
                      uint64_t units, uint64_t allocated)
{
    for (size_t type = 0; type < gres->type_cnt; type++) {
        if (gres->type_id[type] != gres->topo_type_id[topo])
            continue;
        if (allocated > 0 && lower_count(hidden, &gres->type_cnt_alloc[type], allocated) < 0)
            return -1;
        return lower_count(hidden, &gres->type_cnt_avail[type], units);
    }
    return 0;
}

/*
 * Takes one unit out of a line of gres.conf that has several. A job that holds it goes with it, so
 * that the counts stay right when Slurm tries the node without that job.
 */
static int hide_unit(struct hidden_gres *hidden, struct gres_node_state_head *gres, size_t topo,
                     int64_t index, enum hiding hiding)
{
    const uint64_t allocated = has_bit(gres->gres_bit_alloc, index) ? 1 : 0;

    /* Slurm is about to raise the allocated counts, so they must not be restored later. */
    if (hiding == HIDE_AS_ALLOCATED)
        return set_bit(hidden, &gres->gres_bit_alloc, index, true) < 0
                   ? -1
                   : lower_type(hidden, gres, topo, 1 - allocated, 0);
    if (set_bit(hidden, &gres->topo_gres_bitmap[topo], index, false) < 0 ||
        lower_count(hidden, &gres->topo_gres_cnt_avail[topo], 1) < 0 ||
        lower_count(hidden, &gres->topo_gres_cnt_alloc[topo], allocated) < 0)
        return -1;
    return lower_type(hidden, gres, topo, 1, allocated);
}

static int hide_indices(struct hidden_gres *hidden, struct gres_node_state_head *gres, size_t topo,
                        const struct unit_filter *filter)
{
    bitstr_t *units = gres->topo_gres_bitmap[topo];
    const int64_t size = slurm_bit_size(units);
    const uint64_t available = gres->topo_gres_cnt_avail[topo];

    /* A card's shards, too, have one bit and one entry. */
    if (slurm_bit_set_count(units) == 1) {
        if (!hides_index(filter, (size_t)slurm_bit_ffs(units)))
            return 0;
        if (lower_type(hidden, gres, topo,
                       available - minimum(available, gres->topo_gres_cnt_alloc[topo]), 0) < 0)
            return -1;
        return hide_topo(hidden, gres, topo, filter->hiding);
    }
    for (int64_t index = 0; index < size; index++)
        if (slurm_bit_test(units, index) && hides_index(filter, (size_t)index) &&
            hide_unit(hidden, gres, topo, index, filter->hiding) < 0)
            return -1;
    return 0;
}

/*
 * A GRES without types or cores has no topo entries. Slurm then tests a job by the node's count,
 * and gives it the first bits that are clear.
 */
static int hide_without_topo(struct hidden_gres *hidden, struct gres_node_state_head *gres,
                             const struct unit_filter *filter)
{
    for (int64_t index = 0; index < slurm_bit_size(gres->gres_bit_alloc); index++) {
        if (!hides_index(filter, (size_t)index) || has_bit(gres->gres_bit_alloc, index))
            continue;
        const int result = filter->hiding == HIDE_AS_ALLOCATED
                               ? set_bit(hidden, &gres->gres_bit_alloc, index, true)
                               : lower_count(hidden, &gres->gres_cnt_avail, 1);

        if (result < 0)
            return -1;
    }
    return 0;
}

/* Slurm knows no indices of a GRES without files, nor on 22.05 until the node has registered. */
static bool has_indices(const struct gres_node_state_head *gres)
{
    if (gres->topo_cnt == 0 || gres->topo_gres_bitmap == NULL || gres->gres_bit_alloc == NULL)
        return false;
    for (size_t topo = 0; topo < gres->topo_cnt; topo++)
        if (gres->topo_gres_bitmap[topo] == NULL)
            return false;
    return true;
}

/* Returns 0, 1 if the units cannot be hidden so that the node must be, or -1 without memory. */
static int hide_units(struct hidden_gres *hidden, struct gres_node_state_head *gres,
                      const struct gres_state_head *job_gres, const struct unit_filter *filter)
{
    const bool by_index = goes_by_index(filter);

    if (filter->hiding == HIDE_WITH_NODE)
        return 1;
    if (by_index && gres->topo_cnt == 0 && gres->type_cnt == 0 && gres->gres_bit_alloc != NULL &&
        !job_gres_is_shared(job_gres))
        return hide_without_topo(hidden, gres, filter);
    /* The indices come with the node's registration, so the job may yet run there. */
    if (by_index && !has_indices(gres))
        return filter->hides_units_out ? 1 : 0;
    for (size_t topo = 0; topo < gres->topo_cnt; topo++) {
        if (hides_type(filter, gres->topo_type_id[topo])) {
            if (hide_topo(hidden, gres, topo, filter->hiding) < 0)
                return -1;
        } else if (by_index && hide_indices(hidden, gres, topo, filter) < 0) {
            return -1;
        }
    }
    if (!uses_type_counts(gres, job_gres, filter->hiding))
        return 0;
    for (size_t type = 0; type < gres->type_cnt; type++)
        if (hides_type(filter, gres->type_id[type]) &&
            hide_type(hidden, gres, type, filter->hiding) < 0)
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

/* The nodes with units to hide, a few at a time. */
struct batch {
    struct hidden_gres *hidden;
    const struct gres_state_head *job_gres;
    bitstr_t *offered; /* may be NULL */
    size_t count;
    size_t nodes[BATCH_MAX];
    struct unit_filter filters[BATCH_MAX];
};

static int hide_batch(struct batch *batch)
{
    struct gres_node_state_head *gres[BATCH_MAX];

    if (batch->count == 0)
        return 0;
    find_gres(batch->nodes, batch->count, batch->job_gres, batch->filters[0].hiding, gres);
    for (size_t item = 0; item < batch->count; item++) {
        if (gres[item] == NULL)
            continue;
        const int result =
            hide_units(batch->hidden, gres[item], batch->job_gres, &batch->filters[item]);

        if (result < 0)
            return -1;
        if (result > 0 && batch->offered != NULL)
            slurm_bit_clear(batch->offered, (int64_t)batch->nodes[item]);
    }
    batch->count = 0;
    return 0;
}

static int add_node(struct batch *batch, size_t node, struct unit_filter filter)
{
    if (batch->job_gres == NULL || node_record_table_ptr[node] == NULL ||
        (batch->offered != NULL && !nodes_have(batch->offered, node)))
        return 0;
    __builtin_prefetch(&node_record_table_ptr[node]->gres_list);
    batch->nodes[batch->count] = node;
    batch->filters[batch->count++] = filter;
    return batch->count == BATCH_MAX ? hide_batch(batch) : 0;
}

int hidden_gres_hide(struct hidden_gres *hidden, const struct candidates *candidates,
                     const struct gres_state_head *job_gres, bitstr_t *nodes, enum hiding hiding)
{
    const struct node_table *table = candidates->table;
    const bool hides_units_out = job_gres != NULL && !candidates->is_for_any_time;
    struct batch batch = {.hidden = hidden, .job_gres = job_gres, .offered = nodes};

    for (size_t node = nodes_start(nodes), end = nodes_end(nodes); node < end; node++) {
        const struct class_candidates *shown = &candidates->classes[table->class_of[node]];
        const struct node_class *class = node_table_class(table, node);

        if (!shown->is_shown)
            slurm_bit_clear(nodes, (int64_t)node);
        else if ((shown->shown_types != node_class_all_types(class) ||
                  (hides_units_out && class->has_units_out)) &&
                 add_node(
                     &batch, node,
                     (struct unit_filter){class, shown->shown_types, hides_units_out, hiding}) < 0)
            return -1;
    }
    return hide_batch(&batch);
}

int hidden_gres_hide_units_out(struct hidden_gres *hidden, const struct node_table *table,
                               const struct gres_state_head *job_gres, bitstr_t *nodes,
                               enum hiding hiding)
{
    struct batch batch = {.hidden = hidden, .job_gres = job_gres, .offered = nodes};
    const size_t end = minimum(table->node_count, (size_t)node_record_count);

    for (size_t node = 0, left = table->nodes_with_units_out; node < end && left > 0; node++) {
        const struct node_class *class = node_table_class(table, node);

        if (!class->has_units_out)
            continue;
        left--;
        if (add_node(&batch, node,
                     (struct unit_filter){class, node_class_all_types(class), true, hiding}) < 0)
            return -1;
    }
    return hide_batch(&batch);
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
            write_bit(*edit->bitmap, edit->bit, edit->value != 0);
    }
}

void hidden_gres_fini(struct hidden_gres *hidden)
{
    free(hidden->edits);
    *hidden = (struct hidden_gres){0};
}
