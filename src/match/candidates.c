/* SPDX-License-Identifier: BSD-3-Clause */
#include "match/candidates.h"

struct class_candidates class_candidates(const struct node_class *class,
                                         const struct class_match *match, unsigned limited_types,
                                         enum device_source source, unsigned least_units,
                                         enum device_rank rank)
{
    const unsigned types =
        (rank == RANK_DISCRETE ? match->discrete_types : match->types) & ~limited_types;
    const bool has_host_device = rank == RANK_HOST && match->host_device;

    if (source == FROM_GRES)
        return (struct class_candidates){types != 0,
                                         types != 0 ? node_class_all_types(class) & ~types : 0};
    if (source == FROM_WHOLE_NODE && types != 0 && node_class_units(class, types) >= least_units)
        return (struct class_candidates){.usable = true};
    return (struct class_candidates){.usable = has_host_device};
}
