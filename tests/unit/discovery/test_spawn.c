/* SPDX-License-Identifier: BSD-3-Clause */
/* Shell scripts stand in for probes that misbehave. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "discovery/spawn.h"
#include "main.h"

#define ANSWER "echo '{\"platforms\":[],\"devices\":[],\"pci_cards\":[]}' >&3"

enum {
    PATIENT = 100 /* seconds */
};

static struct probe_run runs[PROBES_MAX];

static int lowest_free_descriptor(void)
{
    const int fd = open("/dev/null", O_RDONLY);

    close(fd);
    return fd;
}

/* The scripts live in the build directory, since /tmp may forbid programs. $0 is a script's path.
 */
static void run_scripts(const char *first, const char *second, unsigned timeout)
{
    const char *bodies[] = {first, second};
    char paths[2][32] = {"./probe.XXXXXX", "./probe.XXXXXX"};
    char *const environment[] = {(char *)"PATH=/usr/bin:/bin", NULL};
    const int free_before = lowest_free_descriptor();

    for (size_t i = 0; i < 2; i++) {
        const int fd = mkstemp(paths[i]);

        ck_assert_int_gt(dprintf(fd, "#!/bin/sh\n%s\n", bodies[i]), 0);
        ck_assert_int_eq(fchmod(fd, 0700), 0);
        close(fd);
        runs[i].path = paths[i];
    }
    probes_run(runs, 2, environment, timeout);
    for (size_t i = 0; i < 2; i++) {
        unlink(paths[i]);
        runs[i].path = NULL;
        probe_output_fini(&runs[i].output);
    }
    ck_assert_int_eq(lowest_free_descriptor(), free_before);
    ck_assert_msg(waitpid(-1, NULL, WNOHANG) < 0 && errno == ECHILD, "a child is left");
}

static void assert_answered(size_t index)
{
    ck_assert_msg(!runs[index].failed, "%s", runs[index].error.text);
}

static const struct {
    const char *script, *reason;
} faults[] = {
    {"kill -KILL $$", "ended without an answer"},
    {"echo first >&2; printf 'libze.so: not found\\n\\n' >&2; exit 127",
     "ended without an answer, after printing \"libze.so: not found\""},
    {"echo rubbish >&3", "unusable answer"},
    {"printf '{\"platforms\":[' >&3", "truncated"},
    {"exec cat /dev/zero >&3", "longer than 2097152 bytes"},
};

START_TEST(a_fault_costs_only_its_probe)
{
    run_scripts(faults[_i].script, ANSWER, PATIENT);
    ck_assert(runs[0].failed);
    ck_assert_contains(runs[0].error.text, faults[_i].reason);
    assert_answered(1);
}
END_TEST

START_TEST(the_time_limit_holds_for_silence_and_for_endless_chatter)
{
    run_scripts("trap '' TERM; sleep 1000", "exec yes >&2", 1);
    ck_assert_str_eq(runs[0].error.text, "no answer within 1 s");
    ck_assert_contains(runs[1].error.text, "no answer within 1 s");
}
END_TEST

START_TEST(probes_run_side_by_side)
{
    char first[256];
    char second[256];

    snprintf(first, sizeof(first), "until rmdir met.%d; do sleep 0.01; done; " ANSWER, getpid());
    snprintf(second, sizeof(second), "mkdir met.%d; " ANSWER, getpid());
    run_scripts(first, second, PATIENT);
    assert_answered(0);
    assert_answered(1);
}
END_TEST

START_TEST(an_answer_counts_whatever_surrounds_it)
{
    run_scripts("head -c 1000000 /dev/zero | tee /dev/stderr; " ANSWER, ANSWER "; sleep 1000",
                1000);
    assert_answered(0);
    assert_answered(1);
}
END_TEST

static void reap_everything(int number)
{
    const int saved = errno;

    (void)number;
    while (waitpid(-1, NULL, WNOHANG) > 0)
        continue;
    errno = saved;
}

START_TEST(the_caller_may_ignore_or_reap_its_children)
{
    const struct sigaction action = {.sa_handler = _i ? reap_everything : SIG_IGN};

    ck_assert_int_eq(sigaction(SIGCHLD, &action, NULL), 0);
    run_scripts("exit 1", "sleep 0.05; " ANSWER, PATIENT);
    ck_assert_str_eq(runs[0].error.text, "ended without an answer");
    assert_answered(1);
}
END_TEST

START_TEST(a_probe_has_default_signals)
{
    sigset_t blocked;

    sigemptyset(&blocked);
    sigaddset(&blocked, SIGTERM);
    ck_assert_int_eq(sigprocmask(SIG_BLOCK, &blocked, NULL), 0);
    signal(SIGPIPE, SIG_IGN);
    run_scripts("kill -TERM $$; " ANSWER, "kill -PIPE $$; " ANSWER, PATIENT);
    ck_assert(runs[0].failed && runs[1].failed);
}
END_TEST

START_TEST(the_caller_may_have_closed_its_streams)
{
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        close(fd);
    run_scripts("echo chatter; " ANSWER, "echo why >&2", PATIENT);
    assert_answered(0);
    ck_assert_contains(runs[1].error.text, "\"why\"");
}
END_TEST

START_TEST(a_missing_probe_is_named)
{
    char *const environment[] = {NULL};

    runs[0].path = "/nonexistent/probe";
    probes_run(runs, 1, environment, PATIENT);
    ck_assert(runs[0].failed);
    ck_assert_str_eq(runs[0].error.text,
                     "cannot run /nonexistent/probe: No such file or directory");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_fault_costs_only_its_probe, 0, COUNT_OF(faults));
    tcase_add_test(tests, the_time_limit_holds_for_silence_and_for_endless_chatter);
    tcase_add_test(tests, probes_run_side_by_side);
    tcase_add_test(tests, an_answer_counts_whatever_surrounds_it);
    tcase_add_loop_test(tests, the_caller_may_ignore_or_reap_its_children, 0, 2);
    tcase_add_test(tests, a_probe_has_default_signals);
    tcase_add_test(tests, the_caller_may_have_closed_its_streams);
    tcase_add_test(tests, a_missing_probe_is_named);
}
