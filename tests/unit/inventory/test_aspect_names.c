/* SPDX-License-Identifier: BSD-3-Clause */
/* One table of aspects serves the header, the manual, requests, JSON and feature tokens. */
#include <stdlib.h>

#include "fixture.h"
#include "inventory/derived_aspects.h"
#include "main.h"
#include "node/features.h"
#include "util/file.h"

enum {
    SOURCE_MAX = 1 << 20
};

/* The lines between the first "open" after "section" and the next "close" must be the table. */
static void assert_lists_the_table(const char *path, const char *section, const char *open,
                                   const char *close, const char *prefix, const char *suffix)
{
    char *text = file_read(path, SOURCE_MAX, NULL);
    const char *start = text ? strstr(text, section) : NULL;
    size_t count = 0;

    ck_assert_ptr_nonnull(start);
    start = strstr(start, open) + strlen(open);

    struct span rest = span_trim((struct span){start, (size_t)(strstr(start, close) - start)});
    for (struct span line; span_next(&rest, '\n', &line); count++) {
        char wanted[TEXT_MAX] = "";

        ck_assert_uint_lt(count, ASPECT_COUNT);
        text_append(wanted, sizeof(wanted), "%s%s%s", prefix, aspect_names[count], suffix);
        ck_assert_msg(span_equals_nocase(line, wanted), "%s has %.*s for %s", path, SPAN_ARG(line),
                      wanted);
    }
    ck_assert_uint_eq(count, ASPECT_COUNT);
    free(text);
}

START_TEST(the_header_and_the_manual_list_the_table)
{
    assert_lists_the_table(SOURCE_DIR "/include/sycldev.h", "enum sycldev_aspect", "{", "}",
                           "SYCLDEV_ASPECT_", ",");
    assert_lists_the_table(SOURCE_DIR "/doc/man/sycl-request.7", ".SH ASPECTS", ".nf", ".fi", "",
                           "");
}
END_TEST

START_TEST(the_completion_lists_the_table)
{
    char *text = file_read(SOURCE_DIR "/etc/completion/sycl-gres", SOURCE_MAX, NULL);
    char *rest = text != NULL ? strstr(text, "_aspects='") : NULL;

    ck_assert_ptr_nonnull(rest);
    rest += strlen("_aspects='");
    *strchr(rest, '\'') = '\0';
    for (size_t i = 0; i < ASPECT_COUNT; i++)
        ck_assert_pstr_eq(strtok_r(NULL, " \n", &rest), aspect_names[i]);
    ck_assert_ptr_null(strtok_r(NULL, " \n", &rest));
    free(text);
}
END_TEST

/* The aspects that a request finds on the device, which must be those that the library gives. */
static aspect_set requestable(const struct sycldev_device *device)
{
    aspect_set aspects = 0;

    for (sycldev_aspect aspect = 0; aspect < (sycldev_aspect)ASPECT_COUNT; aspect++) {
        char text[TEXT_MAX] = "";

        text_append(text, sizeof(text), "aspect=%s", sycldev_aspect_name(aspect));

        sycldev_request *request = fixture_request(text);
        const bool matches = sycldev_request_matches(request, device);
        const bool is_known = !(device_unknown_aspects(device) & ASPECT_BIT(aspect));
        if (matches != (is_known && sycldev_device_has(device, aspect)))
            ck_abort_msg("the library and %s disagree", text);
        aspects |= matches ? ASPECT_BIT(aspect) : 0;
        sycldev_request_free(request);
    }
    return aspects;
}

static void assert_has_only(struct sycldev_inventory *inventory, sycldev_backend backend,
                            uint64_t stored)
{
    const struct sycldev_device *card = inventory_find_device(inventory, 0, WHOLE_CARD, backend);
    const struct sycldev_device *tile = inventory_find_device(inventory, 0, 0, backend);
    const bool has_components = backend == SYCLDEV_BACKEND_LEVEL_ZERO;
    const aspect_set both = (stored | derived_aspects(tile)) & ~device_unknown_aspects(tile);

    inventory_set_hierarchy(inventory, HIERARCHY_COMBINED);
    ck_assert(requestable(card) == (both | (has_components ? ASPECT(IS_COMPOSITE) : 0)));
    ck_assert(requestable(tile) == (both | (has_components ? ASPECT(IS_COMPONENT) : 0)));
    ck_assert_uint_eq(tile->aspects & stored, stored);
    for (sycldev_aspect each = 0; each < (sycldev_aspect)ASPECT_COUNT; each++)
        ck_assert_int_eq(sycldev_platform_has(device_platform(tile), each),
                         sycldev_device_has(tile, each));
}

