/* SPDX-License-Identifier: BSD-3-Clause */
/* Each thread's current device, and the process's default. */
#include <pthread.h>

#include "util/error.h"

static _Thread_local const sycldev_device *current;

static pthread_mutex_t default_lock = PTHREAD_MUTEX_INITIALIZER;
/* Its inventory is never freed: a thread may use the device until the process is gone. */
static const sycldev_device *default_device;

/* A failure is not kept, so that a later call finds a driver that started late. */
static const sycldev_device *discover_default(sycldev_error *error)
{
    sycldev_inventory *inventory = sycldev_inventory_discover(SYCLDEV_SCOPE_VISIBLE, 0, error);
    const sycldev_device *device = sycldev_inventory_default_device(inventory);
    const char *warning = sycldev_inventory_warning(inventory, 0);

    if (inventory != NULL && device == NULL) {
        error_write(error, "no SYCL device is visible%s%s", warning != NULL ? ": " : "",
                    warning != NULL ? warning : "");
        sycldev_inventory_free(inventory);
    }
    return device;
}

void sycldev_set_current_device(const sycldev_device *device)
{
    current = device;
}

const sycldev_device *sycldev_get_current_device(sycldev_error *error)
{
    if (current != NULL)
        return current;

    pthread_mutex_lock(&default_lock);
    if (default_device == NULL)
        default_device = discover_default(error);
    const sycldev_device *device = default_device;
    pthread_mutex_unlock(&default_lock);
    return device;
}
