/* SPDX-License-Identifier: BSD-3-Clause */
#include "slurm/node_records.h"

#include <string.h>
#include <time.h>

#include "inventory/models.h"
#include "node/gres_mode.h"

enum {
    NODES_PER_CALL = 128
};

static int has_name(void *item, void *name)
{
    return strcmp(((const struct gres_state_head *)item)->gres_name, name) == 0;
}

static int has_same_id(void *item, void *other)
{
    return ((const struct gres_state_head *)item)->plugin_id ==
           ((const struct gres_state_head *)other)->plugin_id;
}

static struct gres_node_state_head *find_gres(const struct node_record_head *node,
                                              int (*matches)(void *item, void *key),
                                              const void *key)
{
    const struct gres_state_head *state =
        node->gres_list != NULL ? slurm_list_find_first(node->gres_list, matches, (void *)key)
                                : NULL;

    return state != NULL ? state->gres_data : NULL;
}

struct gres_node_state_head *node_record_gres(const struct node_record_head *node, const char *name)
{
    return find_gres(node, has_name, name);
}

/*
 * A node's counts lie behind a chain of pointers, and on a large cluster each one misses the cache.
 * Following one link for all nodes before the next lets those waits overlap.
 */
void node_batch_find_gres(struct node_batch *batch, const struct gres_state_head *job_gres)
{
    for (size_t item = 0; item < batch->count; item++)
        __builtin_prefetch(node_record_table_ptr[batch->indices[item]]->gres_list);
    for (size_t item = 0; item < batch->count; item++) {
        struct gres_node_state_head *gres =
            find_gres(node_record_table_ptr[batch->indices[item]], has_same_id, job_gres);

        batch->gres[item] = gres;
        if (gres != NULL) {
            __builtin_prefetch(&gres->topo_cnt);
            __builtin_prefetch(&gres->type_id);
        }
    }
    for (size_t item = 0; item < batch->count; item++) {
        const struct gres_node_state_head *gres = batch->gres[item];

        if (gres != NULL) {
            __builtin_prefetch(gres->topo_type_id);
            __builtin_prefetch(gres->topo_gres_cnt_avail);
            __builtin_prefetch(gres->type_id);
            __builtin_prefetch(gres->type_cnt_avail);
        }
    }
}

/*
 * type_cnt is tested first, since it lies behind all other numbers. In its place a wrong layout has
 * the low bits of a pointer, which are a multiple of 16, so no wrong pointer is followed.
 */
static bool typed_gres_fits(const struct gres_node_state_head *gres)
{
    if (gres->type_cnt % 16 == 0 || gres->type_cnt_avail == NULL || gres->type_id == NULL ||
        gres->type_name == NULL || gres->type_name[0] == NULL)
        return false;
    return gres->type_id[0] == gres_type_hash(gres->type_name[0]);
}

/* One node with a type shows the layout of all. Nothing is ever hidden on a node without types. */
static bool gres_fits(struct node_records *records, size_t index)
{
    const struct node_class *class = node_table_class(&records->table, index);
    const struct settings *settings = records->table.settings;

    if (records->gres_is_checked || !gres_mode(settings)->is_scheduled || class->type_count == 0 ||
        class->types[class->type_count - 1].name[0] == '\0')
        return true;
    const struct gres_node_state_head *gres =
        node_record_gres(node_record_table_ptr[index], gres_mode(settings)->gres_name);

    records->gres_is_checked = gres != NULL && typed_gres_fits(gres);
    return gres == NULL || records->gres_is_checked;
}

int node_records_read(struct node_records *records, size_t index, sycldev_error *error)
{
    const struct node_record_head *node = node_record_table_ptr[index];

    if (node == NULL)
        return node_table_set(&records->table, index, NULL, NULL, error);
    if (node->magic != NODE_RECORD_MAGIC || node->index != index)
        return error_set(error, "node_record_t" LAYOUT_FAULT);
    const int changed = node_table_set(&records->table, index, node->features, node->gres, error);

    if (changed > 0 && !gres_fits(records, index))
        return error_set(error, "gres_node_state_t" LAYOUT_FAULT);
    return changed;
}

/* last_node_update counts whole seconds, so a change can follow a reading and leave it as it is. */
static bool may_have_changed(const struct node_records *records)
{
    return records->last_update != last_node_update || records->started <= last_node_update;
}

static int read_nodes(struct node_records *records, size_t most, sycldev_error *error)
{
    const size_t count = (size_t)node_record_count;
    int changed = 0;

    if (records->table.class_of == NULL || records->table.node_count != count) {
        if (node_table_reset(&records->table, count, error) < 0)
            return -1;
        records->next = 0;
        most = count;
    } else if (records->next == 0 && !may_have_changed(records)) {
        return 0;
    }
    if (records->next == 0 || most >= count) {
        records->next = 0;
        records->started = time(NULL);
        records->last_update = last_node_update;
    }
    for (const size_t end = minimum(records->next + most, count); records->next < end;) {
        const int result = node_records_read(records, records->next++, error);

        if (result < 0) {
            node_table_fini(&records->table);
            return -1;
        }
        changed |= result;
    }
    if (records->next == count)
        records->next = 0;
    return changed;
}

int node_records_read_some(struct node_records *records, sycldev_error *error)
{
    return read_nodes(records, NODES_PER_CALL, error);
}

int node_records_read_all(struct node_records *records, sycldev_error *error)
{
    return read_nodes(records, (size_t)node_record_count, error);
}
