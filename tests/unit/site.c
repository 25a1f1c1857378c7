/* SPDX-License-Identifier: BSD-3-Clause */
#include "site.h"

#include <check.h>
#include <stdlib.h>

#include "base/hosts.h"
#include "fixture.h"

struct batch {
    struct snapshot *snapshot;
    struct node_report report;
    char features[8192];
    char gres[512];
};

static void describe_cards(struct batch *batch, const struct site_nodes *nodes)
{
    static struct settings settings;
    static struct site_types types;
    const struct site_policy *policy = &batch->snapshot->policy;
    struct sycldev_inventory *inventory = fixture_inventory(nodes->models);
    struct span rest = span_of(nodes->types), type;
    struct offer offer;

    settings_init(&settings);
    settings.unit_is_tile = policy->unit_is_tile;
    ck_assert_int_eq(offer_build(&offer, inventory, &settings, NULL), 0);
    for (size_t card = 0; nodes->types && span_next(&rest, ' ', &type); card++) {
        span_copy(types.of_card[card], WORD_MAX, span_is(type, "-") ? span_of("") : type);
        text_append(batch->gres, sizeof(batch->gres), "%sgpu:%s%s1", card ? "," : "",
                    types.of_card[card], types.of_card[card][0] ? ":" : "");
    }
    char *features = features_encode(inventory, &offer, nodes->types ? &types : NULL, NULL);
    char *gres = gres_encode(inventory, &offer, NULL);

    ck_assert(features && gres && TEXT_COPY(batch->features, features));
    if (policy->gres == GRES_SYCL)
        TEXT_COPY(batch->gres, gres);
    free(features);
    free(gres);
    sycldev_inventory_free(inventory);
}

static bool add_node(const char *name, void *context)
{
    struct batch *batch = context;

    batch->report.name = name;
    return snapshot_add_node(batch->snapshot, &batch->report, NULL) == 0;
}

static void add_nodes(struct snapshot *snapshot, const struct site_nodes *nodes)
{
    struct batch batch = {.snapshot = snapshot};

    if (nodes->models)
        describe_cards(&batch, nodes);
    if (nodes->features)
        text_append(batch.features, sizeof(batch.features), ",%s", nodes->features);
    batch.report = (struct node_report){
        .features = batch.features,
        .gres = nodes->gres ? nodes->gres : batch.gres,
        .gres_used = nodes->used,
        .weight = nodes->weight,
        .cpus = nodes->cpus ? nodes->cpus : 16,
        .used_cpus = nodes->used_cpus,
        .memory = 16000,
        .unavailable = nodes->drained,
        .asleep = nodes->asleep,
    };
    ck_assert(hosts_each(span_of(nodes->names), add_node, &batch));
}

struct snapshot *site_snapshot(struct site_policy policy, const struct site_nodes *nodes,
                               const struct group_report *groups)
{
    struct snapshot *snapshot = snapshot_new(&policy, NULL);
    char names[1024] = "";
    const struct group_report all[2] = {{.name = "all", .nodes = names, .is_default = true}};
    sycldev_error error = {""};

    ck_assert_ptr_nonnull(snapshot);
    for (; nodes->names; nodes++) {
        add_nodes(snapshot, nodes);
        text_append(names, sizeof(names), "%s%s", names[0] ? "," : "", nodes->names);
    }
    for (groups = groups ? groups : all; groups->name; groups++)
        ck_assert_int_eq(snapshot_add_group(snapshot, groups, NULL), 0);
    ck_assert_msg(snapshot_finish(snapshot, &error) == 0, "%s", error.text);
    return snapshot;
}
