/* SPDX-License-Identifier: BSD-3-Clause */
#include "binding/task_launch.h"

#include <stdlib.h>

#include "binding/kernel_driver.h"

static int find_share(const struct binding *binding, struct task *task, struct task_peers peers,
                      sycldev_error *error)
{
    if (peers.table != NULL)
        return task_table_get_share(peers.table, binding, peers.local_rank, task->usable_gres,
                                    &task->share, error);

    struct tile_set *shares = calloc(peers.count, sizeof(*shares));
    if (shares == NULL)
        return error_no_memory(error);
    binding_divide(binding, task->usable_gres, NULL, peers.count, shares);
    task->share = shares[peers.local_rank];
    free(shares);
    return 0;
}

int task_launch(struct environment *changes, const struct binding *binding, struct task *task,
                struct task_peers peers, sycldev_error *error)
{
    atomic_bool *known_to_work = peers.table != NULL ? task_table_working_cards(peers.table) : NULL;

    if (find_share(binding, task, peers, error) < 0)
        return -1;
    if (task->user_environment != NULL &&
        kernel_driver_check(binding, task, known_to_work, error) < 0)
        return -1;
    return environment_build(changes, binding, task, error);
}

void task_describe(const struct binding *binding, const struct task *task, unsigned rank,
                   char line[DESCRIPTION_MAX])
{
    char share[DESCRIPTION_MAX];
    cpu_set_t cpus;

    CPU_ZERO(&cpus);
    sched_getaffinity(0, sizeof(cpus), &cpus);
    binding_describe(binding, &task->share, rank, &cpus, share, sizeof(share));
    line[0] = '\0';
    text_append(line, DESCRIPTION_MAX, "%s: %s", binding->step->inventory->node, share);
}
