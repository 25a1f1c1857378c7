/* SPDX-License-Identifier: BSD-3-Clause */
/* Two threads set different devices and signal each other. Prints the default device's UUID. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include <sycldev.h>

#define REQUIRE(condition) require(condition, #condition)

static pthread_barrier_t meeting;

struct worker {
    pthread_t thread;
    const sycldev_device *own;
    const sycldev_device *unset;
};

static void require(bool holds, const char *condition)
{
    if (!holds) {
        fprintf(stderr, "failed: %s\n", condition);
        _Exit(EXIT_FAILURE);
    }
}

static void *work(void *argument)
{
    struct worker *worker = argument;
    sycldev_error error;

    /* Both ask for the default at once, and only one may discover it. */
    pthread_barrier_wait(&meeting);
    worker->unset = sycldev_get_current_device(&error);
    require(worker->unset, error.text);
    sycldev_set_current_device(worker->own);
    pthread_barrier_wait(&meeting);
    REQUIRE(sycldev_get_current_device(NULL) == worker->own);
    pthread_barrier_wait(&meeting);
    sycldev_set_current_device(NULL);
    REQUIRE(sycldev_get_current_device(NULL) == worker->unset);
    return NULL;
}

int main(void)
{
    sycldev_inventory *node = sycldev_inventory_discover(SYCLDEV_SCOPE_NODE, 0, NULL);
    sycldev_selection *cards = sycldev_inventory_composites(node, NULL);
    const sycldev_device *mine = sycldev_inventory_default_device(node);
    struct worker workers[2];

    REQUIRE(sycldev_selection_count(cards) == 2);
    REQUIRE(sycldev_device_parent(mine) == sycldev_selection_device(cards, 0));
    sycldev_set_current_device(mine);
    pthread_barrier_init(&meeting, NULL, 2);
    for (size_t i = 0; i < 2; i++) {
        workers[i].own = sycldev_selection_device(cards, i);
        REQUIRE(pthread_create(&workers[i].thread, NULL, work, &workers[i]) == 0);
    }
    for (size_t i = 0; i < 2; i++)
        pthread_join(workers[i].thread, NULL);
    REQUIRE(workers[0].unset == workers[1].unset);
    REQUIRE(sycldev_get_current_device(NULL) == mine);

    sycldev_set_current_device(NULL);
    sycldev_selection_free(cards);
    sycldev_inventory_free(node);
    puts(sycldev_device_uuid(sycldev_get_current_device(NULL)));
    return EXIT_SUCCESS;
}
