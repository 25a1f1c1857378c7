/* SPDX-License-Identifier: BSD-3-Clause */
#include "slurm/cluster_state.h"

#include <stdlib.h>

#include "slurm/host_list.h"

static int load_failed(const char *what, sycldev_error *error)
{
    if (errno == ESLURM_ACCESS_DENIED)
        return error_set(error, "this site shows its %s only to operators (PrivateData=%s)", what,
                         what);
    return error_set(error, "cannot read the %s: %s", what, slurm_strerror(errno));
}

/* A node that is powered down may come back as another machine, so its tokens win. */
struct node_facts node_info_facts(const node_info_t *node)
{
    const bool tokens_win =
        (node->node_state & NODE_STATE_ASLEEP) != 0 && features_have_tokens(node->features);

    return (struct node_facts){
        .features = node->features,
        .gres = node->gres,
        .comment = node->comment,
        .report = tokens_win ? NULL : node_report_find(node->os),
        .has_registered = node->os != NULL,
    };
}

static bool is_drained(uint32_t state)
{
    const uint32_t base = state & NODE_STATE_BASE;
    const bool asleep = state & (NODE_STATE_POWERED_DOWN | NODE_STATE_POWERING_UP);

    return base == NODE_STATE_DOWN || base == NODE_STATE_FUTURE ||
           state & (NODE_STATE_DRAIN | NODE_STATE_FAIL | NODE_STATE_INVALID_REG |
                    NODE_STATE_POWERING_DOWN | NODE_STATE_REBOOT_ISSUED) ||
           (state & NODE_STATE_NO_RESPOND && !asleep);
}

/* For a job outside any reservation. */
static struct node_status status_of(const node_info_t *node)
{
    const uint32_t base = node->node_state & NODE_STATE_BASE;

    return (struct node_status){
        .eligible = node->name != NULL,
        .drained = is_drained(node->node_state),
        .reserved = node->node_state & NODE_STATE_RES,
        .has_jobs = base == NODE_STATE_ALLOCATED || base == NODE_STATE_MIXED,
        .cpus_busy = base == NODE_STATE_ALLOCATED,
        .gres_used = node->gres_used,
    };
}

int cluster_state_load(struct cluster_state *cluster, const struct settings *settings,
                       sycldev_error *error)
{
    *cluster = (struct cluster_state){.table.settings = settings};
    /* Only SHOW_DETAIL brings GresUsed. */
    if (slurm_load_node(0, &cluster->nodes,
                        SHOW_ALL | SHOW_DETAIL | SHOW_MIXED | SHOW_FUTURE | SHOW_LOCAL) !=
            SLURM_SUCCESS ||
        cluster->nodes == NULL)
        return load_failed("nodes", error);
    if (slurm_load_partitions(0, &cluster->partitions, SHOW_ALL | SHOW_LOCAL) != SLURM_SUCCESS ||
        cluster->partitions == NULL)
        return load_failed("partitions", error);
    cluster->statuses = calloc(cluster->nodes->record_count + 1, sizeof(*cluster->statuses));
    if (cluster->statuses == NULL)
        return error_no_memory(error);
    if (node_table_reset(&cluster->table, cluster->nodes->record_count, error) < 0)
        return -1;
    for (size_t index = 0; index < cluster->nodes->record_count; index++) {
        const node_info_t *node = &cluster->nodes->node_array[index];

        const struct node_facts facts = node_info_facts(node);

        cluster->statuses[index] = status_of(node);
        if (node->name != NULL && node_table_set(&cluster->table, index, &facts, error) < 0)
            return -1;
    }
    return 0;
}

void cluster_state_fini(struct cluster_state *cluster)
{
    free(cluster->statuses);
    node_table_fini(&cluster->table);
    slurm_free_node_info_msg(cluster->nodes);
    slurm_free_partition_info_msg(cluster->partitions);
    *cluster = (struct cluster_state){0};
}

bool node_ranges_have(const int32_t *ranges, size_t node)
{
    if (ranges == NULL)
        return false;
    for (; ranges[0] >= 0; ranges += 2)
        if ((size_t)ranges[0] <= node && node <= (size_t)ranges[1])
            return true;
    return false;
}

size_t node_ranges_count(const int32_t *ranges)
{
    size_t count = 0;

    if (ranges == NULL)
        return 0;
    for (; ranges[0] >= 0; ranges += 2)
        count += (size_t)(ranges[1] - ranges[0]) + 1;
    return count;
}

