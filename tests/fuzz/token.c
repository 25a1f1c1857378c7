/* SPDX-License-Identifier: BSD-3-Clause */
#include "fuzz.h"

#include "node/features.h"

void fuzz_text(char *text)
{
    sycldev_error error = {""};
    struct configured_devices configured;

    if (configured_devices_decode(&configured, text, &error) < 0) {
        fuzz_require_message(&error);
        return;
    }
    fuzz_use_inventory(configured.inventory);
    configured_devices_fini(&configured);
}
