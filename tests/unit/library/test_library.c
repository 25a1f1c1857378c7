/* SPDX-License-Identifier: BSD-3-Clause */
/* The public functions, on inventories made in memory. */
#include <stdlib.h>

#include "fixture.h"
#include "main.h"

static const char everything[] = "uhd770 fpga cpu a770 h200 max1550 mi250x";

/* The matches as "backend:architecture" words. */
static const char *found(const sycldev_inventory *inventory, const char *request)
{
    static char text[512];
    sycldev_error error = {""};
    sycldev_selection *selection = sycldev_inventory_find(inventory, request, &error);

    ck_assert_msg(selection != NULL, "%s", error.text);
    text[0] = '\0';
    for (size_t i = 0; i < sycldev_selection_count(selection); i++) {
        const sycldev_device *device = sycldev_selection_device(selection, i);
        const sycldev_backend backend = sycldev_platform_backend(sycldev_device_platform(device));

        text_append(text, sizeof(text), "%s%s:%s", i ? " " : "", sycldev_backend_name(backend),
                    sycldev_device_architecture(device));
    }
    sycldev_selection_free(selection);
    return text;
}

static const sycldev_device *first(const sycldev_inventory *inventory, const char *request)
{
    sycldev_selection *selection = sycldev_inventory_find(inventory, request, NULL);
    const sycldev_device *device = sycldev_selection_device(selection, 0);

    ck_assert_msg(selection != NULL, "\"%s\" is refused", request);
    sycldev_selection_free(selection);
    return device;
}

START_TEST(enums_strings_counts_and_indices_agree)
{
    static const size_t counts[BACKEND_COUNT][TYPE_COUNT] = {
        {12, 10, 1, 1}, {4, 4, 0, 0}, {6, 4, 1, 1}, {1, 1, 0, 0}, {1, 1, 0, 0}};
    const sycldev_backend backend = (sycldev_backend)(_i / TYPE_COUNT);
    const sycldev_type type = (sycldev_type)(_i % TYPE_COUNT);
    sycldev_inventory *inventory = fixture_inventory(everything);
    sycldev_selection *list = sycldev_inventory_devices(inventory, backend, type, NULL);
    const size_t count = counts[backend][type];
    char filter[64] = "";

    text_append(filter, sizeof(filter), "%s:%s", sycldev_backend_name(backend),
                sycldev_type_name(type));
    sycldev_selection *by_name = sycldev_inventory_find(inventory, filter, NULL);
    ck_assert(list && by_name);
    ck_assert_uint_eq(sycldev_selection_count(list), count);
    ck_assert_uint_eq(sycldev_selection_count(by_name), count);
    ck_assert_uint_eq(sycldev_inventory_device_count(inventory, backend, type), count);
    for (size_t i = 0; i <= count; i++) {
        const sycldev_device *device = sycldev_selection_device(list, i);
        char indexed[80] = "";

        ck_assert_int_eq(device == NULL, i == count);
        ck_assert_ptr_eq(sycldev_selection_device(by_name, i), device);
        text_append(indexed, sizeof(indexed), "%s:%zu", filter, i);
        ck_assert_ptr_eq(first(inventory, indexed), device);
        if (backend == SYCLDEV_BACKEND_ALL)
            ck_assert_ptr_eq(first(inventory, strchr(indexed, ':') + 1), device);
    }
    sycldev_selection_free(by_name);
    sycldev_selection_free(list);
    sycldev_inventory_free(inventory);
}
END_TEST

