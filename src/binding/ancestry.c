/* SPDX-License-Identifier: BSD-3-Clause */
#include "binding/ancestry.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util/file.h"

enum {
    PATH_LENGTH = 64,
    STAT_MAX = 4096,
};

/* Returns its parent, or 0. The line is "PID (NAME) STATE PARENT ...", and NAME is any text. */
static pid_t read_parent(pid_t pid, bool *is_stepd)
{
    char path[PATH_LENGTH] = "";

    text_append(path, sizeof(path), "/proc/%d/stat", (int)pid);
    char *line = file_read(path, STAT_MAX, NULL);
    const char *end = line != NULL ? strrchr(line, ')') : NULL;
    const bool is_complete = end != NULL && strlen(end) > strlen(") S ");
    const pid_t parent = is_complete ? (pid_t)strtol(end + strlen(") S "), NULL, 10) : 0;

    *is_stepd = is_complete && strstr(line, " (slurmstepd) ") != NULL;
    free(line);
    return parent;
}

static void free_environment(char *const *environment)
{
    for (size_t index = 0; environment[index] != NULL; index++)
        free(environment[index]);
    free((void *)environment);
}

/* Returns a list for free_environment, or NULL if it is empty or cannot be read. */
static char **read_environment(pid_t pid)
{
    char path[PATH_LENGTH] = "";
    char **environment = NULL;

    text_append(path, sizeof(path), "/proc/%d/environ", (int)pid);
    FILE *stream = fopen(path, "re");
    if (stream == NULL)
        return NULL;
    for (size_t count = 0;; count++) {
        char *entry = NULL;
        size_t size = 0;
        char **longer = getdelim(&entry, &size, '\0', stream) > 0
                            ? reallocarray(environment, count + 2, sizeof(*environment))
                            : NULL;

        if (longer == NULL) {
            free(entry);
            break;
        }
        environment = longer;
        environment[count] = entry;
        environment[count + 1] = NULL;
    }
    (void)fclose(stream);
    return environment;
}

void ancestry_read(struct ancestry *ancestry)
{
    pid_t pid = getppid();

    *ancestry = (struct ancestry){.count = 1, .environments = {environ}, .parent = pid};
    for (size_t depth = 1; depth < ANCESTORS_MAX; depth++) {
        if (pid <= 0)
            return;
        const pid_t parent = read_parent(pid, &ancestry->is_in_step);

        if (ancestry->is_in_step) {
            ancestry->ends_at_task = ancestry->parent == pid;
            ancestry->parent = pid;
            return;
        }
        char **environment = read_environment(pid);
        if (environment != NULL) {
            ancestry->environments[ancestry->count++] = environment;
            ancestry->parent = parent;
        }
        pid = parent;
    }
}

void ancestry_fini(struct ancestry *ancestry)
{
    while (ancestry->count > 1)
        free_environment(ancestry->environments[--ancestry->count]);
}
