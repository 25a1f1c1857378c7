/* SPDX-License-Identifier: BSD-3-Clause */
#include "fuzz.h"

#include "inventory/json.h"
#include "util/file.h"

void fuzz_text(char *text)
{
    static struct sycldev_inventory *inventory;
    sycldev_error error = {""};

    if (!inventory) {
        char *json =
            file_read(SOURCE_DIR "/tests/stored/1.0/inventory.json", INVENTORY_JSON_MAX, NULL);
        inventory = sycldev_inventory_from_json(json, NULL);
        free(json);
        fuzz_require(inventory != NULL);
    }

    struct sycldev_request *request = sycldev_request_parse(text, &error);
    if (!request) {
        fuzz_require_message(&error);
        return;
    }

    struct sycldev_request *again = sycldev_request_parse(request_text(request), NULL);
    fuzz_require(again && strcmp(request_text(again), request_text(request)) == 0);
    fuzz_match(request, inventory);
    sycldev_request_free(again);
    sycldev_request_free(request);
}
