/* SPDX-License-Identifier: BSD-3-Clause */
/* What sycl-gres explain finds, and its two ways to print that. */
#ifndef CLI_EXPLANATION_H
#define CLI_EXPLANATION_H

#include "cli/class_table.h"
#include "match/held_units.h"
#include "match/stages.h"
#include "slurm/job_limits.h"
#include "slurm/jobs.h"

struct explanation {
    /* The question, which the caller fills in. */
    struct cluster *cluster;
    const struct job *job;  /* NULL for a request alone */
    const char *partitions; /* "a,b" */
    struct device_need need;
    unsigned count;
    enum count_scope per;

    /* The answer. */
    struct stages stages;
    struct class_table classes;
    size_t miss_count;
    const struct class_total *misses[MISSES_MAX];
    bool *nodes[NODE_UNSUITED]; /* a set for each availability */
    struct limit_list limits;
    sycldev_error refusal; /* empty unless the nodes lack the devices */
};

/* Leaves only the nodes that the job may use eligible in the cluster. */
void explanation_find(struct explanation *explanation);
void explanation_fini(struct explanation *explanation);

static inline bool explanation_is_of_waiting(const struct explanation *explanation)
{
    return explanation->job == NULL || explanation->job->pending;
}

/* Moves *term to the first from there on that the miss fails, and says what it has instead. */
bool explanation_find_failed_term(const struct explanation *explanation,
                                  const struct mismatch *mismatch, size_t *term,
                                  char actual[TEXT_MAX]);

/* Calls visit for each node of the job and each GRES type of which it holds units there. */
typedef void held_visitor(const char *node, const struct held_units *held, size_t type,
                          void *context);
void explanation_visit_held(const struct explanation *explanation, held_visitor *visit,
                            void *context);

void explanation_print(const struct explanation *explanation);
enum status explanation_print_json(const struct explanation *explanation);

#endif
