/* SPDX-License-Identifier: BSD-3-Clause */
#include <stdlib.h>
#include <unistd.h>

#include "job/job_env.h"
#include "main.h"

#define ENVIRONMENT(...) ((char *const *)(const char *const[]){__VA_ARGS__, NULL})

static const char *text_of(const struct job_request *request)
{
    static char text[JOB_REQUEST_TEXT_MAX];

    job_request_format(request, text);
    return text;
}

static const char *task_request(char *const *environment)
{
    struct job_request request;
    sycldev_error error;

    ck_assert_msg(job_env_read_step(&request, environment, &error) == 0, "%s", error.text);
    return text_of(&request);
}

START_TEST(a_request_survives_its_text)
{
    static const char text[] = "count=2 per=task bind=tile,mask,verbose hierarchy=composite "
                               "request=name=Max 1550 count=9;gpu";
    struct job_request request;

    ck_assert_int_eq(job_request_parse(&request, span_of(text), NULL), 0);
    ck_assert_uint_eq(request.count, 2);
    ck_assert_str_eq(request.terms, "name=Max 1550 count=9;gpu");
    ck_assert_str_eq(text_of(&request), text);
}
END_TEST

static const char *const damaged[] = {
    "count",    "count=",   "count=-1",       "count=1000001",
    "per=rack", "bind=all", "hierarchy=deep", "count=1\nper=job",
};

START_TEST(a_damaged_request_is_refused_in_one_line)
{
    struct job_request request;
    sycldev_error error;

    ck_assert_int_eq(job_request_parse(&request, span_of(damaged[_i]), &error), -1);
    ck_assert_contains(error.text, "cannot read");
    ck_assert_ptr_null(strchr(error.text, '\n'));
}
END_TEST

START_TEST(an_overlong_request_is_refused)
{
    char text[2 * JOB_REQUEST_TEXT_MAX] = "request=";
    struct job_request request;

    memset(text + strlen(text), 'x', REQUEST_JOINED_LENGTH_MAX + 1);
    ck_assert_int_eq(job_request_parse(&request, span_of(text), NULL), -1);
}
END_TEST

START_TEST(a_key_of_a_later_release_is_passed_over)
{
    struct job_request request;

    ck_assert_int_eq(job_request_parse(&request, span_of("count=1 later=x request=fp64"), NULL), 0);
    ck_assert_str_eq(text_of(&request), "count=1 per=node request=fp64");
}
END_TEST

START_TEST(a_request_replaces_the_one_in_a_comment_and_leaves_the_rest)
{
    const struct job_request request = {.terms = "name=a}|\"b 5%"};
    char *comment = admin_comment_write("before sycl{count=3} after", &request);
    struct job_request read;

    ck_assert_str_eq(comment, "before sycl{count=0 request=name=a%7D%7C%22b 5%25} after");
    ck_assert_int_eq(admin_comment_read(&read, comment, NULL), 1);
    ck_assert_str_eq(read.terms, request.terms);
    ck_assert_int_eq(admin_comment_read(&read, "sycl is fine", NULL), 0);
    ck_assert_int_eq(admin_comment_read(&read, "sycl{count=x}", NULL), -1);
    free(comment);
}
END_TEST

START_TEST(narrowing_adds_only_new_terms)
{
    struct job_request request = {0};
    sycldev_error error;

    ck_assert_int_eq(job_request_narrow(&request, " type=gpu ;; fp64", NULL), 0);
    ck_assert_int_eq(job_request_narrow(&request, "fp64;mem>=8G", NULL), 0);
    ck_assert_int_eq(job_request_narrow(&request, "", NULL), 0);
    ck_assert_str_eq(request.terms, "type=gpu;fp64;mem>=8G");
    ck_assert_int_eq(job_request_narrow(&request, "aspect=fp46", &error), -1);
    ck_assert_contains(error.text, "term 1 ");
    ck_assert_int_eq(job_request_narrow(&request, "pci=0000:3a:00.0", NULL), -1);
    ck_assert_str_eq(request.terms, "type=gpu;fp64;mem>=8G");
}
END_TEST

