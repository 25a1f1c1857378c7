/* SPDX-License-Identifier: BSD-3-Clause */
/* sycl-gres conf: the Gres and Features that slurm.conf should give nodes. */
#include <stdlib.h>
#include <string.h>

#include "cli/cli.h"
#include "cli/conf.h"
#include "cli/node_line.h"
#include "config/hosts.h"
#include "discovery/discovery.h"
#include "inventory/json.h"
#include "node/gres_mode.h"
#include "util/file.h"
#include "util/json.h"

enum {
    OPTION_DIFF = OPTION_OWN
};

static enum status worse(enum status a, enum status b)
{
    return a > b ? a : b;
}

static enum status describe(struct conf_entry *entry, const struct sycldev_inventory *inventory,
                            const struct settings *settings)
{
    struct node_line line;
    sycldev_error error;

    if (node_line_build(&line, inventory, settings, &error) < 0) {
        node_line_fini(&line);
        return cli_fail(STATUS_USAGE, "%s: %s", entry->source, error.text);
    }

    const struct span addresses = features_addresses(line.features);
    entry->name = cli_need(strdup(inventory->node));
    entry->gres = line.gres;
    entry->features = line.features;
    entry->addresses = cli_need(strndup(addresses.start, addresses.length));
    if (addresses.length)
        line.features[addresses.start - line.features - 1] = '\0';

    for (size_t i = 0; i < inventory->warning_count; i++)
        cli_warn("%s: %s", entry->source, inventory->warnings[i].text);
    for (size_t i = 0; i < inventory->card_count; i++)
        if (line.is_site_gpu[i] && gres_mode(settings)->defines_gres)
            cli_warn("%s: %s is left out, since gres.conf offers it as a gpu; the setting gres=gpu "
                     "serves such cards",
                     entry->source, inventory->cards[i].file);
    if (inventory->incomplete)
        return cli_fail(STATUS_UNMET, "%s: a probe failed, so its line may lack devices",
                        entry->source);
    return STATUS_GOOD;
}

static enum status describe_this_node(struct conf_entry *entry, const struct settings *settings)
{
    const struct discovery_options options = {.hierarchy = settings->hierarchy,
                                              .timeout = settings->probe_timeout};
    sycldev_error error;

    struct sycldev_inventory *inventory = discover(&options, &error);
    if (!inventory)
        return cli_fail(STATUS_USAGE, "%s", error.text);
    entry->source = "this node";

    const enum status status = describe(entry, inventory, settings);
    sycldev_inventory_free(inventory);
    return status;
}

static enum status describe_file(struct conf_entry *entry, const char *path,
                                 const struct settings *settings)
{
    sycldev_error error;
    enum status status = STATUS_USAGE;

    char *text =
        file_read(strcmp(path, "-") == 0 ? "/dev/stdin" : path, INVENTORY_JSON_MAX, &error);
    if (!text)
        return cli_fail(STATUS_USAGE, "%s", error.text);
    entry->source = path;

    struct sycldev_inventory *inventory = sycldev_inventory_from_json(text, &error);
    if (!inventory)
        cli_warn("%s: %s", path, error.text);
    else if (inventory->visible_only)
        cli_warn("%s: saved with --visible, so it may not hold the whole node", path);
    else if (!span_is_word(span_of(inventory->node), "._-"))
        cli_warn("%s: \"%s\" is no name for a node", path, inventory->node);
    else
        status = describe(entry, inventory, settings);
    sycldev_inventory_free(inventory);
    free(text);
    return status;
}

static int compare_lines(const struct conf_entry *a, const struct conf_entry *b)
{
    const int order = strcmp(a->gres, b->gres);
    return order ? order : strcmp(a->features, b->features);
}

static int by_name(const void *left, const void *right)
{
    const struct conf_entry *a = left;
    const struct conf_entry *b = right;
    const int order = natural_compare(span_of(a->name), span_of(b->name));
    return order ? order : strcmp(a->name, b->name);
}

/* Sorts the entries by name, and marks the repeats of a node as done. */
static enum status drop_repeats(struct conf_entry *entries, size_t count)
{
    qsort(entries, count, sizeof(*entries), by_name);
    for (size_t i = 1; i < count; i++) {
        entries[i].done = strcmp(entries[i].name, entries[i - 1].name) == 0;
        if (entries[i].done && compare_lines(&entries[i], &entries[i - 1]) != 0)
            return cli_fail(STATUS_USAGE, "%s and %s both describe node %s, and they differ",
                            entries[i - 1].source, entries[i].source, entries[i].name);
    }
    return STATUS_GOOD;
}

