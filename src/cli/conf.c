/* SPDX-License-Identifier: BSD-3-Clause */
/* sycl-gres conf: the Gres and Features that slurm.conf should give nodes. */
#include <stdlib.h>
#include <string.h>

#include "cli/card_problems.h"
#include "cli/node_line.h"
#include "inventory/json.h"
#include "node/gres_mode.h"
#include "slurm/controller.h"
#include "slurm/host_list.h"
#include "slurm/site_settings.h"
#include "util/file.h"

enum {
    OPTION_DIFF = OPTION_OWN,
    OPTION_TOKENS,
};

struct conf_node {
    const char *source; /* for messages: a file's name, or "this node" */
    char *name;
    char *gres;
    char *features;     /* as they are printed */
    char *all_features; /* with the tokens */
    bool wants_tokens;
    bool done; /* printed already, or a repeat */
};

static enum status worse(enum status a, enum status b)
{
    return a > b ? a : b;
}

/* The tokens come after the words. */
static char *words_of(const char *features)
{
    struct span rest = span_of(features), words = {features, 0};

    for (struct span feature; span_next(&rest, ',', &feature) && !feature_is_token(feature);)
        words.length = (size_t)(feature.start - features) + feature.length;
    return strndup(words.start, words.length);
}

static void warn_of_cards(const char *source, const struct sycldev_inventory *inventory,
                          const struct node_line *line, const struct settings *settings)
{
    sycldev_error problem;

    for (size_t i = 0; i < inventory->card_count; i++) {
        const char *remedy = card_problem(i, inventory, NULL, &problem);

        if (remedy != NULL && !line->gres_devices.excluded[i])
            cli_warn("%s: %s: %s", source, problem.text, remedy);
    }
    for (size_t i = 0; i < inventory->unclaimed_count; i++) {
        const char *remedy =
            unclaimed_problem(&inventory->unclaimed[i], inventory, settings, &problem);

        if (remedy != NULL)
            cli_warn("%s: %s: %s", source, problem.text, remedy);
    }
}

static enum status describe(struct conf_node *node, const struct sycldev_inventory *inventory,
                            bool is_local, const struct invocation *invocation)
{
    struct node_line line;
    sycldev_error error;

    if (node_line_init(&line, inventory, is_local, invocation, &error) < 0)
        return cli_fail(STATUS_USAGE, "%s: %s", node->source, error.text);

    node->name = cli_need(strdup(inventory->node));
    node->gres = cli_need(strdup(line.gres));
    node->features = cli_need(node->wants_tokens ? strdup(line.features) : words_of(line.features));
    node->all_features = cli_need(strdup(line.features));
    for (size_t i = 0; i < inventory->warning_count; i++)
        cli_warn("%s: %s", node->source, inventory->warnings[i].text);
    for (size_t i = 0; i < inventory->card_count; i++)
        if (line.is_site_gpu[i] && gres_mode(&invocation->settings)->defines_gres)
            cli_warn("%s: %s is left out, since gres.conf lists it as GRES gpu; to use such "
                     "cards, set gres=gpu",
                     node->source, inventory->cards[i].file);
    warn_of_cards(node->source, inventory, &line, &invocation->settings);
    node_line_fini(&line);
    if (inventory->incomplete)
        return cli_fail(STATUS_UNMET, "%s: a probe failed, so devices may be missing from its line",
                        node->source);
    return STATUS_GOOD;
}

static enum status describe_this_node(struct conf_node *node, struct invocation *invocation)
{
    sycldev_error error;
    struct sycldev_inventory *inventory = cli_discover(&invocation->settings, false, &error);

    if (inventory == NULL)
        return cli_fail(STATUS_USAGE, "%s", error.text);
    node->source = "this node";

    const enum status status = describe(node, inventory, true, invocation);

    sycldev_inventory_free(inventory);
    return status;
}

static enum status describe_file(struct conf_node *node, const char *path,
                                 struct invocation *invocation)
{
    enum status status = STATUS_USAGE;
    sycldev_error error;
    char *text =
        file_read(strcmp(path, "-") == 0 ? "/dev/stdin" : path, INVENTORY_JSON_MAX, &error);

    if (text == NULL)
        return cli_fail(STATUS_USAGE, "%s", error.text);
    node->source = path;

    struct sycldev_inventory *inventory = sycldev_inventory_from_json(text, &error);

