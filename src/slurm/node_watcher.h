/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The select wrapper's one thread. No hook runs after a node has registered, so it looks at the
 * nodes every few seconds, and keeps their reports in a file of StateSaveLocation. It holds none of
 * Slurm's locks while it reads or writes that file.
 */
#ifndef SLURM_NODE_WATCHER_H
#define SLURM_NODE_WATCHER_H

#include "slurm/node_records.h"

/*
 * Starts the thread unless it runs, and has it read the file if another controller has written it.
 * Call it under Slurm's locks and the records' own. Returns 0 or -1.
 */
int node_watcher_start(struct node_records *records, sycldev_error *error);
/* Waits for the thread to end. Call it without any lock. */
void node_watcher_stop(void);

#endif