START_TEST(bad_choices_are_errors)
{
    static const char *const requests[] = {"abc:0:0:0", "-1", "gpu:1x"};
    sycldev_inventory *inventory = fixture_inventory("a770");
    sycldev_error error;

    for (size_t i = 0; i < COUNT_OF(requests); i++) {
        ck_assert_ptr_null(sycldev_inventory_find(inventory, requests[i], &error));
        ck_assert_contains(error.text, requests[i]);
    }
    ck_assert_ptr_null(
        sycldev_inventory_devices(inventory, (sycldev_backend)99, SYCLDEV_TYPE_ALL, &error));
    ck_assert_str_eq(error.text, "there is no backend 99");
    ck_assert_ptr_null(
        sycldev_inventory_devices(inventory, SYCLDEV_BACKEND_ALL, (sycldev_type)99, &error));
    ck_assert_str_eq(error.text, "there is no type 99");
    ck_assert_ptr_null(sycldev_inventory_discover((sycldev_scope)99, 0, &error));
    ck_assert_str_eq(error.text, "there is no scope 99");
    sycldev_inventory_free(inventory);
}
END_TEST

START_TEST(string_selectors_rank_as_the_default_selector)
{
    sycldev_inventory *inventory = fixture_inventory("uhd770 fpga cpu a770 h200");

    ck_assert_str_eq(found(inventory, ""), "level_zero:acm_g10 level_zero:adl_s opencl:acm_g10 "
                                           "cuda:sm_90 opencl:adl_s opencl:spr opencl:unknown");
    ck_assert_str_eq(found(inventory, "platform=Intel"),
                     "level_zero:acm_g10 level_zero:adl_s opencl:acm_g10 opencl:adl_s opencl:spr "
                     "opencl:unknown");
    ck_assert_str_eq(found(inventory, "type=cpu"), "opencl:spr");
    ck_assert_str_eq(found(inventory, "platform=OpenCL;type=gpu,cpu"),
                     "opencl:acm_g10 opencl:adl_s opencl:spr");
    ck_assert_str_eq(found(inventory, "plat=CUDA,Level-Zero;type=gpu"),
                     "level_zero:acm_g10 level_zero:adl_s cuda:sm_90");
    ck_assert_str_eq(found(inventory, "plat=A,B;type=cpu"), "");
    ck_assert_str_eq(found(inventory, "type=fpga"), "opencl:unknown");
    ck_assert_str_eq(found(inventory, "accelerator"), "opencl:unknown");
    ck_assert_ptr_eq(sycldev_inventory_default_device(inventory), first(inventory, ""));
    sycldev_inventory_free(inventory);
}
END_TEST

START_TEST(a_platform_has_what_all_its_devices_have)
{
    sycldev_inventory *inventory = fixture_draft("max1550 a770 h200");
    const struct sycldev_platform empty = {.backend = SYCLDEV_BACKEND_OPENCL};

    ck_assert_int_eq(inventory_add_platform(inventory, &empty, NULL), 3);
    ck_assert_int_eq(inventory_finish(inventory, NULL), 0);
    ck_assert_uint_eq(sycldev_inventory_platform_count(inventory), 4);

    const sycldev_platform *mixed = sycldev_inventory_platform(inventory, 0);
    ck_assert(sycldev_platform_has(mixed, SYCLDEV_ASPECT_FP16));
    ck_assert(!sycldev_platform_has(mixed, SYCLDEV_ASPECT_FP64));
    ck_assert(sycldev_platform_has(sycldev_inventory_platform(inventory, 2), SYCLDEV_ASPECT_FP64));
    for (int aspect = -1; aspect <= 128; aspect++)
        ck_assert_int_eq(
            sycldev_platform_has(sycldev_inventory_platform(inventory, 3), (sycldev_aspect)aspect),
            aspect >= 0 && aspect < ASPECT_COUNT);
    ck_assert_ptr_null(sycldev_inventory_platform(inventory, 4));
    sycldev_inventory_free(inventory);
}
END_TEST

