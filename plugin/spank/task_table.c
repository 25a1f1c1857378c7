/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A share depends on the CPUs of all the node's tasks. slurmstepd forks them all, binds each, and
 * only then lets them run: between the last two it divides the grant, once, into shared memory.
 */
#include "spank_sycl.h"

#include <errno.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

enum {
    DECLARE_SECONDS = 60,
};

/* The tasks can write here, so slurmstepd only ever writes. Its three arrays follow it. */
struct board {
    bool is_divided;
    atomic_size_t declared;
    sem_t all_declared;
};

/* Private to each process. */
struct roster {
    size_t tasks;
    struct board *board;
    cpu_set_t *cpus; /* these three lie in the shared memory */
    struct share *shares;
    struct silicon *parts;

    size_t entered; /* these three are slurmstepd's, which copies the arrays once they are full */
    cpu_set_t *draft_cpus;
    struct share *draft_shares;
};

static size_t board_bytes(size_t tasks)
{
    return sizeof(struct board) +
           tasks * (sizeof(cpu_set_t) + sizeof(struct share) + sizeof(struct silicon));
}

struct roster *roster_new(size_t tasks, sycldev_error *error)
{
    struct roster *roster =
        calloc(1, sizeof(*roster) + tasks * (sizeof(cpu_set_t) + sizeof(struct share)));
    struct board *board = roster == NULL ? MAP_FAILED
                                         : mmap(NULL, board_bytes(tasks), PROT_READ | PROT_WRITE,
                                                MAP_SHARED | MAP_ANONYMOUS, -1, 0);

    if (board == MAP_FAILED) {
        free(roster);
        (void)error_no_memory(error);
        return NULL;
    }
    sem_init(&board->all_declared, true, 0);
    roster->tasks = tasks;
    roster->board = board;
    roster->cpus = (cpu_set_t *)(board + 1);
    roster->shares = (struct share *)(roster->cpus + tasks);
    roster->parts = (struct silicon *)(roster->shares + tasks);
    roster->draft_cpus = (cpu_set_t *)(roster + 1);
    roster->draft_shares = (struct share *)(roster->draft_cpus + tasks);
    return roster;
}

void roster_free(struct roster *roster)
{
    if (roster != NULL)
        munmap(roster->board, board_bytes(roster->tasks));
    free(roster);
}

void roster_enter(struct roster *roster, const struct binding *binding, size_t task, pid_t pid)
{
    /* On failure the set stays empty, which only costs locality. */
    sched_getaffinity(pid, sizeof(cpu_set_t), &roster->draft_cpus[task]);
    if (++roster->entered != roster->tasks)
        return;
    binding_divide(binding, NULL, roster->draft_cpus, roster->tasks, roster->draft_shares);
    memcpy(roster->cpus, roster->draft_cpus, roster->tasks * sizeof(cpu_set_t));
    memcpy(roster->shares, roster->draft_shares, roster->tasks * sizeof(struct share));
    roster->board->is_divided = true;
}

void roster_declare(struct roster *roster, size_t task, const struct silicon *part)
{
    if (part != NULL)
        roster->parts[task] = *part;
    if (atomic_fetch_add(&roster->board->declared, 1) + 1 < roster->tasks)
        return;
    for (size_t waiter = 0; waiter < roster->tasks; waiter++)
        sem_post(&roster->board->all_declared);
}

static int await_declarations(struct roster *roster, sycldev_error *error)
{
    const struct timespec deadline = {.tv_sec = time(NULL) + DECLARE_SECONDS};

    while (sem_timedwait(&roster->board->all_declared, &deadline) < 0) {
        if (errno != EINTR)
            return error_set(error, "cannot divide the devices: another task did not start");
    }
    return 0;
}

static int share_part(const struct roster *roster, const struct binding *binding, size_t task,
                      struct share *share, sycldev_error *error)
{
    const struct silicon *part = &roster->parts[task];
    const size_t size = binding->step->inventory->card_count * sizeof(part->tiles[0]);
    cpu_set_t *cpus = malloc(roster->tasks * sizeof(*cpus));
    struct share *shares = malloc(roster->tasks * sizeof(*shares));
    const int result = cpus != NULL && shares != NULL ? 0 : error_no_memory(error);
    size_t peers = 0;
    size_t place = 0;

    for (size_t other = 0; result == 0 && other < roster->tasks; other++) {
        if (other == task)
            place = peers;
        if (memcmp(&roster->parts[other], part, size) == 0)
            cpus[peers++] = roster->cpus[other];
    }
    if (result == 0) {
        binding_divide(binding, part, cpus, peers, shares);
        *share = shares[place];
    }
    free(cpus);
    free(shares);
    return result;
}

int roster_share(struct roster *roster, const struct binding *binding, size_t task,
                 const struct silicon *part, struct share *share, sycldev_error *error)
{
    if (!roster->board->is_divided)
        return error_set(error, "cannot divide the devices: slurmstepd did not list the tasks");
    if (part == NULL) {
        *share = roster->shares[task];
        return 0;
    }
    binding_divide(binding, part, NULL, 1, share);
    if (share->count <= 1)
        return 0;
    if (await_declarations(roster, error) < 0)
        return -1;
    return share_part(roster, binding, task, share, error);
}