static void assert_each_backend_has_only(struct sycldev_inventory *inventory, uint64_t aspect)
{
    for (sycldev_backend each = SYCLDEV_BACKEND_LEVEL_ZERO; each <= SYCLDEV_BACKEND_OPENCL; each++)
        assert_has_only(inventory, each, aspect & backend_stored_aspects(each));
}

START_TEST(each_name_gives_its_enumerator)
{
    sycldev_aspect parsed = SYCLDEV_ASPECT_CPU;

    for (sycldev_aspect each = 0; each < (sycldev_aspect)ASPECT_COUNT; each++) {
        ck_assert_int_eq(sycldev_aspect_parse(sycldev_aspect_name(each), &parsed, NULL), 0);
        ck_assert_int_eq(parsed, each);
    }
    ck_assert_int_eq(sycldev_aspect_parse("ext_oneapi_is_component", &parsed, NULL), 0);
    ck_assert_int_eq(parsed, SYCLDEV_ASPECT_IS_COMPONENT);
}
END_TEST

START_TEST(each_stored_aspect_survives_json_and_a_token)
{
    struct sycldev_inventory *inventory = fixture_draft("max1550");
    static struct settings settings;
    struct gres_devices gres_devices;
    struct configured_devices configured;

    ck_assert(BIT(_i) & (backend_stored_aspects(SYCLDEV_BACKEND_LEVEL_ZERO) |
                         backend_stored_aspects(SYCLDEV_BACKEND_OPENCL) | ASPECT(IS_COMPONENT) |
                         ASPECT(IS_COMPOSITE)));
    for (size_t i = 0; i < inventory->device_count; i++)
        inventory->devices[i].aspects = BIT(_i);
    ck_assert_int_eq(inventory_finish(inventory, NULL), 0);
    assert_each_backend_has_only(inventory, BIT(_i));

    char *json = sycldev_inventory_to_json(inventory, NULL);
    struct sycldev_inventory *read = sycldev_inventory_from_json(json, NULL);
    ck_assert_ptr_nonnull(strstr(json, aspect_names[_i]));
    assert_each_backend_has_only(read, BIT(_i));

    settings_init(&settings);
    ck_assert_int_eq(gres_devices_build(&gres_devices, inventory, &settings, NULL), 0);

    char *features = features_encode(inventory, &gres_devices, NULL, NULL);
    ck_assert_int_eq(configured_devices_decode(&configured, features, NULL), 0);
    assert_each_backend_has_only(configured.inventory, BIT(_i));

    configured_devices_fini(&configured);
    free(features);
    free(json);
    sycldev_inventory_free(read);
    sycldev_inventory_free(inventory);
}
END_TEST

START_TEST(a_later_aspect_gives_a_card_its_own_token_but_renames_no_model)
{
    struct sycldev_inventory *inventory = fixture_draft("a770 a770");
    static struct settings settings;
    struct gres_devices gres_devices;
    struct configured_devices configured;

    inventory->devices[0].aspects |= ASPECT(EXT_INTEL_FAN_SPEED);
    ck_assert_int_eq(inventory_finish(inventory, NULL), 0);
    settings_init(&settings);
    ck_assert_int_eq(gres_devices_build(&gres_devices, inventory, &settings, NULL), 0);

    char *features = features_encode(inventory, &gres_devices, NULL, NULL);
    ck_assert_int_eq(configured_devices_decode(&configured, features, NULL), 0);
    ck_assert_uint_eq(configured.inventory->card_count, 2);
    ck_assert_str_eq(configured.inventory->cards[0].model, "a770");
    ck_assert_str_eq(configured.inventory->cards[1].model, "a770");
    configured_devices_fini(&configured);
    free(features);
    sycldev_inventory_free(inventory);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, the_header_and_the_manual_list_the_table);
    tcase_add_test(tests, the_completion_lists_the_table);
    tcase_add_test(tests, each_name_gives_its_enumerator);
    tcase_add_loop_test(tests, each_stored_aspect_survives_json_and_a_token, 0,
                        STORED_ASPECT_COUNT);
    tcase_add_test(tests, a_later_aspect_gives_a_card_its_own_token_but_renames_no_model);
}
