/* SPDX-License-Identifier: BSD-3-Clause */
#include "nodes.h"

#include <stdlib.h>

#include "config/hosts.h"

static void find_partitions(struct job_nodes *nodes, const char *names)
{
    struct span name;

    for (struct span rest = span_of(names); span_next(&rest, ',', &name);) {
        char text[TEXT_MAX];
        void *partition = span_copy(text, sizeof(text), name) ? find_part_record(text) : NULL;

        if (partition == NULL || nodes->partition_count == PARTITIONS_MAX) {
            nodes->partition_count = 0;
            return;
        }
        nodes->partitions[nodes->partition_count++] = partition;
    }
}

static bool mark_node(const char *name, void *marks)
{
    const struct node_record_head *node = find_node_record2((char *)name);

    if (node == NULL || ((bool *)marks)[node->index])
        return false; /* a repeat ends it too, so that no list costs more than the cluster */
    ((bool *)marks)[node->index] = true;
    return true;
}

/* A flag for each node of the cluster, for the caller to free, or NULL. */
static bool *mark_nodes(const char *hosts)
{
    bool *marks = hosts != NULL ? calloc((size_t)node_record_count + 1, sizeof(*marks)) : NULL;

    if (marks == NULL || hosts_each(span_of(hosts), mark_node, marks))
        return marks;
    free(marks);
    return NULL;
}

void job_nodes_init(struct job_nodes *nodes, const job_desc_msg_t *job)
{
    *nodes = (struct job_nodes){.excluded = mark_nodes(job->exc_nodes)};
    /* Otherwise the job goes to the partition of its reservation. */
    if (job->partition != NULL || job->reservation == NULL)
        find_partitions(nodes, job->partition != NULL ? job->partition : default_part_name);
}

void job_nodes_keep_listed(struct job_nodes *nodes, const job_desc_msg_t *job)
{
    nodes->listed = mark_nodes(job->req_nodes);
}

void job_nodes_fini(struct job_nodes *nodes)
{
    free(nodes->excluded);
    free(nodes->listed);
    *nodes = (struct job_nodes){0};
}

static bool in_partitions(const struct job_nodes *nodes, const struct node_record_head *node)
{
    for (size_t own = 0; own < node->part_cnt; own++)
        for (size_t named = 0; named < nodes->partition_count; named++)
            if (node->part_pptr[own] == nodes->partitions[named])
                return true;
    return nodes->partition_count == 0;
}

static const char *name_for_job(size_t index, const void *context)
{
    const struct job_nodes *nodes = context;
    const struct node_record_head *node = node_record_table_ptr[index];

    if (node == NULL || (nodes->excluded != NULL && nodes->excluded[index]) ||
        (nodes->listed != NULL && !nodes->listed[index]))
        return NULL;
    return in_partitions(nodes, node) ? node->name : NULL;
}

struct node_filter job_nodes_filter(const struct job_nodes *nodes)
{
    return (struct node_filter){name_for_job, nodes};
}

static const char *name_of_one(size_t index, const void *node)
{
    return node_record_table_ptr[index] == node ? node_record_table_ptr[index]->name : NULL;
}

int required_nodes_check(const job_desc_msg_t *job, const struct node_table *table,
                         const struct device_need *need, sycldev_error *error)
{
    bool *required = mark_nodes(job->req_nodes);
    const struct node_record_head *unfit = NULL;
    struct device_need on_one = *need;
    size_t count = 0;

    for (size_t index = 0; required != NULL && index < table->node_count; index++) {
        count += required[index];
        if (required[index] && unfit == NULL && !refusal_node_serves(table, need, index))
            unfit = node_record_table_ptr[index];
    }
    free(required);
    /* Newer releases choose among a list that is longer than the job. */
    if (unfit == NULL || (job->max_nodes != NO_VAL && job->max_nodes > 0 && job->max_nodes < count))
        return 0;
    on_one.nodes = 0;
    on_one.total = 0;
    refusal_find(table, &on_one, (struct node_filter){name_of_one, unfit}, error);
    error_prefix(error, "on node %s", unfit->name);
    return -1;
}
