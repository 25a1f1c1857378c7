/* SPDX-License-Identifier: BSD-3-Clause */
#include "match/node_status.h"

#include "inventory/models.h"
#include "node/gres_list.h"
#include "node/gres_mode.h"

unsigned node_free_units(const struct node_class *class, const struct node_status *status,
                         unsigned types, const struct settings *settings)
{
    unsigned units = node_class_units(class, types);
    struct gres_item used;

    if (!gres_mode(settings)->is_scheduled)
        return status->has_jobs ? 0 : units;
    for (struct span rest = span_of(status->gres_used); gres_list_next(&rest, &used);) {
        char name[WORD_MAX];

        span_copy(name, sizeof(name), used.type);
        const unsigned type = node_class_find_type(class, gres_type_hash(name));

        /* Use under a type that the node's Gres lacks may be of any type. */
        if (span_equals_nocase(used.name, gres_mode(settings)->gres_name) &&
            (type == 0 || (type & types) != 0))
            units -= minimum(units, used.count);
    }
    return units;
}

/* Sets type only if the list has the index. */
static bool find_index(const char *list, const char *name, unsigned index, char type[WORD_MAX])
{
    struct span rest = span_of(list);

    for (struct gres_item item; gres_list_next(&rest, &item);) {
        if (span_equals_nocase(item.name, name) && gres_item_has_index(&item, index)) {
            span_copy(type, WORD_MAX, item.type);
            return true;
        }
    }
    return false;
}

const struct gres_type *node_held_type(const struct node_class *class,
                                       const struct node_status *status, const char *job_gres,
                                       unsigned index, const struct settings *settings)
{
    const char *gres_name = gres_mode(settings)->gres_name;
    char name[WORD_MAX];

    if (!find_index(job_gres, gres_name, index, name))
        return NULL;
    /* An untyped job's GRES has only indices, so their types come from the node's GresUsed. */
    find_index(status->gres_used, gres_name, index, name);
    for (size_t type = 0; type < class->type_count; type++)
        if (class->type_count == 1 || gres_type_hash(name) == class->types[type].id)
            return &class->types[type];
    return NULL;
}

enum availability node_availability(const struct node_table *table, size_t node,
                                    const struct node_status *status,
                                    const struct device_need *need)
{
    const size_t index = table->class_of[node];

    if (!status->eligible || !refusal_node_serves(table, need, node))
        return NODE_UNSUITED;
    if (status->drained)
        return NODE_DRAINED;
    if (status->reserved)
        return NODE_RESERVED;
    if (!need_takes_host_device(need, index) &&
        node_free_units(node_table_class(table, node), status, need_types(need, table, index),
                        table->settings) < need_least_units(need))
        return NODE_DEVICES_BUSY;
    return status->cpus_busy ? NODE_CPUS_BUSY : NODE_FREE;
}
