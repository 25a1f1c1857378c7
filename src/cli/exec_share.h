/* SPDX-License-Identifier: BSD-3-Clause */
/* What exec and env have in common: this process's share of the node, or of its job. */
#ifndef CLI_EXEC_SHARE_H
#define CLI_EXEC_SHARE_H

#include "binding/environment.h"
#include "cli/cli.h"

#define BIND_HELP "      --bind=BINDING   none, card or tile, optionally with ,mask and ,verbose\n"

enum {
    OPTION_BIND = OPTION_OWN,
    OPTION_SLOT,
    OPTION_LIST,
};

struct share_options {
    bool has_bind;
    struct bind_option bind;
    enum {
        SLOT_NONE,
        SLOT_AUTO,
        SLOT_NUMBER
    } slot;
    size_t slot_number;
    bool holds_slot;      /* until this process ends; the caller sets it */
    enum bind_grain list; /* BIND_NONE without --list */
};

/* Reads the options of the table. It exits if one is wrong. */
struct share_options exec_share_read_options(struct invocation *invocation,
                                             const struct option *table);

/* Both read the request. Any other status than 0 has been printed. */

/* Fills *changes with the variables of this process's share, or of its slot. */
enum status exec_share_find(struct invocation *invocation, const struct share_options *options,
                            struct environment *changes);
/* Adds the pieces of the share to a JSON array. */
enum status exec_share_list(struct invocation *invocation, const struct share_options *options,
                            struct json_object *array);

#endif