bool cluster_state_in_partitions(const struct cluster_state *cluster, size_t node,
                                 const char *partitions)
{
    for (size_t index = 0; index < cluster->partitions->record_count; index++) {
        const partition_info_t *partition = &cluster->partitions->partition_array[index];
        const bool named = partitions != NULL
                               ? list_has_nocase(partitions, span_of(partition->name))
                               : (partition->flags & PART_FLAG_DEFAULT) != 0;

        if (named && node_ranges_have(partition->node_inx, node))
            return true;
    }
    return false;
}

static bool has_partition(const struct cluster_state *cluster, struct span name)
{
    for (size_t index = 0; index < cluster->partitions->record_count; index++)
        if (span_equals_nocase(name, cluster->partitions->partition_array[index].name))
            return true;
    return false;
}

const char *cluster_state_find_partitions(const struct cluster_state *cluster,
                                          const char *partitions, sycldev_error *error)
{
    struct span name;

    if (partitions == NULL) {
        for (size_t index = 0; index < cluster->partitions->record_count; index++)
            if (cluster->partitions->partition_array[index].flags & PART_FLAG_DEFAULT)
                return cluster->partitions->partition_array[index].name;
        error_write(error, "there is no default partition: name one");
        return NULL;
    }
    for (struct span rest = span_of(partitions); span_next(&rest, ',', &name);) {
        if (!has_partition(cluster, name)) {
            error_write(error, "there is no partition \"%.*s\"",
                        SPAN_ARG(span_cut(name, QUOTE_MAX)));
            return NULL;
        }
    }
    return partitions;
}

static bool is_in_any_partition(const struct cluster_state *cluster, size_t node)
{
    for (size_t index = 0; index < cluster->partitions->record_count; index++)
        if (node_ranges_have(cluster->partitions->partition_array[index].node_inx, node))
            return true;
    return false;
}

size_t cluster_state_hidden_nodes(const struct cluster_state *cluster)
{
    size_t count = 0;

    /* The slots that MaxNodeCount keeps free for dynamic nodes have no name either. */
    for (size_t node = 0; node < cluster->nodes->record_count; node++)
        if (cluster->nodes->node_array[node].name == NULL && is_in_any_partition(cluster, node))
            count++;
    return count;
}

/* Before 23.02, pack_all_node hides a powered-down cloud node unless PrivateData=cloud is set. */
bool cluster_state_has_cloud_nodes(const struct cluster_state *cluster)
{
    for (size_t node = 0; node < cluster->nodes->record_count; node++)
        if (cluster->nodes->node_array[node].node_state & NODE_STATE_CLOUD)
            return true;
    return !SLURM_AT_LEAST(23, 2) && cluster_state_hidden_nodes(cluster) > 0;
}

/* A flexible reservation also lets its jobs use other nodes. */
static void apply_reservations(const reserve_info_msg_t *reservations, const char *names,
                               size_t node, struct node_status *status)
{
    bool allowed = false;

    for (size_t index = 0; index < reservations->record_count; index++) {
        const reserve_info_t *reservation = &reservations->reservation_array[index];

        if (!list_has_nocase(names, span_of(reservation->name)))
            continue;
        if (node_ranges_have(reservation->node_inx, node)) {
            status->reserved = false;
            return;
        }
        allowed = allowed || reservation->flags & (RESERVE_FLAG_FLEX | RESERVE_FLAG_ANY_NODES);
    }
    status->eligible = status->eligible && allowed;
}

int cluster_state_narrow_to_job(struct cluster_state *cluster, const job_info_t *job,
                                sycldev_error *error)
{
    const size_t listed = node_ranges_count(job->req_node_inx);
    /* A job that asks for more nodes than --nodelist names can take others too. */
    const bool needs_only_listed =
        listed > 0 && job->num_nodes <= listed && job->max_nodes <= listed;
    reserve_info_msg_t *reservations = NULL;

    for (size_t node = 0; node < cluster->nodes->record_count; node++)
        if (needs_only_listed && !node_ranges_have(job->req_node_inx, node))
            cluster->statuses[node].eligible = false;
    if (span_of(job->resv_name).length == 0)
        return 0;
    if (slurm_load_reservations(0, &reservations) != SLURM_SUCCESS || reservations == NULL)
        return load_failed("reservations", error);
    for (size_t node = 0; node < cluster->nodes->record_count; node++)
        apply_reservations(reservations, job->resv_name, node, &cluster->statuses[node]);
    slurm_free_reservation_info_msg(reservations);
    return 0;
}

char *cluster_state_fold_names(const struct cluster_state *cluster, const bool *set)
{
    const char **names = calloc(cluster->nodes->record_count + 1, sizeof(*names));
    size_t count = 0;

    if (names == NULL)
        return NULL;
    for (size_t node = 0; node < cluster->nodes->record_count; node++)
        if (set[node])
            names[count++] = cluster->nodes->node_array[node].name;

    char *text = host_list_fold(names, count);

    free(names);
    return text;
}
