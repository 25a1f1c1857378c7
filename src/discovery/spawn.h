/* SPDX-License-Identifier: BSD-3-Clause */
/* Runs probes side by side under one time limit, from any thread of any program. */
#ifndef DISCOVERY_SPAWN_H
#define DISCOVERY_SPAWN_H

#include "discovery/probe_output.h"

enum {
    PROBES_MAX = 4
};

struct probe_run {
    const char *path;           /* in */
    struct probe_output output; /* the caller calls probe_output_fini; empty after a failure */
    bool failed;
    sycldev_error error; /* why, with the last line that the probe wrote to standard error */
};

/*
 * Each probe gets the environment, default signals and a process group of its own. When this
 * returns, within the timeout, no child is left, whatever the caller does with SIGCHLD.
 */
void probes_run(struct probe_run *runs, size_t count, char *const *environment,
                unsigned timeout_seconds);

#endif
