/* SPDX-License-Identifier: BSD-3-Clause */
/* What the subcommands of sycl-gres share. */
#ifndef CLI_CLI_H
#define CLI_CLI_H

#include <getopt.h>

#include "config/settings.h"

struct json_object;

enum status {
    STATUS_GOOD = 0,
    STATUS_UNMET = 1, /* no match, or unhealthy */
    STATUS_USAGE = 2, /* bad usage or input */
};

struct invocation {
    int argc; /* argv[0] is the subcommand */
    char **argv;
    const struct command *command;
    struct settings settings; /* plugstack.conf, then --set */
    bool json;
    size_t override_count; /* the values of --set */
    char **overrides;
};

struct command {
    const char *name;
    const char *synopsis; /* "[REQUEST] [-v] [--visible]" */
    const char *summary;
    const char *help; /* a line for each option of its own */
    enum status (*run)(struct invocation *invocation);
};

extern const struct command list_command, conf_command, nodes_command, explain_command,
    exec_command, env_command, verify_command, check_command;

enum {
    OPTION_HELP = 'h',
    OPTION_JSON = 0x1000,
    OPTION_SET,
    OPTION_OWN, /* the first value free for a subcommand's long options */
};

/* Ends each subcommand's table of long options; one that lists something has JSON_OPTION too. */
/* clang-format off */
#define JSON_OPTION {"json", no_argument, NULL, OPTION_JSON}
#define COMMON_OPTIONS \
    {"help", no_argument, NULL, OPTION_HELP}, {"set", required_argument, NULL, OPTION_SET}, {0}
/* clang-format on */

/*
 * getopt_long for a subcommand: returns its next own option, or -1 with optind at the operands and
 * the settings complete. It serves the common options itself, and exits on --help or bad usage.
 */
int cli_next_option(struct invocation *invocation, const char *letters,
                    const struct option *options);

/* Print "sycl-gres: ..." on standard error. cli_fail returns its status. */
void cli_warn(const char *format, ...) __attribute__((format(printf, 1, 2)));
enum status cli_fail(enum status status, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
/* Returns the result of an allocation, or exits if it is NULL. */
void *cli_need(void *pointer) __attribute__((returns_nonnull));
/* Prints the document and releases it. NULL stands for a lack of memory. */
enum status cli_print_json(struct json_object *document);

#endif
