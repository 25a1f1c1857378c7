/* SPDX-License-Identifier: BSD-3-Clause */
#include "discovery/selector.h"
#include "main.h"

static const struct {
    const char *name;
    struct selector_target target;
} node[] = {
    {"z0", {SYCLDEV_BACKEND_LEVEL_ZERO, SYCLDEV_TYPE_GPU, 0, SELECTOR_ROOT}},
    {"z0.0", {SYCLDEV_BACKEND_LEVEL_ZERO, SYCLDEV_TYPE_GPU, 0, 0}},
    {"z0.1", {SYCLDEV_BACKEND_LEVEL_ZERO, SYCLDEV_TYPE_GPU, 0, 1}},
    {"z1", {SYCLDEV_BACKEND_LEVEL_ZERO, SYCLDEV_TYPE_GPU, 1, SELECTOR_ROOT}},
    {"gpu", {SYCLDEV_BACKEND_OPENCL, SYCLDEV_TYPE_GPU, 0, SELECTOR_ROOT}},
    {"cpu", {SYCLDEV_BACKEND_OPENCL, SYCLDEV_TYPE_CPU, 1, SELECTOR_ROOT}},
    {"fpga", {SYCLDEV_BACKEND_OPENCL, SYCLDEV_TYPE_ACCELERATOR, 2, SELECTOR_ROOT}},
    {"cuda", {SYCLDEV_BACKEND_CUDA, SYCLDEV_TYPE_GPU, 0, SELECTOR_ROOT}},
};

static const struct {
    const char *selector, *admitted;
} accepted[] = {
    {NULL, " z0 z1 gpu cpu fpga cuda"},
    {"*:*", " z0 z1 gpu cpu fpga cuda"},
    {"!*:*", ""},
    {"level_zero:1", " z1"},
    {"LEVEL_ZERO:1x", " z1"},
    {"level_zero:1,0,1", " z0 z1"},
    {"level_zero:7;hip:*;native_cpu:*", ""},
    {"level_zero:-1", ""},
    {"level_zero:*;opencl:cpu;", " z0 z1 cpu"},
    {"*:0", " z0 gpu cuda"},
    {"*:fpga", " fpga"},
    {"!opencl:gpu", " z0 z1 cpu fpga cuda"},
    {"*:gpu;!level_zero:0", " z1 gpu cuda"},
    {"level_zero:*.*", " z0.0 z0.1"},
    {"level_zero:0,0.1", " z0 z0.1"},
    {"level_zero:0.1.*", " z0.1"},
};

START_TEST(a_selector_admits_what_it_names)
{
    char admitted[128] = "";

    ck_assert_int_eq(selector_check(accepted[_i].selector, NULL), 0);
    for (size_t i = 0; i < COUNT_OF(node); i++)
        if (selector_admits(accepted[_i].selector, node[i].target))
            text_append(admitted, sizeof(admitted), " %s", node[i].name);
    ck_assert_str_eq(admitted, accepted[_i].admitted);
}
END_TEST

static const struct {
    const char *selector, *reason;
} refused[] = {
    {"", "empty"},
    {"none", "\"none\" is not of the form"},
    {"level_zero:", "not of the form"},
    {"level_zero:gpu:1", "not of the form"},
    {"!", "not of the form"},
    {"vulkan:0", "\"vulkan\" is no backend"},
    {"all:0", "\"all\" is no backend"},
    {"level_zero:0;opencl:acc", "\"acc\" is no device"},
    {"level_zero:gpu.0", "\"gpu.0\" is no device"},
    {"level_zero:0.0.0.0", "is no device"},
    {"level_zero:99999999999", "is no device"},
    {"!opencl:*;level_zero:*", "must come before"},
};

START_TEST(a_selector_that_throws_is_an_error)
{
    sycldev_error error;

    ck_assert_int_eq(selector_check(refused[_i].selector, &error), -1);
    ck_assert_contains(error.text, "ONEAPI_DEVICE_SELECTOR");
    ck_assert_contains(error.text, refused[_i].reason);
    ck_assert(!selector_admits(refused[_i].selector, node[0].target));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_selector_admits_what_it_names, 0, COUNT_OF(accepted));
    tcase_add_loop_test(tests, a_selector_that_throws_is_an_error, 0, COUNT_OF(refused));
}
