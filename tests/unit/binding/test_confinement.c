/* SPDX-License-Identifier: BSD-3-Clause */
#include "binding/confinement.h"
#include "fixture.h"
#include "main.h"

/* One digit for each card: its granted tiles, or a flag. The last digit of absent is for an Intel
 * GPU that no driver shows. */
static const struct example {
    const char *node, *allocation, *absent;
    const char *request, *setting, *unmanaged;
    bool one_address, no_files;
} examples[] = {
    {"max1550 max1550", "03", .absent = "101"},
    {"max1550 max1550", "00", .absent = "111"},
    {"max1550 max1550", "12", "001", .setting = "unit=tile"},
    {"a770 b580", "11", "101", .request = "fp64"},
    {"uhd770 a770", "01", "101", .setting = "exclude=name=UHD"},
    {"a770 a770 mi250x", "010", "1001", .unmanaged = "001"},
    {"a770 h200", "00", "010", .unmanaged = "10"},
    {"mi250x mi250x", "01", "000", .one_address = true},
    {"a770 a770", "01", "001", .no_files = true},
};

START_TEST(only_the_steps_cards_and_unmanaged_ones_stay)
{
    const struct example *example = &examples[_i];
    const struct unclaimed_card unclaimed = {.vendor_id = VENDOR_INTEL};
    struct sycldev_inventory *inventory = fixture_inventory(example->node);
    struct sycldev_request *request = fixture_request(example->request);
    struct gres_devices gres_devices;
    struct step step = {.inventory = inventory, .gres_devices = &gres_devices, .request = request};
    struct settings settings;
    struct binding binding;
    struct confinement confinement;
    char absent[8] = "";

    settings_init(&settings);
    ck_assert(!example->setting || settings_apply(&settings, example->setting, NULL) == 0);
    ck_assert_int_eq(inventory_add_unclaimed(inventory, &unclaimed, NULL), 0);
    ck_assert_int_eq(gres_devices_build(&gres_devices, inventory, &settings, NULL), 0);
    for (size_t card = 0; card < inventory->card_count; card++) {
        step.allocation.tiles[card] = (uint16_t)(example->allocation[card] - '0');
        step.unmanaged[card] = example->unmanaged && example->unmanaged[card] == '1';
        if (example->one_address)
            TEXT_COPY(inventory->cards[card].pci, "0000:02:00.0");
        if (example->no_files)
            inventory->cards[card].file[0] = '\0';
    }
    ck_assert_int_eq(binding_prepare(&binding, &step, NULL), 0);

    confinement_plan(&confinement, &binding);
    for (size_t card = 0; card < inventory->card_count; card++)
        text_append(absent, sizeof(absent), "%d", confinement.absent[card]);
    text_append(absent, sizeof(absent), "%d", confinement.unclaimed_absent[0]);
    ck_assert_str_eq(absent, example->absent);
    sycldev_request_free(request);
    sycldev_inventory_free(inventory);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, only_the_steps_cards_and_unmanaged_ones_stay, 0, COUNT_OF(examples));
}
