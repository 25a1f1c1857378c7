/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Each allocation of each task fails in turn. The task must say that memory ran out, or else give
 * its usual result. The sanitizers add that nothing leaks on the way.
 */
#include <stdlib.h>

#include "discovery/merge.h"
#include "fixture.h"
#include "inventory/json.h"
#include "inventory/pack.h"
#include "job/gres_counts.h"
#include "main.h"
#include "match/class_totals.h"
#include "node/features.h"
#include "out_of_memory.h"

static struct sycldev_inventory *node;
static sycldev_error error;

/* For a function that has only NULL to say it with. */
static char *needed(char *text)
{
    if (!text)
        (void)error_no_memory(&error);
    return text;
}

static char *json_of(struct sycldev_inventory *inventory)
{
    char *json = inventory ? sycldev_inventory_to_json(inventory, &error) : NULL;

    sycldev_inventory_free(inventory);
    return json;
}

static char *copy_as_json(void)
{
    char *json = sycldev_inventory_to_json(node, &error);
    struct sycldev_inventory *copy = json ? sycldev_inventory_from_json(json, &error) : NULL;

    free(json);
    return json_of(copy);
}

static char *copy_packed(void)
{
    size_t size = 0;
    void *bytes = inventory_pack(node, &size, &error);
    struct sycldev_inventory *copy = bytes ? inventory_unpack(bytes, size, &error) : NULL;

    free(bytes);
    return json_of(copy);
}

static char *select_devices(void)
{
    struct sycldev_request *request = sycldev_request_parse("gpu+fp64;name=Max,B580", &error);
    struct sycldev_selection *selection =
        request ? sycldev_inventory_select(node, request, &error) : NULL;
    char count[WORD_MAX] = "";

    text_append(count, sizeof(count), "%zu", sycldev_selection_count(selection));
    char *result = selection ? needed(strdup(count)) : NULL;

    sycldev_selection_free(selection);
    sycldev_request_free(request);
    return result;
}

static char *merge_outputs(void)
{
    static const struct sycldev_platform platform = {.backend = SYCLDEV_BACKEND_OPENCL};
    static const struct probed_device probed = {
        .type = SYCLDEV_TYPE_GPU, .vendor_id = VENDOR_INTEL, .pci = "0000:03:00.0", .name = "A"};
    static const struct card pci_card = {.vendor_id = VENDOR_INTEL, .pci = "0000:04:00.0"};
    struct probe_writer writer;
    struct probe_output output, empty = {0};

    probe_writer_init(&writer);
    probe_writer_add_platform(&writer, &platform);
    probe_writer_add_device(&writer, &probed);
    probe_writer_add_pci_card(&writer, &pci_card);
    char *text = needed(probe_writer_to_text(&writer));
    const bool parsed = text && probe_output_parse(&output, text, &error) == 0;

    free(text);
    if (!parsed)
        return NULL;
    struct sycldev_platform hip = {.backend = SYCLDEV_BACKEND_HIP};
    struct probed_device kfd_node = {
        .type = SYCLDEV_TYPE_GPU, .vendor_id = VENDOR_AMD, .pci = "0000:05:00.0", .name = "B"};
    const struct probe_output topology = {1, 1, 1, &hip, &kfd_node, output.pci_cards};
    const struct probe_results results = {
        .level_zero = &empty, .cuda = &empty, .opencl = &output, .topology = &topology};
    struct sycldev_inventory *inventory = inventory_new(&error);

    if (inventory && probe_results_merge(inventory, &results, &error) < 0) {
        sycldev_inventory_free(inventory);
        inventory = NULL;
    }
    probe_output_fini(&output);
    return json_of(inventory);
}

/* Exclusions are requests, and one that is lost would offer a card that the site took out. */
static int offer_most(struct gres_devices *gres_devices)
{
    static struct settings settings;

    settings_init(&settings);
    return settings_apply(&settings, "exclude=n[1-2]@name=UHD", &error) < 0
               ? -1
               : gres_devices_build(gres_devices, node, &settings, &error);
}

