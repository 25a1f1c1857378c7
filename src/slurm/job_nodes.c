/* SPDX-License-Identifier: BSD-3-Clause */
#include "slurm/job_nodes.h"

#include <stdlib.h>

#include "slurm/host_list.h"

static int is_same(void *item, void *key)
{
    return item == key;
}

/* As Slurm's _get_job_parts chooses them. NULL if the reservation is not laid out as we expect. */
static const char *partition_names(const job_desc_msg_t *job)
{
    if (job->partition != NULL)
        return job->partition;
    const struct slurmctld_resv_head *reservation =
        job->reservation != NULL ? find_resv_name(job->reservation) : NULL;

    if (reservation == NULL || reservation->part_ptr == NULL)
        return default_part_name;
    if (slurm_list_find_first(part_list, is_same, reservation->part_ptr) == NULL)
        return NULL;
    return reservation->partition;
}

static void find_partitions(struct job_nodes *nodes, const char *names)
{
    struct span name;

    for (struct span rest = span_of(names); span_next(&rest, ',', &name);) {
        const bool fits = span_copy(nodes->last_partition, sizeof(nodes->last_partition), name);
        void *partition = fits ? find_part_record(nodes->last_partition) : NULL;

        if (partition == NULL || nodes->partition_count == PARTITIONS_MAX) {
            nodes->partition_count = 0;
            return;
        }
        nodes->partitions[nodes->partition_count++] = partition;
    }
}

/* Returns a flag for each node, for the caller to free, with how many are set; or NULL. */
static bool *mark_nodes(const char *text, size_t *count)
{
    struct hostlist *hosts = text != NULL ? host_list_new(text, NULL) : NULL;

    if (hosts == NULL)
        return NULL;
    const int host_count = slurm_hostlist_count(hosts);
    bool *marks = host_count <= node_record_count
                      ? calloc((size_t)node_record_count + 1, sizeof(bool))
                      : NULL;
    char *name = NULL;

    while (marks != NULL && (name = slurm_hostlist_shift(hosts)) != NULL) {
        const struct node_record_head *node = find_node_record2(name);

        free(name);
        if (node == NULL || node->index >= (uint32_t)node_record_count || marks[node->index]) {
            free(marks);
            marks = NULL;
        } else {
            marks[node->index] = true;
        }
    }
    host_list_free(hosts);
    if (marks != NULL)
        *count = (size_t)host_count;
    return marks;
}

void job_nodes_init(struct job_nodes *nodes, const job_desc_msg_t *job)
{
    size_t excluded_count = 0;

    *nodes = (struct job_nodes){.job = job};
    nodes->excluded = mark_nodes(job->exc_nodes, &excluded_count);
    nodes->listed = mark_nodes(job->req_nodes, &nodes->listed_count);
    find_partitions(nodes, partition_names(job));
}

void job_nodes_fini(struct job_nodes *nodes)
{
    free(nodes->excluded);
    free(nodes->listed);
}

static bool is_in_partitions(const struct job_nodes *nodes, const struct node_record_head *node)
{
    for (size_t own = 0; own < node->part_cnt; own++)
        for (size_t named = 0; named < nodes->partition_count; named++)
            if (node->part_pptr[own] == nodes->partitions[named])
                return true;
    return nodes->partition_count == 0;
}

static const char *name_if_eligible(size_t index, const void *context)
{
    const struct job_nodes *nodes = context;
    const struct node_record_head *node = node_record_table_ptr[index];

    if (node == NULL || (nodes->excluded != NULL && nodes->excluded[index]))
        return NULL;
    return is_in_partitions(nodes, node) ? node->name : NULL;
}

static const char *name_if_listed(size_t index, const void *context)
{
    const struct job_nodes *nodes = context;

    return nodes->listed == NULL || nodes->listed[index] ? name_if_eligible(index, nodes) : NULL;
}

struct submission_nodes job_nodes_for_submission(const struct job_nodes *nodes,
                                                 const struct node_table *table)
{
    static const struct job_nodes unrestricted;
    const job_desc_msg_t *job = nodes->job;
    /* Since 23.02 Slurm's _job_create chooses among a list that is longer than the job. */
    const bool is_choice = SLURM_AT_LEAST(23, 2) && job->min_nodes < nodes->listed_count;

    return (struct submission_nodes){
        .table = table,
        .cluster = {name_if_eligible, &unrestricted},
        .eligible = {is_choice ? name_if_listed : name_if_eligible, nodes},
        .required = is_choice ? NULL : nodes->listed,
        .least = job->min_nodes != NO_VAL ? job->min_nodes : 0,
    };
}

struct node_filter job_nodes_listed(const struct job_nodes *nodes)
{
    return (struct node_filter){name_if_listed, nodes};
}
