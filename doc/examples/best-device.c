/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Prints the visible devices that meet a request, best first.
 *
 *     cc best-device.c $(pkg-config --cflags --libs sycldev) -o best-device
 *     ./best-device 'type=gpu;aspect=fp64'
 */
#include <inttypes.h>
#include <stdio.h>

#include <sycldev.h>

int main(int argc, char **argv)
{
    sycldev_error error;
    sycldev_inventory *inventory = sycldev_inventory_discover(SYCLDEV_SCOPE_VISIBLE, 0, &error);
    sycldev_selection *matches =
        inventory ? sycldev_inventory_find(inventory, argc > 1 ? argv[1] : "", &error) : NULL;
    const size_t count = sycldev_selection_count(matches);

    if (!matches)
        fprintf(stderr, "%s\n", error.text);
    for (size_t i = 0; i < count; i++) {
        const sycldev_device *device = sycldev_selection_device(matches, i);
        const sycldev_backend backend = sycldev_platform_backend(sycldev_device_platform(device));

        printf("%s: %s, %" PRIu64 " MiB\n", sycldev_backend_name(backend),
               sycldev_device_name(device), sycldev_device_memory(device) >> 20);
    }
    sycldev_selection_free(matches);
    sycldev_inventory_free(inventory);
    return count > 0 ? 0 : 1;
}
