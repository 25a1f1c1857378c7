/* SPDX-License-Identifier: BSD-3-Clause */
#include "usage/nvml_helper.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define PROGRAM PROBE_DIR "/usage-nvml"

/* Returns an errno value, as the posix_spawn functions do. */
static int spawn(struct nvml_helper *helper, int socket, const char *library_path)
{
    char *arguments[CARDS_MAX + 2] = {(char *)PROGRAM};
    char variable[PATH_MAX] = "";
    char *environment[] = {library_path != NULL ? variable : NULL, NULL};
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    sigset_t all;
    int failure = ENOMEM;

    for (size_t i = 0; i < helper->count; i++)
        arguments[i + 1] = helper->addresses[i];
    if (!text_append(variable, sizeof(variable), "LD_LIBRARY_PATH=%s", text_or_empty(library_path)))
        return E2BIG;
    /* Slurm takes a child of slurmstepd for a process of the step, and sends it the user's signals.
     */
    sigfillset(&all);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    posix_spawn_file_actions_init(&files);
    if (posix_spawn_file_actions_adddup2(&files, socket, STDIN_FILENO) == 0 &&
        posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0) == 0 &&
        posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO) == 0)
        failure = posix_spawn(&helper->pid, PROGRAM, &files, &attributes, arguments, environment);
    posix_spawn_file_actions_destroy(&files);
    posix_spawnattr_destroy(&attributes);
    return failure;
}

int nvml_helper_start(struct nvml_helper *helper, const char *library_path, sycldev_error *error)
{
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return error_set(error, "cannot run " PROGRAM ": %m");
    const int failure = spawn(helper, ends[1], library_path);

    close(ends[1]);
    helper->socket = ends[0];
    if (failure == 0)
        return 0;
    close(ends[0]);
    helper->pid = 0;
    errno = failure;
    return error_set(error, "cannot run " PROGRAM ": %m");
}

/* It is never signalled or waited for: slurmstepd reaps every child, and a driver can hang. */
void nvml_helper_stop(struct nvml_helper *helper)
{
    if (helper->pid != 0)
        close(helper->socket);
    helper->pid = 0;
}

static bool parse_numbers(struct span text, uint64_t *numbers, size_t count)
{
    struct span word;

    for (size_t i = 0; i < count; i++)
        if (!span_next(&text, ' ', &word) || !span_number(word, UINT64_MAX, &numbers[i]))
            return false;
    return text.start == NULL;
}

int nvml_answer_parse(const struct nvml_helper *helper, struct span text, const struct pids *pids,
                      struct reading *reading, sycldev_error *error)
{
    struct span line, kind;
    uint64_t numbers[5];
    int result = 0;

    while (span_next(&text, '\n', &line) && span_next(&line, ' ', &kind)) {
        if (span_equals_nocase(kind, "card") && parse_numbers(line, numbers, 3) &&
            numbers[0] < helper->count) {
            struct card_reading *card = &reading->cards[helper->cards[numbers[0]]];

            card->energy.microjoules = numbers[1];
            card->lacks_busy = card->lacks_memory = numbers[2] == 0;
        } else if (span_equals_nocase(kind, "client") && parse_numbers(line, numbers, 5) &&
                   numbers[0] < helper->count && numbers[2] <= INT_MAX) {
            const struct client client = {
                .card = helper->cards[numbers[0]],
                .id = numbers[1],
                .pid = (pid_t)numbers[2],
                .busy = numbers[3],
                .clock = ABSENT,
                .memory = numbers[4],
            };

            if (pids == NULL || pids_have(*pids, client.pid))
                reading_add_client(reading, &client);
        } else if (span_equals_nocase(kind, "error") && result == 0) {
            result = error_set(error, "NVML: %.*s", SPAN_ARG(span_cut(line, TEXT_MAX)));
        }
    }
    return result;
}

int nvml_helper_read(struct nvml_helper *helper, const struct pids *pids, int timeout_milliseconds,
                     struct reading *reading, sycldev_error *error)
{
    struct pollfd answer = {.fd = helper->socket, .events = POLLIN};
    char text[NVML_ANSWER_MAX];
    ssize_t length = -1;
    int ready = 0;

    if (helper->pid == 0)
        return 0;
    if (send(helper->socket, "?", 1, MSG_NOSIGNAL) == 1) {
        while ((ready = poll(&answer, 1, timeout_milliseconds)) < 0 && errno == EINTR)
            continue;
        if (ready > 0)
            length = recv(helper->socket, text, sizeof(text), MSG_DONTWAIT);
    }
    if (length > 0)
        return nvml_answer_parse(helper, (struct span){text, (size_t)length}, pids, reading, error);
    nvml_helper_stop(helper);
    return error_set(error, PROGRAM " gave no answer");
}
