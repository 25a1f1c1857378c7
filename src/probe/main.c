/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A probe is two processes. The worker loads the driver, and has closed the pipe by then, so no
 * driver can write to it. The supervisor never enters a driver, so it can always be killed and
 * reaped, and it can say how the worker died whatever its own parent does with SIGCHLD.
 */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "probe/probe.h"
#include "util/file.h"

struct shared_output {
    bool filled;
    char text[PROBE_OUTPUT_MAX];
};

static char *failure_to_text(const char *reason)
{
    struct probe_writer writer;

    probe_writer_init(&writer);
    probe_writer_add_failure(&writer, reason);
    return probe_writer_to_text(&writer);
}

static _Noreturn void work(struct shared_output *shared)
{
    struct probe_writer writer;
    sycldev_error error;

    prctl(PR_SET_PDEATHSIG, SIGKILL);
    close(PROBE_OUTPUT_FD);
    probe_writer_init(&writer);
    char *text = probe_find_devices(&writer, &error) == 0 ? probe_writer_to_text(&writer)
                                                          : failure_to_text(error.text);
    if (text != NULL && strlen(text) >= sizeof(shared->text)) {
        error_write(&error, "the answer is longer than %d bytes", PROBE_OUTPUT_MAX);
        free(text);
        text = failure_to_text(error.text);
    }
    shared->filled = text != NULL && TEXT_COPY(shared->text, text);
    /* Drivers' destructors take time, and some crash. */
    _exit(EXIT_SUCCESS);
}

static const char *supervise(sycldev_error *error)
{
    struct shared_output *shared =
        mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    const pid_t worker = shared == MAP_FAILED ? -1 : fork();
    int status = 0;

    if (worker == 0)
        work(shared);
    if (worker < 0 || waitpid(worker, &status, 0) < 0)
        error_write(error, "cannot run the driver: %s", strerror(errno));
    else if (shared->filled)
        return shared->text;
    else if (WIFSIGNALED(status))
        error_write(error, "crashed (%s)", strsignal(WTERMSIG(status)));
    else
        error_write(error, "exited with status %d and no answer", WEXITSTATUS(status));
    return NULL;
}

int main(void)
{
    sycldev_error error;

    if (fcntl(PROBE_OUTPUT_FD, F_GETFD) < 0) {
        fprintf(stderr, "%s: this is a helper of sycl-gres; to run it alone, add %d>&1\n",
                program_invocation_short_name, PROBE_OUTPUT_FD);
        return EXIT_FAILURE;
    }
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    /* A driver that is stuck in the kernel must not hold the caller's sockets. */
    file_close_above(PROBE_OUTPUT_FD);

    const char *output = supervise(&error);
    char *failure = output != NULL ? NULL : failure_to_text(error.text);
    const char *text = output != NULL ? output : failure;
    const bool sent =
        text != NULL && dprintf(PROBE_OUTPUT_FD, "%.*s\n", PROBE_OUTPUT_MAX - 1, text) > 0;

    free(failure);
    return sent && output != NULL ? EXIT_SUCCESS : EXIT_FAILURE;
}
