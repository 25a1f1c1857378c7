/* SPDX-License-Identifier: BSD-3-Clause */
#include "binding/cpus.h"
#include "main.h"
#include "step_fixture.h"

/* Two cards of two tiles. Each card and each task is given by its CPUs. */
static const struct division {
    enum bind_grain grain;
    const char *card_cpus[2], *task_cpus[5], *shares[5];
} divisions[] = {
    {BIND_NONE, {"0", "1"}, {"0", "1"}, {"card 0, card 1", "card 0, card 1"}},
    {BIND_CARD, {"0", "1"}, {"0", "1"}, {"card 0", "card 1"}},
    {BIND_CARD, {"1", "0"}, {"0", "1"}, {"card 1", "card 0"}},
    {BIND_TILE, {"0", "1"}, {"0", "1", "0", "1"}, {"tile 0.0", "tile 1.0", "tile 0.1", "tile 1.1"}},
    {BIND_TILE,
     {"0", "1"},
     {"0-1", "0-1", "0-1", "0-1"},
     {"tile 0.0", "tile 0.1", "tile 1.0", "tile 1.1"}},
    /* The remainder of an uneven split goes to the NUMA domain that needs it. */
    {BIND_TILE, {"0", "1"}, {"0", "1", "1"}, {"card 0", "tile 1.0", "tile 1.1"}},
    {BIND_TILE, {"0", "1"}, {"0", "0", "1"}, {"tile 0.0", "tile 0.1", "card 1"}},
    {BIND_CARD, {"0", "1"}, {"0", "1", "1"}, {"card 0", "card 1", "card 1"}},
    {BIND_CARD, {"0", "1"}, {"0", "0", "1"}, {"card 0", "card 0", "card 1"}},
    {BIND_CARD,
     {"0", "1"},
     {"0-1", "0-1", "0-1", "0-1", "0-1"},
     {"card 0", "card 0", "card 0", "card 1", "card 1"}},
    /* An even split comes before locality. */
    {BIND_CARD, {"0", "1"}, {"1", "1"}, {"card 1", "card 0"}},
    /* A task with one choice goes before a task with two. */
    {BIND_CARD, {"0-3", "4-7"}, {"3-4", "0,9"}, {"card 1", "card 0"}},
    /* Where the cards' CPUs are unknown, the order of the ranks decides. */
    {BIND_CARD, {"?", "?"}, {"1", "0"}, {"card 0", "card 1"}},
};

static void prepare(enum bind_grain grain, const char *first_cpus, const char *second_cpus)
{
    fixture.inventory = fixture_inventory("max1550 max1550");
    TEXT_COPY(fixture.inventory->cards[0].cpus, first_cpus);
    TEXT_COPY(fixture.inventory->cards[1].cpus, second_cpus);
    ck_assert_int_eq(
        fixture_prepare_step(&(struct step_spec){.granted = "0 1", .bind = bind_grain_name(grain)}),
        0);
}

static const char *describe(const struct tile_set *share)
{
    static char text[64];

    text[0] = '\0';
    for (size_t card = 0; card < fixture.inventory->card_count; card++) {
        const char *comma = text[0] != '\0' ? ", " : "";

        if (tile_count(share->tiles[card]) == 2)
            text_append(text, sizeof(text), "%scard %zu", comma, card);
        else if (share->tiles[card] != 0)
            text_append(text, sizeof(text), "%stile %zu.%d", comma, card,
                        share->tiles[card] == BIT(0) ? 0 : 1);
    }
    return text;
}

START_TEST(tasks_get_even_shares_near_their_cpus)
{
    const struct division *division = &divisions[_i];
    struct tile_set shares[COUNT_OF(division->shares)];
    cpu_set_t cpus[COUNT_OF(shares)];
    size_t tasks = 0;

    prepare(division->grain, division->card_cpus[0], division->card_cpus[1]);
    for (; tasks < COUNT_OF(cpus) && division->task_cpus[tasks] != NULL; tasks++)
        cpus_parse(division->task_cpus[tasks], &cpus[tasks]);
    binding_divide(&fixture.binding, NULL, cpus, tasks, shares);
    for (size_t task = 0; task < tasks; task++)
        ck_assert_str_eq(describe(&shares[task]), division->shares[task]);
}
END_TEST

START_TEST(only_the_usable_gres_is_divided)
{
    const struct tile_set second_card = {{0, BIT(0) | BIT(1)}};
    struct tile_set shares[2];

    prepare(BIND_TILE, "0", "1");
    binding_divide(&fixture.binding, &second_card, NULL, 2, shares);
    ck_assert_str_eq(describe(&shares[0]), "tile 1.0");
    ck_assert_str_eq(describe(&shares[1]), "tile 1.1");
}
END_TEST

START_TEST(verbose_names_a_card_that_is_far_from_the_tasks_cpus)
{
    char text[DESCRIPTION_MAX];
    cpu_set_t cpus;

    prepare(BIND_TILE, "0-3", "4-7");
    cpus_parse("0-2,9", &cpus);
    binding_describe(&fixture.binding, &(struct tile_set){{BIT(0) | BIT(1), BIT(1)}}, 5, &cpus,
                     text, sizeof(text));
    ck_assert_str_eq(text, "rank 5: cores 0-2,9: max1550 0000:10:00.0 tiles 0+1, max1550 "
                           "0000:11:00.0 tile 1 (NUMA mismatch: it is beside cores 4-7)");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, NULL, fixture_fini);
    ADD_TABLE_TEST(tests, tasks_get_even_shares_near_their_cpus, divisions);
    tcase_add_test(tests, only_the_usable_gres_is_divided);
    tcase_add_test(tests, verbose_names_a_card_that_is_far_from_the_tasks_cpus);
}
