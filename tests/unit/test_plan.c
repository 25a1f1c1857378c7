/* SPDX-License-Identifier: BSD-3-Clause */
/* The planner's choices and refusals, by example. */
#include "fixture.h"
#include "main.h"
#include "placement/constraint.h"
#include "site.h"

#define MAX2 "max1550 max1550"
#define MIXED "a770 b580"
#define ARC2 "a770 a770"

static struct snapshot *snapshot;

static void use_site(struct site_policy policy, const struct site_nodes *nodes,
                     const struct group_report *groups)
{
    snapshot_free(snapshot);
    snapshot = site_snapshot(policy, nodes, groups);
}

#define USE(...) use_site((struct site_policy){0}, NODES(__VA_ARGS__), NULL)

static void forget_site(void)
{
    snapshot_free(snapshot);
    snapshot = NULL;
}

/* "sycl:2 -x arc1 waits", or the refusal. */
static const char *planned(const char *text, struct demand demand, bool claim)
{
    static const char *const prospects[] = {"", " waits", " drained", " lacks CPUs"};
    static char answer[1024];
    struct sycldev_request *request = fixture_request(text);
    sycldev_error error;
    struct plan plan;

    demand.request = request;
    const enum plan_status status = claim ? plan_issue(&plan, snapshot, &demand, &error)
                                          : plan_make(&plan, snapshot, &demand, &error);

    if (status == PLAN_MADE) {
        gres_parts_format(&plan.gres, gres_mode_name(snapshot->policy.gres), answer);
        text_append(answer, sizeof(answer), "%s%s%s%s", answer[0] ? "" : "none",
                    plan.excluded ? " -x " : "", plan.excluded ? plan.excluded : "",
                    prospects[plan.prospect]);
    } else {
        TEXT_COPY(answer, status == PLAN_UNKNOWN_NAME ? "unknown: " : "");
        text_append(answer, sizeof(answer), "%s", error.text);
    }
    plan_clear(&plan);
    sycldev_request_free(request);
    return answer;
}

#define PLANS(wanted, text, ...)                                                                   \
    ck_assert_str_eq(planned(text, (struct demand){.request = NULL, __VA_ARGS__}, false), wanted)
#define ISSUES(wanted, text, ...)                                                                  \
    ck_assert_str_eq(planned(text, (struct demand){.request = NULL, __VA_ARGS__}, true), wanted)

START_TEST(more_hardware_wins_then_fewer_exclusions_then_a_type)
{
    USE({"max[1-2]", .models = MAX2}, {"b1", .models = "b580"}, {"arc[1-2]", .models = ARC2});
    PLANS("sycl:1 -x arc[1-2]", "fp64");
    PLANS("sycl:max1550:2", "fp64", .count = 2);
    PLANS("sycl:1", "gpu");
    PLANS("sycl:a770:1", "subgroup=8");
    /* A type also keeps the job off nodes that join later. */
    USE({"max[1-2]", .models = MAX2});
    PLANS("sycl:max1550:1", "gpu");
}
END_TEST

START_TEST(a_long_list_of_exclusions_is_the_last_resort)
{
    USE({"max1", .models = MAX2}, {"b1", .models = "b580"}, {"arc[1-500]", .models = ARC2});
    ISSUES("sycl:max1550:1", "fp64");
    ISSUES("sycl:max1550:1", "fp64");
    ISSUES("sycl:b580:1", "fp64");
    PLANS("sycl:1 -x arc[1-500] waits", "fp64", .min_nodes = 2);
}
END_TEST

START_TEST(jobs_in_a_row_fill_every_matching_card_then_share_the_queue)
{
    USE({"max1", .models = MAX2}, {"mixed1", .models = MIXED},
        {"mixed2", .models = "a770 max1100"});
    ISSUES("sycl:max1550:1", "fp64");
    ISSUES("sycl:max1550:1", "fp64");
    ISSUES("sycl:b580:1", "fp64");
    ISSUES("sycl:max1100:1", "fp64");
    ISSUES("sycl:max1550:1 waits", "fp64");
    ISSUES("sycl:b580:1 waits", "fp64");
    ISSUES("sycl:max1100:1 waits", "fp64");
    ISSUES("sycl:max1550:1 waits", "fp64");
    PLANS("sycl:a770:1", "aspect!=fp64");
}
END_TEST

