/* SPDX-License-Identifier: BSD-3-Clause */
/* Prints the devices that a CUDA program sees; --kernel and --load compute on the first. */
#include <dlfcn.h>
#include <string.h>
#include <unistd.h>

#include "witness.h"

enum {
    CUDA_ERROR_NO_DEVICE = 100,
    PCI_BUS_ID = 33,
    PCI_DEVICE_ID = 34,
    PCI_DOMAIN_ID = 50,
    NAME_MAX_LENGTH = 256,
    ROUNDS_PER_SECOND = 27,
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

static const char spin_kernel[] = ".version 6.0\n.target sm_50\n.address_size 64\n"
                                  ".visible .entry spin(.param .u64 nanoseconds) {\n"
                                  "  .reg .u64 %end, %now; .reg .pred %waits;\n"
                                  "  ld.param.u64 %end, [nanoseconds];\n"
                                  "  mov.u64 %now, %globaltimer;\n"
                                  "  add.u64 %end, %end, %now;\n"
                                  "again:\n"
                                  "  mov.u64 %now, %globaltimer;\n"
                                  "  setp.lt.u64 %waits, %now, %end;\n"
                                  "  @%waits bra again;\n"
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

static void *load_function(const char *text, const char *entry, char name[NAME_MAX_LENGTH])
{
    void *context, *module, *function;

    CALL(cuDevicePrimaryCtxRetain, (void **, int), &context, get_device(0, name));
    CALL(cuCtxSetCurrent, (void *), context);
    CALL(cuModuleLoadData, (void **, const void *), &module, text);
    CALL(cuModuleGetFunction, (void **, void *, const char *), &function, module, entry);
    return function;
}

static void launch(void *function, unsigned blocks, unsigned threads, void **arguments)
{
    CALL(cuLaunchKernel,
         (void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void *,
          void **, void **),
         function, blocks, 1, 1, threads, 1, 1, 0, NULL, arguments, NULL);
}

/*
 * Holds 3 GiB, and keeps the GPU busy for that share of the time. The driver samples its power
 * every 100 ms, so the load has another period.
 */
static int run_load(unsigned long seconds, unsigned long percent)
{
    char name[NAME_MAX_LENGTH];
    void *function = load_function(spin_kernel, "spin", name);
    uint64_t memory = 0, nanoseconds = percent * 1000000000 / 100 / ROUNDS_PER_SECOND;

    CALL(cuMemAlloc_v2, (uint64_t *, size_t), &memory, (size_t)3 << 30);
    for (unsigned long round = 0; round < ROUNDS_PER_SECOND * seconds; round++) {
        launch(function, 128, 256, (void *[]){&nanoseconds});
        CALL(cuStreamSynchronize, (void *), NULL);
        usleep((useconds_t)((100 - percent) * 1000000 / 100 / ROUNDS_PER_SECOND));
    }
    return EXIT_SUCCESS;
}

static int run_kernel(void)
{
    static double results[WITNESS_KERNEL_ITEMS];
    char name[NAME_MAX_LENGTH];
    void *function = load_function(kernel, "fill", name);
    uint64_t memory = 0;
    double step = WITNESS_STEP;

    CALL(cuMemAlloc_v2, (uint64_t *, size_t), &memory, sizeof(results));
    launch(function, WITNESS_KERNEL_ITEMS, 1, (void *[]){&memory, &step});
    CALL(cuMemcpyDtoH_v2, (void *, uint64_t, size_t), results, memory, sizeof(results));
    return witness_judge(results, name);
}

int main(int argc, char **argv)
{
    const bool loads = argc == 4 && strcmp(argv[1], "--load") == 0;
    const bool computes = loads || (argc == 2 && strcmp(argv[1], "--kernel") == 0);
    int count = 0;

    if (argc > 1 && !computes) {
        fputs("usage: cuda-witness [--kernel | --load SECONDS PERCENT]\n", stderr);
        return 2;
    }

    const int started = ((int (*)(unsigned))find("cuInit"))(0);
    if (started == CUDA_ERROR_NO_DEVICE && !computes)
        return EXIT_SUCCESS;
    check(started, "cuInit");
    if (loads)
        return run_load(strtoul(argv[2], NULL, 10), strtoul(argv[3], NULL, 10));
    if (computes)
        return run_kernel();
    CALL(cuDeviceGetCount, (int *), &count);
    for (int ordinal = 0; ordinal < count; ordinal++)
        print_device(ordinal);
    return EXIT_SUCCESS;
}
