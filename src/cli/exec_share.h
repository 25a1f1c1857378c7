/* SPDX-License-Identifier: BSD-3-Clause */
/* What exec and env have in common: this process's share of the node, or of its job. */
#ifndef CLI_EXEC_SHARE_H
#define CLI_EXEC_SHARE_H

#include "binding/environment.h"
#include "cli/cli.h"

#define BIND_HELP "      --bind=BINDING   none, card or tile, optionally with ,mask and ,verbose\n"

enum {
    OPTION_BIND = OPTION_OWN,
};

/* Reads the options and the request, and fills *changes. Any other status than 0 has been printed.
 */
enum status exec_share_find(struct invocation *invocation, const struct option *options,
                            struct environment *changes);

#endif
