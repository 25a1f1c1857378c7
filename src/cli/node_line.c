/* SPDX-License-Identifier: BSD-3-Clause */
#include "cli/node_line.h"

#include <stdlib.h>
#include <string.h>

#include "cli/cli.h"
#include "config/hosts.h"
#include "config/slurm_conf.h"
#include "node/gres_mode.h"

/* What gres.conf says of one node's cards. */
struct gres_conf {
    const struct sycldev_inventory *inventory;
    bool *is_gpu;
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
        conf->is_gpu[i] = true;
        if (!span_copy(conf->types->of_card[i], WORD_MAX, type) ||
            (type.length && !span_is_word(type, "._+-")))
            return error_set(
                error, "gres.conf: the Type \"%.*s\" is not up to %d letters, digits and ._+-",
                SPAN_ARG(span_cut(type, QUOTE_MAX)), WORD_MAX - 1);
    }
    return 0;
}

static int find_site_gpus(struct node_line *line, const struct sycldev_inventory *inventory,
                          struct site_types *types, sycldev_error *error)
{
    struct gres_conf conf = {.inventory = inventory, .is_gpu = line->is_site_gpu, .types = types};
    char path[PATH_MAX];

    if (slurm_conf_sibling("gres.conf", path, error) < 0 ||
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

int node_line_build(struct node_line *line, const struct sycldev_inventory *inventory,
                    const struct settings *settings, sycldev_error *error)
{
    struct site_types types = {0};

    memset(line, 0, sizeof(*line));
    if (gres_devices_build(&line->gres_devices, inventory, settings, error) < 0 ||
        find_site_gpus(line, inventory, &types, error) < 0)
        return -1;
    keep_managed(line, gres_mode(settings));

    line->features = features_encode(inventory, &line->gres_devices,
                                     gres_mode(settings)->uses_gres_gpu ? &types : NULL, error);
    if (!line->features)
        return -1;
    line->gres = gres_mode(settings)->defines_gres
                     ? gres_encode(inventory, &line->gres_devices, error)
                     : cli_need(strdup(""));
    return line->gres ? 0 : -1;
}

void node_line_fini(struct node_line *line)
{
    free(line->gres);
    free(line->features);
    line->gres = line->features = NULL;
}

char *gres_ours(const char *list)
{
    char *ours = cli_need(calloc(strlen(list) + 1, 1));
    struct span rest = span_of(list);

    /* The commas in "(S:0,2)" split an item too, but what follows them never starts like ours. */
    for (struct span item; span_next(&rest, ',', &item);) {
        struct span bare;
        if (span_equals_nocase(span_cut(item, strlen("sycl:")), "sycl:") &&
            span_next(&item, '(', &bare))
            text_append(ours, strlen(list) + 1, "%s%.*s", ours[0] ? "," : "", SPAN_ARG(bare));
    }
    return ours;
}
