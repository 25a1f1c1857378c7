/* SPDX-License-Identifier: BSD-3-Clause */
/* Prints the devices that a plain OpenCL program sees, or with --kernel computes on the first. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <CL/cl_ext.h>
#include <string.h>

#include "witness.h"

enum {
    PLATFORMS_MAX = 64,
    DEVICES_MAX = 1024,
    NAME_MAX_SIZE = 256,
    VENDOR_AMD = 0x1002,
    QUERY_AMD_TOPOLOGY = 0x4037,
};

static void check(cl_int status, const char *call)
{
    if (status != CL_SUCCESS) {
        fprintf(stderr, "cl-witness: %s failed with %d\n", call, status);
        exit(EXIT_FAILURE);
    }
}

static bool ask(cl_device_id device, cl_device_info query, size_t size, void *value)
{
    return clGetDeviceInfo(device, query, size, value, NULL) == CL_SUCCESS;
}

static cl_uint find_devices(cl_device_id *devices)
{
    cl_platform_id platforms[PLATFORMS_MAX];
    cl_uint platform_count = 0;
    cl_uint total = 0;
    cl_int status = clGetPlatformIDs(PLATFORMS_MAX, platforms, &platform_count);

    if (status == CL_PLATFORM_NOT_FOUND_KHR)
        return 0;
    check(status, "clGetPlatformIDs");
    for (cl_uint i = 0; i < platform_count; i++) {
        cl_uint count = 0;

        status = clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, DEVICES_MAX - total,
                                devices + total, &count);
        if (status == CL_DEVICE_NOT_FOUND)
            continue;
        check(status, "clGetDeviceIDs");
        total += count;
    }
    return total;
}

static const char *type_name(cl_device_type type)
{
    if (type & CL_DEVICE_TYPE_CPU)
        return "cpu";
    return type & CL_DEVICE_TYPE_GPU ? "gpu" : "accelerator";
}

static void print_device(cl_device_id handle)
{
    static char extensions[1 << 16];
    char name[NAME_MAX_SIZE] = "";
    uint8_t uuid[WITNESS_UUID_SIZE];
    cl_device_pci_bus_info_khr pci;
    uint8_t amd[24]; /* ends with the bus, the device and the function */
    cl_device_type type = 0;
    cl_uint vendor = 0;

    if (!ask(handle, CL_DEVICE_NAME, sizeof(name), name) ||
        !ask(handle, CL_DEVICE_TYPE, sizeof(type), &type) ||
        !ask(handle, CL_DEVICE_VENDOR_ID, sizeof(vendor), &vendor) ||
        !ask(handle, CL_DEVICE_EXTENSIONS, sizeof(extensions), extensions))
        check(CL_INVALID_DEVICE, "clGetDeviceInfo");

    struct witness_device device = {
        .backend = "opencl",
        .type = type_name(type),
        .name = name,
        .uuid = ask(handle, CL_DEVICE_UUID_KHR, sizeof(uuid), uuid) ? uuid : NULL,
        .intel_gpu = (type & CL_DEVICE_TYPE_GPU) && vendor == WITNESS_INTEL,
        .fp64 = strstr(extensions, "cl_khr_fp64") != NULL,
    };

    if (ask(handle, CL_DEVICE_PCI_BUS_INFO_KHR, sizeof(pci), &pci))
        witness_set_pci(&device, pci.pci_domain, pci.pci_bus, pci.pci_device, pci.pci_function);
    else if (vendor == VENDOR_AMD && ask(handle, QUERY_AMD_TOPOLOGY, sizeof(amd), amd))
        witness_set_pci(&device, 0, amd[21], amd[22], amd[23]);
    witness_print(&device);
}

static cl_kernel build_kernel(cl_context context)
{
    const char *source = "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
                         "kernel void ramp(global double *results, double step)\n"
                         "{ results[get_global_id(0)] = 1.0 + get_global_id(0) * step; }\n";
    cl_int status;
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);

    check(status, "clCreateProgramWithSource");
    check(clBuildProgram(program, 0, NULL, "", NULL, NULL), "clBuildProgram");

    cl_kernel kernel = clCreateKernel(program, "ramp", &status);

    check(status, "clCreateKernel");
    clReleaseProgram(program);
    return kernel;
}

static int run_kernel(cl_device_id device)
{
    double results[WITNESS_KERNEL_ITEMS] = {0};
    const size_t items = WITNESS_KERNEL_ITEMS;
    const double step = WITNESS_STEP;
    char name[NAME_MAX_SIZE] = "";
    cl_int status;

    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check(status, "clCreateContext");
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, &status);
    check(status, "clCreateCommandQueue");
    cl_mem buffer = clCreateBuffer(context, CL_MEM_WRITE_ONLY, sizeof(results), NULL, &status);
    check(status, "clCreateBuffer");
    cl_kernel kernel = build_kernel(context);

    check(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer), "clSetKernelArg");
    check(clSetKernelArg(kernel, 1, sizeof(step), &step), "clSetKernelArg");
    check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL),
          "clEnqueueNDRangeKernel");
    check(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof(results), results, 0, NULL, NULL),
          "clEnqueueReadBuffer");

    clReleaseKernel(kernel);
    clReleaseMemObject(buffer);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
    ask(device, CL_DEVICE_NAME, sizeof(name), name);
    return witness_judge(results, name);
}

int main(int argc, char **argv)
{
    static cl_device_id devices[DEVICES_MAX];
    bool kernel = argc == 2 && strcmp(argv[1], "--kernel") == 0;

    if (argc > 1 && !kernel) {
        fputs("usage: cl-witness [--kernel]\n", stderr);
        return 2;
    }

    cl_uint count = find_devices(devices);

    if (kernel) {
        check(count ? CL_SUCCESS : CL_DEVICE_NOT_FOUND, "finding a device");
        return run_kernel(devices[0]);
    }
    for (cl_uint i = 0; i < count; i++)
        print_device(devices[i]);
    return EXIT_SUCCESS;
}
