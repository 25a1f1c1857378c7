/* SPDX-License-Identifier: BSD-3-Clause */
#include "cluster/census.h"

#include "cluster/answers.h"

static bool is_unavailable(uint32_t state)
{
    const uint32_t base = state & NODE_STATE_BASE;
    const bool asleep = state & (NODE_STATE_POWERED_DOWN | NODE_STATE_POWERING_UP);

    return base == NODE_STATE_DOWN || base == NODE_STATE_FUTURE ||
           state & (NODE_STATE_DRAIN | NODE_STATE_FAIL | NODE_STATE_INVALID_REG |
                    NODE_STATE_POWERING_DOWN | NODE_STATE_REBOOT_ISSUED) ||
           (state & NODE_STATE_NO_RESPOND && !asleep);
}

static int add_node(struct snapshot *snapshot, const node_info_t *node, sycldev_error *error)
{
    struct node_report report = {
        .name = node->name,
        .features = node->features,
        .gres = node->gres ? node->gres : "",
        .gres_used = node->gres_used,
        .weight = node->weight,
        .cpus = node->cpus_efctv,
        .memory = node->real_memory,
        .unavailable = is_unavailable(node->node_state),
        .asleep = node->node_state & NODE_STATE_POWERED_DOWN,
    };

#if SLURM_AT_LEAST(25, 5)
    report.used_cpus = node->alloc_cpus;
    report.used_memory = node->alloc_memory;
#else
    slurm_get_select_nodeinfo(node->select_nodeinfo, SELECT_NODEDATA_SUBCNT, NODE_STATE_ALLOCATED,
                              &report.used_cpus);
    slurm_get_select_nodeinfo(node->select_nodeinfo, SELECT_NODEDATA_MEM_ALLOC,
                              NODE_STATE_ALLOCATED, &report.used_memory);
#endif
    return snapshot_add_node(snapshot, &report, error);
}

static int add_partitions(struct snapshot *snapshot, sycldev_error *error)
{
    partition_info_msg_t *answer = NULL;
    int result = 0;

    if (slurm_load_partitions(0, &answer, SHOW_ALL | SHOW_LOCAL) != SLURM_SUCCESS || !answer)
        return rpc_failed("read the partitions", error);
    for (uint32_t i = 0; i < answer->record_count && result == 0; i++) {
        const partition_info_t *partition = &answer->partition_array[i];
        const struct group_report report = {
            .name = partition->name,
            .nodes = partition->nodes,
            .is_default = partition->flags & PART_FLAG_DEFAULT,
            .exclusive = partition->max_share == 0,
        };

        if (report.name)
            result = snapshot_add_group(snapshot, &report, error);
    }
    answer_free_partitions(answer);
    return result;
}

static int add_reservations(struct snapshot *snapshot, sycldev_error *error)
{
    reserve_info_msg_t *answer = NULL;
    int result = 0;

    if (slurm_load_reservations(0, &answer) != SLURM_SUCCESS || !answer)
        return rpc_failed("read the reservations", error);
    for (uint32_t i = 0; i < answer->record_count && result == 0; i++) {
        const reserve_info_t *reservation = &answer->reservation_array[i];
        const struct group_report report = {
            .name = reservation->name,
            .nodes = reservation->node_list,
            .partition = reservation->partition,
            .is_reservation = true,
            .flexible = reservation->flags & (RESERVE_FLAG_FLEX | RESERVE_FLAG_ANY_NODES),
            /* One of single cores leaves the rest of its nodes to other jobs. */
            .active = reservation->start_time <= answer->last_update &&
                      answer->last_update < reservation->end_time && !reservation->core_spec_cnt,
        };

        if (report.name)
            result = snapshot_add_group(snapshot, &report, error);
    }
    answer_free_reservations(answer);
    return result;
}

/* Any other fault counts as a change, and the full reading that follows reports it. */
static bool groups_are_unchanged(time_t since)
{
    partition_info_msg_t *partitions = NULL;
    reserve_info_msg_t *reservations = NULL;
    const bool unchanged =
        slurm_load_partitions(since, &partitions, SHOW_ALL | SHOW_LOCAL) != SLURM_SUCCESS &&
        errno == SLURM_NO_CHANGE_IN_DATA &&
        slurm_load_reservations(since, &reservations) != SLURM_SUCCESS &&
        errno == SLURM_NO_CHANGE_IN_DATA;

    answer_free_partitions(partitions);
    answer_free_reservations(reservations);
    return unchanged;
}

int census_take(struct snapshot **snapshot, time_t *stamp, const struct site_policy *policy,
                sycldev_error *error)
{
    const time_t since = *stamp && groups_are_unchanged(*stamp) ? *stamp : 0;
    node_info_msg_t *answer = NULL;

    *snapshot = NULL;
    /* Only SHOW_DETAIL brings GresUsed. */
    if (slurm_load_node(since, &answer, SHOW_ALL | SHOW_DETAIL | SHOW_FUTURE | SHOW_LOCAL) !=
            SLURM_SUCCESS ||
        !answer)
        return since && errno == SLURM_NO_CHANGE_IN_DATA ? 0 : rpc_failed("read the nodes", error);
    const time_t taken = answer->last_update;
    struct snapshot *fresh = snapshot_new(policy, error);
    int result = fresh ? 0 : -1;

    if (fresh)
        fresh->policy.miscounts_whole_nodes = !SLURM_AT_LEAST(24, 11);
    for (uint32_t i = 0; i < answer->record_count && result == 0; i++)
        if (answer->node_array[i].name)
            result = add_node(fresh, &answer->node_array[i], error);
    answer_free_nodes(answer);
    /* Partitions come second, so that a node that is added meanwhile counts as hidden. */
    if (result < 0 || add_partitions(fresh, error) < 0 || add_reservations(fresh, error) < 0 ||
        snapshot_finish(fresh, error) < 0) {
        snapshot_free(fresh);
        return -1;
    }
    *snapshot = fresh;
    *stamp = taken;
    return 1;
}
