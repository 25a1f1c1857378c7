/* SPDX-License-Identifier: BSD-3-Clause */
#include "binding/task_table.h"

#include <errno.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

enum {
    WAIT_SECONDS = 60,
};

/* The user's processes can write here, so slurmstepd never reads it, and it holds no pointer. */
struct shared_memory {
    bool is_divided;
    atomic_size_t tasks_with_gres;
    sem_t all_have_gres;
    atomic_bool working_cards[CARDS_MAX];
    struct tile_set usable_gres[]; /* by local rank; the shares follow, and then the CPUs */
};

struct task_table {
    size_t tasks;
    struct shared_memory *shared;
    struct tile_set *shares; /* these two point into the shared memory */
    cpu_set_t *cpus;

    /* slurmstepd works in these, and copies them when all tasks have their CPUs. */
    size_t tasks_with_cpus;
    struct tile_set *own_shares;
    cpu_set_t *own_cpus;
};

static size_t shared_size(size_t tasks)
{
    return sizeof(struct shared_memory) + tasks * (2 * sizeof(struct tile_set) + sizeof(cpu_set_t));
}

struct task_table *task_table_new(size_t tasks, sycldev_error *error)
{
    struct task_table *table = calloc(1, sizeof(*table));

    if (table == NULL)
        goto fail;
    table->tasks = tasks;
    table->own_shares = calloc(tasks, sizeof(*table->own_shares));
    table->own_cpus = calloc(tasks, sizeof(*table->own_cpus));
    if (table->own_shares == NULL || table->own_cpus == NULL)
        goto fail;

    void *shared =
        mmap(NULL, shared_size(tasks), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        goto fail;
    table->shared = shared;
    table->shares = table->shared->usable_gres + tasks;
    table->cpus = (cpu_set_t *)(void *)(table->shares + tasks);
    sem_init(&table->shared->all_have_gres, true, 0);
    return table;

fail:
    task_table_free(table);
    (void)error_no_memory(error);
    return NULL;
}

void task_table_free(struct task_table *table)
{
    if (table == NULL)
        return;
    if (table->shared != NULL)
        munmap(table->shared, shared_size(table->tasks));
    free(table->own_shares);
    free(table->own_cpus);
    free(table);
}

void task_table_set_cpus(struct task_table *table, const struct binding *binding, size_t local_rank,
                         pid_t pid)
{
    if (binding->step->bind.grain == BIND_NONE || local_rank >= table->tasks)
        return;
    /* On failure the set stays empty, which only costs locality. */
    sched_getaffinity(pid, sizeof(cpu_set_t), &table->own_cpus[local_rank]);
    if (++table->tasks_with_cpus != table->tasks)
        return;
    binding_divide(binding, NULL, table->own_cpus, table->tasks, table->own_shares);
    memcpy(table->cpus, table->own_cpus, table->tasks * sizeof(*table->cpus));
    memcpy(table->shares, table->own_shares, table->tasks * sizeof(*table->shares));
    table->shared->is_divided = true;
}

void task_table_set_gres(struct task_table *table, size_t local_rank,
                         const struct tile_set *usable_gres)
{
    if (usable_gres != NULL)
        table->shared->usable_gres[local_rank] = *usable_gres;
    if (atomic_fetch_add(&table->shared->tasks_with_gres, 1) + 1 < table->tasks)
        return;
    for (size_t waiter = 0; waiter < table->tasks; waiter++)
        sem_post(&table->shared->all_have_gres);
}

static int wait_for_all_tasks(struct task_table *table, sycldev_error *error)
{
    const struct timespec deadline = {.tv_sec = time(NULL) + WAIT_SECONDS};

    while (sem_timedwait(&table->shared->all_have_gres, &deadline) < 0)
        if (errno != EINTR)
            return error_set(error, "cannot divide the devices: another task did not start");
    return 0;
}

/* Divides a task's usable_gres among all that have the same, in this process's copy of the table.
 */
static void divide_among_peers(struct task_table *table, const struct binding *binding,
                               size_t local_rank, struct tile_set *share)
{
    const struct tile_set *all = table->shared->usable_gres;
    const size_t size = binding->step->inventory->card_count * sizeof(all->tiles[0]);
    size_t peers = 0;
    size_t place = 0;

    for (size_t other = 0; other < table->tasks; other++) {
        if (other == local_rank)
            place = peers;
        if (memcmp(&all[other], &all[local_rank], size) == 0)
            table->own_cpus[peers++] = table->cpus[other];
    }
    binding_divide(binding, &all[local_rank], table->own_cpus, peers, table->own_shares);
    *share = table->own_shares[place];
}

int task_table_get_share(struct task_table *table, const struct binding *binding, size_t local_rank,
                         const struct tile_set *usable_gres, struct tile_set *share,
                         sycldev_error *error)
{
    if (binding->step->bind.grain == BIND_NONE) {
        binding_divide(binding, usable_gres, NULL, 1, share);
        return 0;
    }
    if (!table->shared->is_divided)
        return error_set(error, "cannot divide the devices: slurmstepd did not list the tasks");
    if (usable_gres == NULL) {
        *share = table->shares[local_rank];
        return 0;
    }
    binding_divide(binding, usable_gres, NULL, 1, share);
    if (binding_count_devices(binding, share) <= 1)
        return 0;
    if (wait_for_all_tasks(table, error) < 0)
        return -1;
    divide_among_peers(table, binding, local_rank, share);
    return 0;
}

atomic_bool *task_table_working_cards(struct task_table *table)
{
    return table->shared->working_cards;
}
