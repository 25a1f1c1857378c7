/* SPDX-License-Identifier: BSD-3-Clause */
#include "fuzz.h"

#include "node/features.h"

void fuzz_text(char *text)
{
    struct span addresses = features_addresses(text);
    char address[PCI_TEXT_MAX];
    sycldev_error error = {""};
    struct configured_devices configured;

    while (addresses_next(&addresses, address))
        fuzz_require(span_is_word(span_of(address), ":."));
    if (configured_devices_decode(&configured, text, &error) < 0) {
        fuzz_require_message(&error);
        return;
    }
    fuzz_use_inventory(configured.inventory);
    configured_devices_fini(&configured);
}
