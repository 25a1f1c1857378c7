/* SPDX-License-Identifier: BSD-3-Clause */
#include "binding/confinement.h"
#include "main.h"
#include "step_fixture.h"

/* Each node also has an Intel and an AMD GPU that no driver shows. */
static const char *absent_cards(const struct step_spec *step)
{
    static const uint32_t vendors[] = {VENDOR_INTEL, VENDOR_AMD};
    static char text[64];
    struct confinement confinement;

    if (fixture.inventory == NULL)
        fixture.inventory = fixture_inventory(step->node);
    for (size_t index = 0; index < COUNT_OF(vendors); index++) {
        const struct unclaimed_card card = {.vendor_id = vendors[index]};

        ck_assert_int_ge(inventory_add_unclaimed(fixture.inventory, &card, NULL), 0);
    }
    ck_assert_int_eq(fixture_prepare_step(step), 0);
    confinement_plan(&confinement, &fixture.binding);

    text[0] = '\0';
    for (size_t card = 0; card < fixture.inventory->card_count; card++) {
        if (confinement.absent[card])
            text_append(text, sizeof(text), ", card %zu", card);
    }
    for (size_t index = 0; index < COUNT_OF(vendors); index++) {
        if (confinement.unclaimed_absent[index])
            text_append(text, sizeof(text), ", unclaimed %s", vendor_word(vendors[index]));
    }
    return text[0] != '\0' ? text + strlen(", ") : text;
}

static const struct {
    struct step_spec step;
    const char *absent;
} examples[] = {
    {{"max1550 max1550", .granted = "1"}, "card 0, unclaimed intel"},
    {{"max1550 max1550", .granted = ""}, "card 0, card 1, unclaimed intel"},
    {{"max1550 max1550", .granted = "0.0 1.1", .setting = "unit=tile"}, "unclaimed intel"},
    {{"a770 b580", .granted = "0 1", .request = "fp64"}, "card 0, unclaimed intel"},
    {{"uhd770 a770", .granted = "1", .setting = "exclude=name=UHD"}, "card 0, unclaimed intel"},
    {{"a770 a770 mi250x", .granted = "1", .unmanaged = "2"}, "card 0, unclaimed intel"},
    {{"a770 h200", .granted = "", .unmanaged = "0"}, "card 1"},
    {{"mi250x mi250x", .granted = "1"}, "card 0, unclaimed amd"},
};

START_TEST(only_the_steps_cards_and_unmanaged_ones_stay)
{
    ck_assert_str_eq(absent_cards(&examples[_i].step), examples[_i].absent);
}
END_TEST

START_TEST(another_partition_of_the_same_gpu_is_absent)
{
    fixture.inventory = fixture_inventory("mi250x mi250x");
    TEXT_COPY(fixture.inventory->cards[1].pci, fixture.inventory->cards[0].pci);
    ck_assert_str_eq(absent_cards(&(struct step_spec){.granted = "1"}), "card 0, unclaimed amd");
}
END_TEST

START_TEST(a_card_whose_file_is_unknown_stays)
{
    fixture.inventory = fixture_inventory("a770 a770");
    fixture.inventory->cards[0].file[0] = fixture.inventory->cards[1].file[0] = '\0';
    ck_assert_str_eq(absent_cards(&(struct step_spec){.granted = "1"}), "unclaimed intel");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, NULL, fixture_fini);
    ADD_TABLE_TEST(tests, only_the_steps_cards_and_unmanaged_ones_stay, examples);
    tcase_add_test(tests, another_partition_of_the_same_gpu_is_absent);
    tcase_add_test(tests, a_card_whose_file_is_unknown_stays);
}