START_TEST(tiles_lead_back_to_composite_devices)
{
    const enum hierarchy hierarchy = (enum hierarchy)_i;
    sycldev_inventory *inventory = fixture_inventory("max1550 max1550 a770");

    inventory_set_hierarchy(inventory, hierarchy);
    sycldev_selection *cards = sycldev_inventory_composites(inventory, NULL);
    sycldev_selection *devices = sycldev_inventory_find(inventory, "", NULL);
    ck_assert_uint_eq(sycldev_selection_count(cards), hierarchy == HIERARCHY_COMBINED ? 2 : 0);
    for (size_t i = 0; i < sycldev_selection_count(devices); i++) {
        const sycldev_device *device = sycldev_selection_device(devices, i);
        const sycldev_device *card = i < 4 ? sycldev_selection_device(cards, i / 2) : NULL;

        ck_assert_ptr_eq(sycldev_device_parent(device), card);
        ck_assert_int_eq(sycldev_device_has(device, SYCLDEV_ASPECT_IS_COMPONENT), card != NULL);
        ck_assert_int_eq(sycldev_device_has(card, SYCLDEV_ASPECT_IS_COMPOSITE), card != NULL);
        ck_assert(!sycldev_device_has(device, SYCLDEV_ASPECT_IS_COMPOSITE));
        ck_assert_ptr_null(sycldev_device_parent(card));
    }
    sycldev_selection_free(devices);
    sycldev_selection_free(cards);
    sycldev_inventory_free(inventory);
}
END_TEST

START_TEST(a_card_with_a_hidden_tile_is_not_among_the_composites)
{
    sycldev_inventory *inventory = fixture_draft("max1550 max1550");

    /* A selector has left the first card's tiles 0 and 1 of three. */
    inventory->cards[0].tiles = 3;
    ck_assert_int_eq(inventory_finish(inventory, NULL), 0);
    inventory_set_hierarchy(inventory, HIERARCHY_COMBINED);
    sycldev_selection *cards = sycldev_inventory_composites(inventory, NULL);
    ck_assert_uint_eq(sycldev_selection_count(cards), 1);
    ck_assert_uint_eq(sycldev_selection_device(cards, 0)->card, 1);
    sycldev_selection_free(cards);
    sycldev_inventory_free(inventory);
}
END_TEST

START_TEST(facts_and_versions_survive_json_unchanged)
{
    sycldev_inventory *original = fixture_draft("max1550 cpu");

    TEXT_COPY(original->platforms[0].vendor, "Intel(R) Corporation");
    TEXT_COPY(original->devices[1].version, "OpenCL 3.0 NEO ");
    ck_assert_int_eq(inventory_add_warning(original, "a warning", NULL), 0);
    ck_assert_int_eq(inventory_finish(original, NULL), 0);

    char *json = sycldev_inventory_to_json(original, NULL);
    sycldev_inventory *inventory = sycldev_inventory_from_json(json, NULL);
    const sycldev_device *tile = sycldev_inventory_default_device(inventory);
    const sycldev_platform *platform = sycldev_device_platform(tile);
    ck_assert_str_eq(sycldev_inventory_warning(inventory, 0), "a warning");
    ck_assert_ptr_null(sycldev_inventory_warning(inventory, 1));
    ck_assert_contains(sycldev_platform_name(platform), "Level-Zero");
    ck_assert_str_eq(sycldev_platform_vendor(platform), "Intel(R) Corporation");
    ck_assert_str_eq(sycldev_platform_version(platform), "1.0");
    ck_assert_str_eq(sycldev_device_version(tile), "OpenCL 3.0 NEO ");
    ck_assert_str_eq(sycldev_device_driver_version(tile), "1.6.33578+42");
    ck_assert_str_eq(sycldev_device_driver_version(first(inventory, "cpu")),
                     "2021.13.11.0.23_160000");
    ck_assert_str_eq(sycldev_device_name(tile), "Intel(R) Data Center GPU Max 1550");
    ck_assert_str_eq(sycldev_device_pci_address(tile), "0000:10:00.0");
    ck_assert_str_eq(sycldev_device_uuid(tile), "11111111-2222-3333-0000-000000000001");
    ck_assert_int_eq(sycldev_device_type(tile), SYCLDEV_TYPE_GPU);
    ck_assert_uint_eq(sycldev_device_memory(tile), 65520ULL << 20);
    ck_assert_uint_eq(sycldev_device_compute_units(tile), 512);
    ck_assert_uint_eq(sycldev_device_subgroup_sizes(tile), 16 | 32);
    free(json);
    sycldev_inventory_free(inventory);
    sycldev_inventory_free(original);
}
END_TEST

