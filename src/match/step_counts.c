/* SPDX-License-Identifier: BSD-3-Clause */
#include "match/step_counts.h"

#include <inttypes.h>
#include <string.h>

#include "node/gres_mode.h"

int step_counts_inherit(struct count_options *options, struct job_request *step,
                        const struct job_request *job, bool takes_whole_job, sycldev_error *error)
{
    struct counts *counts = &options->counts;
    const bool has_own_counts = !takes_whole_job && !counts->is_implied_by_slurm &&
                                (counts_given(counts) > 0 || options->names_other_gres);
    const bool has_own_units = has_own_counts && gres_mode(options->settings)->is_scheduled;

    if (!step->has_bind) {
        step->has_bind = job->has_bind;
        step->bind = job->bind;
    }
    if (has_own_counts)
        counts_copy_to_request(counts, step);
    if (has_own_units && step->count == 0)
        return 0; /* no devices, so not the job's request either */
    if (job_request_inherit(step, job, error) < 0)
        return -1;
    if (!has_own_units || !job_request_has_terms(step))
        return 0;
    if (counts_type(counts) == NULL)
        return 1;
    counts_spread_type(counts); /* a job hands down some counts with a type and others without */
    return 0;
}

int step_counts_need_types(const struct held_gres *job, const struct job_request *job_request,
                           const struct job_request *step, sycldev_error *error)
{
    const uint64_t held = gres_parts_units(&job->held);

    if (held > 0 && step->count > held)
        return error_set(error, "the step asks for %u, but this job holds only %" PRIu64,
                         step->count, held);
    if (strcmp(step->terms, job_request->terms) != 0 || job->held.count == 0)
        return 1;
    /* Only an exclusive job can hold units that fail its own request, as under select/linear. */
    return job->is_exclusive && job->held.count > 1 ? 1 : 0;
}

int step_counts_set_types(struct count_options *options, const struct job_request *step,
                          const struct held_gres *job, const struct step_gres *step_gres,
                          sycldev_error *error)
{
    const bool splittable = step->per == COUNT_PER_NODE && counts_given(&options->counts) == 1;
    /* With no GRES the step takes all of the job's units, and its node hides those that fail. */
    struct gres_parts gres = {0};

    /* The site hides its nodes. */
    if (step_gres->nodes == 0) {
        if (job->held.count != 1)
            counts_assign(&options->counts, step->per, &gres);
        return 0;
    }
    if (step_gres_choose(step_gres, step->count, splittable, &gres, error) < 0)
        return -1;
    if (gres.count == 0 && options->values[OPTION_GRES] != NULL)
        gres = gres_parts_untyped(0); /* a host device, so none of the job's units */
    else if (!gres_parts_have_type(&gres, "") && !job->takes_typed_steps)
        gres.count = 0;
    counts_assign(&options->counts, step->per, &gres);
    return 0;
}
