/* SPDX-License-Identifier: BSD-3-Clause */
/* explain.c reads a question, explain_answer.c answers it in JSON, and explain_text.c prints that.
 */
#ifndef CLI_EXPLAIN_H
#define CLI_EXPLAIN_H

#include "cli/classes.h"
#include "job/gres_option.h"
#include "slurm/jobs.h"

/* A request, with or without a count, or the value of --gres. */
struct pasted {
    char request[REQUEST_LENGTH_MAX + 1]; /* not yet checked */
    char type[TYPE_NAME_MAX];             /* of GRES gpu, at a site that keeps it; or empty */
    unsigned count;
    bool has_count;
};

/* It may ask the controller, and exits if the text is bad. */
void pasted_read(struct pasted *pasted, const char *text, const struct settings *settings);

struct question {
    struct cluster_state *cluster;
    const struct job *job;  /* NULL for a request alone */
    const char *partitions; /* "a,b" */
    struct device_need need;
    unsigned count; /* as the user gave it */
    enum count_scope per;
};

/* The keys of the answer's "nodes", by availability. */
extern const char *const availability_keys[NODE_UNSUITED];

/*
 * Returns the document that sycl-gres(1) describes, for the caller to release. Afterwards only the
 * nodes that the job may use are eligible in the cluster.
 */
struct json_object *explain_answer(struct question *question);
void explain_print(struct json_object *answer);

#endif