static char *describe_node(void)
{
    struct gres_devices gres_devices;
    struct configured_devices configured;
    char *features =
        offer_most(&gres_devices) == 0 ? features_encode(node, &gres_devices, NULL, &error) : NULL;

    if (!features || configured_devices_decode(&configured, features, &error) < 0) {
        free(features);
        return NULL;
    }
    const bool holds = configured.inventory->device_count == node->device_count;

    configured_devices_fini(&configured);
    if (holds)
        return features;
    free(features);
    return NULL;
}

static char *count_units(void)
{
    struct gres_devices gres_devices;

    return offer_most(&gres_devices) == 0 ? gres_encode(node, &gres_devices, &error) : NULL;
}

static char *read_settings(void)
{
    static struct settings settings;

    settings_init(&settings);
    if (settings_read(&settings, SOURCE_DIR "/tests/stored/1.0/plugstack.conf", &error) < 0 ||
        excludes_check(&settings, &error) < 0)
        return NULL;
    return needed(strdup(settings.excludes[1].request));
}

static int set_node(struct node_table *table, size_t index, struct sycldev_inventory *devices)
{
    struct gres_devices gres_devices;

    if (gres_devices_build(&gres_devices, devices, table->settings, &error) < 0)
        return -1;
    char *features = features_encode(devices, &gres_devices, NULL, &error);
    char *gres = features ? gres_encode(devices, &gres_devices, &error) : NULL;
    const int result =
        gres ? node_table_set(
                   table, index,
                   &(struct node_facts){.features = features, .gres = gres, .has_registered = true},
                   &error)
             : -1;

    free(features);
    free(gres);
    return result;
}

static struct sycldev_inventory *pure_nodes[3];

/* A node that was lost would lower the count. */
static char *count_matching_units(void)
{
    static struct settings settings;
    struct node_table table = {.settings = &settings};
    struct node_status statuses[COUNT_OF(pure_nodes)];
    struct class_totals list = {0};
    struct sycldev_request *request = sycldev_request_parse("fp64", &error);
    bool whole = request && node_table_reset(&table, COUNT_OF(pure_nodes), &error) == 0;
    char text[TEXT_MAX] = "";

    for (size_t i = 0; i < COUNT_OF(pure_nodes); i++) {
        statuses[i] = (struct node_status){.eligible = true};
        whole = whole && set_node(&table, i, pure_nodes[i]) >= 0;
    }
    whole = whole && class_totals_init(&list, &table, statuses,
                                       &(struct device_need){.request = request}, &error) == 0;
    for (size_t i = 0; whole && i < list.count; i++)
        text_append(text, sizeof(text), "%s:%zu ", list.totals[i].class.type,
                    list.totals[i].serves ? list.totals[i].units : 0);
    class_totals_fini(&list);
    node_table_fini(&table);
    sycldev_request_free(request);
    return whole ? needed(strdup(text)) : NULL;
}

static char *replace_gres(void)
{
    return needed(
        gres_parts_replace("gres:nic", "gres:", "sycl", &(struct gres_parts){1, {{"b580", 2}}}));
}

static char *(*const tasks[])(void) = {
    copy_as_json, copy_packed,   select_devices,       merge_outputs, describe_node,
    count_units,  read_settings, count_matching_units, replace_gres,
};

START_TEST(a_failed_allocation_is_reported_or_harmless)
{
    node = fixture_inventory("max1550 b580 uhd770 cpu");
    pure_nodes[0] = fixture_inventory("max1550");
    pure_nodes[1] = fixture_inventory("a770");
    pure_nodes[2] = fixture_inventory("b580");
    char *usual = tasks[_i]();
    unsigned long passing = 0;

    ck_assert_msg(usual != NULL, "%s", error.text);
    for (bool struck = true; struck; passing++) {
        error.text[0] = '\0';
        scarcity_begin(passing);
        char *result = tasks[_i]();

        struck = scarcity_end();
        if (result)
            ck_assert_str_eq(result, usual);
        else
            ck_assert_msg(struck && strstr(error.text, "memory"), "at %lu: %s", passing,
                          error.text);
        free(result);
    }
    ck_assert_uint_gt(passing, 1);
    free(usual);
    sycldev_inventory_free(node);
    for (size_t i = 0; i < COUNT_OF(pure_nodes); i++)
        sycldev_inventory_free(pure_nodes[i]);
}
END_TEST

void add_tests(TCase *tests)
{
    ADD_TABLE_TEST(tests, a_failed_allocation_is_reported_or_harmless, tasks);
}
