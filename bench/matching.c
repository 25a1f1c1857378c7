/* SPDX-License-Identifier: BSD-3-Clause */
/* matching INVENTORY-JSON REQUEST: the work that matching.sh counts, through the public library. */
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>

#include <sycldev.h>

size_t parse_and_match(const char *text, const sycldev_selection *devices);

__attribute__((noinline)) size_t parse_and_match(const char *text, const sycldev_selection *devices)
{
    sycldev_request *request = sycldev_request_parse(text, NULL);
    const size_t count = sycldev_selection_count(devices);
    size_t matches = 0;

    for (size_t i = 0; i < count; i++)
        matches += sycldev_request_matches(request, sycldev_selection_device(devices, i));
    sycldev_request_free(request);
    return matches;
}

int main(int argc, char **argv)
{
    sycldev_error error = {"usage: matching INVENTORY-JSON REQUEST"};
    sycldev_inventory *inventory = argc == 3 ? sycldev_inventory_from_json(argv[1], &error) : NULL;
    sycldev_selection *devices =
        inventory ? sycldev_inventory_select(inventory, NULL, &error) : NULL;

    if (!devices) {
        fprintf(stderr, "%s\n", error.text);
        return EXIT_FAILURE;
    }
    /* The next malloc would tidy up after the JSON parser, and be charged for it. */
    malloc_trim(0);
    sycldev_request_free(sycldev_request_parse("", NULL));
    printf("%zu/%zu\n", parse_and_match(argv[2], devices), sycldev_selection_count(devices));
    sycldev_selection_free(devices);
    sycldev_inventory_free(inventory);
    return EXIT_SUCCESS;
}
