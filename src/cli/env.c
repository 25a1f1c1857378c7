/* SPDX-License-Identifier: BSD-3-Clause */
#include <stdio.h>

#include "cli/exec_share.h"
#include "util/json.h"

static void print_for_shell(const struct variable *variable)
{
    if (variable->value == NULL) {
        printf("unset %s\n", variable->name);
        return;
    }
    printf("export %s='", variable->name);
    for (const char *at = variable->value; *at != '\0'; at++) {
        if (*at == '\'')
            fputs("'\\''", stdout);
        else
            putchar(*at);
    }
    puts("'");
}

static enum status print_json(const struct environment *changes)
{
    struct json_object *document = cli_need(json_object_new_object());

    for (size_t index = 0; index < changes->count; index++) {
        const struct variable *variable = &changes->variables[index];

        if (variable->value != NULL)
            json_put_text(document, variable->name, variable->value);
        else
            json_put_null(document, variable->name);
    }
    return cli_print_json(document);
}

static enum status run(struct invocation *invocation)
{
    static const struct option options[] = {
        {"bind", required_argument, NULL, OPTION_BIND},
        JSON_OPTION,
        COMMON_OPTIONS,
    };
    struct environment changes;
    const enum status status = find_own_share(invocation, options, &changes);

    if (status != STATUS_GOOD)
        return status;
    if (invocation->json)
        return print_json(&changes);
    for (size_t index = 0; index < changes.count; index++)
        print_for_shell(&changes.variables[index]);
    return STATUS_GOOD;
}

const struct command env_command = {
    .name = "env",
    .synopsis = "[--bind=BINDING] [REQUEST] [--json]",
    .summary = "print the variables that exec would set, for a shell to eval",
    .help = BIND_HELP,
    .run = run,
};