START_TEST(a_held_job_claims_nothing_and_an_array_claims_for_each_task)
{
    USE({"max1", .models = MAX2}, {"mixed1", .models = MIXED});
    for (int i = 0; i < 3; i++)
        ISSUES("sycl:max1550:2", "fp64", .count = 2, .deferred = true);
    ISSUES("sycl:max1550:1", "fp64", .copies = 2);
    PLANS("sycl:b580:1", "fp64");
}
END_TEST

START_TEST(an_array_takes_the_widest_plan_even_if_it_must_wait)
{
    USE({"max[1-2]", .models = MAX2, .used = "sycl:max1550:2(IDX:0-1)"}, {"m", .models = MIXED});
    PLANS("sycl:b580:1", "fp64");
    PLANS("sycl:max1550:1 waits", "fp64", .copies = 100);
}
END_TEST

START_TEST(a_list_of_types_takes_the_matching_cards_of_a_mixed_node)
{
    USE({"n1", .models = "a770 max1550 max1550 b580"});
    PLANS("sycl:max1550:2,sycl:b580:1", "fp64", .count = 3);
    ck_assert_contains(planned("fp64", (struct demand){.count = 3, .one_type = true}, false),
                       "no one GRES");
    USE({"n1", .models = "a770 max1550 max1550 b580", .used = "sycl:max1550:1(IDX:1)"});
    PLANS("sycl:max1550:1,sycl:b580:1", "fp64", .count = 2);
}
END_TEST

START_TEST(room_beats_weight_and_weight_beats_hardware)
{
    USE({"max[1-9]", .models = MAX2, .weight = 10}, {"mixed1", .models = MIXED, .weight = 1});
    ISSUES("sycl:b580:1", "fp64");
    ISSUES("sycl:max1550:1", "fp64");
    USE({"max[1-9]", .models = MAX2, .asleep = true}, {"mixed1", .models = MIXED, .weight = 99});
    PLANS("sycl:b580:1", "fp64");
    USE({"max[1-9]", .models = MAX2, .used_cpus = 16}, {"mixed1", .models = MIXED});
    PLANS("sycl:b580:1", "fp64");
    USE({"max[1-9]", .models = MAX2, .used_cpus = 1}, {"mixed1", .models = MIXED});
    PLANS("sycl:b580:1", "fp64", .exclusive = true);
}
END_TEST

START_TEST(a_busy_node_beats_a_drained_one_and_a_drained_one_still_counts)
{
    USE({"max[1-9]", .models = MAX2, .drained = true},
        {"mixed1", .models = MIXED, .used = "sycl:b580:1"});
    PLANS("sycl:b580:1 waits", "fp64");
    PLANS("sycl:max1550:2 drained", "fp64", .count = 2);
}
END_TEST

START_TEST(a_discrete_card_beats_an_integrated_one)
{
    USE({"desk1", .models = "uhd770 a770"});
    ISSUES("sycl:a770:1", "type=gpu");
    ISSUES("sycl:1", "type=gpu");
}
END_TEST

START_TEST(partitions_reservations_and_lists_bound_the_plan)
{
    use_site((struct site_policy){0},
             NODES({"max[1-2]", .models = MAX2}, {"mixed[1-2]", .models = MIXED},
                   {"arc1", .models = ARC2}),
             GROUPS({.name = "big", .nodes = "max[1-2],arc1", .is_default = true},
                    {.name = "small", .nodes = "mixed[1-2],arc1"},
                    {"mine", "mixed1", "small", .is_reservation = true, .active = true}));
    PLANS("sycl:max1550:1", "fp64");
    PLANS("sycl:b580:1", "fp64", .partitions = "small");
    PLANS("sycl:b580:1", "fp64", .reservation = "mine");
    PLANS("sycl:b580:1", "fp64", .partitions = "big,small", .node_list = "mixed2");
    PLANS("sycl:b580:1 -x max[1-2]", "fp64", .partitions = "big,small", .excluded = "max[1-2]");
    PLANS("sycl:b580:1 -x mixed2 drained", "fp64", .partitions = "small", .excluded = "mixed2");
    PLANS("sycl:max1550:1", "fp64", .node_list = "arc1,max2", .min_nodes = 1, .max_nodes = 1);
    PLANS("unknown: there is no partition \"huge\"", "fp64", .partitions = "big,huge");
    PLANS("unknown: there is no reservation \"yours\"", "fp64", .reservation = "yours");
    PLANS("unknown: \"max3\" names a node that does not exist", "fp64", .node_list = "max3");
}
END_TEST

