/* SPDX-License-Identifier: BSD-3-Clause */
#include "slurm/node_records.h"

#include <string.h>

#include "inventory/models.h"
#include "node/gres_mode.h"

enum {
    NODES_PER_CALL = 128,
    PREFETCH_DISTANCE = 4,
    USUAL_TEXT_LENGTH = 512,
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
    const struct node_class *class = node_table_class(&records->current, index);
    const struct settings *settings = records->current.settings;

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

size_t node_record_index(const char *name)
{
    const struct node_record_head *node = find_node_record2((char *)name);

    return node != NULL && strcmp(node->name, name) == 0 ? node->index : SIZE_MAX;
}

/* The report that tells what a node has when nothing is wrong with it, or NULL for its tokens. */
static const char *usual_report(const struct node_records *records, size_t index,
                                const char *latest)
{
    const struct node_record_head *node = node_record_table_ptr[index];
    const char *complete = saved_reports_complete(&records->saved, index, node->name);

    return complete != NULL || features_have_tokens(node->features) ? complete : latest;
}

/* Notes what the node has sent, once the current table has judged it. */
static int save_report(struct node_records *records, size_t index, const char *report)
{
    const struct node_record_head *node = node_record_table_ptr[index];
    const struct node_class *class = node_table_class(&records->current, index);
    const bool is_invalid = (node->node_state & NODE_STATE_INVALID_REG) != 0;

    /* A line of the file could not hold some texts, and nothing is to be learnt from them. */
    if (report != NULL && (class->fault != NULL || strchr(report, '\n') != NULL))
        return 0;
    return saved_reports_set(&records->saved, index, node->name, report,
                             !class->is_incomplete && !is_invalid);
}

/* A node that is powered down will come back whole, so its last fault does not count. */
static const char *current_report(const struct node_records *records, size_t index,
                                  const char *sent)
{
    const struct node_record_head *node = node_record_table_ptr[index];

    if ((node->node_state & NODE_STATE_ASLEEP) == 0)
        return node->os != NULL ? sent : saved_reports_latest(&records->saved, index, node->name);
    if (features_have_tokens(node->features))
        return NULL;
    return sent != NULL && !node_report_is_incomplete(sent) ? sent
                                                            : usual_report(records, index, sent);
}

static int set_node(struct node_records *records, size_t index, sycldev_error *error)
{
    const struct node_record_head *node = node_record_table_ptr[index];
    const char *sent = node_report_find(node->os);
    struct node_facts facts = {
        .features = node->features,
        .gres = node->gres,
        .comment = node->comment,
        .report = current_report(records, index, sent),
        .has_registered = node->os != NULL,
    };

    if (node_table_set(&records->current, index, &facts, error) < 0)
        return -1;
    if (node->os != NULL && facts.report == sent && save_report(records, index, sent) < 0)
        return error_no_memory(error);
    if (facts.report != NULL)
        facts.report = usual_report(records, index, facts.report);
    facts.comment = NULL;
    return node_table_set(&records->usual, index, &facts, error);
}

static int read_node(struct node_records *records, size_t index, sycldev_error *error)
{
    static const struct node_facts no_node = {.has_registered = true};
    const struct node_record_head *node = node_record_table_ptr[index];

    if (node == NULL)
        return node_table_set(&records->current, index, &no_node, error) < 0
                   ? -1
                   : node_table_set(&records->usual, index, &no_node, error);
    if (node->magic != NODE_RECORD_MAGIC || node->index != index)
        return wrong_layout(records, "node_record_t", error);
    if (set_node(records, index, error) < 0)
        return -1;
    return gres_fits(records, index) ? 0 : wrong_layout(records, "gres_node_state_t", error);
}

/* Most of the time to read a node is the wait for memory, so the next ones are asked for early. */
static void prefetch_after(size_t index, size_t end)
{
    const size_t near = index + PREFETCH_DISTANCE, far = near + PREFETCH_DISTANCE;

    if (far < end && node_record_table_ptr[far] != NULL) {
        __builtin_prefetch(&node_record_table_ptr[far]->comment);
        __builtin_prefetch(&node_record_table_ptr[far]->features);
        __builtin_prefetch(&node_record_table_ptr[far]->os);
        __builtin_prefetch(&node_record_table_ptr[far]->gres);
        __builtin_prefetch(&node_record_table_ptr[far]->magic);
    }
    if (near < end && node_record_table_ptr[near] != NULL) {
        const struct node_record_head *node = node_record_table_ptr[near];

        prefetch(node->os != NULL ? node->os : node->features, USUAL_TEXT_LENGTH);
        __builtin_prefetch(node->gres);
    }
}

static bool has_all_nodes(const struct node_records *records)
{
    return records->current.class_of != NULL &&
           records->current.node_count == (size_t)node_record_count;
}

static int read_nodes(struct node_records *records, size_t most, sycldev_error *error)
{
    const size_t count = (size_t)node_record_count;

    if (!has_all_nodes(records)) {
        if (saved_reports_index(&records->saved, count, node_record_index) < 0 ||
            node_table_reset(&records->usual, count, error) < 0 ||
            node_table_reset(&records->current, count, error) < 0) {
            node_table_fini(&records->current);
            return error_no_memory(error);
        }
        most = count;
    }
    if (most >= count)
        records->next = 0;
    const size_t end = minimum(records->next + most, count);

    for (size_t index = records->next; index < end; index++) {
        prefetch_after(index, end);
        if (read_node(records, index, error) < 0) {
            node_table_fini(&records->current);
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

int node_records_read_anew(struct node_records *records, sycldev_error *error)
{
    if (saved_reports_index(&records->saved, (size_t)node_record_count, node_record_index) < 0)
        return error_no_memory(error);
    return node_records_read_all(records, error);
}

int node_records_read_urgent(struct node_records *records, sycldev_error *error)
{
    const struct node_table *table = &records->current;
    size_t left = minimum(table->nodes_with_units_out, NODES_PER_CALL);

    if (!has_all_nodes(records) || table->node_count <= NODES_PER_CALL)
        return node_records_read_all(records, error);
    for (size_t index = 0; index < table->node_count && left > 0; index++) {
        if (!node_table_class(table, index)->has_units_out)
            continue;
        left--;
        if (read_node(records, index, error) < 0)
            return -1;
    }
    return 0;
}

int node_records_read_bitmap(struct node_records *records, bitstr_t *nodes, sycldev_error *error)
{
    if (!has_all_nodes(records))
        return node_records_read_all(records, error);
    for (size_t node = nodes_start(nodes), end = nodes_end(nodes); node < end; node++)
        if (nodes_have(nodes, node) && read_node(records, node, error) < 0)
            return -1;
    return 0;
}

void node_records_fini(struct node_records *records)
{
    node_table_fini(&records->current);
    node_table_fini(&records->usual);
    saved_reports_fini(&records->saved);
}

bool node_records_await_reports(const struct node_records *records)
{
    if (records->awaits_saved)
        return true;
    for (size_t index = 0; index < records->usual.node_count; index++) {
        const struct node_record_head *node = node_record_table_ptr[index];

        if (node == NULL || !node_table_class(&records->usual, index)->is_unknown)
            continue;
        const uint32_t base = node->node_state & NODE_STATE_BASE;

        if (base != NODE_STATE_DOWN && base != NODE_STATE_FUTURE &&
            (node->node_state & NODE_STATE_ASLEEP) == 0)
            return true;
    }
    return false;
}
