/* SPDX-License-Identifier: BSD-3-Clause */
/* Steps on a clock of their own, read at the sampler's real pace. */
#include <stdlib.h>

#include "main.h"
#include "usage/sampler.h"

#define START (1000 * NANOSECONDS)
#define XE_HERTZ 19.2e6
#define assert_near(got, wanted, tolerance)                                                        \
    ck_assert_double_eq_tol((double)(got), wanted, tolerance)

static struct usage_card card;
static struct card_totals card_totals;
static struct task_totals tasks[2];
static struct totals totals;
static struct card_reading card_reading;
static struct reading reading;
static struct energy_share share;

static size_t task_by_pid(const struct totals *unused, pid_t pid)
{
    (void)unused;
    return (size_t)pid;
}

static void add_client(pid_t task, uint64_t busy, uint64_t clock, uint64_t memory)
{
    reading_add_client(&reading, &(struct client){0, (uint64_t)task, task, busy, clock, memory});
}

static uint64_t busy_between(double time, double from, double to)
{
    return time > from ? (uint64_t)(((time < to ? time : to) - from) * 1e9) : 0;
}

/* Calls describe, with the step's age in seconds, for each reading before the step's end. */
static void run_step(double seconds, unsigned tiles, void (*describe)(double time))
{
    card = (struct usage_card){
        .vendor_id = VENDOR_INTEL, .tiles = tiles, .held = BIT(tiles) - 1, .unit_tiles = tiles};
    card_totals = (struct card_totals){0};
    tasks[0] = tasks[1] = (struct task_totals){.is_alive = true};
    totals = (struct totals){.start = START,
                             .cards = &card,
                             .card_totals = &card_totals,
                             .card_count = 1,
                             .tasks = tasks,
                             .task_count = 2};
    for (uint64_t age = sampler_pause(0, 0, 0); (double)age < seconds * 1e9;
         age += sampler_pause(age, 0, 0)) {
        card_reading = (struct card_reading){.busy_percent = ABSENT};
        reading = (struct reading){.time = START + age, .cards = &card_reading};
        share = (struct energy_share){
            .microjoules =
                100e-3 * (double)(reading.time - (totals.time != 0 ? totals.time : START))};
        describe((double)age / 1e9);
        totals_add(&totals, &reading, &share, task_by_pid);
    }
}

static double length;

static void busy_in_second_half(double time)
{
    add_client(0, busy_between(time, length / 2, length), ABSENT, 0);
}

static const double lengths[] = {4, 8, 8.1, 33.3, 61, 3600};

START_TEST(little_is_lost_after_the_last_reading)
{
    length = lengths[_i];
    run_step(length, 1, busy_in_second_half);
    assert_near(totals_task_usage(&totals, 0).busy_percent, 50, 2.5);
    assert_near(totals_task_usage(&totals, 0).joules, 100 * length, 3 * length);
    ck_assert_uint_eq(totals_task_usage(&totals, 1).joules, 0);
}
END_TEST

static void xe_with_a_clock_that_wraps(double time)
{
    const uint64_t wrap = UINT64_C(1) << 36;

    add_client(0, (uint64_t)(0.4 * time * XE_HERTZ),
               (wrap - 80000000 + (uint64_t)(time * XE_HERTZ)) % wrap, 0);
}

START_TEST(cycles_count_across_a_wrap_of_the_card_s_clock)
{
    run_step(8, 1, xe_with_a_clock_that_wraps);
    ck_assert_uint_eq(totals_task_usage(&totals, 0).busy_percent, 40);
}
END_TEST

static void unsteady_counter(double time)
{
    if (time < 3 || time > 3.5)
        add_client(0, time > 5 && time < 5.5 ? 1000 : (uint64_t)(0.3e9 * time), ABSENT, 0);
}

START_TEST(a_counter_that_falls_back_or_is_missed_counts_once)
{
    run_step(8, 1, unsteady_counter);
    ck_assert_uint_eq(totals_task_usage(&totals, 0).busy_percent, 30);
}
END_TEST

static void four_engines_in_second_half(double time)
{
    add_client(0, 3 * busy_between(time, 50, 100), ABSENT, 0);
    add_client(1, busy_between(time, 50, 100), ABSENT, 0);
}

