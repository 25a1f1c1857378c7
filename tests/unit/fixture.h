/* SPDX-License-Identifier: BSD-3-Clause */
/* Inventories made in memory, for tests that need no driver. */
#ifndef TESTS_UNIT_FIXTURE_H
#define TESTS_UNIT_FIXTURE_H

#include "request/request.h"

/*
 * A finished, flat inventory of node "n1" from words such as "max1550 a770 cpu": max1550, max1100,
 * a770, b580, uhd770 (integrated), h200, mi250x, cpu, fpga (an emulator). Card i sits on bus
 * 0x10 + i, with the file /dev/dri/renderD(128 + i). Intel GPUs have both backends.
 */
struct sycldev_inventory *fixture_inventory(const char *models);
/* The same before inventory_finish, for a test to change first. */
struct sycldev_inventory *fixture_draft(const char *models);
/* The Features and Gres that `sycl-gres conf` gives such a node. */
struct fixture_node {
    char features[4096], gres[512];
};

void fixture_node(struct fixture_node *node, const char *models);
/* Parses a request that must be valid. */
struct sycldev_request *fixture_request(const char *text);

#endif
