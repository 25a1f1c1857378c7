/* SPDX-License-Identifier: BSD-3-Clause */
/* What no SYCL runtime in the system tests can witness: other CPUs, cuda and hip. */
#include "discovery/aspects.h"
#include "main.h"

#define GPU(...)                                                                                   \
    {                                                                                              \
        .type = SYCLDEV_TYPE_GPU, __VA_ARGS__                                                      \
    }
#define CPU(...)                                                                                   \
    {                                                                                              \
        .type = SYCLDEV_TYPE_CPU, __VA_ARGS__                                                      \
    }

static const struct {
    sycldev_backend backend;
    struct probed_device probed;
    const char *architecture;
    uint64_t present, absent;
} cases[] = {
    {SYCLDEV_BACKEND_LEVEL_ZERO,
     GPU(.vendor_id = VENDOR_INTEL, .device_id = 0x0bd5, .ip_version = 0x030f0007), "pvc",
     ASPECT(GPU) | ASPECT(EXT_INTEL_MATRIX) | ASPECT(EXT_INTEL_ESIMD) | ASPECT(BFLOAT16) |
         ASPECT(EXT_ONEAPI_IPC_MEMORY),
     ASPECT(CPU) | ASPECT(FP64) | ASPECT(IMAGE)},
    {SYCLDEV_BACKEND_OPENCL, GPU(.device_id = 0x0bd5, .ip_version = 0x030f0002), "unknown",
     ASPECT(GPU), ASPECT(EXT_INTEL_MATRIX) | ASPECT(BFLOAT16) | ASPECT(EXT_ONEAPI_IPC_MEMORY)},
    {SYCLDEV_BACKEND_OPENCL, CPU(.vendor_id = VENDOR_INTEL, .ip_version = 8), "spr",
     ASPECT(CPU) | ASPECT(EXT_INTEL_MATRIX), ASPECT(EXT_INTEL_ESIMD)},
    {SYCLDEV_BACKEND_OPENCL, CPU(.ip_version = 7), "x86_64", ASPECT(CPU), ASPECT(EXT_INTEL_MATRIX)},
    {SYCLDEV_BACKEND_CUDA, GPU(.capability = 90, .aspects = ASPECT(USM_SHARED_ALLOCATIONS)),
     "sm_90",
     ASPECT(FP16) | ASPECT(FP64) | ASPECT(ATOMIC64) | ASPECT(USM_SHARED_ALLOCATIONS) |
         ASPECT(EXT_ONEAPI_VIRTUAL_MEM),
     ASPECT(EXT_INTEL_LEGACY_IMAGE) | ASPECT(USM_ATOMIC_HOST_ALLOCATIONS) |
         ASPECT(USM_SYSTEM_ALLOCATIONS)},
    {SYCLDEV_BACKEND_CUDA, GPU(.capability = 52), "sm_52", ASPECT(FP64),
     ASPECT(FP16) | ASPECT(ATOMIC64) | ASPECT(USM_ATOMIC_SHARED_ALLOCATIONS)},
    {SYCLDEV_BACKEND_CUDA, GPU(.capability = 53), "sm_53", ASPECT(FP16), ASPECT(ATOMIC64)},
    {SYCLDEV_BACKEND_HIP, GPU(.version = "gfx90a:sramecc+:xnack-"), "gfx90a",
     ASPECT(FP16) | ASPECT(FP64) | ASPECT(ATOMIC64) | ASPECT(USM_ATOMIC_HOST_ALLOCATIONS),
     ASPECT(USM_SHARED_ALLOCATIONS) | ASPECT(EXT_ONEAPI_BINDLESS_IMAGES) |
         ASPECT(EXT_ONEAPI_VIRTUAL_MEM)},
    {SYCLDEV_BACKEND_HIP, GPU(.version = "Tahiti"), "unknown", ASPECT(GPU), ASPECT(CPU)},
};

START_TEST(each_backend_has_its_own_rules)
{
    const uint64_t aspects = probed_device_aspects(&cases[_i].probed, cases[_i].backend);
    char architecture[WORD_MAX];

    probed_device_architecture(&cases[_i].probed, cases[_i].backend, architecture);
    ck_assert_str_eq(architecture, cases[_i].architecture);
    ck_assert_uint_eq(aspects & cases[_i].present, cases[_i].present);
    ck_assert_uint_eq(aspects & cases[_i].absent, 0);
}
END_TEST

START_TEST(a_processor_names_its_own_vendor)
{
    const struct probed_device amd = CPU(.vendor_id = VENDOR_INTEL, .vendor = "AuthenticAMD");
    const struct probed_device intel = CPU(.vendor_id = VENDOR_INTEL, .vendor = "GenuineIntel");

    ck_assert_uint_eq(probed_device_vendor(&amd), VENDOR_AMD);
    ck_assert_uint_eq(probed_device_vendor(&intel), VENDOR_INTEL);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_processor_names_its_own_vendor);
    tcase_add_loop_test(tests, each_backend_has_its_own_rules, 0, COUNT_OF(cases));
}
