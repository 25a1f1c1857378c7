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

static void print_selectors(struct json_object *result)
{
    JSON_FOR_EACH (piece, result, "slots")
        puts(json_text(piece, "selector"));
}

static enum status list(struct invocation *invocation, const struct share_options *options)
{
    if (options->has_bind || options->slot != SLOT_NONE)
        cli_exit("--list goes with neither --bind nor --slot");

    struct json_object *result = json_object_new_object();
    const enum status status =
        exec_share_list(invocation, options, cli_need(json_put_array(result, "slots")));

    if (status == STATUS_GOOD)
        cli_print_result(invocation, result, print_selectors);
    else
        json_object_put(result);
    return status;
}

static enum status run(struct invocation *invocation)
{
    static const struct option options[] = {
        {"bind", required_argument, NULL, OPTION_BIND},
        {"slot", required_argument, NULL, OPTION_SLOT},
        {"list", required_argument, NULL, OPTION_LIST},
        JSON_OPTION,
        COMMON_OPTIONS,
    };
    const struct share_options share_options = exec_share_read_options(invocation, options);
    struct environment changes;

    if (share_options.list != BIND_NONE)
        return list(invocation, &share_options);
    if (share_options.slot == SLOT_AUTO)
        cli_exit("env runs no command that could hold a slot: use exec --slot=auto");

    const enum status status = exec_share_find(invocation, &share_options, &changes);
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
    .synopsis = "[--bind=BINDING] [--slot=N] [--list=tile|card] [REQUEST] [--json]",
    .summary = "print the variables that exec would set, for a shell to eval",
    .help = BIND_HELP
    "      --slot=N         for one tile or card of the share, counted from 0\n"
    "      --list=tile|card print only a selector for each tile or card of the share\n",
    .run = run,
};
