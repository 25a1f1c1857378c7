/* SPDX-License-Identifier: BSD-3-Clause */
/* What /proc says of a process. */
#ifndef USAGE_PROCESSES_H
#define USAGE_PROCESSES_H

#include <dirent.h>
#include <sys/types.h>

#include "util/text.h"

struct pids {
    size_t count;
    pid_t *pids;
};

bool pids_have(struct pids pids, pid_t pid);

/* Both return 0 if there is no such process or thread. */
pid_t process_parent(pid_t pid);
pid_t thread_process(pid_t thread);

/* Finds the next entry whose name is a number. Returns whether there was one. */
bool directory_next_number(DIR *directory, uint64_t *number);

/*
 * Calls visit for each descriptor by which the process has a render node open. Returns 0, also for
 * a process that has ended, or -1 if the caller may not look.
 */
int process_visit_render_nodes(pid_t pid,
                               void (*visit)(void *context, pid_t pid, int fd, dev_t file),
                               void *context);

#endif
