/* SPDX-License-Identifier: BSD-3-Clause */
#include "slurm/cluster_state.h"

int cluster_state_load(struct cluster_state *cluster, const struct settings *settings,
                       sycldev_error *error)
{
    *cluster = (struct cluster_state){.table.settings = settings};
    /* Only SHOW_DETAIL brings GresUsed. */
    if (slurm_load_node(0, &cluster->nodes, SHOW_ALL | SHOW_DETAIL | SHOW_FUTURE | SHOW_LOCAL) !=
            SLURM_SUCCESS ||
        cluster->nodes == NULL)
        return rpc_failed("read the nodes", error);
    if (slurm_load_partitions(0, &cluster->partitions, SHOW_ALL | SHOW_LOCAL) != SLURM_SUCCESS ||
        cluster->partitions == NULL)
        return rpc_failed("read the partitions", error);
    if (node_table_reset(&cluster->table, cluster->nodes->record_count, error) < 0)
        return -1;
    for (size_t index = 0; index < cluster->nodes->record_count; index++) {
        const node_info_t *node = &cluster->nodes->node_array[index];

        if (node->name != NULL &&
            node_table_set(&cluster->table, index, node->features, node->gres, error) < 0)
            return -1;
    }
    return 0;
}

void cluster_state_clear(struct cluster_state *cluster)
{
    node_table_clear(&cluster->table);
    slurm_free_node_info_msg(cluster->nodes);
    slurm_free_partition_info_msg(cluster->partitions);
    *cluster = (struct cluster_state){0};
}

/* node_inx holds the first and last index of each range, and ends with -1. */
static bool has_node(const partition_info_t *partition, size_t node)
{
    for (const int32_t *range = partition->node_inx; range != NULL && range[0] >= 0; range += 2)
        if ((size_t)range[0] <= node && node <= (size_t)range[1])
            return true;
    return false;
}

bool cluster_state_in_partitions(const struct cluster_state *cluster, size_t node,
                                 const char *partitions)
{
    for (size_t index = 0; index < cluster->partitions->record_count; index++) {
        const partition_info_t *partition = &cluster->partitions->partition_array[index];
        const bool named = partitions != NULL ? list_has(partitions, span_of(partition->name))
                                              : (partition->flags & PART_FLAG_DEFAULT) != 0;

        if (named && has_node(partition, node))
            return true;
    }
    return false;
}
