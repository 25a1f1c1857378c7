/* SPDX-License-Identifier: BSD-3-Clause */
#include "cli/cli.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "config/slurm_conf.h"
#include "node/gres_devices.h"
#include "util/json.h"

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

void *cli_need(void *pointer)
{
    if (!pointer)
        exit(cli_fail(STATUS_USAGE, "out of memory"));
    return pointer;
}

enum status cli_print_json(struct json_object *document)
{
    const char *text = json_write(document);
    const enum status status = text ? STATUS_GOOD : cli_fail(STATUS_USAGE, "out of memory");

    if (text)
        puts(text);
    json_object_put(document);
    return status;
}

static void print_help(const struct command *command, const struct option *options)
{
    printf("Usage: sycl-gres %s %s\n%c%s.\n\n%s", command->name, command->synopsis,
           toupper(command->summary[0]), command->summary + 1, command->help ? command->help : "");
    for (; options->name; options++)
        if (options->val == OPTION_JSON)
            puts("      --json           print JSON");
    puts("      --set KEY=VALUE  override a setting of plugstack.conf; may repeat\n"
         "  -h, --help           show this help");
}

static void load_settings(struct invocation *invocation)
{
    struct settings *settings = &invocation->settings;
    char path[PATH_MAX];
    sycldev_error error;

    settings_init(settings);
    if (slurm_conf_plugstack(path, &error) < 0 || settings_read(settings, path, &error) < 0 ||
        settings_apply_words(settings, invocation->override_count, invocation->overrides, &error) <
            0 ||
        excludes_check(settings, &error) < 0)
        exit(cli_fail(STATUS_USAGE, "%s", error.text));
}

static void add_override(struct invocation *invocation, char *word)
{
    struct settings trial;
    sycldev_error error;

    settings_init(&trial);
    if (settings_apply(&trial, word, &error) < 0)
        exit(cli_fail(STATUS_USAGE, "%s", error.text));
    invocation->overrides[invocation->override_count++] = word;
}

int cli_next_option(struct invocation *invocation, const char *letters,
                    const struct option *options)
{
    char all_letters[32] = "";

    /* getopt starts its messages with argv[0]. */
    char *const name = invocation->argv[0];
    char program[32] = "";
    text_append(program, sizeof(program), "sycl-gres %s", invocation->command->name);
    text_append(all_letters, sizeof(all_letters), "%sh", letters);

    for (;;) {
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
            add_override(invocation, optarg);
            break;
        case '?':
            exit(cli_fail(STATUS_USAGE, "try '%s --help'", program));
        case -1:
            load_settings(invocation);
            return -1;
        default:
            return option;
        }
    }
}
