/* SPDX-License-Identifier: BSD-3-Clause */
#include "slurm/node_records.h"

#include <string.h>
#include <time.h>

#include "inventory/models.h"
#include "node/gres_mode.h"

enum {
    NODES_PER_CALL = 128,
    PREFETCH_DISTANCE = 4,
    USUAL_FEATURES_LENGTH = 512,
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

struct gres_node_state_head *node_record_gres(const struct node_record_head *node,
                                              const struct gres_state_head *job_gres)
{
    return find_gres(node, has_same_id, job_gres);
}

static bool is_unregistered(const struct node_record_head *node,
                            const struct gres_state_head *job_gres)
{
    if (node == NULL ||
        (node->node_state & (NODE_STATE_POWERED_DOWN | NODE_STATE_POWERING_UP)) != 0)
        return false;
    const struct gres_node_state_head *gres = node_record_gres(node, job_gres);

    return gres != NULL && gres->gres_cnt_found == NO_VAL64 && gres->type_cnt > 0 &&
           (gres->topo_cnt == 0 || !SLURM_USES_SAVED_GRES_TOPOLOGY);
}

static bool has_unregistered(bitstr_t *nodes, const struct gres_state_head *job_gres)
{
    for (size_t node = nodes_start(nodes), end = nodes_end(nodes); node < end; node++)
        if (nodes_have(nodes, node) && is_unregistered(node_record_table_ptr[node], job_gres))
            return true;
    return false;
}

bool node_records_drop_unregistered(bitstr_t *offered, bitstr_t *chosen,
                                    const struct gres_state_head *job_gres)
{
    if (job_gres == NULL || !has_unregistered(chosen, job_gres))
        return false;
    for (size_t node = nodes_start(offered), end = nodes_end(offered); node < end; node++)
        if (is_unregistered(node_record_table_ptr[node], job_gres))
            slurm_bit_clear(offered, (int64_t)node);
    return true;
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
        find_gres(node_record_table_ptr[index], has_name, gres_mode(settings)->gres_name);

    records->gres_is_checked = gres != NULL && typed_gres_fits(gres);
    return gres == NULL || records->gres_is_checked;
}

static int wrong_layout(struct node_records *records, const char *name, sycldev_error *error)
{
    records->layout_is_wrong = true;
    return error_set(error, "%s" LAYOUT_FAULT, name);
}

static int read_node(struct node_records *records, size_t index, sycldev_error *error)
{
    const struct node_record_head *node = node_record_table_ptr[index];

    if (node == NULL)
        return node_table_set(&records->table, index, NULL, NULL, error);
    if (node->magic != NODE_RECORD_MAGIC || node->index != index)
        return wrong_layout(records, "node_record_t", error);
    if (node_table_set(&records->table, index, node->features, node->gres, error) < 0)
        return -1;
    return gres_fits(records, index) ? 0 : wrong_layout(records, "gres_node_state_t", error);
}

/* Most of the time to read a node is the wait for memory, so the next ones are asked for early. */
static void prefetch_after(size_t index, size_t end)
{
    const size_t near = index + PREFETCH_DISTANCE, far = near + PREFETCH_DISTANCE;

    if (far < end && node_record_table_ptr[far] != NULL) {
        __builtin_prefetch(&node_record_table_ptr[far]->features);
        __builtin_prefetch(&node_record_table_ptr[far]->gres);
        __builtin_prefetch(&node_record_table_ptr[far]->magic);
    }
    if (near < end && node_record_table_ptr[near] != NULL) {
        prefetch(node_record_table_ptr[near]->features, USUAL_FEATURES_LENGTH);
        __builtin_prefetch(node_record_table_ptr[near]->gres);
    }
}

/* last_node_update counts whole seconds, so a change can follow a reading and leave it as it is. */
static bool may_have_changed(const struct node_records *records)
{
    return records->last_update != last_node_update || records->started <= last_node_update;
}

static int read_nodes(struct node_records *records, size_t most, sycldev_error *error)
{
    const size_t count = (size_t)node_record_count;

    if (records->table.class_of == NULL || records->table.node_count != count) {
        if (node_table_reset(&records->table, count, error) < 0)
            return -1;
        most = count;
    } else if (records->next == 0 && !may_have_changed(records)) {
        return 0;
    }
    if (records->next == 0 || most >= count) {
        records->next = 0;
        records->started = time(NULL);
        records->last_update = last_node_update;
    }
    const size_t end = minimum(records->next + most, count);

    for (size_t index = records->next; index < end; index++) {
        prefetch_after(index, end);
        if (read_node(records, index, error) < 0) {
            node_table_fini(&records->table);
            return -1;
        }
    }
    records->next = end < count ? end : 0;
    return 0;
}

int node_records_read_some(struct node_records *records, sycldev_error *error)
{
    return read_nodes(records, NODES_PER_CALL, error);
}

int node_records_read_all(struct node_records *records, sycldev_error *error)
{
    return read_nodes(records, (size_t)node_record_count, error);
}

int node_records_read_bitmap(struct node_records *records, bitstr_t *nodes, sycldev_error *error)
{
    const uint64_t changes = records->table.changes;

    for (size_t node = nodes_start(nodes), end = nodes_end(nodes); node < end; node++)
        if (nodes_have(nodes, node) && read_node(records, node, error) < 0)
            return -1;
    return records->table.changes != changes ? node_records_read_all(records, error) : 0;
}
