/* SPDX-License-Identifier: BSD-3-Clause */
#include <stdlib.h>

#include "fixture.h"
#include "inventory/json.h"
#include "inventory/models.h"
#include "inventory/pack.h"
#include "main.h"

static sycldev_error error;

static void assert_models(struct sycldev_inventory *draft, const char *expected)
{
    char models[256] = "";

    ck_assert_msg(inventory_finish(draft, &error) == 0, "%s", error.text);
    for (size_t i = 0; i < draft->card_count; i++)
        text_append(models, sizeof(models), "%s ", draft->cards[i].model);
    ck_assert_str_eq(models, expected);
    sycldev_inventory_free(draft);
}

static const struct {
    uint32_t vendor_id, device_id;
    const char *name, *model;
} namings[] = {
    {VENDOR_INTEL, 0x0bd5, "Intel(R) Graphics [0x0bd5]", "max1550 "},
    {VENDOR_INTEL, 0xabcd, "Intel(R) Graphics [0xabcd]", "intel_abcd "},
    {VENDOR_INTEL, 0xabcd, "Intel(R) Arc(TM) Z990 Graphics", "intel_abcd "},
    {VENDOR_NVIDIA, 0, "NVIDIA H100 80GB HBM3", "h100 "},
    {VENDOR_NVIDIA, 0, "Tesla V100-SXM2-32GB", "v100 "},
    {VENDOR_NVIDIA, 0, "NVIDIA GeForce RTX 4090", "rtx4090 "},
    {VENDOR_AMD, 0, "gfx1100:xnack-", "gfx1100 "},
    {VENDOR_AMD, 0x74a0, "gfx942:sramecc+:xnack-", "mi300a "},
    {0, 0, "FP64", "other_fp64 "},
    {0, 0, "Some GPU", "other_gpu "},
    {0, 0, "9000", "other_9000 "},
    {0, 0, "", "other_gpu "},
};

START_TEST(models_are_readable_and_no_word_of_the_language)
{
    struct sycldev_inventory *draft = fixture_draft("h200");
    draft->cards[0].vendor_id = namings[_i].vendor_id;
    draft->cards[0].device_id = namings[_i].device_id;
    TEXT_COPY(draft->devices[0].name, namings[_i].name);
    assert_models(draft, namings[_i].model);
}
END_TEST

START_TEST(cards_that_differ_get_different_models)
{
    struct sycldev_inventory *draft = fixture_draft("h200 h200 h200");
    draft->devices[1].memory -= 1 << 20;
    TEXT_COPY(draft->devices[2].driver_version, "590");
    assert_models(draft, "h200 h200 h200 ");

    draft = fixture_draft("h200 h200 h200");
    draft->devices[1].compute_units = 60;
    assert_models(draft, "h200_132cu h200_60cu h200_132cu ");

    draft = fixture_draft("h200 h200");
    draft->devices[1].memory /= 2;
    assert_models(draft, "h200_140g h200_70g ");

    draft = fixture_draft("h200 h200");
    draft->devices[1].aspects &= ~ASPECT(FP64);
    assert_models(draft, "h200_1 h200_2 ");
}
END_TEST

START_TEST(slurm_can_tell_the_models_of_a_node_apart)
{
    struct sycldev_inventory *draft = fixture_draft("h200 h200");
    ck_assert_uint_eq(gres_type_hash("gpu_3a2b1"), gres_type_hash("gpu_1a2b3"));
    TEXT_COPY(draft->devices[0].name, "x1abc2");
    TEXT_COPY(draft->devices[1].name, "x2abc1");
    assert_models(draft, "x1abc2 x2abc1x ");
}
END_TEST

START_TEST(cards_sort_by_address_and_keep_their_devices)
{
    struct sycldev_inventory *inventory = fixture_draft("cpu h200 a770 b580 mi250x");
    static const char *const names[] = {"B580", "A770", "H200", "Xeon", "gfx90a"};

    TEXT_COPY(inventory->cards[1].pci, "10000:01:00.0");
    TEXT_COPY(inventory->cards[2].pci, "FFFF:01:00.0");
    inventory->cards[4].pci[0] = '\0';
    ck_assert_int_eq(inventory_finish(inventory, &error), 0);
    ck_assert_str_eq(inventory->cards[1].pci, "ffff:01:00.0");
    for (size_t i = 0; i < inventory->device_count; i++)
        ck_assert_contains(inventory->devices[i].name, names[inventory->devices[i].card]);
    sycldev_inventory_free(inventory);
}
END_TEST

static char *sample_json(void)
{
    struct sycldev_inventory *inventory = fixture_inventory("max1550 h200 cpu fpga");

    inventory_set_hierarchy(inventory, HIERARCHY_COMBINED);
    TEXT_COPY(inventory->devices[0].version, "OpenCL 3.0 \"NEO\" \\ \xc3\xa9 ");
    inventory_add_warning(inventory, "opencl: slow", NULL);
    inventory_add_unclaimed(inventory,
                            &(struct unclaimed_card){1, 2, "0000:77:00.0", "/dev/x", true}, NULL);

    char *json = sycldev_inventory_to_json(inventory, &error);
    sycldev_inventory_free(inventory);
    ck_assert_ptr_nonnull(json);
    return json;
}

