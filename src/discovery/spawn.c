/* SPDX-License-Identifier: BSD-3-Clause */
#include "discovery/spawn.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    CHUNK = 16384,
    STDERR_KEPT = 160,
};

struct child {
    struct probe_run *run;
    pid_t pid;     /* 0 if it never started */
    int output_fd; /* -1 once it has finished */
    int stderr_fd; /* its standard error; -1 once that is closed */
    char *text;
    size_t length;
    bool line_ended;
    char last_line[STDERR_KEPT];
};

static int64_t now_in_milliseconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void close_once(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

/* Returns an errno value. The write end is above the descriptors that the child will be given. */
static int open_pipe(int *read_end, int *write_end)
{
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) != 0)
        return errno;
    *read_end = ends[0];
    *write_end = fcntl(ends[1], F_DUPFD_CLOEXEC, PROBE_OUTPUT_FD + 1);

    const int failure = *write_end < 0 ? errno : 0;
    close(ends[1]);
    return failure;
}

/* Returns an errno value, as the posix_spawn functions do. */
static int spawn(struct child *child, int output_end, int stderr_end, char *const *environment)
{
    char *const argv[] = {(char *)child->run->path, NULL};
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    sigset_t none;
    sigset_t all;
    int failure = ENOMEM;

    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                              POSIX_SPAWN_SETPGROUP);
    posix_spawn_file_actions_init(&files);
    if (posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDWR, 0) == 0 &&
        posix_spawn_file_actions_adddup2(&files, STDIN_FILENO, STDOUT_FILENO) == 0 &&
        posix_spawn_file_actions_adddup2(&files, stderr_end, STDERR_FILENO) == 0 &&
        posix_spawn_file_actions_adddup2(&files, output_end, PROBE_OUTPUT_FD) == 0)
        failure = posix_spawn(&child->pid, argv[0], &files, &attributes, argv, environment);
    posix_spawn_file_actions_destroy(&files);
    posix_spawnattr_destroy(&attributes);
    return failure;
}

static void fail_child(struct child *child)
{
    child->run->failed = true;
    close_once(&child->output_fd);
}

static void spawn_child(struct child *child, char *const *environment)
{
    int output_end = -1;
    int stderr_end = -1;
    int failure = open_pipe(&child->output_fd, &output_end);

    if (failure == 0)
        failure = open_pipe(&child->stderr_fd, &stderr_end);
    if (failure == 0)
        failure = spawn(child, output_end, stderr_end, environment);
    close_once(&output_end);
    close_once(&stderr_end);
    if (failure != 0) {
        errno = failure;
        error_write(&child->run->error, "cannot run %s: %m", child->run->path);
        child->pid = 0;
        fail_child(child);
    }
}

static void read_output(struct child *child)
{
    char *text = realloc(child->text, child->length + CHUNK + 1);

    if (text == NULL) {
        error_no_memory(&child->run->error);
        fail_child(child);
        return;
    }

    const ssize_t got = read(child->output_fd, text + child->length, CHUNK);
    const bool is_closed = got == 0 || (got < 0 && errno != EINTR);

    child->text = text;
    child->length += got > 0 ? (size_t)got : 0;
    text[child->length] = '\0';
    if (child->length > PROBE_OUTPUT_MAX) {
        error_write(&child->run->error, "the answer is longer than %d bytes", PROBE_OUTPUT_MAX);
        fail_child(child);
    } else if (is_closed || (got > 0 && text[child->length - 1] == '\n')) {
        /* The end of the line is enough: a fork in another thread may hold the pipe open. */
        close_once(&child->output_fd);
    }
}

/* Keeps the start of the last line that is not empty: a dying driver's reason is usually there. */
static void read_stderr(struct child *child)
{
    char chunk[CHUNK];
    const ssize_t got = read(child->stderr_fd, chunk, sizeof(chunk));
    size_t length = strlen(child->last_line);

    if (got == 0 || (got < 0 && errno != EINTR))
        close_once(&child->stderr_fd);
    for (ssize_t i = 0; i < got; i++) {
        if (chunk[i] == '\n') {
            child->line_ended = true;
        } else if (chunk[i] >= ' ' && chunk[i] <= '~') {
            length = child->line_ended ? 0 : length;
            child->line_ended = false;
            if (length + 1 < sizeof(child->last_line))
                child->last_line[length++] = chunk[i];
        }
    }
    child->last_line[length] = '\0';
}

/* Waits for output once. False when all have answered, or the time is up. */
static bool listen_once(struct child *children, size_t count, int64_t deadline)
{
    struct pollfd fds[2 * PROBES_MAX];
    const int64_t left = deadline - now_in_milliseconds();
    bool waiting = false;

    for (size_t i = 0; i < count; i++) {
        fds[2 * i] = (struct pollfd){.fd = children[i].output_fd, .events = POLLIN};
        fds[2 * i + 1] = (struct pollfd){.fd = children[i].stderr_fd, .events = POLLIN};
        waiting |= children[i].output_fd >= 0;
    }
    if (!waiting || left <= 0)
        return false;
    if (poll(fds, 2 * count, left < INT_MAX ? (int)left : INT_MAX) < 0)
        return errno == EINTR;
    for (size_t i = 0; i < count; i++) {
        if (fds[2 * i].revents)
            read_output(&children[i]);
        if (fds[2 * i + 1].revents)
            read_stderr(&children[i]);
    }
    return true;
}

/*
 * Only a child that has not been reaped is signalled: a caller that ignores SIGCHLD or reaps
 * everything may have freed its process id. The wait is short, since the child enters no driver.
 */
static void reap(pid_t pid)
{
    siginfo_t info;

    if (pid == 0 || waitid(P_PID, (id_t)pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0)
        return;
    kill(-pid, SIGKILL);
    while (waitpid(pid, NULL, 0) < 0 && errno == EINTR)
        continue;
}

static void collect_child(struct child *child, unsigned timeout_seconds)
{
    struct probe_run *run = child->run;

    if (child->output_fd >= 0) {
        error_write(&run->error, "no answer within %u s", timeout_seconds);
        fail_child(child);
    } else if (!run->failed && child->length == 0) {
        error_write(&run->error, "ended without an answer");
        run->failed = true;
    } else if (!run->failed) {
        run->failed = probe_output_parse(&run->output, child->text, &run->error) < 0;
    }
    if (run->failed && child->last_line[0] != '\0')
        text_append(run->error.text, sizeof(run->error.text), ", after printing \"%s\"",
                    child->last_line);
    reap(child->pid);
    close_once(&child->stderr_fd);
    free(child->text);
}

void probes_run(struct probe_run *runs, size_t count, char *const *environment,
                unsigned timeout_seconds)
{
    const int64_t deadline = now_in_milliseconds() + 1000 * (int64_t)timeout_seconds;
    struct child children[PROBES_MAX];

    assert(count <= PROBES_MAX);
    for (size_t i = 0; i < count; i++) {
        runs[i] = (struct probe_run){.path = runs[i].path};
        children[i] = (struct child){.run = &runs[i], .output_fd = -1, .stderr_fd = -1};
        spawn_child(&children[i], environment);
    }
    while (listen_once(children, count, deadline))
        continue;
    for (size_t i = 0; i < count; i++)
        collect_child(&children[i], timeout_seconds);
}
