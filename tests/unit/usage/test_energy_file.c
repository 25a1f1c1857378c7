/* SPDX-License-Identifier: BSD-3-Clause */
#include <stdlib.h>
#include <unistd.h>

#include "main.h"
#include "usage/energy_file.h"

#define PCI "0000:3a:00.0"

static char directory[64];
static struct energy_reading energy;
static uint64_t now;

struct step {
    struct energy_file file;
    struct usage_card card;
};

static double settle(struct step *step, enum energy_claim claim)
{
    struct energy_share share;

    ck_assert_int_eq(
        energy_file_settle(&step->file, &step->card, &energy, now, claim, &share, NULL), 0);
    return share.microjoules;
}

static struct step begin_step(uint16_t held, enum energy_claim claim)
{
    struct step step = {.card = {.pci = PCI, .tiles = 2, .held = held}};

    ck_assert_int_eq(energy_file_init(&step.file, directory, PCI, NULL), 0);
    ck_assert_double_eq(settle(&step, claim), 0);
    return step;
}

static void set_up(void)
{
    TEXT_COPY(directory, "/tmp/test_energy_file.XXXXXX");
    ck_assert_ptr_nonnull(mkdtemp(directory));
    energy = (struct energy_reading){1000000, ABSENT, {ABSENT, ABSENT}};
}

static void tear_down(void)
{
    char path[128] = "";

    text_append(path, sizeof(path), "%s/sycl_energy_" PCI, directory);
    unlink(path);
    rmdir(directory);
}

START_TEST(the_batch_step_has_what_no_other_step_has)
{
    struct step batch = begin_step(3, CLAIM_JOB);

    energy.microjoules += 10;
    struct step step = begin_step(3, CLAIM_STEP);

    energy.microjoules += 200;
    ck_assert_double_eq(settle(&batch, CLAIM_JOB), 10);
    ck_assert_double_eq(settle(&step, CLAIM_STEP), 200);
    energy.microjoules += 3000;
    ck_assert_double_eq(settle(&batch, CLAIM_OPEN), 3000);
    energy.microjoules += 40000;
    ck_assert_double_eq(settle(&step, CLAIM_OPEN), 20000);
    energy_file_fini(&step.file);
    energy.microjoules += 6;
    ck_assert_double_eq(settle(&batch, CLAIM_JOB), 20006);
}
END_TEST

START_TEST(a_step_has_nothing_from_before_it_began)
{
    struct step first = begin_step(3, CLAIM_STEP);

    energy_file_fini(&first.file);
    energy.microjoules /= 2; /* as after a reboot */
    struct step second = begin_step(3, CLAIM_STEP);

    energy.microjoules += 8;
    ck_assert_double_eq(settle(&second, CLAIM_STEP), 8);
}
END_TEST

START_TEST(a_tile_has_its_own_energy_and_half_of_the_rest)
{
    energy.tile_microjoules[0] = energy.tile_microjoules[1] = 0;
    struct step first = begin_step(1, CLAIM_OPEN), second = begin_step(2, CLAIM_STEP);

    energy = (struct energy_reading){1001000, ABSENT, {700, 100}};
    ck_assert_double_eq(settle(&first, CLAIM_OPEN), 800);
    ck_assert_double_eq(settle(&second, CLAIM_STEP), 200);
}
END_TEST

START_TEST(a_late_reading_and_a_wrap_add_nothing)
{
    static const struct {
        uint64_t counter;
        double share;
    } rows[] = {{1000100, 100}, {1000090, 0}, {1000110, 10}, {5, 0},
                {25, 20},       {ABSENT, -1}, {30, 5}};
    struct step step = begin_step(3, CLAIM_STEP);

    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        energy.microjoules = rows[i].counter;
        ck_assert_double_eq(settle(&step, CLAIM_STEP), rows[i].share);
    }
}
END_TEST

START_TEST(power_counts_once_for_each_moment)
{
    energy.microjoules = ABSENT;
    energy.microwatts = 300;
    struct step first = begin_step(3, CLAIM_OPEN), second = begin_step(3, CLAIM_OPEN);

    now += 2 * NANOSECONDS;
    ck_assert_double_eq(settle(&first, CLAIM_OPEN), 300);
    ck_assert_double_eq(settle(&second, CLAIM_OPEN), 300);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, the_batch_step_has_what_no_other_step_has);
    tcase_add_test(tests, a_step_has_nothing_from_before_it_began);
    tcase_add_test(tests, a_tile_has_its_own_energy_and_half_of_the_rest);
    tcase_add_test(tests, a_late_reading_and_a_wrap_add_nothing);
    tcase_add_test(tests, power_counts_once_for_each_moment);
}