START_TEST(json_and_packed_bytes_round_trip)
{
    char *json = sample_json();
    struct sycldev_inventory *read = sycldev_inventory_from_json(json, &error);
    size_t size = 0;

    ck_assert_msg(read != NULL, "%s", error.text);
    ck_assert_str_eq(read->devices[0].version, "OpenCL 3.0 \"NEO\" \\ \xc3\xa9 ");
    ck_assert_contains(json, "\"is_composite\"");

    char *bytes = inventory_pack(read, &size, &error);
    sycldev_inventory_free(read);
    ck_assert_ptr_null(inventory_unpack(bytes, size - 1, &error));
    struct sycldev_inventory *unpacked = inventory_unpack(bytes, size, &error);
    bytes[0]++;
    ck_assert_ptr_null(inventory_unpack(bytes, size, &error));
    ck_assert_contains(error.text, "restart slurmd");
    free(bytes);

    char *again = sycldev_inventory_to_json(unpacked, &error);
    ck_assert(strcmp(again, json) == 0);
    sycldev_inventory_free(unpacked);
    free(again);
    free(json);
}
END_TEST

static const struct {
    const char *old, *new, *message;
} damages[] = {
    {"\"format\": 2", "\"format\": 3", "format 3, from a newer release"},
    {"\"format\": 2", "\"formal\": 2", "not an inventory: \"format\" is missing"},
    {"\"format\": 2,", "\"format\": 2", "damaged in line 3"},
    {"\"tiles\": 2", "\"tiles\": \"2\"", "cards[0]: \"tiles\" is of type string, not int"},
    {"\"tiles\": 2", "\"tiles\": 99", "\"tiles\" is 99, outside 1 to 16"},
    {"\"tiles\": 2", "\"tiles\": 1", "its card has no tile 0"},
    {"\"card\": 0", "\"card\": 9", "device 0: there is no card 9"},
    {"\"platform\": 0", "\"platform\": 9", "there is no platform 9"},
    {"\"tile\": 1", "\"tile\": 0", "card 0 is shown twice through level_zero"},
    {"\"fp64\"", "\"fp46\"", "devices[0]: unknown aspect \"fp46\""},
    {"16,", "17,", "no power of two"},
    {"\"max1550\"", "\"x Weight=1\"", "is not a word in lower case"},
    {"\"emulator\": false", "\"emulator\": true", "an emulator cannot have the model \"max1550\""},
    {"\"type\": \"gpu\"", "\"type\": \"cpu\"", "card 0: a CPU or an emulator cannot have"},
    {"\"0000:10:00.0\"", "\"bus ten\"", "is not a PCI address"},
    {"\"cards\": [", "\"cards\": [ null,", "cards[0]: \"model\" is missing"},
};

START_TEST(damage_is_named)
{
    char *json = sample_json();
    const char *place = strstr(json, damages[_i].old);
    char *damaged = NULL;

    ck_assert_ptr_nonnull(place);
    ck_assert_int_gt(asprintf(&damaged, "%.*s%s%s", (int)(place - json), json, damages[_i].new,
                              place + strlen(damages[_i].old)),
                     0);
    ck_assert_ptr_null(sycldev_inventory_from_json(damaged, &error));
    ck_assert_contains(error.text, damages[_i].message);
    free(damaged);
    free(json);
}
END_TEST

START_TEST(truncated_and_joined_files_are_refused)
{
    char *json = sample_json();
    char *twice = NULL;

    ck_assert_int_gt(asprintf(&twice, "%s\n%s", json, json), 0);
    ck_assert_ptr_null(sycldev_inventory_from_json(twice, &error));
    ck_assert_contains(error.text, "damaged in line");
    for (size_t length = strlen(json) - 1; length > 37; length -= 37) {
        json[length] = '\0';
        ck_assert_ptr_null(sycldev_inventory_from_json(json, &error));
        ck_assert_contains(error.text, "truncated");
    }
    ck_assert_ptr_null(sycldev_inventory_from_json(" \n", &error));
    ck_assert_contains(error.text, "empty");
    ck_assert_ptr_null(sycldev_inventory_from_json("[]", &error));
    ck_assert_contains(error.text, "not an inventory");
    free(twice);
    free(json);
}
END_TEST

START_TEST(oversized_json_is_refused_unparsed)
{
    char *json = calloc(INVENTORY_JSON_MAX + 2, 1);

    memset(json, '[', INVENTORY_JSON_MAX);
    ck_assert_ptr_null(sycldev_inventory_from_json(json, &error));
    ck_assert_contains(error.text, "more values than");
    json[INVENTORY_JSON_MAX] = '[';
    ck_assert_ptr_null(sycldev_inventory_from_json(json, &error));
    ck_assert_contains(error.text, "larger than the limit");
    free(json);
}
END_TEST

void add_tests(TCase *tests)
{
    ADD_TABLE_TEST(tests, models_are_readable_and_no_word_of_the_language, namings);
    tcase_add_test(tests, cards_that_differ_get_different_models);
    tcase_add_test(tests, slurm_can_tell_the_models_of_a_node_apart);
    tcase_add_test(tests, cards_sort_by_address_and_keep_their_devices);
    tcase_add_test(tests, json_and_packed_bytes_round_trip);
    ADD_TABLE_TEST(tests, damage_is_named, damages);
    tcase_add_test(tests, truncated_and_joined_files_are_refused);
    tcase_add_test(tests, oversized_json_is_refused_unparsed);
}
