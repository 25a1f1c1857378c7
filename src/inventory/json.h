/* SPDX-License-Identifier: BSD-3-Clause */
/* The inventory as a JSON document; doc/inventory-json.md describes it. */
#ifndef INVENTORY_JSON_H
#define INVENTORY_JSON_H

#include "inventory/inventory.h"

struct json_object;

enum {
    FIRST_INVENTORY_FORMAT = 1, /* it has the first aspects only */
    INVENTORY_FORMAT = 2,
    INVENTORY_JSON_MAX = 8 << 20, /* bytes */
};

/* For callers that add fields of their own. Release it with json_object_put. */
struct json_object *inventory_to_object(const struct sycldev_inventory *inventory);

#endif
