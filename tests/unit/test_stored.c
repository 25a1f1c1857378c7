/* SPDX-License-Identifier: BSD-3-Clause */
/* What earlier releases stored must still read, with the same meaning. */
#include <stdlib.h>

#include "base/file.h"
#include "cluster/record.h"
#include "fixture.h"
#include "inventory/json.h"
#include "job/job_env.h"
#include "main.h"
#include "node/features.h"

#define STORED SOURCE_DIR "/tests/stored/1.0/"

static sycldev_error error;

static char *read_stored(const char *path)
{
    char *text = file_read(path, INVENTORY_JSON_MAX, &error);
    ck_assert_msg(text != NULL, "%s", error.text);
    return text;
}

static struct sycldev_inventory *stored_inventory(void)
{
    char *json = read_stored(STORED "inventory.json");
    struct sycldev_inventory *inventory = sycldev_inventory_from_json(json, &error);
    ck_assert_msg(inventory != NULL, "%s", error.text);
    free(json);
    return inventory;
}

/* How many devices each stored request selects. */
static void assert_counts(const struct sycldev_inventory *inventory, const char *expected)
{
    char *requests = read_stored(STORED "requests.txt");
    char counts[64] = "";

    for (char *rest = requests; rest && *rest;) {
        struct sycldev_request *request = fixture_request(strsep(&rest, "\n"));
        struct sycldev_selection *selection = sycldev_inventory_select(inventory, request, NULL);
        text_append(counts, sizeof(counts), "%zu ", sycldev_selection_count(selection));
        sycldev_selection_free(selection);
        sycldev_request_free(request);
    }
    ck_assert_str_eq(counts, expected);
    free(requests);
}

START_TEST(an_inventory_of_1_0_answers_the_requests_of_1_0)
{
    struct sycldev_inventory *inventory = stored_inventory();
    assert_counts(inventory, "5 2 4 4 2 4 4 6 3 4 1 ");
    ck_assert_str_eq(inventory->unclaimed[0].pci, "0000:83:00.0");
    sycldev_inventory_free(inventory);
}
END_TEST

START_TEST(tokens_of_1_0_still_describe_their_node)
{
    struct sycldev_inventory *inventory = stored_inventory();
    char *features = read_stored(STORED "features.txt");
    static struct offer offer;
    struct shape shape;

    ck_assert_msg(shape_decode(&shape, features, &error) == 0, "%s", error.text);
    assert_counts(shape.inventory, "5 2 4 4 2 4 4 6 3 0 1 ");

    /* This release must also give the node's cards the names that its record has. */
    for (size_t i = 0; i < inventory->card_count; i++)
        inventory->cards[i].model[0] = '\0';
    ck_assert_int_eq(inventory_finish(inventory, &error), 0);
    ck_assert_msg(shape_verify(&shape, inventory, &offer, &error) == 0, "%s", error.text);
    shape_clear(&shape);
    free(features);
    sycldev_inventory_free(inventory);
}
END_TEST

START_TEST(settings_of_1_0_keep_their_meaning)
{
    struct settings settings;

    settings_init(&settings);
    ck_assert_int_eq(settings_read(&settings, STORED "plugstack.conf", &error), 0);
    ck_assert_int_eq(excludes_check(&settings, &error), 0);
    ck_assert(settings.gres == GRES_GPU && settings.unit_is_tile && settings.always_typed);
    ck_assert(settings.hierarchy == HIERARCHY_COMBINED && settings.probe_timeout == 5);
    ck_assert(settings.bind.grain == BIND_TILE && settings.bind.mask && settings.bind.verbose);
    ck_assert_uint_eq(settings.exclude_count, 2);
    ck_assert_str_eq(settings.excludes[0].nodes, "n[01-04,7],m1");
}
END_TEST

/* The file has a job's order from its environment, then its AdminComment. */
START_TEST(a_job_queued_under_1_0_keeps_its_request)
{
    char *text = read_stored(STORED "jobs.txt"), *rest = text;
    struct record record;
    struct job_request order;

    ck_assert_msg(job_request_parse(&order, strsep(&rest, "\n"), &error) == 0, "%s", error.text);
    ck_assert_str_eq(order.terms, "type=gpu;name=Max 1550");
    ck_assert(order.count == 2 && order.per == COUNT_PER_NODE);
    ck_assert(order.has_bind && order.bind.grain == BIND_TILE && order.bind.mask);
    ck_assert(order.has_hierarchy && order.hierarchy == HIERARCHY_COMPOSITE);

    ck_assert_msg(record_read(&record, rest, &error) == 1, "%s", error.text);
    ck_assert_str_eq(record.request, order.terms);
    ck_assert(record.count == 2 && record.scope == COUNT_PER_NODE);
    ck_assert(record.outlook.hierarchy == HIERARCHY_COMPOSITE && record.outlook.by_tile);
    ck_assert_str_eq(record.type, "big");
    ck_assert_str_eq(record.excluded, "n[7-8]");
    ck_assert_uint_eq(record.added, 1);
    record_clear(&record);
    free(text);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, an_inventory_of_1_0_answers_the_requests_of_1_0);
    tcase_add_test(tests, tokens_of_1_0_still_describe_their_node);
    tcase_add_test(tests, settings_of_1_0_keep_their_meaning);
    tcase_add_test(tests, a_job_queued_under_1_0_keeps_its_request);
}
