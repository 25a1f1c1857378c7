/* SPDX-License-Identifier: BSD-3-Clause */
#include "usage/processes.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/file.h"

enum {
    PROC_PATH_MAX = 64,
    STATUS_MAX = 1 << 20, /* it lists the groups */
    LINK_MAX_BYTES = 128,
};

bool pids_have(struct pids pids, pid_t pid)
{
    for (size_t i = 0; i < pids.count; i++)
        if (pids.pids[i] == pid)
            return true;
    return false;
}

/* The kernel escapes a newline in the process's name, so no process can forge a line. */
static pid_t read_status(pid_t pid, const char *line_start)
{
    char path[PROC_PATH_MAX];
    struct span digits;
    uint64_t number = 0;

    snprintf(path, sizeof(path), "/proc/%d/status", (int)pid);
    char *text = file_read(path, STATUS_MAX, NULL);
    const char *found = strstr(text_or_empty(text), line_start);
    struct span rest = span_of(found != NULL ? found + strlen(line_start) : "");

    if (!span_next(&rest, '\n', &digits) || !span_number(digits, INT_MAX, &number))
        number = 0;
    free(text);
    return (pid_t)number;
}

pid_t process_parent(pid_t pid)
{
    return read_status(pid, "\nPPid:");
}

pid_t thread_process(pid_t thread)
{
    return read_status(thread, "\nTgid:");
}

bool directory_next_number(DIR *directory, uint64_t *number)
{
    for (const struct dirent *entry; (entry = readdir(directory)) != NULL;)
        if (span_number(span_of(entry->d_name), UINT32_MAX, number))
            return true;
    return false;
}

/* Returns the device's number, or 0 if that is no render node. */
static dev_t render_node_at(int directory, const char *link)
{
    char target[LINK_MAX_BYTES] = "";
    struct stat file;

    /* The link comes first, since to stat a file of a network's file system can block. */
    if (readlinkat(directory, link, target, sizeof(target) - 1) > 0 &&
        strstr(target, "/renderD") != NULL && fstatat(directory, link, &file, 0) == 0 &&
        S_ISCHR(file.st_mode))
        return file.st_rdev;
    return 0;
}

static void search_process(struct render_descriptors *descriptors, pid_t pid)
{
    char name[PROC_PATH_MAX];
    uint64_t fd = 0;

    snprintf(name, sizeof(name), "/proc/%d/fd", (int)pid);
    DIR *directory = opendir(name);

    if (directory == NULL) {
        if (errno != ENOENT && errno != ESRCH)
            descriptors->has_all = false;
        return;
    }
    while (directory_next_number(directory, &fd)) {
        snprintf(name, sizeof(name), "%u", (unsigned)fd);
        const dev_t file = render_node_at(dirfd(directory), name);

        if (file != 0 && descriptors->count == DESCRIPTORS_MAX)
            descriptors->has_all = false;
        else if (file != 0)
            descriptors->list[descriptors->count++] =
                (struct render_descriptor){pid, (int)fd, file};
    }
    closedir(directory);
}

static void search_all(struct render_descriptors *descriptors)
{
    DIR *proc = opendir("/proc");
    uint64_t pid = 0;

    descriptors->has_all = proc != NULL;
    if (proc == NULL)
        return;
    while (directory_next_number(proc, &pid))
        search_process(descriptors, (pid_t)pid);
    closedir(proc);
}

static bool are_still_open(const struct render_descriptors *descriptors)
{
    for (size_t i = 0; i < descriptors->count; i++) {
        const struct render_descriptor *known = &descriptors->list[i];
        char path[PROC_PATH_MAX];

        snprintf(path, sizeof(path), "/proc/%d/fd/%d", (int)known->pid, known->fd);
        if (render_node_at(AT_FDCWD, path) != known->file)
            return false;
    }
    return true;
}

void render_descriptors_update(struct render_descriptors *descriptors, const struct pids *pids,
                               uint64_t now)
{
    const size_t former_count = descriptors->count;

    if (pids == NULL) {
        descriptors->count = 0;
        search_all(descriptors);
        return;
    }

    const uint32_t hash =
        span_hash((struct span){(const char *)pids->pids, pids->count * sizeof(*pids->pids)});

    if (hash != descriptors->pids_hash || former_count == 0 || !are_still_open(descriptors))
        descriptors->changed_at = now;
    if (now - descriptors->searched_at < minimum((now - descriptors->changed_at) / 2, NANOSECONDS))
        return;
    descriptors->count = 0;
    descriptors->has_all = true;
    descriptors->pids_hash = hash;
    descriptors->searched_at = now;
    for (size_t i = 0; i < pids->count; i++)
        search_process(descriptors, pids->pids[i]);
    if (descriptors->count != former_count)
        descriptors->changed_at = now;
}
