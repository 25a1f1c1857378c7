/* SPDX-License-Identifier: BSD-3-Clause */
#include <stdlib.h>

#include "fixture.h"
#include "main.h"
#include "node/node_report.h"

static sycldev_error error;
static struct node_report report;
static struct configured_devices configured;

static struct sycldev_inventory *start_report(struct sycldev_inventory *inventory,
                                              const char *setting)
{
    static struct gres_devices gres_devices;
    struct settings settings;

    settings_init(&settings);
    ck_assert_int_eq(settings_apply(&settings, setting, NULL), 0);
    ck_assert_int_eq(gres_devices_build(&gres_devices, inventory, &settings, NULL), 0);
    node_report_init(&report, inventory, &gres_devices);
    return inventory;
}

/* Frees the inventory. The text lasts until the next call. */
static const char *finish_report(struct sycldev_inventory *inventory)
{
    static const bool excluded[CARDS_MAX];
    static char text[NODE_REPORT_MAX];
    char *formatted = node_report_format(&report, inventory, excluded, NULL, &error);

    ck_assert_msg(formatted != NULL, "%s", error.text);
    TEXT_COPY(text, formatted);
    free(formatted);
    sycldev_inventory_free(inventory);
    return text;
}

static const char *report_of(const char *models, const char *setting)
{
    return finish_report(start_report(fixture_inventory(models), setting));
}

static const struct {
    const char *node, *setting, *ending;
} endings[] = {
    {"max1550 max1550", "unit=card", ",units:0+0,pci:10+11"},
    {"max1550 max1550", "unit=tile", ",units:0+0+0+0,pci:10+10+11+11"},
    {"a770 b580 a770 cpu", "unit=card", ",units:0+0+1,pci:10+12+11"},
    {"a770 b580", "exclude=a770", ",units:0,pci:11"},
    {"cpu", "unit=card", ",units:,pci:"},
};

START_TEST(a_report_gives_each_index_its_token_and_address)
{
    ck_assert_str_eq(strstr(report_of(endings[_i].node, endings[_i].setting), ",units:"),
                     endings[_i].ending);
}
END_TEST

START_TEST(each_unit_reads_back_as_its_model)
{
    const char *text = report_of("a770 b580 a770 cpu", "unit=card");

    ck_assert_int_eq(node_report_parse(&report, &configured, text, &error), 0);
    ck_assert_uint_eq(report.unit_count, 3);
    ck_assert_str_eq(configured.inventory->cards[report.units[1].card].model, "a770");
    ck_assert_str_eq(configured.inventory->cards[report.units[2].card].model, "b580");
    ck_assert_int_eq(configured.inventory->cards[2].type, SYCLDEV_TYPE_CPU);
    configured_devices_fini(&configured);
}
END_TEST

START_TEST(addresses_read_back_whole)
{
    static const char *const addresses[] = {"0000:00:02.0", "0000:3a:00.0", "0001:18:00.0",
                                            "0001:18:00.1", ""};
    struct sycldev_inventory *inventory = fixture_inventory("h200 h200 h200 h200 h200");

    for (size_t i = 0; i < COUNT_OF(addresses); i++)
        TEXT_COPY(inventory->cards[i].pci, addresses[i]);
    const char *text = finish_report(start_report(inventory, "unit=card"));

    ck_assert_str_eq(strstr(text, ",pci:"), ",pci:00:02.0+3a+0001:18+0001:18:00.1+");
    ck_assert_int_eq(node_report_parse_units(&report, text, &error), 0);
    for (size_t i = 0; i < COUNT_OF(addresses); i++)
        ck_assert_str_eq(report.units[i].pci, addresses[i]);
}
END_TEST

START_TEST(a_lost_unit_makes_the_report_incomplete_and_has_no_token)
{
    struct sycldev_inventory *inventory = start_report(fixture_inventory("a770 b580"), "unit=card");

    report.units[0].state = UNIT_LOST;
    const char *text = finish_report(inventory);

    ck_assert(node_report_is_incomplete(text));
    ck_assert_ptr_null(strstr(text, "a770"));
    ck_assert_str_eq(strstr(text, ",units:"), ",units:x+0,pci:10+11");
}
END_TEST

static const struct {
    const char *text, *reason;
} damaged[] = {
    {"sycl_report_v2,units:,pci:", "from a newer release"},
    {"sycl_report_v1", "or damaged"},
    {"sycl_report_v1,pci:3a", "lists no units"},
    {"sycl_report_v1,units:0,pci:3a", "no token for unit 0"},
    {"sycl_report_v1,units:u++x,pci:", "unit 1 of its report is damaged"},
    {"sycl_report_v1,units:256,pci:", "unit 0 of its report is damaged"},
    {"sycl_report_v1,sycl_v1:cut,units:,pci:", "its report: token"},
};

START_TEST(a_damaged_report_is_refused_with_the_reason)
{
    ck_assert_int_eq(node_report_parse(&report, &configured, damaged[_i].text, &error), -1);
    ck_assert_contains(error.text, damaged[_i].reason);
}
END_TEST

START_TEST(a_report_of_too_many_units_is_refused)
{
    char text[4 * UNITS_MAX] = "sycl_report_v1,units:u";

    for (size_t unit = 0; unit < UNITS_MAX; unit++)
        text_append(text, sizeof(text), "+u");
    ck_assert_int_eq(node_report_parse_units(&report, text, &error), -1);
    ck_assert_str_eq(error.text, "its report has more than 256 units");
}
END_TEST

void add_tests(TCase *tests)
{
    ADD_TABLE_TEST(tests, a_report_gives_each_index_its_token_and_address, endings);
    tcase_add_test(tests, each_unit_reads_back_as_its_model);
    tcase_add_test(tests, addresses_read_back_whole);
    tcase_add_test(tests, a_lost_unit_makes_the_report_incomplete_and_has_no_token);
    ADD_TABLE_TEST(tests, a_damaged_report_is_refused_with_the_reason, damaged);
    tcase_add_test(tests, a_report_of_too_many_units_is_refused);
}
