/* SPDX-License-Identifier: BSD-3-Clause */
#include <stdlib.h>

#include "job/gres_option.h"
#include "main.h"

static const struct {
    const char *list;
    const char *request;
    unsigned count;
    const char *rest;
} entries[] = {
    {"sycl", "", 1, ""},
    {"sycl:4", "", 4, ""},
    {"sycl:0", "", 0, ""},
    {"gres:sycl:gpu+fp64:2", "gpu+fp64", 2, ""},
    {"gres/sycl:type=gpu;aspect=fp64:2", "type=gpu;aspect=fp64", 2, ""},
    {"gres/sycl:type=cpu", "type=cpu", 1, ""},
    {"gres/sycl:aspect=fp64,gres/fp16:2", "aspect=fp64,fp16", 2, ""},
    {"gres:sycl:type=gpu,gres:cpu", "type=gpu,cpu", 1, ""},
    {"gres/nic:1,gres/sycl:type=gpu,gres/cpu:3,gres/ssd:2", "type=gpu,cpu", 3,
     "gres/nic:1,gres/ssd:2"},
    {"gres/nic:1,gres/sycl:fp64", "fp64", 1, "gres/nic:1"},
    {"sycl,nic:1", "", 1, "nic:1"},
    {"sycl:fp64,nic:2", "fp64", 1, "nic:2"},
    {"gres/sycl:name=Max,gres/nic:2", "name=Max", 1, "gres/nic:2"},
    {"sycl:name=Max,B580:2,nic", "name=Max,B580", 2, "nic"},
    {"sycl:name=Max,nic,ssd:2", "name=Max", 1, "nic,ssd:2"},
    {"sycl:fp64;type=cpu,gpu:2", "fp64;type=cpu,gpu", 2, ""},
    {"sycl:level_zero:gpu:1", "level_zero:gpu", 1, ""},
    {"sycl:subgroup=8", "subgroup=8", 1, ""},
    {"sycl:subgroup=8,16:2", "subgroup=8,16", 2, ""},
    {"sycl:cu>=448", "cu>=448", 1, ""},
    {"sycl:max1550", "max1550", 1, ""},
    {"cpu=2,gres/sycl=3", "", 3, "cpu=2"},
    {"gres/sycl:max1550=2,cpu=4", "max1550", 2, "cpu=4"},
    {"gres/sycl:cu>=448=2", "cu>=448", 2, ""},
    {"gres:gres/sycl:gpu:2", "gpu", 2, ""},
    {" SYCL :gpu: 2 \r", "gpu", 2, ""},
    {"sycl:a770:1,sycl:b580:2", "a770", 1, "sycl:b580:2"},
};

START_TEST(an_entry_is_taken_and_the_rest_is_kept)
{
    char *list = strdup(entries[_i].list);
    struct gres_entry entry;

    ck_assert_int_eq(gres_option_take(&entry, list, "sycl,gpu,nic", NULL), 1);
    ck_assert_str_eq(entry.request, entries[_i].request);
    ck_assert_uint_eq(entry.count, entries[_i].count);
    ck_assert_str_eq(list, entries[_i].rest);
    free(list);
}
END_TEST

static const char *const others[] = {
    "", ",", "none", "gres/gpu:2", "gres/syclx:1", "gres/gpu:sycl:1", "license/sycl:1", "gres/",
};

START_TEST(other_lists_are_left_alone)
{
    char *list = strdup(others[_i]);
    struct gres_entry entry;

    ck_assert_int_eq(gres_option_take(&entry, list, "sycl,gpu,nic", NULL), 0);
    ck_assert_str_eq(list, others[_i]);
    free(list);
}
END_TEST

START_TEST(a_count_that_overflows_is_refused)
{
    char list[] = "nic:1,sycl:gpu:18446744073709551617";
    struct gres_entry entry;
    sycldev_error error;

    ck_assert_int_eq(gres_option_take(&entry, list, "sycl,gpu,nic", &error), -1);
    ck_assert_contains(error.text, "18446744073709551617 is more than 1000000");
    ck_assert_str_eq(list, "nic:1,sycl:gpu:18446744073709551617");
}
END_TEST

static int take_padded(size_t request_length, char padding, sycldev_error *error)
{
    static const char start[] = "sycl:name=";
    const size_t length = strlen("sycl:") + request_length;
    char *list = malloc(length + sizeof(":2"));
    struct gres_entry entry;

    memset(list, padding, length);
    memcpy(list, start, sizeof(start) - 1);
    memcpy(list + length, ":2", sizeof(":2"));
    const int status = gres_option_take(&entry, list, "sycl,gpu,nic", error);
    free(list);
    return status;
}

START_TEST(the_longest_request_fits_and_no_longer_one)
{
    sycldev_error error;

    ck_assert_int_eq(take_padded(REQUEST_LENGTH_MAX, 'x', &error), 1);
    ck_assert_int_eq(take_padded(REQUEST_LENGTH_MAX + 1, 'x', &error), -1);
    ck_assert_contains(error.text, "longer than 1024");
    ck_assert_int_eq(take_padded(1 << 20, ',', &error), -1);
    ck_assert_contains(error.text, "longer than 1024");
}
END_TEST

void add_tests(TCase *tests)
{
    ADD_TABLE_TEST(tests, an_entry_is_taken_and_the_rest_is_kept, entries);
    ADD_TABLE_TEST(tests, other_lists_are_left_alone, others);
    tcase_add_test(tests, a_count_that_overflows_is_refused);
    tcase_add_test(tests, the_longest_request_fits_and_no_longer_one);
}
