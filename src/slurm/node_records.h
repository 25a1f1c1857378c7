/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Keeps node tables in step with slurmctld's own nodes. Slurm tells no plugin when a node's report,
 * Features, Gres or Comment change, and a new report need not move last_node_update, so they are
 * compared as text. The caller holds Slurm's node lock, and then the records' own.
 */
#ifndef SLURM_NODE_RECORDS_H
#define SLURM_NODE_RECORDS_H

#include <pthread.h>

#include "match/node_table.h"
#include "match/saved_reports.h"
#include "slurm/slurmctld.h"

struct node_records {
    pthread_mutex_t lock;
    struct node_table current; /* what the nodes can give a job now */
    struct node_table usual;   /* the same without passing faults: could a job ever run? */
    struct saved_reports saved;
    bool awaits_saved; /* the file of saved reports has yet to be read */
    size_t next;       /* where the comparison of all nodes goes on; 0 between two of them */
    bool gres_is_checked;
    bool layout_is_wrong; /* one of Slurm's structures has failed its check */
};

#define NODE_RECORDS_INITIALIZER(site_settings)                                                    \
    {                                                                                              \
        .lock = PTHREAD_MUTEX_INITIALIZER, .current.settings = (site_settings),                    \
        .usual.settings = (site_settings), .usual.is_usual = true                                  \
    }

/* These five return 0, or -1 without memory or if a layout is wrong. */

/* Reads the next few nodes, which are all of a small cluster. */
int node_records_read_some(struct node_records *records, sycldev_error *error);
int node_records_read_all(struct node_records *records, sycldev_error *error);
/* Reads all nodes when Slurm may have numbered them anew. */
int node_records_read_anew(struct node_records *records, sycldev_error *error);
/* Reads a small cluster whole, and of a large one only nodes whose cards may have been resumed. */
int node_records_read_urgent(struct node_records *records, sycldev_error *error);
int node_records_read_bitmap(struct node_records *records, bitstr_t *nodes, sycldev_error *error);
void node_records_fini(struct node_records *records);

/* Whether a report may be on its way that would tell of more devices. */
bool node_records_await_reports(const struct node_records *records);
/* Returns the index of the node with that name, or SIZE_MAX. */
size_t node_record_index(const char *name);

/* A node's state of a job's GRES, which Slurm owns, or NULL. */
struct gres_node_state_head *node_record_gres(const struct node_record_head *node,
                                              const struct gres_state_head *job_gres);
/*
 * After a restart, Slurm can choose a node that has not registered yet, and grant no device there.
 * If it has chosen one, this clears all such nodes from offered and returns true.
 */
bool node_records_drop_unregistered(bitstr_t *offered, bitstr_t *chosen,
                                    const struct gres_state_head *job_gres);

/* Asks the CPU to bring memory into its cache. It reads nothing, so any address and size will do.
 */
static inline void prefetch(const void *start, size_t size)
{
    for (size_t offset = 0; offset < size + 63; offset += 64)
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): a pointer may not be moved past its object */
        __builtin_prefetch((const void *)((uintptr_t)start + offset));
}

/* For loops over a bitmap of nodes: all that it has are from the start to before the end. */
static inline size_t nodes_start(bitstr_t *nodes)
{
    const int64_t first = slurm_bit_ffs(nodes);

    return first < 0 ? 0 : (size_t)first;
}

static inline size_t nodes_end(bitstr_t *nodes)
{
    return minimum((size_t)(slurm_bit_fls(nodes) + 1), (size_t)node_record_count);
}

static inline bool nodes_have(bitstr_t *nodes, size_t node)
{
    return slurm_bit_test(nodes, (int64_t)node) != 0;
}

#endif