START_TEST(a_vast_host_list_is_not_walked)
{
    USE({"max1", .models = MAX2});
    PLANS("sycl:max1550:1 -x n[0-999999999][0-999999999]", "fp64",
          .excluded = "n[0-999999999][0-999999999]");
    ck_assert_contains(
        planned("", (struct demand){.node_list = "n[0-999999999][0-999999999]"}, false), "unknown");
}
END_TEST

START_TEST(features_cpus_and_memory_bound_the_plan)
{
    USE({"max[1-4]", .models = MAX2, .features = "old"},
        {"mixed1", .models = MIXED, .features = "ib,new", .cpus = 64});
    PLANS("sycl:b580:1", "fp64", .features = "ib&new");
    PLANS("sycl:max1550:1", "fp64", .features = "old|new");
    PLANS("sycl:b580:1", "fp64", .cpus = 32);
    PLANS("sycl:b580:1", "fp64", .total_cpus = 32, .max_nodes = 1);
    PLANS("sycl:max1550:2 lacks CPUs", "fp64", .count = 2, .total_cpus = 999);
    ck_assert(!constraint_allows("(a|b)&c", "a,b,"));
    ck_assert(constraint_allows("[a*1&b*1]", "c,"));
}
END_TEST

START_TEST(a_cpu_device_needs_no_gres_and_yields_to_a_gpu)
{
    USE({"c1", .models = "cpu"}, {"arc1", .models = ARC2}, {"arc2", .models = "a770 cpu"});
    PLANS("none -x arc1", "type=cpu");
    PLANS("sycl:a770:1", "type=gpu,cpu");
    PLANS("none -x arc1", "type=gpu,cpu;aspect=fp64");
    ck_assert_contains(planned("fp64", (struct demand){0}, false), "lacks fp64");
}
END_TEST

START_TEST(the_sites_settings_shape_the_gres)
{
    use_site((struct site_policy){.always_typed = true},
             NODES({"max1", .models = MAX2}, {"arc[1-2]", .models = ARC2}), NULL);
    PLANS("sycl:a770:1", "");
    use_site((struct site_policy){.unit_is_tile = true}, NODES({"max1", .models = MAX2}), NULL);
    PLANS("sycl:max1550:4", "fp64", .count = 4);
    use_site((struct site_policy){.gres = GRES_NONE},
             NODES({"mixed1", .models = MIXED}, {"arc1", .models = ARC2}), NULL);
    PLANS("none -x arc1", "fp64");
    use_site((struct site_policy){.gres = GRES_GPU},
             NODES({"n1", .models = MIXED, .types = "arc arc"},
                   {"n2", .models = "b580", .types = "arc"}),
             NULL);
    PLANS("gpu:arc:1 -x n1", "fp64");
    PLANS("node n1 has matching devices, but no type in its Gres selects them alone", "fp64",
          .node_list = "n1");
}
END_TEST

START_TEST(types_that_slurm_confuses_are_kept_apart)
{
    use_site((struct site_policy){.gres = GRES_GPU},
             NODES({"n1", .models = "b580", .types = "gpu_3a2b1"},
                   {"n2", .models = "a770", .types = "gpu_1a2b3"}),
             NULL);
    PLANS("gpu:gpu_3a2b1:1 -x n2", "fp64");
}
END_TEST

START_TEST(nodes_without_a_good_record_get_no_request)
{
    use_site((struct site_policy){0},
             NODES({"good", .models = MAX2}, {"bare", .gres = "sycl:max1550:2"},
                   {"newer", .gres = "sycl:max1550:2", .features = "sycl_v99:max1550"}),
             GROUPS({.name = "all", .nodes = "good,bare,newer,cloud[1-2]", .is_default = true},
                    {.name = "cloud", .nodes = "cloud[1-2]"}));
    PLANS("sycl:max1550:1 -x bare,cloud[1-2],newer", "fp64");
    PLANS("sycl:max1550:1", "max1550");
    PLANS("sycl:max1550:1 drained", "max1550", .partitions = "cloud");
    ck_assert_contains(planned("fp64", (struct demand){.partitions = "cloud"}, false), "outside");
    ck_assert_contains(planned("fp64", (struct demand){.node_list = "cloud1"}, false),
                       "PrivateData=cloud");
}
END_TEST

