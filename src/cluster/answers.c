/* SPDX-License-Identifier: BSD-3-Clause */
/* Each string here is one that some release from 22.05 to 26.05 unpacks and does not free. */
#include "cluster/answers.h"

/* It leaves NULL behind, so a release that does free the string finds nothing to do. */
static void drop(char **text)
{
    slurm_xfree((void **)text);
}

void answer_free_jobs(job_info_msg_t *answer)
{
    if (!answer)
        return;
    for (uint32_t i = 0; i < answer->record_count; i++) {
        job_info_t *job = &answer->job_array[i];

        drop(&job->admin_comment);
        drop(&job->cluster_features);
        drop(&job->cronspec);
        drop(&job->prefer);
        drop(&job->system_comment);
#if SLURM_AT_LEAST(24, 5)
        drop(&job->resv_ports);
#endif
#if SLURM_AT_LEAST(25, 5)
        drop(&job->licenses_allocated);
#endif
    }
    slurm_free_job_info_msg(answer);
}

void answer_free_nodes(node_info_msg_t *answer)
{
    if (!answer)
        return;
    for (uint32_t i = 0; i < answer->record_count; i++) {
        node_info_t *node = &answer->node_array[i];

        drop(&node->bcast_address);
        drop(&node->comment);
        drop(&node->extra);
#if SLURM_AT_LEAST(23, 11)
        drop(&node->instance_type);
#endif
#if SLURM_AT_LEAST(24, 5)
        drop(&node->gpu_spec);
#endif
#if SLURM_AT_LEAST(25, 11)
        drop(&node->parameters);
#endif
    }
    slurm_free_node_info_msg(answer);
}

void answer_free_partitions(partition_info_msg_t *answer)
{
    if (!answer)
        return;
    for (uint32_t i = 0; i < answer->record_count; i++)
        drop(&answer->partition_array[i].nodesets);
    slurm_free_partition_info_msg(answer);
}

void answer_free_reservations(reserve_info_msg_t *answer)
{
    if (!answer)
        return;
    for (uint32_t i = 0; i < answer->record_count; i++) {
        drop(&answer->reservation_array[i].groups);
#if SLURM_AT_LEAST(23, 2)
        drop(&answer->reservation_array[i].comment);
#endif
    }
    slurm_free_reservation_info_msg(answer);
}
