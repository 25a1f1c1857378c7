/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A node that has less than slurm.conf says fails each job at once, and so would take a whole array
 * before the next health check. Only its features and slurmd's inventory decide that, so nothing
 * that a user sets can drain a sound node.
 */
#include "slurm/config_mismatch.h"

#include "node/features.h"
#include "slurm/controller.h"
#include "slurm/jobs.h"

static bool falls_short(const struct node_state *state, const char *features, sycldev_error *reason)
{
    struct configured_devices configured;

    if (configured_devices_decode(&configured, features, NULL) < 0)
        return false;
    const int result =
        configured_devices_verify(&configured, state->inventory, &state->config.available, reason);

    configured_devices_fini(&configured);
    return result < 0;
}

static int drain_if_short(const struct node_state *state, const struct node_record *node,
                          uint32_t batch_job, sycldev_error *error)
{
    sycldev_error reason;

    if (!falls_short(state, node->features, &reason))
        return 0;
    error_prefix(&reason, DRAIN_MARK "slurmd found that the node does not match slurm.conf");
    /* Another's drain must not become one that the health check would undo. */
    if (!node->drained && controller_set_drain(node->name, reason.text, error) < 0)
        return -1;
    return batch_job != 0 ? job_requeue(batch_job, error) : 0;
}

int config_mismatch_drain(const struct node_state *state, uint32_t batch_job, sycldev_error *error)
{
    struct node_record node;

    if (node_record_load(&node, state->inventory->node, error) < 0)
        return -1;
    const int result = node.exists ? drain_if_short(state, &node, batch_job, error) : 0;

    node_record_fini(&node);
    return result;
}