START_TEST(versions_compare_in_natural_order)
{
    sycldev_inventory *inventory = fixture_inventory("a770 cpu");

    ck_assert_ptr_nonnull(first(inventory, "level_zero;driver>=1.6.9999"));
    ck_assert_ptr_nonnull(first(inventory, "level_zero;driver>1.6.33578+9"));
    ck_assert_ptr_null(first(inventory, "level_zero;driver>=1.10"));
    ck_assert_ptr_nonnull(first(inventory, "cpu;driver=2021.13.11.0.23_160000"));
    ck_assert_ptr_nonnull(first(inventory, "cpu;driver>=2021.9"));
    ck_assert_ptr_null(first(inventory, "cpu;driver>=2021.13.11.0.23_160001"));
    sycldev_inventory_free(inventory);
}
END_TEST

START_TEST(null_is_harmless)
{
    const char *const texts[] = {
        sycldev_inventory_warning(NULL, 0), sycldev_platform_name(NULL),
        sycldev_platform_vendor(NULL),      sycldev_platform_version(NULL),
        sycldev_device_name(NULL),          sycldev_device_architecture(NULL),
        sycldev_device_version(NULL),       sycldev_device_driver_version(NULL),
        sycldev_device_pci_address(NULL),   sycldev_device_uuid(NULL),
    };
    sycldev_error error = {""};

    for (size_t i = 0; i < COUNT_OF(texts); i++)
        ck_assert_ptr_null(texts[i]);
    ck_assert(!sycldev_inventory_platform(NULL, 0) && !sycldev_inventory_platform_count(NULL));
    ck_assert(!sycldev_inventory_default_device(NULL) && !sycldev_platform_backend(NULL));
    ck_assert(!sycldev_inventory_device_count(NULL, SYCLDEV_BACKEND_ALL, SYCLDEV_TYPE_ALL));
    ck_assert(!sycldev_platform_has(NULL, SYCLDEV_ASPECT_GPU));
    ck_assert(!sycldev_device_has(NULL, SYCLDEV_ASPECT_GPU) && !sycldev_device_type(NULL));
    ck_assert(!sycldev_device_platform(NULL) && !sycldev_device_parent(NULL));
    ck_assert(!sycldev_device_memory(NULL) && !sycldev_device_compute_units(NULL));
    ck_assert(!sycldev_device_subgroup_sizes(NULL) && !sycldev_request_matches(NULL, NULL));
    ck_assert(!sycldev_inventory_devices(NULL, SYCLDEV_BACKEND_ALL, SYCLDEV_TYPE_ALL, NULL));
    ck_assert(!sycldev_inventory_find(NULL, "", NULL) && !sycldev_inventory_to_json(NULL, NULL));
    ck_assert_ptr_null(sycldev_inventory_composites(NULL, &error));
    ck_assert_str_eq(error.text, "the inventory is NULL");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, enums_strings_counts_and_indices_agree, 0,
                        BACKEND_COUNT * TYPE_COUNT);
    tcase_add_test(tests, bad_choices_are_errors);
    tcase_add_test(tests, string_selectors_rank_as_the_default_selector);
    tcase_add_test(tests, a_platform_has_what_all_its_devices_have);
    tcase_add_loop_test(tests, tiles_lead_back_to_composite_devices, 0, HIERARCHY_COMBINED + 1);
    tcase_add_test(tests, a_card_with_a_hidden_tile_is_not_among_the_composites);
    tcase_add_test(tests, facts_and_versions_survive_json_unchanged);
    tcase_add_test(tests, versions_compare_in_natural_order);
    tcase_add_test(tests, null_is_harmless);
}
