/* SPDX-License-Identifier: BSD-3-Clause */
/* A thread in slurmd that restores a tile's clock as soon as the slurmstepd that set it dies. */
#ifndef USAGE_FREQUENCY_WATCHER_H
#define USAGE_FREQUENCY_WATCHER_H

/* Does nothing if this process has the thread. If it fails, the next step on a tile restores it. */
void frequency_watcher_start(const char *spool, void (*log_error)(const char *message));
void frequency_watcher_stop(void);

#endif
