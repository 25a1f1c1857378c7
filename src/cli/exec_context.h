/* SPDX-License-Identifier: BSD-3-Clause */
/* For exec, env and verify: the node's devices, and which of them this process may use. */
#ifndef CLI_EXEC_CONTEXT_H
#define CLI_EXEC_CONTEXT_H

#include "binding/ancestry.h"
#include "binding/task_allocation.h"
#include "cli/cli.h"

/* Start from {.settings = ...}, call the functions in their order here, and end with _fini. */
struct exec_context {
    struct settings *settings;
    struct ancestry ancestry;
    bool has_task_allocation;
    struct task_allocation task_allocation;
    struct sycldev_inventory *inventory;
    struct gres_devices gres_devices;
    struct step step;
    struct tile_set usable_gres; /* the most that this process may have */
    char user_selector[TEXT_MAX], user_hierarchy[TEXT_MAX];
    sycldev_error error;
};

/* Each int is 0, or -1 with context->error set. */

/* Finds what the plugins recorded for this process's task. It fails in a job that has no record. */
int exec_context_find_task_allocation(struct exec_context *context);
/* If exec or env has narrowed this task's share, takes what they recorded instead, and says so. */
bool exec_context_follow_command(struct exec_context *context);
/* Discovers the devices, and fills in the step except for its allocation. */
int exec_context_discover(struct exec_context *context, const struct sycldev_request *request);
/* Sets the step's allocation and usable_gres: those of the task, or else the whole node. */
int exec_context_read_allocation(struct exec_context *context);
void exec_context_fini(struct exec_context *context);

#endif