START_TEST(a_card_is_at_most_always_busy)
{
    run_step(100, 1, four_engines_in_second_half);
    assert_near(totals_task_usage(&totals, 0).busy_percent, 37.5, 2);
    assert_near(totals_task_usage(&totals, 1).busy_percent, 12.5, 2);
}
END_TEST

static void kernels_that_count_at_their_end(double time)
{
    add_client(0, (uint64_t)(time / 20) * 20 * NANOSECONDS, ABSENT, 0);
}

START_TEST(a_long_kernel_counts_whole_and_for_its_tile_alone)
{
    run_step(102, 2, kernels_that_count_at_their_end);
    assert_near(totals_task_usage(&totals, 0).busy_milliseconds, 50000, 1);
}
END_TEST

static void first_task_ends_early(double time)
{
    tasks[0].is_alive = time < 2;
    if (time < 2)
        add_client(0, (uint64_t)(0.5e9 * time), ABSENT, time < 1 ? 700 : 100);
    add_client(1, 0, ABSENT, time > 1.5 && time < 3 ? 900 : 5);
}

START_TEST(a_task_that_has_ended_keeps_its_figures)
{
    run_step(8, 1, first_task_ends_early);
    const struct task_usage first = totals_task_usage(&totals, 0);
    const struct task_usage second = totals_task_usage(&totals, 1);

    ck_assert_uint_eq(first.busy_percent, 50);
    ck_assert_uint_eq(first.peak_memory, 700);
    ck_assert_uint_eq(second.peak_memory, 900);
    ck_assert_uint_eq(second.card_peak_memory, 1000);
    assert_near(first.joules, 100, 6);
    assert_near(second.joules, 700, 20);
}
END_TEST

static double gap;

static void counters_with_a_gap(double time)
{
    const bool is_missing = time > 10 && time < 10 + gap;

    add_client(0, is_missing ? ABSENT : 0, ABSENT, 7);
    if (is_missing)
        share.microjoules = -1;
}

START_TEST(a_long_gap_makes_a_figure_absent_and_leaves_the_others)
{
    gap = 1;
    run_step(60, 1, counters_with_a_gap);
    ck_assert_uint_eq(totals_task_usage(&totals, 0).busy_percent, 0);
    gap = 10;
    run_step(60, 1, counters_with_a_gap);
    ck_assert_uint_eq(totals_task_usage(&totals, 0).busy_percent, ABSENT);
    ck_assert_uint_eq(totals_task_usage(&totals, 0).joules, ABSENT);
    ck_assert_uint_eq(totals_task_usage(&totals, 0).peak_memory, 7);
}
END_TEST

START_TEST(costly_readings_come_less_often_but_before_the_energy_wraps)
{
    uint64_t age = 0, cpu_time = 0;

    while (age < 3600 * NANOSECONDS) {
        cpu_time += NANOSECONDS / 20;
        age += sampler_pause(age, cpu_time, 0);
    }
    ck_assert_uint_lt(cpu_time, age / 200);
    ck_assert_uint_le(sampler_pause(age, age, 0), 60 * NANOSECONDS);
    for (size_t cards = 1; cards <= 8; cards++)
        ck_assert_uint_lt(cards * 4500000, sampler_pause(age, 0, cards) / 200);
}
END_TEST

void add_tests(TCase *tests)
{
    ADD_TABLE_TEST(tests, little_is_lost_after_the_last_reading, lengths);
    tcase_add_test(tests, cycles_count_across_a_wrap_of_the_card_s_clock);
    tcase_add_test(tests, a_counter_that_falls_back_or_is_missed_counts_once);
    tcase_add_test(tests, a_card_is_at_most_always_busy);
    tcase_add_test(tests, a_long_kernel_counts_whole_and_for_its_tile_alone);
    tcase_add_test(tests, a_task_that_has_ended_keeps_its_figures);
    tcase_add_test(tests, a_long_gap_makes_a_figure_absent_and_leaves_the_others);
    tcase_add_test(tests, costly_readings_come_less_often_but_before_the_energy_wraps);
}
