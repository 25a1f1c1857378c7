/* SPDX-License-Identifier: BSD-3-Clause */
#include "fuzz.h"

void fuzz_text(char *text)
{
    sycldev_error error = {""};
    struct sycldev_inventory *inventory = sycldev_inventory_from_json(text, &error);

    if (inventory)
        fuzz_use_inventory(inventory);
    else
        fuzz_require_message(&error);
    sycldev_inventory_free(inventory);
}
