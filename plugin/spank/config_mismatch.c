/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A node that is weaker than its record fails each job at once, and so would take a whole array
 * before the next health check. The verdict rests on the record and on slurmd's inventory alone:
 * nothing that a user sets can drain a sound node.
 */
#include "spank_sycl.h"

#include "node/features.h"
#include "slurm/controller.h"
#include "slurm/jobs.h"

static bool is_weaker(const struct node_state *state, const struct node_record *record,
                      sycldev_error *reason)
{
    struct configured_devices configured;

    if (configured_devices_decode(&configured, record->features, NULL) < 0)
        return false;
    const bool weaker = configured_devices_verify(&configured, state->inventory,
                                                  &state->facts.gres_devices, reason) < 0;

    configured_devices_fini(&configured);
    return weaker;
}

void config_mismatch_drain(const struct node_state *state, uint32_t batch_job)
{
    struct node_record record;
    sycldev_error reason, error = {""};

    if (node_record_load(&record, state->inventory->node, &error) == 0) {
        if (record.exists && is_weaker(state, &record, &reason)) {
            error_prefix(&reason, DRAIN_MARK "slurmd found the node weaker than its record");
            /* Another's drain must not become one that the health check would undo. */
            if ((record.drained || controller_set_drain(record.name, reason.text, &error) == 0) &&
                batch_job != 0)
                job_requeue(batch_job, &error);
        }
        node_record_fini(&record);
    }
    if (error.text[0] != '\0')
        slurm_info("sycl: %s", error.text);
}
