/* SPDX-License-Identifier: BSD-3-Clause */
/* /proc/PID/fdinfo/FD of a render node, as Linux's drm-usage-stats.rst describes it. */
#ifndef USAGE_FDINFO_H
#define USAGE_FDINFO_H

#include "usage/reading.h"

enum {
    FDINFO_MAX = 16384
};

/*
 * Sets the id, busy, clock and memory of *client, with ABSENT for what the text lacks. Returns
 * whether it names a client. A process can put text of its own into the file.
 */
bool fdinfo_parse(struct client *client, struct span text);

#endif