START_TEST(the_least_units_follow_the_scope)
{
    ck_assert_uint_eq(job_request_least_units(&(struct job_request){0}, 4), 0);
    ck_assert_uint_eq(job_request_least_units(&(struct job_request){.terms = "gpu"}, 4), 1);
    ck_assert_uint_eq(job_request_least_units(&(struct job_request){.count = 2}, 4), 2);
    ck_assert_uint_eq(
        job_request_least_units(&(struct job_request){.count = 2, .per = COUNT_PER_TASK}, 4), 8);
    ck_assert_uint_eq(
        job_request_least_units(&(struct job_request){.count = 8, .per = COUNT_PER_JOB}, 4), 1);
}
END_TEST

START_TEST(a_task_reads_its_own_components_request)
{
    static const char job[] = "SLURM_SYCL_ORDER=count=3 per=node";
    static const char first[] = "SLURM_SYCL_ORDER_0=count=0";
    static const char second[] = "SLURM_SYCL_ORDER_1=count=1 per=node request=fp64";
    struct job_request request;

    ck_assert_str_eq(task_request(ENVIRONMENT("PATH=/bin")), "count=0");
    ck_assert_str_eq(task_request(ENVIRONMENT(job)), "count=3 per=node");
    ck_assert_str_eq(task_request(ENVIRONMENT(second, job, first)), "count=0");
    ck_assert_str_eq(task_request(ENVIRONMENT(job, first, second, "SLURM_SYCL_COMPONENT=1")),
                     "count=1 per=node request=fp64");
    ck_assert_int_eq(job_env_read_step(&request, ENVIRONMENT(job, "SLURM_SYCL_COMPONENT=2"), NULL),
                     -1);
    ck_assert_int_eq(job_env_read_step(&request, ENVIRONMENT("SLURM_SYCL_ORDER=junk"), NULL), -1);
}
END_TEST

START_TEST(options_reach_the_tasks_without_a_cli_filter)
{
    ck_assert_int_eq(job_env_note_request("gpu+fp64", NULL), 0);
    ck_assert_int_eq(job_env_note_bind("tile", NULL), 0);
    ck_assert_int_eq(job_env_note_request("aspect=fp46", NULL), -1);
    ck_assert_int_eq(job_env_note_bind("tiles,", NULL), -1);
    ck_assert_str_eq(task_request(environ), "count=0 bind=tile request=gpu+fp64");
}
END_TEST

static const struct {
    const char *name;
    bool reaches_step;
} inherited[] = {
    {"SLURM_SYCL_ORDER", true},
    {"SLURM_SYCL_OPTION_REQUEST", true},
    {"SLURM_SYCL_ORDER_0", false},
    {"SLURM_SYCL_ORDER_12", false},
    {"SLURM_SYCL_COMPONENT", false},
    {"SLURM_SPANK_SYCL_ORDER", false},
    {"_SLURM_SPANK_OPTION_sycl_sycl", false},
    {"SLURM_SPANK__SLURM_SPANK_OPTION_sycl_sycl_bind", false},
};

START_TEST(a_new_job_inherits_nothing_and_a_step_only_the_jobs_request)
{
    for (size_t i = 0; i < COUNT_OF(inherited); i++)
        setenv(inherited[i].name, "x", 1);
    setenv("SLURM_JOB_SYCL", "0", 1);

    job_env_client_start(false);
    for (size_t i = 0; i < COUNT_OF(inherited); i++)
        ck_assert_msg((getenv(inherited[i].name) != NULL) == inherited[i].reaches_step, "%s",
                      inherited[i].name);
    job_env_client_start(true);
    for (size_t i = 0; i < COUNT_OF(inherited); i++)
        ck_assert_ptr_null(getenv(inherited[i].name));
    ck_assert_pstr_eq(getenv("SLURM_JOB_SYCL"), "0");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_request_survives_its_text);
    ADD_TABLE_TEST(tests, a_damaged_request_is_refused_in_one_line, damaged);
    tcase_add_test(tests, an_overlong_request_is_refused);
    tcase_add_test(tests, a_key_of_a_later_release_is_passed_over);
    tcase_add_test(tests, a_request_replaces_the_one_in_a_comment_and_leaves_the_rest);
    tcase_add_test(tests, narrowing_adds_only_new_terms);
    tcase_add_test(tests, the_least_units_follow_the_scope);
    tcase_add_test(tests, a_task_reads_its_own_components_request);
    tcase_add_test(tests, options_reach_the_tasks_without_a_cli_filter);
    tcase_add_test(tests, a_new_job_inherits_nothing_and_a_step_only_the_jobs_request);
}
