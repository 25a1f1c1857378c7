/* SPDX-License-Identifier: BSD-3-Clause */
/* A job's record, and what a review changes in pending jobs. */
#include <stdlib.h>

#include "cluster/aim.h"
#include "fixture.h"
#include "main.h"
#include "site.h"
#include "slurm/tres.h"

#define FP64 "sycl{request=fp64 count=1 per=node view=flat"
#define BUSY_MAX                                                                                   \
    {                                                                                              \
        "max1", .models = "max1550", .used = "sycl:max1550:1"                                      \
    }

enum {
    QUEUE_MAX = 2000
};

static struct review review;
static struct job jobs[QUEUE_MAX];
static size_t job_count;

static void clean_up(void)
{
    review_drop_changes(&review);
    review = (struct review){0};
    job_count = 0;
}

static struct job *add_job(const char *comment, const char *gres)
{
    struct job *job = &jobs[job_count++];

    *job = (struct job){.id = (uint32_t)job_count, .pending = true, .comment = comment};
    job->tres[COUNT_PER_NODE] = gres;
    return job;
}

static void review_on(struct site_policy policy, const struct site_nodes *nodes, bool may_change)
{
    struct snapshot *snapshot = site_snapshot(policy, nodes, NULL);
    struct job_list list = {.count = job_count, .jobs = jobs};

    review.may_change_gres = may_change;
    review_jobs(&review, &list, snapshot);
    snapshot_free(snapshot);
}

#define REVIEW(may_change, ...) review_on((struct site_policy){0}, NODES(__VA_ARGS__), may_change)

START_TEST(a_record_round_trips_and_keeps_the_text_around_it)
{
    struct sycldev_request *request = fixture_request("name=a b}{|\"'\\%41;mem>=4G");
    const struct demand demand = {
        .request = request,
        .outlook = {HIERARCHY_COMPOSITE, true},
        .count = 3,
        .scope = COUNT_PER_TASK,
        .type = "a b",
        .excluded = "n[1-2,5]",
    };
    char *first = record_write("site", &demand, &(struct plan){.excluded_count = 7});
    char *second = record_write("before " FP64 "} after", &demand, &(struct plan){0});
    struct record record;

    ck_assert_ptr_null(strpbrk(first, "|\"'\\"));
    ck_assert_int_eq(record_read(&record, first, NULL), 1);
    ck_assert_str_eq(record.request, request_text(request));
    ck_assert(record.count == 3 && record.scope == COUNT_PER_TASK && record.added == 7);
    ck_assert(record.outlook.hierarchy == HIERARCHY_COMPOSITE && record.outlook.by_tile);
    ck_assert_str_eq(record.type, "a b");
    ck_assert_str_eq(record.excluded, "n[1-2,5]");
    ck_assert_contains(first, "site sycl{request=name=a%20b");
    ck_assert_contains(second, "before sycl{request=name=");
    ck_assert_contains(second, "exclude=n[1-2,5]} after");
    record_clear(&record);
    free(first);
    free(second);
    sycldev_request_free(request);
}
END_TEST

static const struct {
    const char *comment;
    int result;
} readings[] = {
    {NULL, 0},
    {"a note {of the site's}", 0},
    {"sycl{request=fp64", 0},
    {"sycl{request=}", 1},
    {"sycl{request=fp64 later=x flag}", 1},
    {"sycl{count=1}", -1},
    {"sycl{request=a%}", -1},
    {"sycl{request=a%00}", -1},
    {"sycl{request=a%zz}", -1},
    {"sycl{request=a exclude=n1 count=99999999999}", -1},
    {"sycl{request=a per=rack}", -1},
    {"sycl{request=a view=round}", -1},
};

START_TEST(a_record_is_read_missing_or_damaged)
{
    struct record record;

    ck_assert_int_eq(record_read(&record, readings[_i].comment, NULL), readings[_i].result);
    record_clear(&record);
}
END_TEST

START_TEST(other_gres_survive_a_change_of_ours)
{
    const struct gres_parts parts = {2, {{"max1550", 2}, {"b580", 1}}};
    char *list = tres_replace("gres/nic:1,gres/sycl:a770:3,gres/sycl2:1", "sycl", &parts);
    struct gres_parts read;

    ck_assert_contains(list, "gres/nic:1,gres/sycl2:1,gres");
    ck_assert(gres_parts_read(&read, list, "sycl") && read.count == 2 && read.part[0].count == 2);
    ck_assert_str_eq(read.part[1].type, "b580");
    ck_assert(gres_parts_read(&read, "cpu=4,gres/sycl:b580=3", "sycl") && read.part[0].count == 3);
    free(list);
}
END_TEST

START_TEST(free_hardware_goes_to_the_first_job_in_priority_alone)
{
    add_job(FP64 "}", "sycl:max1550:1");
    add_job(FP64 "}", "sycl:max1550:1")->priority = 5;
    add_job(FP64 "}", "sycl:max1550:1")->demand.deferred = true;
    add_job(FP64 "}", "sycl:max1550:1")->pending = false;
    jobs[2].priority = jobs[3].priority = 9;
    REVIEW(true, BUSY_MAX, {"mixed1", .models = "a770 b580"});
    ck_assert_uint_eq(review.pending, 3);
    ck_assert_uint_eq(review.change_count, 1);
    ck_assert_uint_eq(review.changes[0].id, 2);
    ck_assert_contains(review.changes[0].tres[COUNT_PER_NODE], "sycl:b580:1");
    ck_assert_str_eq(review.changes[0].comment, FP64 "}");
}
END_TEST