static void print_line(const char *names, const struct conf_entry *entry, const char *addresses)
{
    const char *gap = "";

    if (names) {
        printf("NodeName=%s", names);
        gap = " ";
    }
    if (entry->gres[0]) {
        printf("%sGres=%s", gap, entry->gres);
        gap = " ";
    }
    if (entry->features[0])
        printf("%sFeatures=%s%s%s", gap, entry->features, addresses[0] ? "," : "", addresses);
    putchar('\n');
}

static void put_line(struct json_object *lines, const char *names, const struct conf_entry *entry,
                     const char *addresses)
{
    struct json_object *line = json_put_object(lines, NULL);
    struct span rest = span_of(entry->features);

    json_put_text(line, "nodes", names);
    json_put_text(line, "gres", entry->gres);

    struct json_object *features = json_put_array(line, "features");
    for (struct span feature; span_next(&rest, ',', &feature) && feature.length;)
        json_put_span(features, NULL, feature);
    if (addresses[0])
        json_put_text(features, NULL, addresses);
}

/* Folds the names of the nodes that share the first one's line, and marks them done. */
static char *fold_alike(struct conf_entry *entries, size_t count, const char **addresses)
{
    const char **names = cli_need(calloc(count, sizeof(*names)));
    size_t alike = 0;

    *addresses = entries[0].addresses;
    for (size_t i = 0; i < count; i++) {
        if (entries[i].done || compare_lines(&entries[0], &entries[i]) != 0)
            continue;
        entries[i].done = true;
        names[alike++] = entries[i].name;
        /* Addresses only improve one message, which is not worth a line for each node. */
        if (strcmp(entries[i].addresses, *addresses) != 0)
            *addresses = "";
    }

    char *folded = cli_need(hosts_fold(names, alike));
    free(names);
    return folded;
}

static enum status print_lines(struct conf_entry *entries, size_t count, bool named, bool json)
{
    struct json_object *root = cli_need(json_object_new_object());
    struct json_object *lines = json_put_array(root, "lines");

    for (size_t i = 0; i < count; i++) {
        if (entries[i].done)
            continue;

        const char *addresses = "";
        char *names = fold_alike(entries + i, count - i, &addresses);
        if (json)
            put_line(lines, names, &entries[i], addresses);
        else
            print_line(named ? names : NULL, &entries[i], addresses);
        free(names);
    }
    if (json)
        return cli_print_json(root);
    json_object_put(root);
    return STATUS_GOOD;
}

static enum status run(struct invocation *invocation)
{
    static const struct option options[] = {
        {"diff", no_argument, NULL, OPTION_DIFF}, JSON_OPTION, COMMON_OPTIONS};
    bool diff = false;

    while (cli_next_option(invocation, "", options) == OPTION_DIFF)
        diff = true;

    char **files = invocation->argv + optind;
    const size_t file_count = (size_t)(invocation->argc - optind);
    const size_t count = file_count ? file_count : 1;
    struct conf_entry *entries = cli_need(calloc(count, sizeof(*entries)));
    enum status status =
        file_count ? STATUS_GOOD : describe_this_node(entries, &invocation->settings);

    for (size_t i = 0; i < file_count; i++)
        status = worse(status, describe_file(&entries[i], files[i], &invocation->settings));
    if (status != STATUS_USAGE)
        status = worse(status, drop_repeats(entries, count));
    if (status != STATUS_USAGE)
        status =
            worse(status, diff ? conf_diff(entries, count, invocation->json)
                               : print_lines(entries, count, file_count > 0, invocation->json));
    for (size_t i = 0; i < count; i++) {
        free(entries[i].name);
        free(entries[i].gres);
        free(entries[i].features);
        free(entries[i].addresses);
    }
    free(entries);
    return status;
}

const struct command conf_command = {
    .name = "conf",
    .synopsis = "[FILE...] [--diff]",
    .summary = "print the Gres and Features for slurm.conf",
    .help = "  FILE                 saved output of 'list --json', in place of this node\n"
            "      --diff           compare with the controller's records\n",
    .run = run,
};
