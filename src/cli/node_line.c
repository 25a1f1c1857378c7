/* SPDX-License-Identifier: BSD-3-Clause */
#include "cli/node_line.h"

#include <stdlib.h>
#include <string.h>

#include "config/hosts.h"
#include "config/slurm_conf.h"
#include "node/gres_list.h"
#include "node/gres_mode.h"
#include "util/file.h"

/* What gres.conf says of one node's cards. */
struct gres_conf {
    const struct sycldev_inventory *inventory;
    struct node_line *line;
    struct site_types *types;
    uint32_t detected_vendor; /* whose cards AutoDetect finds, or 0 */
    bool detection_is_local;  /* a line for this node overrides the general one */
};

static uint32_t detected_vendor(struct span method)
{
    if (span_equals_nocase(method, "nvml") || span_equals_nocase(method, "nvidia"))
        return VENDOR_NVIDIA;
    if (span_equals_nocase(method, "rsmi"))
        return VENDOR_AMD;
    return span_equals_nocase(method, "oneapi") ? VENDOR_INTEL : 0;
}

static int read_gres_line(struct span line, void *context, sycldev_error *error)
{
    struct gres_conf *conf = context;
    struct span value;
    struct span files;
    struct span type = {"", 0};

    if (conf_value(line, "File", &value) && conf_value(line, "Name", &value) &&
        span_equals_nocase(value, "sycl"))
        conf->line->gres_conf_has_sycl_file = true;

    const bool local = conf_value(line, "NodeName", &value);
    if (local && !hosts_contain(value, conf->inventory->node))
        return 0;
    if (conf_value(line, "AutoDetect", &value) && (local || !conf->detection_is_local)) {
        conf->detected_vendor = detected_vendor(value);
        conf->detection_is_local = local;
    }
    if (!conf_value(line, "Name", &value) || !span_equals_nocase(value, "gpu") ||
        !(conf_value(line, "File", &files) || conf_value(line, "Files", &files) ||
          conf_value(line, "MultipleFiles", &files)))
        return 0;

    (void)conf_value(line, "Type", &type);
    for (size_t i = 0; i < conf->inventory->card_count; i++) {
        const char *file = conf->inventory->cards[i].file;
        if (!file[0] || !hosts_contain(files, file))
            continue;
        conf->line->is_site_gpu[i] = true;
        if (!span_copy(conf->types->of_card[i], WORD_MAX, type) ||
            (type.length && !span_is_word(type, "._+-")))
            return error_set(
                error, "gres.conf: the Type \"%.*s\" is not up to %d letters, digits and ._+-",
                SPAN_ARG(span_cut(type, QUOTE_MAX)), WORD_MAX - 1);
    }
    return 0;
}

static int find_site_gpus(struct node_line *line, const struct sycldev_inventory *inventory,
                          const char *slurm_conf, struct site_types *types, sycldev_error *error)
{
    struct gres_conf conf = {.inventory = inventory, .line = line, .types = types};
    char path[PATH_MAX];

    if (path_beside(slurm_conf, span_of("gres.conf"), path, error) < 0 ||
        conf_visit(path, read_gres_line, &conf, error) < 0)
        return -1;
    for (size_t i = 0; i < inventory->card_count && conf.detected_vendor; i++)
        line->is_site_gpu[i] |= inventory->cards[i].type == SYCLDEV_TYPE_GPU &&
                                inventory->cards[i].vendor_id == conf.detected_vendor;
    return 0;
}

/* A card is either a "gpu" or a "sycl": keeps those of the kind that the site's setting manages. */
static void keep_managed(struct node_line *line, const struct gres_mode *mode)
{
    struct gres_devices *gres_devices = &line->gres_devices;
    size_t kept = 0;
    bool any = false;

    for (size_t i = 0; i < CARDS_MAX; i++)
        any |= line->is_site_gpu[i];
    /* Without a gres.conf that speaks of the node, as on an admin's desk, every card counts. */
    if (!any || !mode->is_scheduled)
        return;
    for (size_t i = 0; i < gres_devices->unit_count; i++) {
        const size_t card = gres_devices->units[i].card;
        if (line->is_site_gpu[card] == mode->uses_gres_gpu)
            gres_devices->units[kept++] = gres_devices->units[i];
        else
            gres_devices->excluded[card] = true;
    }
    gres_devices->unit_count = kept;
}

int node_line_init(struct node_line *line, const struct sycldev_inventory *inventory,
                   const struct invocation *invocation, sycldev_error *error)
{
    const struct settings *settings = &invocation->settings;
    struct site_types types = {0};

    memset(line, 0, sizeof(*line));
    if (gres_devices_build(&line->gres_devices, inventory, settings, error) < 0 ||
        find_site_gpus(line, inventory, invocation->config.slurm_conf, &types, error) < 0)
        return -1;
    keep_managed(line, gres_mode(settings));

    line->features = features_encode(inventory, &line->gres_devices,
                                     gres_mode(settings)->uses_gres_gpu ? &types : NULL, error);
    if (!line->features)
        return -1;
    line->gres = gres_mode(settings)->defines_gres
                     ? gres_encode(inventory, &line->gres_devices, error)
                     : cli_need(strdup(""));
    if (line->gres != NULL)
        return 0;
    node_line_fini(line);
    return -1;
}

void node_line_fini(struct node_line *line)
{
    free(line->gres);
    free(line->features);
    line->gres = line->features = NULL;
}

char *sycl_gres_of(const char *list)
{
    char *text = NULL;
    size_t size = 0;
    FILE *stream = cli_need(open_memstream(&text, &size));
    struct span rest = span_of(list);
    const char *separator = "";

    for (struct gres_item item; gres_list_next(&rest, &item);) {
        if (!span_equals_nocase(item.name, "sycl"))
            continue;
        fprintf(stream, "%ssycl:%.*s%s%u", separator, SPAN_ARG(item.type),
                item.type.length > 0 ? ":" : "", item.count);
        separator = ",";
    }
    return cli_need(stream_finish(stream, &text));
}
