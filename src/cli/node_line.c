/* SPDX-License-Identifier: BSD-3-Clause */
#include "cli/node_line.h"

#include <stdlib.h>
#include <string.h>

#include "job/gres_counts.h"
#include "node/gres_list.h"
#include "node/gres_mode.h"
#include "slurm/gres_lines.h"

_Static_assert((int)MODELS_MAX <= (int)GRES_TYPES_MAX, "each model is a GRES type");

/* Marks the cards that gres.conf gives to GRES gpu, and notes their types. */
static int read_site_gpus(struct node_line *line, const struct gres_conf *conf,
                          const struct sycldev_inventory *inventory, bool is_local,
                          struct site_types *types, sycldev_error *error)
{
    struct gpu_cards gpus;
    bool has_other_gpus = false;

    gres_conf_find_gpus(conf, inventory, is_local, &gpus);
    for (size_t card = 0; card < inventory->card_count; card++) {
        const struct span type = span_of(gpus.types[card]);

        line->is_site_gpu[card] = gpus.types[card] != NULL;
        if (!line->is_site_gpu[card] && inventory->cards[card].type == SYCLDEV_TYPE_GPU)
            has_other_gpus = true;
        if (!span_copy(types->of_card[card], sizeof(types->of_card[card]), type) ||
            (type.length > 0 && !span_is_word(type, "._+-")))
            return error_set(
                error, "gres.conf: the Type \"%.*s\" must have at most %d letters, digits or ._+-",
                SPAN_ARG(span_cut(type, QUOTE_MAX)), (int)sizeof(types->of_card[card]) - 1);
    }
    if (!is_local && has_other_gpus && gpus.unknown_file != NULL)
        cli_warn("%s: only the node itself can tell which card gres.conf's %s is; run conf there",
                 inventory->node, gpus.unknown_file);
    return 0;
}

static int find_site_gpus(struct node_line *line, const struct sycldev_inventory *inventory,
                          bool is_local, const char *slurm_conf, struct site_types *types,
                          sycldev_error *error)
{
    struct gres_conf conf = {0};
    int result = gres_conf_read(&conf, slurm_conf, inventory->node, error);

    if (result == 0)
        result = read_site_gpus(line, &conf, inventory, is_local, types, error);
    line->gres_conf_has_sycl_file = conf.sycl_has_file;
    gres_conf_fini(&conf);
    return result;
}

/* A card is either GRES gpu or GRES sycl. This keeps those of the GRES that the site uses. */
static void keep_managed(struct node_line *line, const struct gres_mode *mode)
{
    struct gres_devices *gres_devices = &line->gres_devices;
    size_t kept = 0;
    bool any = false;

    for (size_t i = 0; i < CARDS_MAX; i++)
        any = any || line->is_site_gpu[i];
    /* If gres.conf names no card of the node, as on an admin's own machine, every card counts. */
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

int node_line_init(struct node_line *line, const struct sycldev_inventory *inventory, bool is_local,
                   const struct invocation *invocation, sycldev_error *error)
{
    const struct settings *settings = &invocation->settings;
    struct site_types types = {0};

    *line = (struct node_line){0};
    if (gres_devices_build(&line->gres_devices, inventory, settings, error) < 0 ||
        find_site_gpus(line, inventory, is_local, invocation->config.slurm_conf, &types, error) < 0)
        return -1;
    keep_managed(line, gres_mode(settings));
    if (gres_devices_check_models(&line->gres_devices, inventory, error) < 0)
        return -1;

    line->features = features_encode(inventory, &line->gres_devices,
                                     gres_mode(settings)->uses_gres_gpu ? &types : NULL, error);
    if (line->features == NULL)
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
    *line = (struct node_line){0};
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
