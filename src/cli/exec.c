/* SPDX-License-Identifier: BSD-3-Clause */
/* sycl-gres exec: runs a command on its share of the devices. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/exec_share.h"

static enum status run(struct invocation *invocation)
{
    static const struct option options[] = {
        {"bind", required_argument, NULL, OPTION_BIND},
        {"slot", required_argument, NULL, OPTION_SLOT},
        COMMON_OPTIONS,
    };
    struct environment changes;
    int dashes = 1;

    while (dashes < invocation->argc && strcmp(invocation->argv[dashes], "--") != 0)
        dashes++;
    char **command = dashes + 1 < invocation->argc ? &invocation->argv[dashes + 1] : NULL;
    invocation->argc = dashes;
    if (command == NULL) {
        /* For --help. The plus sign makes getopt stop at the first word that is not an option. */
        while (cli_next_option(invocation, "+", options) != -1)
            continue;
        return cli_fail(STATUS_USAGE, "exec needs a command after \"--\"");
    }

    struct share_options share_options = exec_share_read_options(invocation, options);
    share_options.holds_slot = true;
    const enum status status = exec_share_find(invocation, &share_options, &changes);
    if (status != STATUS_GOOD)
        return status;
    for (size_t i = 0; i < changes.count; i++) {
        const struct variable *variable = &changes.variables[i];

        if (variable->value == NULL)
            unsetenv(variable->name);
        else if (setenv(variable->name, variable->value, true) < 0)
            return cli_fail(STATUS_UNMET, "cannot set %s: %s", variable->name, strerror(errno));
    }
    execvp(command[0], command);
    return cli_fail(STATUS_USAGE, "cannot run %s: %s", command[0], strerror(errno));
}

const struct command exec_command = {
    .name = "exec",
    .synopsis = "[--bind=BINDING] [--slot=auto|N] [REQUEST] -- COMMAND...",
    .summary = "run a command on its share of the matching devices",
    .help = BIND_HELP
    "      --slot=auto|N    take one tile or card of the share: a free one, or number N from 0\n",
    .run = run,
};
