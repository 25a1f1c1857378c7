/* SPDX-License-Identifier: BSD-3-Clause */
#include "cli/cli.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdlib.h>

#include "discovery/discovery.h"
#include "slurm/site_settings.h"

static void __attribute__((format(printf, 1, 0))) report(const char *format, va_list arguments)
{
    char line[2 * sizeof(sycldev_error)];

    (void)vsnprintf(line, sizeof(line), format, arguments);
    text_make_printable(line);
    (void)fflush(stdout);
    (void)fprintf(stderr, "sycl-gres: %s\n", line);
}

void cli_warn(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    report(format, arguments);
    va_end(arguments);
}

enum status cli_fail(enum status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    report(format, arguments);
    va_end(arguments);
    return status;
}

void cli_exit(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    report(format, arguments);
    va_end(arguments);
    exit(STATUS_USAGE);
}

void *cli_need(void *pointer)
{
    if (pointer == NULL)
        cli_exit("out of memory");
    return pointer;
}

void cli_print_line(const char *format, ...)
{
    char *line = NULL;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&line, format, arguments);
    va_end(arguments);

    text_make_printable(cli_need(length < 0 ? NULL : line));
    puts(line);
    free(line);
}

void cli_print_result(const struct invocation *invocation, struct json_object *result,
                      void (*print_text)(struct json_object *result))
{
    const char *json = json_write(result);

    if (json == NULL)
        cli_exit("out of memory");
    if (invocation->json)
        puts(json);
    else
        print_text(result);
    json_object_put(result);
}

static void print_help(const struct command *command, const struct option *options)
{
    printf("Usage: sycl-gres %s %s\n%c%s.\n\n%s", command->name, command->synopsis,
           toupper(command->summary[0]), command->summary + 1, text_or_empty(command->help));
    for (; options->name != NULL; options++)
        if (options->val == OPTION_JSON)
            puts("      --json           print JSON");
    if (command->slurm_use != USES_NOTHING)
        puts("      --set KEY=VALUE  override a setting of plugstack.conf; may be repeated");
    puts("  -h, --help           show this help");
}

/* The user can mend a mistake in --set, unlike one of the site's. */
static void apply_overrides(struct invocation *invocation)
{
    struct settings *settings = &invocation->settings;
    const sycldev_error site_mistake = settings->mistake;

    if (invocation->override_count == 0)
        return;
    settings->mistake.text[0] = '\0';
    for (size_t i = 0; i < invocation->override_count; i++)
        (void)settings_apply(settings, invocation->overrides[i], NULL);
    if (site_settings_check(settings, NULL) < 0)
        cli_exit("%s", settings->mistake.text);
    settings->mistake = site_mistake;
}

static void load_settings(struct invocation *invocation)
{
    const enum slurm_use use = invocation->command->slurm_use;
    struct client_config *config = &invocation->config;
    struct settings *settings = &invocation->settings;
    sycldev_error error;

    if (client_config_read(config, settings, use != USES_LOCAL_FILES, &error) < 0)
        cli_exit("%s", error.text);
    (void)site_settings_check(settings, NULL);
    apply_overrides(invocation);
    /* To check, a mistake is a finding. */
    if (settings_have_mistake(settings) && invocation->command != &check_command) {
        if (invocation->command == &conf_command ||
            site_settings_check_counting(settings, NULL) < 0)
            cli_exit("%s", settings->mistake.text);
        cli_warn("%s", settings->mistake.text);
    }

    if (use != USES_CONTROLLER &&
        (config->state == CONFIG_MISSING || config->state == CONFIG_INVALID))
        cli_warn("%s; using %s", config->problem.text,
                 settings->spank_plugin[0] != '\0' ? "the plugstack.conf in that directory"
                                                   : "the default settings");
}

int cli_next_option(struct invocation *invocation, const char *letters,
                    const struct option *options)
{
    char *const name = invocation->argv[0];
    char program[WORD_MAX] = "", all_letters[WORD_MAX] = "";

    text_append(program, sizeof(program), "sycl-gres %s", invocation->command->name);
    text_append(all_letters, sizeof(all_letters), "%sh", letters);
    for (;;) {
        /* getopt starts its messages with argv[0]. */
        invocation->argv[0] = program;
        const int option =
            getopt_long(invocation->argc, invocation->argv, all_letters, options, NULL);
        invocation->argv[0] = name;

        switch (option) {
        case OPTION_HELP:
            print_help(invocation->command, options);
            exit(STATUS_GOOD);
        case OPTION_JSON:
            invocation->json = true;
            break;
        case OPTION_SET:
            invocation->overrides[invocation->override_count++] = optarg;
            break;
        case '?':
            cli_exit("try '%s --help'", program);
        case -1:
            if (invocation->command->slurm_use != USES_NOTHING)
                load_settings(invocation);
            return -1;
        default:
            return option;
        }
    }
}

void cli_refuse_operands(const struct invocation *invocation)
{
    if (optind < invocation->argc)
        cli_exit("%s takes no argument, but got \"%s\"", invocation->command->name,
                 invocation->argv[optind]);
}

struct sycldev_request *cli_read_request(const struct invocation *invocation, enum request_use use)
{
    const char *text = optind < invocation->argc ? invocation->argv[optind] : NULL;
    sycldev_error error;

    if (invocation->argc - optind > 1)
        cli_exit("%s takes one request: join the terms with ';' and quote them",
                 invocation->command->name);

    struct sycldev_request *request = request_parse(text, use, &error);
    if (request == NULL)
        cli_exit("%s", error.text);
    return request;
}

struct sycldev_inventory *cli_discover(struct settings *settings, bool visible_only,
                                       sycldev_error *error)
{
    const struct discovery_options options = {
        .visible_only = visible_only,
        .hierarchy = settings->hierarchy,
        .timeout = settings->probe_timeout,
    };
    struct sycldev_inventory *inventory = discover(&options, error);

    if (inventory != NULL)
        site_settings_select_node(settings, inventory->node);
    return inventory;
}
