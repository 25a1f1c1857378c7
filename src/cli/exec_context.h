/* SPDX-License-Identifier: BSD-3-Clause */
/* What exec, env and verify have in common: the node's devices, and this process's claim to them.
 */
#ifndef CLI_EXEC_CONTEXT_H
#define CLI_EXEC_CONTEXT_H

#include "binding/ancestry.h"
#include "binding/task_allocation.h"
#include "cli/cli.h"

/* Start from {.settings = ...}, and end with claim_clear. */
struct claim {
    const struct settings *settings;
    struct ancestry ancestry;
    bool has_receipt;
    struct receipt receipt;
    struct sycldev_inventory *inventory;
    struct offer offer;
    struct step step;
    struct silicon part; /* the most that this process may have */
    char user_selector[TEXT_MAX], user_hierarchy[TEXT_MAX];
    sycldev_error error;
};

/* Finds the receipt of this process's job, step and node. It fails in a job that has none. */
int claim_find_receipt(struct claim *claim);
/* Takes the receipt of exec or env in its place, if they have narrowed this very share. */
void claim_follow_command(struct claim *claim);
/* Discovers the devices, and describes the step but for its grant. */
int claim_discover(struct claim *claim, const struct sycldev_request *request);
/* Sets the grant and the part: the receipt's, or without one the whole node. */
int claim_read_grant(struct claim *claim);
void claim_clear(struct claim *claim);

#endif