    if (inventory == NULL) {
        cli_warn("%s: %s", path, error.text);
    } else if (inventory->visible_only) {
        cli_warn("%s: saved with --visible, so it may not describe the whole node", path);
    } else if (!span_is_word(span_of(inventory->node), "._-")) {
        cli_warn("%s: \"%s\" is not a valid node name", path, inventory->node);
    } else {
        site_settings_select_node(&invocation->settings, inventory->node);
        status = describe(node, inventory, false, invocation);
    }
    sycldev_inventory_free(inventory);
    free(text);
    return status;
}

static bool have_same_line(const struct conf_node *a, const struct conf_node *b)
{
    return strcmp(a->gres, b->gres) == 0 && strcmp(a->features, b->features) == 0;
}

static int compare_names(const void *left, const void *right)
{
    const struct conf_node *a = left, *b = right;
    const int order = natural_compare(span_of(a->name), span_of(b->name));

    return order != 0 ? order : strcmp(a->name, b->name);
}

/* Sorts the nodes by name, and marks the repeats as done. Exits if a repeat differs. */
static void drop_repeats(struct conf_node *nodes, size_t count)
{
    qsort(nodes, count, sizeof(*nodes), compare_names);
    for (size_t i = 1; i < count; i++) {
        nodes[i].done = strcmp(nodes[i].name, nodes[i - 1].name) == 0;
        if (nodes[i].done && !have_same_line(&nodes[i], &nodes[i - 1]))
            cli_exit("%s and %s both describe node %s, and they differ", nodes[i - 1].source,
                     nodes[i].source, nodes[i].name);
    }
}

/* Fills in the line of the first node and of all that share it, and marks those as done. */
static void put_line(struct json_object *line, struct conf_node *nodes, size_t count)
{
    const char **names = cli_need(calloc(count, sizeof(*names)));
    size_t name_count = 0;

    for (size_t i = 0; i < count; i++) {
        if (nodes[i].done || !have_same_line(&nodes[0], &nodes[i]))
            continue;
        nodes[i].done = true;
        names[name_count++] = nodes[i].name;
    }
    char *folded = cli_need(host_list_fold(names, name_count));

    json_put_text(line, "nodes", folded);
    json_put_text(line, "gres", nodes[0].gres);

    struct json_object *features = json_put_array(line, "features");
    struct span rest = span_of(nodes[0].features);

    for (struct span feature; span_next(&rest, ',', &feature);)
        if (feature.length > 0)
            json_put_span(features, NULL, feature);
    free(folded);
    free(names);
}

/* gap comes before the first word, if there is one. */
static void print_words(struct json_object *line, const char *gap)
{
    bool is_first = true;

    if (json_text(line, "gres")[0] != '\0') {
        printf("%sGres=%s", gap, json_text(line, "gres"));
        gap = " ";
    }
    JSON_FOR_EACH (feature, line, "features") {
        if (is_first)
            printf("%sFeatures=%s", gap, json_object_get_string(feature));
        else
            printf(",%s", json_object_get_string(feature));
        is_first = false;
    }
    putchar('\n');
}

static void print_without_name(struct json_object *result)
{
    JSON_FOR_EACH (line, result, "lines")
        print_words(line, "");
}

static void print_with_names(struct json_object *result)
{
    JSON_FOR_EACH (line, result, "lines") {
        printf("NodeName=%s", json_text(line, "nodes"));
        print_words(line, " ");
    }
}

static void report_lines(const struct invocation *invocation, struct conf_node *nodes, size_t count)
{
    struct json_object *result = json_object_new_object();
    struct json_object *lines = json_put_array(result, "lines");
    const bool has_files = optind < invocation->argc;

    for (size_t i = 0; i < count; i++)
        if (!nodes[i].done)
            put_line(json_put_object(lines, NULL), &nodes[i], count - i);
    cli_print_result(invocation, result, has_files ? print_with_names : print_without_name);
}

/* A change to one field of a node's line in slurm.conf. */
struct change {
    const char *node;
    const char *verb;  /* "add" or "remove" */
    const char *field; /* "NodeName", "Gres" or "Features" */
};

static void put_difference(struct json_object *differences, struct change change, struct span value)
{
    struct json_object *difference = json_put_object(differences, NULL);

    json_put_text(difference, "node", change.node);
    json_put_text(difference, "change", change.verb);
    json_put_text(difference, "field", change.field);
    json_put_span(difference, "value", value);
}

/* Adds each item of ours that is in list but not in other. Older lines end in a list of addresses.
 */
