/* SPDX-License-Identifier: BSD-3-Clause */
#include "match/node_status.h"

#include <string.h>

#include "inventory/models.h"
#include "node/gres_list.h"
#include "node/gres_mode.h"

/* Sets type only if the list has the index. */
static bool find_index(const char *list, const char *name, unsigned index, char type[TYPE_NAME_MAX])
{
    struct span rest = span_of(list);

    for (struct gres_item item; gres_list_next(&rest, &item);) {
        if (span_equals_nocase(item.name, name) && gres_item_has_index(&item, index)) {
            span_copy(type, TYPE_NAME_MAX, item.type);
            return true;
        }
    }
    return false;
}

static unsigned count_free_indices(const struct node_class *class, const struct node_status *status,
                                   unsigned types, const struct settings *settings)
{
    char type[TYPE_NAME_MAX];
    unsigned units = 0;

    for (unsigned index = 0; index < class->unit_count; index++)
        if (types_have(types, class->type_of_unit[index]) && !class->units_out.set[index] &&
            !find_index(status->gres_used, gres_mode(settings)->gres_name, index, type))
            units++;
    return units;
}

unsigned node_free_units(const struct node_class *class, const struct node_status *status,
                         unsigned types, const struct settings *settings)
{
    unsigned units = node_class_units_in_service(class, types);
    struct gres_item used;

    if (!gres_mode(settings)->is_scheduled)
        return status->has_jobs ? 0 : units;
    /* Slurm gives the indices that are in use only for a GRES with types. */
    if ((class->is_split || class->has_units_out) &&
        strstr(text_or_empty(status->gres_used), "(IDX:") != NULL)
        return count_free_indices(class, status, types, settings);
    for (struct span rest = span_of(status->gres_used); gres_list_next(&rest, &used);) {
        char name[TYPE_NAME_MAX];

        span_copy(name, sizeof(name), used.type);
        const unsigned type = node_class_find_type(class, gres_type_hash(name));

        /* Use under a type that the node's Gres lacks may be of any type. */
        if (span_equals_nocase(used.name, gres_mode(settings)->gres_name) &&
            (type == 0 || (type & types) != 0))
            units -= minimum(units, used.count);
    }
    return units;
}

const struct gres_type *node_held_type(const struct node_class *class,
                                       const struct node_status *status, const char *job_gres,
                                       unsigned index, const struct settings *settings)
{
    const char *gres_name = gres_mode(settings)->gres_name;
    char name[TYPE_NAME_MAX];

    if (!find_index(job_gres, gres_name, index, name))
        return NULL;
    if (class->is_reported && index < class->unit_count)
        return &class->types[class->type_of_unit[index]];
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
    if (status->drained ||
        (!need_takes_host_device(need, index) &&
         node_class_units_in_service(node_table_class(table, node),
                                     need_types(need, table, index)) < need_least_units(need)))
        return NODE_DRAINED;
    if (status->reserved)
        return NODE_RESERVED;
    if (!need_takes_host_device(need, index) &&
        node_free_units(node_table_class(table, node), status, need_types(need, table, index),
                        table->settings) < need_least_units(need))
        return NODE_DEVICES_BUSY;
    return status->cpus_busy ? NODE_CPUS_BUSY : NODE_FREE;
}
