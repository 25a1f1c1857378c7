/* SPDX-License-Identifier: BSD-3-Clause */
/* What the subcommands of sycl-gres share. Each function here exits if memory runs out. */
#ifndef CLI_CLI_H
#define CLI_CLI_H

#include <getopt.h>

#include "request/request.h"
#include "slurm/client_config.h"
#include "util/json.h"

enum status {
    STATUS_GOOD = 0,
    STATUS_UNMET = 1, /* no match, a difference, or unhealthy */
    STATUS_USAGE = 2, /* bad usage or input */
};

/* One run of a subcommand. */
struct invocation {
    int argc; /* argv[0] is the subcommand */
    char **argv;
    const struct command *command;
    bool json;
    size_t override_count; /* the values of --set */
    char **overrides;
    struct client_config config;
    struct settings settings; /* plugstack.conf, then --set */
};

enum slurm_use {
    USES_LOCAL_FILES, /* it may run for each rank, so it asks neither DNS nor a controller */
    USES_CONFIG,      /* it may also fetch the files from a configless controller */
    USES_CONTROLLER,  /* it fails without one */
    USES_NOTHING,     /* not even the settings */
};

struct command {
    const char *name;
    const char *synopsis; /* "[REQUEST] [-v] [--visible]" */
    const char *summary;
    const char *help; /* a line for each option of its own, or NULL */
    enum slurm_use slurm_use;
    enum status (*run)(struct invocation *invocation);
};

extern const struct command list_command, conf_command, nodes_command, explain_command,
    exec_command, env_command, verify_command, check_command, cards_command, drain_command,
    resume_command, jobs_command, needs_command, report_command, metrics_command;

enum {
    OPTION_HELP = 'h',
    OPTION_JSON = 0x1000,
    OPTION_SET,
    OPTION_OWN, /* the first value free for a subcommand's long options */
};

/* COMMON_OPTIONS ends each subcommand's table of long options. */
/* clang-format off */
#define JSON_OPTION {"json", no_argument, NULL, OPTION_JSON}
#define COMMON_OPTIONS \
    {"help", no_argument, NULL, OPTION_HELP}, {"set", required_argument, NULL, OPTION_SET}, {0}
/* clang-format on */

/*
 * getopt_long for a subcommand: returns its next own option, or -1 with optind at the operands and
 * the settings complete. It handles the common options itself, and exits on --help or bad usage.
 */
int cli_next_option(struct invocation *invocation, const char *letters,
                    const struct option *options);
/* After the options: exits if there is an operand. */
void cli_refuse_operands(const struct invocation *invocation);
/* After the options: returns the one optional request, for the caller to free. Exits if it is bad.
 */
struct sycldev_request *cli_read_request(const struct invocation *invocation, enum request_use use);

/*
 * Discovers this node's devices, and selects the exclusions that apply to it. Returns an inventory
 * for the caller to free, or NULL.
 */
struct sycldev_inventory *cli_discover(struct settings *settings, bool visible_only,
                                       sycldev_error *error);

/* Print "sycl-gres: ..." on standard error. cli_fail returns status. cli_exit exits with 2. */
void cli_warn(const char *format, ...) __attribute__((format(printf, 1, 2)));
enum status cli_fail(enum status status, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void cli_exit(const char *format, ...) __attribute__((format(printf, 1, 2), noreturn));
/* Returns the result of an allocation, or exits if it is NULL. */
void *cli_need(void *pointer) __attribute__((returns_nonnull));

/* Prints a line. Text from users and drivers cannot drive the terminal through it. */
void cli_print_line(const char *format, ...) __attribute__((format(printf, 1, 2)));
/*
 * Prints a subcommand's result, and releases it. The text is made from the JSON document too, by
 * print_text, so that the two cannot disagree. With --json, print_text may be NULL.
 */
void cli_print_result(const struct invocation *invocation, struct json_object *result,
                      void (*print_text)(struct json_object *result));

#endif
