/* SPDX-License-Identifier: BSD-3-Clause */
/* The figures behind sycl-gres nodes and explain. */
#include <stdlib.h>

#include "fixture.h"
#include "main.h"
#include "placement/analysis.h"
#include "site.h"

static struct snapshot *snapshot;
static struct sycldev_request *request;
static struct analysis analysis;
static char text[1024];

static void analyse(const char *words, struct demand demand)
{
    demand.request = request = fixture_request(words);
    ck_assert_int_eq(analysis_make(&analysis, snapshot, &demand, NULL), PLAN_MADE);
}

static void clean_up(void)
{
    analysis_clear(&analysis);
    sycldev_request_free(request);
    snapshot_free(snapshot);
}

static const char *stages(void)
{
    text[0] = '\0';
    for (size_t i = 0; i < analysis.stage_count; i++)
        text_append(text, sizeof(text), "%s %zu/%zu|", analysis.stages[i].text,
                    analysis.stages[i].units, analysis.stages[i].nodes);
    return text;
}

/* Each class with its free, busy, reserved and drained units. */
static const char *classes(void)
{
    text[0] = '\0';
    for (size_t i = 0; i < analysis.classes.count; i++) {
        const struct stock *stock = &analysis.classes.stocks[i];

        text_append(text, sizeof(text), "%s %zu %zu %zu %zu|", stock->sample.type,
                    stock->by_use[USE_FREE], stock->by_use[USE_BUSY], stock->by_use[USE_RESERVED],
                    stock->by_use[USE_DRAINED]);
    }
    return text;
}

static const char *vacancies(void)
{
    text[0] = '\0';
    for (size_t i = 0; i < VACANCIES; i++) {
        char *nodes = snapshot_fold(snapshot, analysis.nodes[i]);

        text_append(text, sizeof(text), "%s|", nodes);
        free(nodes);
    }
    return text;
}

START_TEST(each_limit_and_term_shows_what_is_left)
{
    snapshot = site_snapshot((struct site_policy){0},
                             NODES({"max[1-3]", .models = "max1550 max1550 cpu", .features = "ib"},
                                   {"max4", .models = "max1550 max1550"},
                                   {"one", .models = "max1100", .features = "ib"},
                                   {"mixed1", .models = "a770 b580", .features = "ib"}),
                             NULL);
    analyse("aspect=fp64;mem>=40G",
            (struct demand){.count = 2, .excluded = "max1", .features = "ib"});
    ck_assert_str_eq(stages(), "the cluster 11/6|partition all, less --exclude 9/5|"
                               "its features, CPUs and memory 7/4|aspect=fp64 6/4|mem>=40G 5/3|"
                               "2 on one node 4/2|");
}
END_TEST

START_TEST(terms_must_hold_on_one_backend)
{
    snapshot = site_snapshot((struct site_policy){0}, NODES({"n1", .models = "a770"}), NULL);
    analyse("aspect=ext_oneapi_virtual_mem;backend=opencl", (struct demand){0});
    ck_assert_contains(stages(), "virtual_mem 1/1|backend=opencl 0/0|");
}
END_TEST

START_TEST(misses_come_closest_first)
{
    static const char *const order[] = {"max1550", "max1100", "b580"};

    snapshot = site_snapshot(
        (struct site_policy){0},
        NODES({"n1", .models = "uhd770 a770 b580 max1100 max1550 h200 mi250x"}), NULL);
    analyse("vendor=intel;aspect=ext_intel_matrix,fp64;mem>=64G", (struct demand){0});
    ck_assert_uint_eq(analysis.miss_count, MISSES_MAX);
    for (size_t i = 0; i < COUNT_OF(order); i++)
        ck_assert_str_eq(analysis.misses[i].stock->sample.type, order[i]);
}
END_TEST

START_TEST(units_and_nodes_are_sorted_by_their_state)
{
    snapshot = site_snapshot(
        (struct site_policy){0},
        NODES({"n[1,4]", .models = "a770 b580", .used = "sycl:a770:1(IDX:0),sycl:b580:0(IDX:N/A)"},
              {"n2", .models = "b580", .used = "sycl:b580:1(IDX:0)"},
              {"n3", .models = "b580", .used_cpus = 16}, {"n5", .models = "b580", .drained = true},
              {"n6", .models = "a770"}),
        GROUPS({.name = "all", .nodes = "n[1-6]", .is_default = true},
               {"r", "n4", .is_reservation = true, .active = true}));
    analyse("fp64", (struct demand){0});
    ck_assert_str_eq(classes(), "b580 2 1 1 1|a770 1 2 0 0|");
    ck_assert_str_eq(vacancies(), "n1|n2|n3|n4|n5|");
}
END_TEST

START_TEST(a_gres_that_differs_from_the_tokens_is_counted_once)
{
    snapshot = site_snapshot((struct site_policy){0},
                             NODES({"short", .models = "b580 b580 b580", .gres = "sycl:b580:2"},
                                   {"bare", .gres = "sycl:a770:1"}),
                             NULL);
    analyse("a770", (struct demand){0});
    ck_assert_str_eq(classes(), "b580 2 0 0 1|a770 1 0 0 0|");
    ck_assert_str_eq(vacancies(), "bare|||||");
}
END_TEST

START_TEST(classes_under_one_type_share_its_free_units)
{
    snapshot = site_snapshot(
        (struct site_policy){.gres = GRES_GPU},
        NODES({"n1", .models = "a770 b580", .types = "arc arc", .used = "gpu:arc:1"}), NULL);
    analyse("", (struct demand){0});
    ck_assert_contains(classes(), "arc 1 0 0 0|");
    ck_assert_contains(classes(), "arc 0 1 0 0|");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, NULL, clean_up);
    tcase_add_test(tests, each_limit_and_term_shows_what_is_left);
    tcase_add_test(tests, terms_must_hold_on_one_backend);
    tcase_add_test(tests, misses_come_closest_first);
    tcase_add_test(tests, units_and_nodes_are_sorted_by_their_state);
    tcase_add_test(tests, a_gres_that_differs_from_the_tokens_is_counted_once);
    tcase_add_test(tests, classes_under_one_type_share_its_free_units);
}
