/* SPDX-License-Identifier: BSD-3-Clause */
/* For --slot and --list: the tiles or cards of this process's share, one by one. */
#ifndef CLI_PIECES_H
#define CLI_PIECES_H

#include "cli/exec_context.h"

/* Returns them in PCI order, for the caller to free, or NULL with context->error if there is none.
 */
struct tile_set *pieces_find(struct exec_context *context, const struct binding *binding,
                             size_t *count);

/*
 * Adds each piece to a JSON array, with the selector that shows it if nothing else in this
 * environment changes. Returns 0, or -1 with context->error if there are no such selectors.
 */
int pieces_list(struct exec_context *context, struct json_object *array);

#endif
