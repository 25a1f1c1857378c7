/* SPDX-License-Identifier: BSD-3-Clause */
#ifndef CLI_CONF_H
#define CLI_CONF_H

#include "cli/cli.h"

/* One node's line for slurm.conf. */
struct conf_entry {
    const char *source;
    char *name;
    char *gres;
    char *features; /* without the addresses */
    char *addresses;
    bool done; /* printed already, or a repeat */
};

/* Prints what the controller's records lack, and what they have too much. */
enum status conf_diff(const struct conf_entry *entries, size_t count, bool json);

#endif
