/* SPDX-License-Identifier: BSD-3-Clause */
/* What exec, env and verify have in common: the node's devices, and this process's claim to them.
 */
#ifndef CLI_EXEC_CONTEXT_H
#define CLI_EXEC_CONTEXT_H

#include "binding/ancestry.h"
#include "binding/task_allocation.h"
#include "cli/cli.h"

/* Start from {.settings = ...}, and end with claim_clear. */
struct exec_context {
    struct settings *settings;
    struct ancestry ancestry;
    bool has_task_allocation;
    struct task_allocation task_allocation;
    struct sycldev_inventory *inventory;
    struct gres_devices gres_devices;
    struct step step;
    struct tile_set part; /* the most that this process may have */
    char user_selector[TEXT_MAX], user_hierarchy[TEXT_MAX];
    sycldev_error error;
};

/* Finds the receipt of this process's job, step and node. It fails in a job that has none. */
int exec_context_find_task_allocation(struct exec_context *context);
/* Takes the receipt of exec or env in its place, if they have narrowed this very share. */
void exec_context_follow_command(struct exec_context *context);
/* Discovers the devices, and describes the step but for its grant. */
int exec_context_discover(struct exec_context *context, const struct sycldev_request *request);
/* Sets the grant and the part: the receipt's, or without one the whole node. */
int exec_context_read_allocation(struct exec_context *context);
void exec_context_fini(struct exec_context *context);

#endif
