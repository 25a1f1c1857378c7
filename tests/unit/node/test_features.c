/* SPDX-License-Identifier: BSD-3-Clause */
#include <stdlib.h>

#include "fixture.h"
#include "main.h"
#include "node/features.h"
#include "node/token.h"

static sycldev_error error;
static struct gres_devices gres_devices;

static char *encode(const struct sycldev_inventory *inventory, const char *setting)
{
    struct settings settings;

    settings_init(&settings);
    ck_assert_int_eq(settings_apply(&settings, setting, &error), 0);
    ck_assert_int_eq(gres_devices_build(&gres_devices, inventory, &settings, &error), 0);

    char *features = features_encode(inventory, &gres_devices, NULL, &error);
    ck_assert_msg(features != NULL, "%s", error.text);
    return features;
}

#define USM "sycl_usm_shared_allocations,"
#define XE                                                                                         \
    "sycl_fp16,sycl_atomic64," USM "sycl_ext_intel_matrix,sycl_level_zero,sycl_opencl,sycl_intel,"

static const struct {
    const char *node, *setting, *gres, *words;
} lines[] = {
    {"max1550 max1550", "unit=card", "sycl:max1550:2", "sycl_gpu,sycl_fp64," XE "sycl_pvc,"},
    {"max1550 max1550", "unit=tile", "sycl:max1550:4", "sycl_gpu,sycl_fp64," XE "sycl_pvc,"},
    {"a770 b580 a770 cpu", "unit=card", "sycl:a770:2,sycl:b580:1", "sycl_gpu," XE "sycl_cpu,"},
    {"a770 b580", "exclude=a770", "sycl:b580:1", "sycl_gpu,sycl_fp64," XE "sycl_bmg_g21,"},
    {"h200 mi250x", "unit=card", "sycl:h200:1,sycl:mi250x:1",
     "sycl_gpu,sycl_fp64,sycl_fp16,sycl_atomic64," USM},
    {"cpu fpga", "unit=card", "", "sycl_cpu,"},
    {"cpu", "exclude=cpu", "", ""},
};

START_TEST(a_word_holds_only_if_every_unit_has_it)
{
    struct sycldev_inventory *inventory = fixture_inventory(lines[_i].node);
    char *features = encode(inventory, lines[_i].setting);
    char *gres = gres_encode(inventory, &gres_devices, &error);
    char *token = strstr(features, TOKEN_PREFIX "1:");

    ck_assert_str_eq(gres, lines[_i].gres);
    if (token != NULL)
        *token = '\0';
    ck_assert_str_eq(features, lines[_i].words);
    free(gres);
    free(features);
    sycldev_inventory_free(inventory);
}
END_TEST

static const char *const models[] = {"max1550", "max1100", "a770", "b580", "uhd770",
                                     "h200",    "mi250x",  "cpu",  "fpga"};

START_TEST(a_token_carries_all_that_a_request_can_test)
{
    struct sycldev_inventory *real = fixture_inventory(models[_i]);
    char *features = encode(real, "unit=card");
    struct configured_devices configured;

    /* Slurm has been seen to keep 300 of these characters; slurmd -Z trips over an equals sign. */
    struct span rest = span_of(features);
    for (struct span feature; span_next(&rest, ',', &feature);)
        ck_assert(feature.length <= 300 && span_is_word(feature, ".-_:+/@") &&
                  feature_is_ours(feature));

    ck_assert_msg(configured_devices_decode(&configured, features, &error) == 0, "%s", error.text);
    ck_assert_uint_eq(configured.inventory->device_count, real->device_count);
    ck_assert_str_eq(configured.classes[0].gres_type, real->cards[0].model);
    for (size_t i = 0; i < real->device_count; i++) {
        const struct sycldev_device *a = &real->devices[i];
        const struct sycldev_device *b = &configured.inventory->devices[i];
        const struct card *x = device_card(a);
        const struct card *y = device_card(b);
        ck_assert(a->backend == b->backend && a->tile == b->tile && a->aspects == b->aspects);
        ck_assert(a->subgroups == b->subgroups && a->compute_units == b->compute_units);
        ck_assert(x->type == y->type && x->tiles == y->tiles && x->integrated == y->integrated &&
                  x->emulator == y->emulator);
        ck_assert_uint_le(b->memory, a->memory);
        ck_assert_uint_gt(b->memory,
                          a->memory - (x->integrated || !x->pci[0] ? a->memory / 25 : 1 << 20));
        ck_assert_str_eq(a->name, b->name);
        ck_assert_str_eq(a->driver_version, b->driver_version);
        ck_assert_str_eq(device_platform(a)->name, device_platform(b)->name);
        ck_assert_str_eq(vendor_word(x->vendor_id), vendor_word(y->vendor_id));
        ck_assert_str_eq(x->arch, y->arch);
    }
    ck_assert_str_eq(configured.inventory->cards[0].model, real->cards[0].model);
    configured_devices_fini(&configured);
    free(features);
    sycldev_inventory_free(real);
}
END_TEST