static const struct {
    const char *request;
    struct demand demand;
    const char *refusal;
} refusals[] = {
    {"type=gpu;mem>=80G", {0}, "\"mem>=80G\": the closest, max1550, has mem=63.9GiB for each tile"},
    {"max155", {0}, "did you mean \"max1550\"?"},
    {"fp64", {.node_list = "arc1"}, "on node arc1: no device meets \"fp64\""},
    {"fp64", {.excluded = "max1,mixed1"}, "one that does is outside the job's partition"},
    {"fp64", {.node_list = "max1", .excluded = "max1"}, "node max1 is excluded"},
    {"fp64",
     {.count = 2, .node_list = "mixed1"},
     "2 matching units on each node, and mixed1 has 1"},
    {"fp64", {.count = 3}, "no node has 3 matching units: the most is 2, on max1"},
    {"fp64", {.min_nodes = 3}, "needs 3 nodes, and only 2 can meet its request"},
    {"fp64", {.count = 4, .scope = COUNT_PER_JOB}, "needs 4 matching units, and there are only 3"},
    {"fp64", {.scope = COUNT_PER_TASK, .tasks = 4}, "needs 4 matching units"},
    {"fp64", {.memory = 99999}, "lack the job's features, CPUs or memory"},
    {"fp64", {.type = "a770"}, "too few units of GRES type \"a770\""},
    {"fp64", {.min_nodes = 2}, "no one GRES selects enough matching devices"},
};

START_TEST(a_refusal_names_its_cause)
{
    USE({"max1", .models = MAX2}, {"mixed1", .models = MIXED}, {"arc1", .models = ARC2});
    ck_assert_contains(planned(refusals[_i].request, refusals[_i].demand, false),
                       refusals[_i].refusal);
}
END_TEST

START_TEST(memory_is_tested_as_the_task_will_see_it)
{
    USE({"max1", .models = MAX2});
    PLANS("sycl:max1550:1", "mem>=100G", .outlook = {.hierarchy = HIERARCHY_COMPOSITE});
    PLANS("sycl:max1550:1", "mem>=100G;hierarchy=composite");
    ck_assert_contains(
        planned("mem>=100G", (struct demand){.outlook = {HIERARCHY_COMPOSITE, true}}, false),
        "for each tile");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, NULL, forget_site);
    ADD_TABLE_TEST(tests, a_refusal_names_its_cause, refusals);
    tcase_add_test(tests, more_hardware_wins_then_fewer_exclusions_then_a_type);
    tcase_add_test(tests, a_long_list_of_exclusions_is_the_last_resort);
    tcase_add_test(tests, jobs_in_a_row_fill_every_matching_card_then_share_the_queue);
    tcase_add_test(tests, a_held_job_claims_nothing_and_an_array_claims_for_each_task);
    tcase_add_test(tests, an_array_takes_the_widest_plan_even_if_it_must_wait);
    tcase_add_test(tests, a_list_of_types_takes_the_matching_cards_of_a_mixed_node);
    tcase_add_test(tests, room_beats_weight_and_weight_beats_hardware);
    tcase_add_test(tests, a_busy_node_beats_a_drained_one_and_a_drained_one_still_counts);
    tcase_add_test(tests, a_discrete_card_beats_an_integrated_one);
    tcase_add_test(tests, partitions_reservations_and_lists_bound_the_plan);
    tcase_add_test(tests, a_vast_host_list_is_not_walked);
    tcase_add_test(tests, features_cpus_and_memory_bound_the_plan);
    tcase_add_test(tests, a_cpu_device_needs_no_gres_and_yields_to_a_gpu);
    tcase_add_test(tests, the_sites_settings_shape_the_gres);
    tcase_add_test(tests, types_that_slurm_confuses_are_kept_apart);
    tcase_add_test(tests, nodes_without_a_good_record_get_no_request);
    tcase_add_test(tests, memory_is_tested_as_the_task_will_see_it);
}
