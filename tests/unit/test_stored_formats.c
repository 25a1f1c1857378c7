/* SPDX-License-Identifier: BSD-3-Clause */
/* What earlier releases stored must still read, with the same meaning. */
#include <stdlib.h>

#include "fixture.h"
#include "inventory/json.h"
#include "job/job_env.h"
#include "main.h"
#include "match/saved_reports.h"
#include "node/card_drain.h"
#include "util/file.h"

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

/* The lines of requests.txt, and how many devices each selects. Tokens hold no PCI address. */
static const struct {
    const char *request;
    size_t in_inventory, in_tokens;
} selections[] = {
    {"type=gpu;aspect=fp64,fp16", 5, 5},
    {"gpu+fp64+level_zero", 2, 2},
    {"max1550", 4, 4},
    {"platform=Intel,OpenCL;name=Max", 4, 4},
    {"plat=Level-Zero;backend=level_zero,cuda;vendor=intel;arch=pvc", 2, 2},
    {"type!=cpu,fpga;subgroup=16,32;aspect!=emulated", 4, 4},
    {"mem>=48GB;mem<0.5TiB;cu>=448;tiles=2", 4, 4},
    {"driver>=1.6.33578;driver!=1.3,1.4", 6, 6},
    {"hierarchy=composite;mem>100G", 3, 3},
    {"pci=0000:3a:00.0", 4, 0},
    {"level_zero:gpu:1", 1, 1},
};

static void assert_selections(const struct sycldev_inventory *inventory, bool from_tokens)
{
    char *requests = read_stored(STORED "requests.txt");
    char *rest = requests;

    for (size_t i = 0; i < COUNT_OF(selections); i++) {
        ck_assert_pstr_eq(strsep(&rest, "\n"), selections[i].request);

        struct sycldev_request *request = fixture_request(selections[i].request);
        struct sycldev_selection *selection = sycldev_inventory_select(inventory, request, NULL);
        const size_t count = sycldev_selection_count(selection);

        ck_assert_msg(count == (from_tokens ? selections[i].in_tokens : selections[i].in_inventory),
                      "%s selects %zu devices", selections[i].request, count);
        sycldev_selection_free(selection);
        sycldev_request_free(request);
    }
    ck_assert_pstr_eq(rest, "");
    free(requests);
}

START_TEST(an_inventory_of_1_0_answers_the_requests_of_1_0)
{
    struct sycldev_inventory *inventory = stored_inventory();
    assert_selections(inventory, false);
    ck_assert_str_eq(inventory->unclaimed[0].pci, "0000:83:00.0");
    sycldev_inventory_free(inventory);
}
END_TEST

START_TEST(tokens_of_1_0_still_describe_their_node)
{
    struct sycldev_inventory *inventory = stored_inventory();
    char *features = read_stored(STORED "features.txt");
    struct configured_devices configured;

    ck_assert_msg(configured_devices_decode(&configured, features, &error) == 0, "%s", error.text);
    assert_selections(configured.inventory, true);

    /* This release must also give the node's cards the names that its record has. */
    for (size_t i = 0; i < inventory->card_count; i++)
        inventory->cards[i].model[0] = '\0';
    ck_assert_int_eq(inventory_finish(inventory, &error), 0);
    for (size_t class = 0; class < configured.inventory->card_count; class ++) {
        unsigned cards = 0;

        for (size_t i = 0; i < inventory->card_count; i++)
            if (strcmp(inventory->cards[i].model, configured.inventory->cards[class].model) == 0)
                cards++;
        ck_assert_uint_eq(cards, configured.classes[class].cards);
    }
    configured_devices_fini(&configured);
    free(features);
    sycldev_inventory_free(inventory);
}
END_TEST

/* How many devices of a Max 1550 each selects: it has two on each backend. */
static const struct {
    const char *request;
    size_t in_1_0, in_1_1;
} later_aspects[] = {
    {"max1550;aspect=ext_intel_gpu_eu_simd_width,ext_intel_device_info_uuid", 2, 2},
    {"max1550;aspect=ext_oneapi_tangle_group,int64_base_atomics", 4, 4},
    {"max1550;aspect!=ext_oneapi_srgb,ext_oneapi_atomic16", 2, 2},
    {"max1550;aspect=ext_intel_pci_address", 0, 4},
    {"max1550;aspect=ext_oneapi_atomic16", 0, 2},
    {"max1550;level_zero;aspect=ext_intel_free_memory", 0, 2},
    {"max1550;level_zero;aspect!=ext_intel_fan_speed", 0, 2},
    {"max1550;level_zero;aspect!=ext_intel_free_memory", 0, 0},
};

static void assert_later_aspects(const struct sycldev_inventory *inventory, bool is_1_0)
{
    for (size_t i = 0; i < COUNT_OF(later_aspects); i++) {
        struct sycldev_selection *found =
            sycldev_inventory_find(inventory, later_aspects[i].request, &error);
        const size_t count = sycldev_selection_count(found);

        ck_assert_msg(found != NULL &&
                          count == (is_1_0 ? later_aspects[i].in_1_0 : later_aspects[i].in_1_1),
                      "%s selects %zu devices", later_aspects[i].request, count);
        sycldev_selection_free(found);
    }
}