START_TEST(a_class_promises_its_weakest_member_and_keeps_odd_text)
{
    static const char name[] = "H200, \"x\"=_@r #1\n\xff";
    struct sycldev_inventory *real = fixture_inventory("h200 h200");
    static struct site_types types = {{"Big+1", "Big+1"}};
    struct configured_devices configured;

    TEXT_COPY(real->devices[0].name, name);
    TEXT_COPY(real->devices[1].name, name);
    TEXT_COPY(real->devices[1].driver_version, "580.9");
    real->devices[0].memory = UINT64_C(143000) << 20;
    free(encode(real, "unit=card"));

    char *features = features_encode(real, &gres_devices, &types, &error);
    ck_assert(span_is_word(span_of(features), ".-_:+/@,"));
    ck_assert_int_eq(configured_devices_decode(&configured, features, &error), 0);
    ck_assert(configured.inventory->card_count == 1 && configured.classes[0].cards == 2);
    ck_assert_str_eq(configured.classes[0].gres_type, "Big+1");
    ck_assert_str_eq(configured.inventory->devices[0].name, name);
    ck_assert_str_eq(configured.inventory->devices[0].driver_version, "580.9");
    ck_assert_uint_eq(configured.inventory->devices[0].memory, real->devices[0].memory);
    configured_devices_fini(&configured);
    free(features);
    sycldev_inventory_free(real);
}
END_TEST

#define HEAD "sycl_v1:h200:x2:gpu:nvidia:sm_90:1t"
#define CUDA "/cuda:580:100M:132cu:sg32:a72:CUDA:H200"

static const struct {
    const char *token, *message;
} damages[] = {
    {"sycl_v2:anything", "format 2, from a newer release"},
    {"sycl_v1", "its model"},
    {"sycl_v1:h200:x0", "its count"},
    {"sycl_v1::x2:gpu:nvidia:sm_90:1t" CUDA, "its model"},
    {HEAD, "its backends"},
    {HEAD ":shiny" CUDA, "its flags"},
    {HEAD ":as-a@2Cb" CUDA, "its flags"},
    {HEAD "/cuda:580:100", "its memory"},
    {HEAD "/cuda:580:99999999999999999M", "its memory"},
    {HEAD "/cuda:580:100M:132cu:sg33:a72:CUDA:H200", "its sub-group sizes"},
    {HEAD "/cuda:580:100M:132cu:sg32:axyz:CUDA:H200", "its aspects"},
    {HEAD "/cuda:580:100-50M:132-66cu:sg32:a72:CUDA:H200", "has no tile 0"},
    {HEAD CUDA "@0", "its name"},
    {HEAD CUDA CUDA, "shown twice"},
    {HEAD CUDA CUDA CUDA CUDA CUDA, "its backends"},
};

START_TEST(damaged_tokens_are_refused)
{
    struct configured_devices configured;
    ck_assert_int_eq(
        configured_devices_decode(&configured, "rack1,sycl_vendor, " HEAD CUDA, &error), 0);
    configured_devices_fini(&configured);
    ck_assert_int_eq(configured_devices_decode(&configured, damages[_i].token, &error), -1);
    ck_assert_contains(error.text, damages[_i].message);
}
END_TEST

START_TEST(no_word_can_be_taken_for_a_token)
{
    struct sycldev_inventory *inventory = fixture_inventory("h200");
    struct configured_devices configured;

    TEXT_COPY(inventory->cards[0].arch, "v100");
    char *features = encode(inventory, "unit=card");
    ck_assert_msg(configured_devices_decode(&configured, features, &error) == 0, "%s", error.text);
    ck_assert_str_eq(configured.inventory->cards[0].arch, "v100");
    configured_devices_fini(&configured);
    free(features);
    sycldev_inventory_free(inventory);
}
END_TEST

START_TEST(an_overlong_token_is_refused)
{
    char token[TOKEN_MAX + 1] = HEAD CUDA;
    struct configured_devices configured;

    memset(token + strlen(token), 'x', TOKEN_MAX - strlen(token));
    ck_assert_int_eq(configured_devices_decode(&configured, token, &error), -1);
    ck_assert_contains(error.text, "limit of 1023 characters");
}
END_TEST

START_TEST(tiles_whose_sum_no_token_can_hold_are_refused)
{
    struct sycldev_inventory *inventory = fixture_draft("max1550");
    struct settings settings;
    size_t kept = 0;

    for (size_t i = 0; i < inventory->device_count; i++) {
        struct sycldev_device tile = inventory->devices[i];
        if (_i == 0)
            tile.compute_units = UINT32_MAX;
        else
            tile.memory = UINT64_C(1) << 60;
        if (tile.tile != WHOLE_CARD)
            inventory->devices[kept++] = tile;
    }
    inventory->device_count = kept;
    settings_init(&settings);
    ck_assert_int_eq(inventory_finish(inventory, &error), 0);
    ck_assert_int_eq(gres_devices_build(&gres_devices, inventory, &settings, &error), 0);
    ck_assert_ptr_null(features_encode(inventory, &gres_devices, NULL, &error));
    ck_assert_contains(error.text, "than a token can hold");
    sycldev_inventory_free(inventory);
}
END_TEST

void add_tests(TCase *tests)
{
    ADD_TABLE_TEST(tests, a_word_holds_only_if_every_unit_has_it, lines);
    ADD_TABLE_TEST(tests, a_token_carries_all_that_a_request_can_test, models);
    tcase_add_test(tests, a_class_promises_its_weakest_member_and_keeps_odd_text);
    ADD_TABLE_TEST(tests, damaged_tokens_are_refused, damages);
    tcase_add_test(tests, no_word_can_be_taken_for_a_token);
    tcase_add_test(tests, an_overlong_token_is_refused);
    tcase_add_loop_test(tests, tiles_whose_sum_no_token_can_hold_are_refused, 0, 2);
}
