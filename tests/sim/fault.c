/* SPDX-License-Identifier: BSD-3-Clause */
#include "fault.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

static void crash(void)
{
    const struct rlimit no_core = {0, 0};

    setrlimit(RLIMIT_CORE, &no_core);
    signal(SIGSEGV, SIG_DFL);
    raise(SIGSEGV);
}

/* A driver that is stuck in the kernel does not answer polite signals. */
static void hang(void)
{
    signal(SIGTERM, SIG_IGN);
    signal(SIGALRM, SIG_IGN);
    for (;;)
        pause();
}

static bool print_rubbish(FILE *stream)
{
    return fputs("{\"driver\": [\xff\xfe\x1b[31m %s%n warning: no firmware\n", stream) != EOF &&
           fflush(stream) == 0;
}

static double seconds_since(const struct timespec *then)
{
    struct timespec now;

    clock_gettime(CLOCK_REALTIME, &now);
    return (double)(now.tv_sec - then->tv_sec) + (double)(now.tv_nsec - then->tv_nsec) / 1e9;
}

bool sim_fault_act(const struct sim_node *node, enum sim_backend backend)
{
    const struct sim_fault *fault = &node->faults[backend];

    switch (fault->kind) {
    case FAULT_CRASH:
        crash();
        break;
    case FAULT_HANG:
        hang();
        break;
    case FAULT_RUBBISH:
        print_rubbish(stdout);
        print_rubbish(stderr);
        break;
    case FAULT_FLOOD:
        while (print_rubbish(stdout) && print_rubbish(stderr))
            continue;
        break;
    case FAULT_FORK:
        pthread_atfork(NULL, NULL, crash);
        break;
    case FAULT_SLOW:
        usleep((useconds_t)(fault->seconds * 1e6));
        break;
    case FAULT_LATE:
        return seconds_since(&node->written) >= fault->seconds;
    case FAULT_ERROR: /* each backend returns its own code */
    case FAULT_NONE:
        break;
    }
    return true;
}
