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
            (type == 0 || (type & types)))
            units -= minimum(units, used.count);
    }
    return units;
}

enum availability node_availability(const struct node_table *table, size_t node,
                                    const struct node_status *status,
                                    const struct device_need *need)
{
    const struct node_class *class = node_table_class(table, node);
    const struct class_match *match = &need->matches[table->class_of[node]];
    const bool host_device = need->host_device && match->host_device;
    const unsigned units = need->per_node > 0 ? need->per_node : 1;
    unsigned types = match->types;

    if (need->type != NULL)
        types &= node_class_find_type(class, gres_type_hash(need->type));
    if (!status->eligible || !refusal_node_serves(table, need, node))
        return NODE_UNSUITED;
    if (status->drained)
        return NODE_DRAINED;
    if (status->reserved)
        return NODE_RESERVED;
    if (!host_device && node_free_units(class, status, types, table->settings) < units)
        return NODE_DEVICES_BUSY;
    return status->cpus_busy ? NODE_CPUS_BUSY : NODE_FREE;
}