static void put_surplus(struct json_object *differences, struct change change, const char *list,
                        const char *other)
{
    const bool is_gres = strcmp(change.field, "Gres") == 0;
    struct span rest = span_of(list);

    for (struct span item; span_next(&rest, ',', &item);)
        if (item.length > 0 && (is_gres || feature_is_ours(item)) &&
            !span_equals_nocase(span_cut(item, strlen("sycl_pci:")), "sycl_pci:") &&
            !list_has_nocase(other, item))
            put_difference(differences, change, item);
}

static void compare_node(struct json_object *differences, const struct conf_node *node)
{
    const char *name = node->name;
    struct node_record record;
    sycldev_error error;

    if (node_record_load(&record, name, &error) < 0)
        cli_exit("%s", error.text);
    if (record.exists) {
        char *gres = sycl_gres_of(record.gres);

        put_surplus(differences, (struct change){name, "remove", "Gres"}, gres, node->gres);
        put_surplus(differences, (struct change){name, "add", "Gres"}, node->gres, gres);
        put_surplus(differences, (struct change){name, "remove", "Features"}, record.features,
                    node->all_features);
        put_surplus(differences, (struct change){name, "add", "Features"}, node->features,
                    record.features);
        free(gres);
    } else {
        put_difference(differences, (struct change){name, "add", "NodeName"}, span_of(name));
    }
    node_record_fini(&record);
}

static void print_differences(struct json_object *result)
{
    JSON_FOR_EACH (difference, result, "differences")
        cli_print_line("%s: %c %s=%s", json_text(difference, "node"),
                       strcmp(json_text(difference, "change"), "add") == 0 ? '+' : '-',
                       json_text(difference, "field"), json_text(difference, "value"));
}

static enum status report_differences(const struct invocation *invocation,
                                      const struct conf_node *nodes, size_t count)
{
    struct json_object *result = json_object_new_object();
    struct json_object *differences = cli_need(json_put_array(result, "differences"));
    sycldev_error error;

    if (controller_connect(&invocation->config, &error) < 0)
        cli_exit("%s", error.text);
    for (size_t i = 0; i < count; i++)
        if (!nodes[i].done)
            compare_node(differences, &nodes[i]);

    const bool differs = json_object_array_length(differences) > 0;

    cli_print_result(invocation, result, print_differences);
    return differs ? STATUS_UNMET : STATUS_GOOD;
}

static enum status run(struct invocation *invocation)
{
    static const struct option options[] = {{"diff", no_argument, NULL, OPTION_DIFF},
                                            {"tokens", no_argument, NULL, OPTION_TOKENS},
                                            JSON_OPTION,
                                            COMMON_OPTIONS};
    enum status status = STATUS_GOOD;
    bool diff = false, tokens = false;

    for (int option; (option = cli_next_option(invocation, "", options)) != -1;) {
        diff = diff || option == OPTION_DIFF;
        tokens = tokens || option == OPTION_TOKENS;
    }

    char **files = invocation->argv + optind;
    const size_t file_count = (size_t)(invocation->argc - optind);
    const size_t count = file_count > 0 ? file_count : 1;
    struct conf_node *nodes = cli_need(calloc(count, sizeof(*nodes)));

    for (size_t i = 0; i < count; i++)
        nodes[i].wants_tokens = tokens;
    if (tokens && invocation->config.is_fetched && gres_mode(&invocation->settings)->uses_gres_gpu)
        cli_warn("a configless controller does not send gres.conf to commands, so its types are "
                 "not used; run conf on the controller, or on a node whose slurmd is running");
    if (file_count == 0)
        status = describe_this_node(nodes, invocation);
    for (size_t i = 0; i < file_count; i++)
        status = worse(status, describe_file(&nodes[i], files[i], invocation));
    if (status != STATUS_USAGE) {
        drop_repeats(nodes, count);
        if (diff)
            status = worse(status, report_differences(invocation, nodes, count));
        else
            report_lines(invocation, nodes, count);
    }
    for (size_t i = 0; i < count; i++) {
        free(nodes[i].name);
        free(nodes[i].gres);
        free(nodes[i].features);
        free(nodes[i].all_features);
    }
    free(nodes);
    return status;
}

const struct command conf_command = {
    .name = "conf",
    .synopsis = "[FILE...] [--tokens] [--diff] [--json]",
    .summary = "print the Gres and Features for slurm.conf",
    .help = "  FILE                 saved output of 'list --json', instead of this node\n"
            "      --tokens         add the tokens, for cloud nodes that have never booted\n"
            "      --diff           compare with what the controller has\n",
    .slurm_use = USES_CONFIG,
    .run = run,
};
