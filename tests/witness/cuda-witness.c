/* SPDX-License-Identifier: BSD-3-Clause */
/* Prints the devices that a CUDA program sees; --kernel computes on the first. */
#include <dlfcn.h>
#include <string.h>

#include "witness.h"

enum {
    CUDA_ERROR_NO_DEVICE = 100,
    PCI_BUS_ID = 33,
    PCI_DEVICE_ID = 34,
    PCI_DOMAIN_ID = 50,
    NAME_MAX_LENGTH = 256,
};

static const char kernel[] = ".version 6.0\n.target sm_50\n.address_size 64\n"
                             ".visible .entry fill(.param .u64 out, .param .f64 step) {\n"
                             "  .reg .u32 %i; .reg .u64 %to; .reg .f64 %x, %step;\n"
                             "  ld.param.u64 %to, [out];\n"
                             "  ld.param.f64 %step, [step];\n"
                             "  mov.u32 %i, %ctaid.x;\n"
                             "  cvt.rn.f64.u32 %x, %i;\n"
                             "  fma.rn.f64 %x, %x, %step, 1.0;\n"
                             "  mad.wide.u32 %to, %i, 8, %to;\n"
                             "  st.f64 [%to], %x;\n"
                             "  ret;\n}\n";

static void *find(const char *function)
{
    void *library = dlopen("libcuda.so.1", RTLD_LAZY);
    void *address = library != NULL ? dlsym(library, function) : NULL;

    if (address == NULL) {
        fprintf(stderr, "cuda-witness: %s\n", dlerror());
        exit(EXIT_FAILURE);
    }
    return address;
}

static void check(int result, const char *function)
{
    if (result == 0)
        return;
    fprintf(stderr, "cuda-witness: %s failed with error %d\n", function, result);
    exit(EXIT_FAILURE);
}

/* types are the function's parameters, in parentheses. */
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define CALL(function, types, ...) check(((int(*) types)find(#function))(__VA_ARGS__), #function)

static unsigned attribute(int device, int name)
{
    int value = 0;

    CALL(cuDeviceGetAttribute, (int *, int, int), &value, name, device);
    return (unsigned)value;
}

static int get_device(int ordinal, char name[NAME_MAX_LENGTH])
{
    int device = 0;

    CALL(cuDeviceGet, (int *, int), &device, ordinal);
    CALL(cuDeviceGetName, (char *, int, int), name, NAME_MAX_LENGTH, device);
    return device;
}

static void print_device(int ordinal)
{
    char name[NAME_MAX_LENGTH];
    uint8_t uuid[WITNESS_UUID_SIZE];
    struct witness_device line = {"cuda", "gpu", name, uuid, .fp64 = true};
    const int device = get_device(ordinal, name);

    CALL(cuDeviceGetUuid_v2, (uint8_t *, int), uuid, device);
    witness_set_pci(&line, attribute(device, PCI_DOMAIN_ID), attribute(device, PCI_BUS_ID),
                    attribute(device, PCI_DEVICE_ID), 0);
    witness_print(&line);
}

static int run_kernel(void)
{
    static double results[WITNESS_KERNEL_ITEMS];
    char name[NAME_MAX_LENGTH];
    void *context, *module, *function;
    uint64_t memory = 0;
    double step = WITNESS_STEP;
    void *arguments[] = {&memory, &step};
    const int device = get_device(0, name);

    CALL(cuDevicePrimaryCtxRetain, (void **, int), &context, device);
    CALL(cuCtxSetCurrent, (void *), context);
    CALL(cuModuleLoadData, (void **, const void *), &module, kernel);
    CALL(cuModuleGetFunction, (void **, void *, const char *), &function, module, "fill");
    CALL(cuMemAlloc_v2, (uint64_t *, size_t), &memory, sizeof(results));
    CALL(cuLaunchKernel,
         (void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void *,
          void **, void **),
         function, WITNESS_KERNEL_ITEMS, 1, 1, 1, 1, 1, 0, NULL, arguments, NULL);
    CALL(cuMemcpyDtoH_v2, (void *, uint64_t, size_t), results, memory, sizeof(results));
    return witness_judge(results, name);
}

int main(int argc, char **argv)
{
    const bool computes = argc == 2 && strcmp(argv[1], "--kernel") == 0;
    int count = 0;

    if (argc > 1 && !computes) {
        fputs("usage: cuda-witness [--kernel]\n", stderr);
        return 2;
    }

    const int started = ((int (*)(unsigned))find("cuInit"))(0);
    if (started == CUDA_ERROR_NO_DEVICE && !computes)
        return EXIT_SUCCESS;
    check(started, "cuInit");
    if (computes)
        return run_kernel();
    CALL(cuDeviceGetCount, (int *), &count);
    for (int ordinal = 0; ordinal < count; ordinal++)
        print_device(ordinal);
    return EXIT_SUCCESS;
}
