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

int process_visit_render_nodes(pid_t pid,
                               void (*visit)(void *context, pid_t pid, int fd, dev_t file),
                               void *context)
{
    char name[PROC_PATH_MAX];
    uint64_t fd = 0;

    snprintf(name, sizeof(name), "/proc/%d/fd", (int)pid);
    DIR *descriptors = opendir(name);

    if (descriptors == NULL)
        return errno == ENOENT || errno == ESRCH ? 0 : -1;
    while (directory_next_number(descriptors, &fd)) {
        char target[LINK_MAX_BYTES] = "";
        struct stat file;

        snprintf(name, sizeof(name), "%u", (unsigned)fd);
        /* The link comes first, since to stat a file of a network's file system can block. */
        if (readlinkat(dirfd(descriptors), name, target, sizeof(target) - 1) > 0 &&
            strstr(target, "/renderD") != NULL &&
            fstatat(dirfd(descriptors), name, &file, 0) == 0 && S_ISCHR(file.st_mode))
            visit(context, pid, (int)fd, file.st_rdev);
    }
    closedir(descriptors);
    return 0;
}
