/* SPDX-License-Identifier: BSD-3-Clause */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "cli/cli.h"
#include "config.h"
#include "version.h"

static const struct command *const commands[] = {
    &list_command,   &conf_command,   &nodes_command, &explain_command, &exec_command,
    &env_command,    &verify_command, &check_command, &cards_command,   &drain_command,
    &resume_command, &jobs_command,   &needs_command, &report_command,  &metrics_command,
};

static void print_usage(FILE *to)
{
    (void)fputs("Usage: sycl-gres SUBCOMMAND [OPTION]...\n"
                "Find SYCL devices, describe them to Slurm and bind tasks to them.\n\n",
                to);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        (void)fprintf(to, "  %-8s %s\n", commands[i]->name, commands[i]->summary);
    (void)fputs("\n'sycl-gres SUBCOMMAND --help' shows its options, and --version the release.\n"
                "A REQUEST looks like 'type=gpu;aspect=fp64' or gpu+fp64: see sycl-request(7).\n"
                "Exit status: 0 good, 1 no match or unhealthy, 2 bad usage or input.\n",
                to);
}

static enum status run_command(int argc, char **argv)
{
    const char *names[COUNT_OF(commands)];
    sycldev_error error;

    for (size_t i = 0; i < COUNT_OF(commands); i++)
        names[i] = commands[i]->name;

    const int index = word_parse(span_of(argv[0]), "subcommand", names, COUNT_OF(names), &error);
    if (index < 0)
        return cli_fail(STATUS_USAGE, "%s", error.text);

    struct invocation invocation = {.argc = argc, .argv = argv, .command = commands[index]};
    invocation.overrides = cli_need(calloc((size_t)argc, sizeof(*invocation.overrides)));
    const enum status status = invocation.command->run(&invocation);
    free(invocation.overrides);
    return status;
}

int main(int argc, char **argv)
{
    enum status status = STATUS_GOOD;

    if (argc < 2) {
        print_usage(stderr);
        return STATUS_USAGE;
    }
    if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0)
        print_usage(stdout);
    else if (strcmp(argv[1], "--version") == 0 || strcmp(argv[1], "-V") == 0)
        puts("sycl-gres (" PACKAGE_NAME ") " GIT_VERSION);
    else
        status = run_command(argc - 1, argv + 1);

    /* A line cut short by a full disk must not pass for a node's configuration. */
    if (fflush(stdout) != 0 || ferror(stdout) != 0)
        return cli_fail(STATUS_USAGE, "cannot write the output: %s", strerror(errno));
    return status;
}
