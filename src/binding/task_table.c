/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A share depends on the CPUs of all the node's tasks. slurmstepd forks them all, binds each, and
 * only then lets them run: between the last two it divides the grant, once, into shared memory.
 */
#include "binding/task_table.h"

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
struct task_table {
    size_t tasks;
    struct board *board;
    cpu_set_t *cpus; /* these three lie in the shared memory */
    struct tile_set *shares;
    struct tile_set *parts;

    size_t entered; /* these three are slurmstepd's, which copies the arrays once they are full */
    cpu_set_t *draft_cpus;
    struct tile_set *draft_shares;
};

static size_t board_bytes(size_t tasks)
{
    return sizeof(struct board) + tasks * (sizeof(cpu_set_t) + 2 * sizeof(struct tile_set));
}

struct task_table *task_table_new(size_t tasks, sycldev_error *error)
{
    struct task_table *task_table =
        calloc(1, sizeof(*task_table) + tasks * (sizeof(cpu_set_t) + sizeof(struct tile_set)));
    struct board *board = task_table == NULL
                              ? MAP_FAILED
                              : mmap(NULL, board_bytes(tasks), PROT_READ | PROT_WRITE,
                                     MAP_SHARED | MAP_ANONYMOUS, -1, 0);

    if (board == MAP_FAILED) {
        free(task_table);
        (void)error_no_memory(error);
        return NULL;
    }
    sem_init(&board->all_declared, true, 0);
    task_table->tasks = tasks;
    task_table->board = board;
    task_table->cpus = (cpu_set_t *)(board + 1);
    task_table->shares = (struct tile_set *)(task_table->cpus + tasks);
    task_table->parts = (struct tile_set *)(task_table->shares + tasks);
    task_table->draft_cpus = (cpu_set_t *)(task_table + 1);
    task_table->draft_shares = (struct tile_set *)(task_table->draft_cpus + tasks);
    return task_table;
}

void task_table_free(struct task_table *task_table)
{
    if (task_table != NULL)
        munmap(task_table->board, board_bytes(task_table->tasks));
    free(task_table);
}

void task_table_set_cpus(struct task_table *task_table, const struct binding *binding, size_t task,
                         pid_t pid)
{
    /* On failure the set stays empty, which only costs locality. */
    sched_getaffinity(pid, sizeof(cpu_set_t), &task_table->draft_cpus[task]);
    if (++task_table->entered != task_table->tasks)
        return;
    binding_divide(binding, NULL, task_table->draft_cpus, task_table->tasks,
                   task_table->draft_shares);
    memcpy(task_table->cpus, task_table->draft_cpus, task_table->tasks * sizeof(cpu_set_t));
    memcpy(task_table->shares, task_table->draft_shares,
           task_table->tasks * sizeof(struct tile_set));
    task_table->board->is_divided = true;
}

void task_table_set_gres(struct task_table *task_table, size_t task, const struct tile_set *part)
{
    if (part != NULL)
        task_table->parts[task] = *part;
    if (atomic_fetch_add(&task_table->board->declared, 1) + 1 < task_table->tasks)
        return;
    for (size_t waiter = 0; waiter < task_table->tasks; waiter++)
        sem_post(&task_table->board->all_declared);
}

static int await_declarations(struct task_table *task_table, sycldev_error *error)
{
    const struct timespec deadline = {.tv_sec = time(NULL) + DECLARE_SECONDS};

    while (sem_timedwait(&task_table->board->all_declared, &deadline) < 0) {
        if (errno != EINTR)
            return error_set(error, "cannot divide the devices: another task did not start");
    }
    return 0;
}

static int share_part(const struct task_table *task_table, const struct binding *binding,
                      size_t task, struct tile_set *share, sycldev_error *error)
{
    const struct tile_set *part = &task_table->parts[task];
    const size_t size = binding->step->inventory->card_count * sizeof(part->tiles[0]);
    cpu_set_t *cpus = malloc(task_table->tasks * sizeof(*cpus));
    struct tile_set *shares = malloc(task_table->tasks * sizeof(*shares));
    const int result = cpus != NULL && shares != NULL ? 0 : error_no_memory(error);
    size_t peers = 0;
    size_t place = 0;

    for (size_t other = 0; result == 0 && other < task_table->tasks; other++) {
        if (other == task)
            place = peers;
        if (memcmp(&task_table->parts[other], part, size) == 0)
            cpus[peers++] = task_table->cpus[other];
    }
    if (result == 0) {
        binding_divide(binding, part, cpus, peers, shares);
        *share = shares[place];
    }
    free(cpus);
    free(shares);
    return result;
}

int task_table_get_share(struct task_table *task_table, const struct binding *binding, size_t task,
                         const struct tile_set *part, struct tile_set *share, sycldev_error *error)
{
    if (!task_table->board->is_divided)
        return error_set(error, "cannot divide the devices: slurmstepd did not list the tasks");
    if (part == NULL) {
        *share = task_table->shares[task];
        return 0;
    }
    binding_divide(binding, part, NULL, 1, share);
    if (binding_count_devices(binding, share) <= 1)
        return 0;
    if (await_declarations(task_table, error) < 0)
        return -1;
    return share_part(task_table, binding, task, share, error);
}