START_TEST(a_job_stays_unless_it_gains_and_may_move)
{
    struct job *job = add_job(FP64 "}", "sycl:max1550:1");

    REVIEW(true, BUSY_MAX, {"mixed[1-9]", .models = "a770 b580", .used = "sycl:b580:1"});
    ck_assert_uint_eq(review.change_count, 0);
    REVIEW(false, BUSY_MAX, {"mixed1", .models = "a770 b580"});
    ck_assert_uint_eq(review.change_count, 0);
    job->comment = FP64 " gres_type=max1550}";
    REVIEW(true, BUSY_MAX, {"mixed1", .models = "a770 b580"});
    ck_assert_uint_eq(review.change_count, 0);
    job->comment = FP64 "}";
    review.spared[job->id] = job->id;
    REVIEW(true, BUSY_MAX, {"mixed1", .models = "a770 b580"});
    ck_assert_uint_eq(review.change_count, 0);
}
END_TEST

START_TEST(a_job_leaves_hardware_that_is_drained_or_gone)
{
    add_job(FP64 "}", "sycl:max1550:1");
    REVIEW(true, {"max1", .models = "max1550", .drained = true},
           {"b1", .models = "b580", .used = "sycl:b580:1"});
    ck_assert_uint_eq(review.change_count, 1);
    jobs[0].demand.deferred = true;
    REVIEW(true, {"b1", .models = "b580", .used = "sycl:b580:1"});
    ck_assert_contains(review.changes[0].tres[COUNT_PER_NODE], "sycl:b580:1");
}
END_TEST

START_TEST(exclusions_follow_the_nodes_on_every_release)
{
    /* Slurm sorts the list that a job is submitted with. */
    add_job(FP64 " exclude=max2 added=1}", "sycl:1")->demand.excluded = "arc1,max2";
    REVIEW(false, BUSY_MAX, {"max2", .models = "max1550"}, {"arc1", .models = "b580"},
           {"arc2", .models = "a770"});
    ck_assert_uint_eq(review.change_count, 1);
    ck_assert_str_eq(review.changes[0].excluded, "max2,arc2");
    ck_assert_str_eq(review.changes[0].comment, FP64 " exclude=max2 added=1}");
    ck_assert_ptr_null(review.changes[0].tres[COUNT_PER_NODE]);

    /* Even where no node is left for it, the job must keep off the wrong ones. */
    REVIEW(true, {"max[1-2]", .models = "a770"});
    ck_assert_str_eq(review.changes[0].excluded, "max2,max1");
}
END_TEST

START_TEST(a_list_that_the_user_has_changed_is_kept)
{
    add_job(FP64 " exclude=max1}", "sycl:1")->demand.excluded = "b1";
    REVIEW(true, BUSY_MAX, {"b1", .models = "b580"}, {"arc1", .models = "a770"});
    ck_assert_str_eq(review.changes[0].excluded, "b1,arc1");
    ck_assert_str_eq(review.changes[0].comment, FP64 " exclude=b1 added=1}");
}
END_TEST

START_TEST(all_counts_of_a_job_take_the_new_type)
{
    add_job(FP64 "}", "gres/nic:1,gres/gpu:pvc:1")->tres[COUNT_PER_JOB] = "gres/gpu:pvc:1";
    review_on((struct site_policy){.gres = GRES_GPU},
              NODES({"max1", .models = "max1550", .types = "pvc", .used = "gpu:pvc:1"},
                    {"mixed1", .models = "a770 b580", .types = "acm bmg"}),
              true);
    ck_assert_contains(review.changes[0].tres[COUNT_PER_NODE], "nic:1");
    ck_assert_contains(review.changes[0].tres[COUNT_PER_NODE], "gpu:bmg:1");
    ck_assert_contains(review.changes[0].tres[COUNT_PER_JOB], "gpu:bmg:1");
}
END_TEST

START_TEST(rounds_are_bounded_and_reach_the_end_of_a_long_queue)
{
    size_t changed = 0;

    while (job_count < QUEUE_MAX)
        add_job(FP64 "}", "sycl:1");
    for (int round = 0; round < 2 * QUEUE_MAX / CHANGES_MAX; round++) {
        REVIEW(false, BUSY_MAX, {"arc1", .models = "a770"});
        ck_assert_uint_le(review.change_count, CHANGES_MAX);
        for (size_t i = 0; i < review.change_count; i++, changed++) {
            jobs[review.changes[i].id - 1].comment = FP64 " added=1}";
            jobs[review.changes[i].id - 1].demand.excluded = "arc1";
        }
    }
    ck_assert_uint_eq(changed, QUEUE_MAX);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, NULL, clean_up);
    ADD_TABLE_TEST(tests, a_record_is_read_missing_or_damaged, readings);
    tcase_add_test(tests, a_record_round_trips_and_keeps_the_text_around_it);
    tcase_add_test(tests, other_gres_survive_a_change_of_ours);
    tcase_add_test(tests, free_hardware_goes_to_the_first_job_in_priority_alone);
    tcase_add_test(tests, a_job_stays_unless_it_gains_and_may_move);
    tcase_add_test(tests, a_job_leaves_hardware_that_is_drained_or_gone);
    tcase_add_test(tests, exclusions_follow_the_nodes_on_every_release);
    tcase_add_test(tests, a_list_that_the_user_has_changed_is_kept);
    tcase_add_test(tests, all_counts_of_a_job_take_the_new_type);
    tcase_add_test(tests, rounds_are_bounded_and_reach_the_end_of_a_long_queue);
}
