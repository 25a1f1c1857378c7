/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Asks Slurm, from job_submit, whether it would refuse a job that named a GRES type. Its
 * _job_create does so for the limits of a QOS with DenyOnLimit, before the select wrapper sees the
 * job.
 */
#ifndef SLURM_SUBMIT_LIMITS_H
#define SLURM_SUBMIT_LIMITS_H

#include "slurm/job_nodes.h"

/* As submission_check_limits, for a job with untyped counts. */
int submit_limits_check(struct submission *submission, const struct job_nodes *nodes,
                        const struct counts *counts, sycldev_error *error);

#endif
