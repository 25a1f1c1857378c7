/* SPDX-License-Identifier: BSD-3-Clause */
/* One table of aspects serves the header, the manual, requests, JSON and feature tokens. */
#include <stdlib.h>

#include "fixture.h"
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

/* The aspects that a request finds on the device, which must be those that the library gives. */
static uint64_t requestable(const struct sycldev_device *device)
{
    uint64_t aspects = 0;

    for (sycldev_aspect aspect = 0; aspect < (sycldev_aspect)ASPECT_COUNT; aspect++) {
        char text[TEXT_MAX] = "";

        text_append(text, sizeof(text), "aspect=%s", sycldev_aspect_name(aspect));

        sycldev_request *request = fixture_request(text);
        const bool matches = sycldev_request_matches(request, device);
        ck_assert_int_eq(matches, sycldev_device_has(device, aspect));
        aspects |= matches ? BIT(aspect) : 0;
        sycldev_request_free(request);
    }
    return aspects;
}

static void assert_has_only(struct sycldev_inventory *inventory, uint64_t aspect)
{
    const struct sycldev_device *card =
        inventory_find_device(inventory, 0, WHOLE_CARD, SYCLDEV_BACKEND_LEVEL_ZERO);
    const struct sycldev_device *tile =
        inventory_find_device(inventory, 0, 0, SYCLDEV_BACKEND_LEVEL_ZERO);
    const uint64_t stored = aspect & ~(ASPECT(IS_COMPONENT) | ASPECT(IS_COMPOSITE));

    inventory_set_hierarchy(inventory, HIERARCHY_COMBINED);
    ck_assert_uint_eq(requestable(card), stored | ASPECT(IS_COMPOSITE));
    ck_assert_uint_eq(requestable(tile), stored | ASPECT(IS_COMPONENT));
    for (sycldev_aspect each = 0; each < (sycldev_aspect)ASPECT_COUNT; each++)
        ck_assert_int_eq(sycldev_platform_has(device_platform(tile), each),
                         sycldev_device_has(tile, each));
}

START_TEST(each_aspect_survives_its_name_json_and_a_token)
{
    struct sycldev_inventory *inventory = fixture_draft("max1550");
    sycldev_aspect parsed = SYCLDEV_ASPECT_CPU;
    static struct settings settings;
    struct gres_devices gres_devices;
    struct configured_devices configured;

    ck_assert_int_eq(sycldev_aspect_parse(sycldev_aspect_name((sycldev_aspect)_i), &parsed, NULL),
                     0);
    ck_assert_int_eq(parsed, _i);
    for (size_t i = 0; i < inventory->device_count; i++)
        inventory->devices[i].aspects = BIT(_i);
    ck_assert_int_eq(inventory_finish(inventory, NULL), 0);
    assert_has_only(inventory, BIT(_i));

    char *json = sycldev_inventory_to_json(inventory, NULL);
    struct sycldev_inventory *read = sycldev_inventory_from_json(json, NULL);
    ck_assert_ptr_nonnull(strstr(json, aspect_names[_i]));
    assert_has_only(read, BIT(_i));

    settings_init(&settings);
    ck_assert_int_eq(gres_devices_build(&gres_devices, inventory, &settings, NULL), 0);

    char *features = features_encode(inventory, &gres_devices, NULL, NULL);
    ck_assert_int_eq(configured_devices_decode(&configured, features, NULL), 0);
    assert_has_only(configured.inventory, BIT(_i));

    configured_devices_fini(&configured);
    free(features);
    free(json);
    sycldev_inventory_free(read);
    sycldev_inventory_free(inventory);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, the_header_and_the_manual_list_the_table);
    tcase_add_loop_test(tests, each_aspect_survives_its_name_json_and_a_token, 0, ASPECT_COUNT);
}
