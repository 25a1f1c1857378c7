/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A job_submit plugin that stands for the registration of 10,000 slurmd. At a job named "register"
 * it gives each node the OS text in the file of its shape: $OS_DIR/s7 for the node s7n12.
 */
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "slurm/slurmctld.h"

PLUGIN_IDENTITY("Registers nodes for a benchmark", "job_submit/register");

int init(void)
{
    return SLURM_SUCCESS;
}

int fini(void)
{
    return SLURM_SUCCESS;
}

static char *read_os(const char *node)
{
    char path[4096], os[4096] = "";

    snprintf(path, sizeof(path), "%s/%.*s", getenv("OS_DIR"), (int)strcspn(node, "n"), node);
    FILE *file = fopen(path, "re");

    if (file == NULL)
        return NULL;
    const char *line = fgets(os, sizeof(os), file);

    fclose(file);
    return slurm_xstrdup(line);
}

int job_submit(job_desc_msg_t *description, uint32_t uid, char **message)
{
    (void)uid, (void)message;
    if (description->name == NULL || strcmp(description->name, "register") != 0)
        return SLURM_SUCCESS;
    for (int index = 0; index < node_record_count; index++)
        if (node_record_table_ptr[index] != NULL)
            node_record_table_ptr[index]->os = read_os(node_record_table_ptr[index]->name);
    last_node_update = time(NULL);
    return SLURM_SUCCESS;
}

int job_modify(job_desc_msg_t *description, void *job, uint32_t uid JOB_MODIFY_MESSAGE_PARAMETER)
{
    (void)description, (void)job, (void)uid, (void)JOB_MODIFY_MESSAGE;
    return SLURM_SUCCESS;
}