/* Writing it again, as JSON or as tokens, must not turn what is unknown into a denial. */
START_TEST(an_aspect_that_a_release_did_not_store_is_derived_or_fails_its_term)
{
    const bool is_1_0 = _i == 0;
    char *json = read_stored(is_1_0 ? STORED "inventory.json" : STORED "../1.1/inventory.json");
    char *features = read_stored(is_1_0 ? STORED "features.txt" : STORED "../1.1/features.txt");
    struct sycldev_inventory *inventory = sycldev_inventory_from_json(json, &error);
    char *json_again = sycldev_inventory_to_json(inventory, &error);
    struct sycldev_inventory *again = sycldev_inventory_from_json(json_again, &error);
    const struct gres_devices no_units = {0};
    char *features_again = features_encode(inventory, &no_units, NULL, &error);
    const char *tokens[] = {features, features_again};

    assert_later_aspects(inventory, is_1_0);
    assert_later_aspects(again, is_1_0);
    for (size_t i = 0; i < COUNT_OF(tokens); i++) {
        struct configured_devices configured;

        ck_assert_int_eq(configured_devices_decode(&configured, tokens[i], &error), 0);
        assert_later_aspects(configured.inventory, is_1_0);
        configured_devices_fini(&configured);
    }
    free(features_again);
    sycldev_inventory_free(again);
    free(json_again);
    sycldev_inventory_free(inventory);
    free(features);
    free(json);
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

/* Each file has a job's request from its environment, then its AdminComment. */
static const struct {
    const char *path, *terms;
} queued_jobs[] = {
    {STORED "jobs.txt", "type=gpu;name=Max 1550"},
    {SOURCE_DIR "/tests/stored/1.1/jobs.txt", "type=gpu;name=Max 1550,100%"},
};

START_TEST(a_queued_job_keeps_its_request)
{
    char *text = read_stored(queued_jobs[_i].path), *rest = text;
    struct job_request requests[2];

    ck_assert_int_eq(job_request_parse(&requests[0], span_of(strsep(&rest, "\n")), NULL), 0);
    ck_assert_int_eq(admin_comment_read(&requests[1], rest, NULL), 1);
    ck_assert(requests[0].bind.mask);
    for (const struct job_request *request = requests; request < requests + 2; request++) {
        ck_assert_str_eq(request->terms, queued_jobs[_i].terms);
        ck_assert(request->count == 2 && request->per == COUNT_PER_NODE);
        ck_assert(request->has_bind && request->bind.grain == BIND_TILE);
        ck_assert(request->has_hierarchy && request->hierarchy == HIERARCHY_COMPOSITE);
    }
    free(text);
}
END_TEST

START_TEST(a_queued_job_keeps_its_preferences)
{
    char *comment = read_stored(STORED "../1.1/preferences.txt");
    struct job_request request;
    char tier[TIER_TEXT_MAX];

    ck_assert_int_eq(admin_comment_read(&request, comment, NULL), 1);
    ck_assert_uint_eq(request.preference_count, 2);
    job_request_tier(&request, 0, tier);
    ck_assert_str_eq(tier, "type=gpu;name=Max 1550");
    job_request_tier(&request, 1, tier);
    ck_assert_str_eq(tier, "type=gpu;mem>=12G;fp64");
    free(comment);
}
END_TEST

static size_t find_stored_node(const char *name)
{
    return strcmp(name, "n1") == 0 ? 0 : SIZE_MAX;
}

START_TEST(a_report_and_a_drain_of_1_1_name_the_same_card)
{
    char *file = read_stored(STORED "../1.1/sycl_node_reports");
    char *comment = read_stored(STORED "../1.1/comments.txt");
    struct saved_reports saved = {0};
    struct configured_devices configured;
    struct node_report report;
    struct card_drain drain;

    ck_assert_int_eq(saved_reports_index(&saved, 1, find_stored_node), 0);
    ck_assert_int_eq(saved_reports_parse(&saved, file, find_stored_node, &error), 0);
    ck_assert_int_eq(
        node_report_parse(&report, &configured, saved_reports_complete(&saved, 0, "n1"), &error),
        0);
    ck_assert(!card_drains_find(comment, &report, 0, &drain));
    ck_assert(card_drains_find(comment, &report, 1, &drain));
    ck_assert_str_eq(drain.reason, "fan {2} at 100%");
    ck_assert_str_eq(configured.inventory->cards[report.units[1].card].model, "b580");
    configured_devices_fini(&configured);
    saved_reports_fini(&saved);
    free(comment);
    free(file);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, an_inventory_of_1_0_answers_the_requests_of_1_0);
    tcase_add_test(tests, tokens_of_1_0_still_describe_their_node);
    tcase_add_test(tests, a_report_and_a_drain_of_1_1_name_the_same_card);
    tcase_add_loop_test(tests, an_aspect_that_a_release_did_not_store_is_derived_or_fails_its_term,
                        0, 2);
    tcase_add_test(tests, settings_of_1_0_keep_their_meaning);
    tcase_add_test(tests, a_queued_job_keeps_its_preferences);
    ADD_TABLE_TEST(tests, a_queued_job_keeps_its_request, queued_jobs);
}
