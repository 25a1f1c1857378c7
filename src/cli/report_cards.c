/* SPDX-License-Identifier: BSD-3-Clause */
#include "cli/report_cards.h"

#include <stdlib.h>
#include <string.h>

#include "cli/classes.h"
#include "job/job_request.h"
#include "slurm/controller.h"
#include "slurm/host_list.h"

/* One device class of one node class. */
struct kind {
    size_t node_class;
    struct device_class class;
    struct report_card card;
};

struct named_node {
    const char *name;
    size_t node_class;
};

struct report_cards {
    const struct settings *settings;
    struct cluster_state cluster;
    size_t kind_count, node_count;
    struct kind *kinds;
    struct named_node *nodes; /* by name */
    bool *is_used;            /* by node class, for one job */
};

static struct report_card describe(const struct device_class *class, bool unit_is_tile)
{
    const struct sycldev_device *whole =
        device_class_device(class, (struct device_granularity){HIERARCHY_COMPOSITE, false});

    if (whole == NULL)
        return (struct report_card){0};
    const struct card *card = device_card(whole);
    const uint64_t memory = whole->memory * (whole->tile != WHOLE_CARD ? card->tiles : 1);

    return (struct report_card){
        .type = class->type,
        .memory = memory,
        .unit_memory = unit_is_tile ? memory / card->tiles : memory,
        .vendor_id = card->vendor_id,
        .has_fp64 = (whole->aspects & ASPECT(FP64)) != 0,
    };
}

static void add_kinds(struct report_cards *cards, size_t node_class)
{
    struct device_class class = {.node_class = &cards->cluster.table.entries[node_class].class};

    for (size_t cursor = 0; device_class_next(&class, &cursor, cards->settings);) {
        if (device_class_is_host(&class) || class.units == 0)
            continue;
        cards->kinds =
            cli_need(reallocarray(cards->kinds, cards->kind_count + 1, sizeof(*cards->kinds)));
        cards->kinds[cards->kind_count++] =
            (struct kind){node_class, class, describe(&class, cards->settings->unit_is_tile)};
    }
}

static int by_name(const void *left, const void *right)
{
    return strcmp(((const struct named_node *)left)->name,
                  ((const struct named_node *)right)->name);
}

struct report_cards *report_cards_new(const struct settings *settings)
{
    struct report_cards *cards = cli_need(calloc(1, sizeof(*cards)));
    const struct node_table *table = &cards->cluster.table;
    sycldev_error error;

    cards->settings = settings;
    if (controller_ping(&error) < 0 || cluster_state_load(&cards->cluster, settings, &error) < 0) {
        cli_warn("the size of the cards is unknown: %s", error.text);
        return cards;
    }
    for (size_t node_class = 0; node_class < table->class_count; node_class++)
        if (table->entries[node_class].nodes > 0)
            add_kinds(cards, node_class);
    cards->is_used = cli_need(calloc(table->class_count + 1, sizeof(*cards->is_used)));
    cards->nodes = cli_need(calloc(table->node_count + 1, sizeof(*cards->nodes)));
    for (size_t node = 0; node < table->node_count; node++) {
        const char *name = cards->cluster.nodes->node_array[node].name;

        if (name != NULL)
            cards->nodes[cards->node_count++] = (struct named_node){name, table->class_of[node]};
    }
    qsort(cards->nodes, cards->node_count, sizeof(*cards->nodes), by_name);
    return cards;
}

void report_cards_free(struct report_cards *cards)
{
    if (cards == NULL)
        return;
    cluster_state_fini(&cards->cluster);
    free(cards->kinds);
    free(cards->nodes);
    free(cards->is_used);
    free(cards);
}

/* Returns whether the cluster still has all those nodes. */
static bool mark_node_classes(struct report_cards *cards, const char *nodes)
{
    struct hostlist *list = host_list_new(nodes, NULL);
    bool is_known = list != NULL;

    memset(cards->is_used, 0, cards->cluster.table.class_count * sizeof(*cards->is_used));
    for (char *name; is_known && (name = slurm_hostlist_shift(list)) != NULL; free(name)) {
        const struct named_node *node = bsearch(&(struct named_node){.name = name}, cards->nodes,
                                                cards->node_count, sizeof(*node), by_name);

        is_known = node != NULL;
        if (is_known)
            cards->is_used[node->node_class] = true;
    }
    host_list_free(list);
    return is_known;
}

static struct report_card find_only_kind(const struct report_cards *cards, const char *type,
                                         const struct device_need *need)
{
    struct report_card found = {0};

    for (size_t i = 0; i < cards->kind_count; i++) {
        const struct kind *kind = &cards->kinds[i];

        if (!cards->is_used[kind->node_class] ||
            (type[0] != '\0' && strcmp(type, kind->class.type) != 0) ||
            (need != NULL && !device_class_meets(&kind->class, need, cards->settings)))
            continue;
        if (kind->card.type == NULL ||
            (found.type != NULL &&
             (strcmp(found.type, kind->card.type) != 0 || found.memory != kind->card.memory)))
            return (struct report_card){0};
        found = kind->card;
    }
    return found;
}

struct report_card report_cards_find(struct report_cards *cards, const struct accounted_job *job)
{
    struct report_card found = {0};
    struct job_request recorded;

    if (cards->kind_count == 0 || !mark_node_classes(cards, job->nodes))
        return found;
    found = find_only_kind(cards, job->type, NULL);
    if (found.type != NULL || admin_comment_read(&recorded, job->admin_comment, NULL) <= 0)
        return found;

    struct sycldev_request *request = request_parse(recorded.terms, REQUEST_FOR_JOB, NULL);
    if (request != NULL) {
        const struct device_need need = {
            .request = request,
            .granularity = job_request_granularity(&recorded, request, cards->settings),
        };

        found = find_only_kind(cards, job->type, &need);
    }
    sycldev_request_free(request);
    return found;
}

struct report_card report_cards_find_smaller(const struct report_cards *cards,
                                             struct report_card held,
                                             const struct job_figures *figures)
{
    struct report_card found = {0};

    for (size_t i = 0; i < cards->kind_count; i++) {
        const struct report_card card = cards->kinds[i].card;
        const uint64_t to_beat = found.type != NULL ? found.unit_memory : held.unit_memory;

        if (card.unit_memory < to_beat && card.vendor_id == held.vendor_id &&
            (card.has_fp64 || !held.has_fp64) && strcmp(card.type, held.type) != 0 &&
            job_fits_smaller_card(figures, card.unit_memory))
            found = card;
    }
    return found;
}
