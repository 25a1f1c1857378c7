/* SPDX-License-Identifier: BSD-3-Clause */
/* sycl-gres env: prints the variables that exec would set. */
#include "cli/exec_share.h"

static void print_export(const char *name, const char *value)
{
    printf("export %s='", name);
    for (const char *at = value; *at != '\0'; at++) {
        if (*at == '\'')
            fputs("'\\''", stdout);
        else
            putchar(*at);
    }
    puts("'");
}

static void print_for_shell(struct json_object *result)
{
    struct json_object_iter variable;

    json_object_object_foreachC (result, variable) {
        if (variable.val != NULL)
            print_export(variable.key, json_object_get_string(variable.val));
        else
            printf("unset %s\n", variable.key);
    }
}

static enum status run(struct invocation *invocation)
{
    static const struct option options[] = {
        {"bind", required_argument, NULL, OPTION_BIND},
        JSON_OPTION,
        COMMON_OPTIONS,
    };
    struct environment changes;
    const enum status status = exec_share_find(invocation, options, &changes);

    if (status != STATUS_GOOD)
        return status;
    struct json_object *result = json_object_new_object();

    for (size_t i = 0; i < changes.count; i++) {
        const struct variable *variable = &changes.variables[i];

        if (variable->value != NULL)
            json_put_text(result, variable->name, variable->value);
        else
            json_put_null(result, variable->name);
    }
    cli_print_result(invocation, result, print_for_shell);
    return STATUS_GOOD;
}

const struct command env_command = {
    .name = "env",
    .synopsis = "[--bind=BINDING] [REQUEST] [--json]",
    .summary = "print the variables that exec would set, for a shell to eval",
    .help = BIND_HELP,
    .run = run,
};
