/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * In all releases, slurm_conf_init ends the process if it finds no valid configuration, and sets
 * SLURM_CONF if it does. So it runs in a child, which hands back the settings.
 */
#include "slurm/client_config.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "slurm/compat.h"
#include "slurm/site_settings.h"
#include "util/file.h"

/* In memory that the child shares. */
struct child_result {
    bool finished;
    struct settings settings;
};

/* The order is that of Slurm's _establish_config_source. */
static void find_slurm_conf(char path[PATH_MAX])
{
    static const char slurmd_cache[] = "/run/slurm/conf/slurm.conf";
    const char *chosen = getenv("SLURM_CONF");
    char *built_in = slurm_get_extra_conf_path("slurm.conf");

    if (chosen == NULL)
        chosen =
            access(built_in, F_OK) < 0 && access(slurmd_cache, F_OK) == 0 ? slurmd_cache : built_in;
    span_copy(path, PATH_MAX, span_of(chosen));
    SLURM_FREE(built_in);
}

/* Joins the lines that libslurm logged, each without its "PROGRAM: LEVEL: ". */
static void append_log(sycldev_error *problem, int log)
{
    char text[sizeof(problem->text)] = "";
    const char *separator = ": ";

    if (pread(log, text, sizeof(text) - 1, 0) <= 0)
        return;
    struct span rest = span_trim(span_of(text));

    for (struct span line, program, level; span_next(&rest, '\n', &line);) {
        span_next(&line, ':', &program);
        span_next(&line, ':', &level);
        if (line.start == NULL)
            continue;
        error_write(problem, "%s%s%.*s", problem->text, separator, SPAN_ARG(span_trim(line)));
        separator = "; ";
    }
}

/* Returns 0, or -1 if there can be no child. If libslurm gives up, it leaves the state. */
static int read_in_child(struct client_config *config, struct settings *settings,
                         sycldev_error *error)
{
    struct child_result *result =
        mmap(NULL, sizeof(*result), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (result == MAP_FAILED)
        return error_no_memory(error);

    const int log = memfd_create("log", MFD_CLOEXEC);
    const pid_t child = fork();
    int status = 0;

    if (child == 0) {
        dup2(log, STDERR_FILENO);
        slurm_conf_init(NULL);
        (void)site_settings_read(&result->settings, NULL);
        result->finished = true;
        _exit(EXIT_SUCCESS);
    }
    if (child < 0)
        status = error_set(error, "cannot start a process: %s", strerror(errno));
    else
        waitpid(child, NULL, 0);

    if (result->finished) {
        config->state = CONFIG_READ;
        *settings = result->settings;
    } else if (config->state == CONFIG_INVALID) {
        append_log(&config->problem, log);
    }
    close(log);
    munmap(result, sizeof(*result));
    return status;
}

int client_config_read(struct client_config *config, struct settings *settings, bool may_fetch,
                       sycldev_error *error)
{
    const char *path = config->slurm_conf;
    char plugstack[PATH_MAX];
    struct stat file;

    if (span_of(getenv("SLURM_CONF")).length == 0)
        unsetenv("SLURM_CONF");
    find_slurm_conf(config->slurm_conf);

    /* If SLURM_CONF names a missing file, s_p_parse_file would wait a minute for it to appear. */
    const bool exists = stat(path, &file) == 0;
    const bool fetches = !exists && may_fetch && getenv("SLURM_CONF") == NULL;

    if (!exists) {
        config->state = CONFIG_MISSING;
        error_write(&config->problem, "no Slurm configuration: %s: %s%s", path, strerror(errno),
                    fetches ? ", and no configless controller answers" : "");
    } else if (file.st_size == 0) {
        config->state = CONFIG_EMPTY;
        error_write(&config->problem, "no Slurm configuration: %s is empty", path);
    } else {
        config->state = CONFIG_INVALID; /* until the child has read it */
        error_write(&config->problem, "Slurm cannot read its configuration %s", path);
    }
    if ((fetches || config->state == CONFIG_INVALID) && read_in_child(config, settings, error) < 0)
        return -1;
    config->is_fetched = fetches && config->state == CONFIG_READ;
    if (config->state == CONFIG_READ)
        return 0;

    settings_init(settings);
    if (path_beside(path, span_of("plugstack.conf"), plugstack, error) < 0)
        return -1;
    (void)settings_read(settings, plugstack, NULL);
    return 0;
}
