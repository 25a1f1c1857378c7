/* SPDX-License-Identifier: BSD-3-Clause */
/* What /proc says of a process. */
#ifndef USAGE_PROCESSES_H
#define USAGE_PROCESSES_H

#include <dirent.h>
#include <sys/types.h>

#include "usage/reading.h"

enum {
    DESCRIPTORS_MAX = 4096
};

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

struct render_descriptor {
    pid_t pid;
    int fd;
    dev_t file;
};

/* The descriptors by which some processes have render nodes open. It starts as zero. */
struct render_descriptors {
    size_t count;
    struct render_descriptor list[DESCRIPTORS_MAX];
    bool has_all; /* none was left out, for lack of permission or of room */
    uint32_t pids_hash;
    uint64_t changed_at, searched_at;
};

/*
 * Brings it up to date for those processes, or for all if pids is NULL. To look at all their files
 * is slow, so while nothing else changes, a further descriptor may show up to a second late.
 */
void render_descriptors_update(struct render_descriptors *descriptors, const struct pids *pids,
                               uint64_t now);

#endif
