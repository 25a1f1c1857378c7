/* SPDX-License-Identifier: BSD-3-Clause */
/* Prints the devices that a plain Level Zero program sees, which is also what MPI sees. */
#include <level_zero/ze_api.h>

#include "witness.h"

enum {
    HANDLES_MAX = 512
};

static void check(ze_result_t result, const char *call)
{
    if (result != ZE_RESULT_SUCCESS) {
        fprintf(stderr, "ze-witness: %s failed with %#x\n", call, (unsigned)result);
        exit(EXIT_FAILURE);
    }
}

static void print_device(ze_device_handle_t handle)
{
    ze_device_properties_t properties = {.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES};
    ze_device_module_properties_t module = {.stype = ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES};
    ze_pci_ext_properties_t pci = {.stype = ZE_STRUCTURE_TYPE_PCI_EXT_PROPERTIES};

    check(zeDeviceGetProperties(handle, &properties), "zeDeviceGetProperties");
    check(zeDeviceGetModuleProperties(handle, &module), "zeDeviceGetModuleProperties");

    bool gpu = properties.type == ZE_DEVICE_TYPE_GPU;
    struct witness_device device = {.backend = "level_zero",
                                    .type = gpu ? "gpu" : "accelerator",
                                    .name = properties.name,
                                    .uuid = properties.uuid.id,
                                    .intel_gpu = gpu && properties.vendorId == WITNESS_INTEL,
                                    .fp64 = module.flags & ZE_DEVICE_MODULE_FLAG_FP64};

    if (zeDevicePciGetPropertiesExt(handle, &pci) == ZE_RESULT_SUCCESS)
        witness_set_pci(&device, pci.address.domain, pci.address.bus, pci.address.device,
                        pci.address.function);
    witness_print(&device);
}

int main(void)
{
    ze_driver_handle_t drivers[HANDLES_MAX];
    ze_device_handle_t devices[HANDLES_MAX];
    uint32_t driver_count = 0;
    ze_result_t result = zeInit(0);

    if (result == ZE_RESULT_ERROR_UNINITIALIZED) /* no driver has a device */
        return EXIT_SUCCESS;
    check(result, "zeInit");
    check(zeDriverGet(&driver_count, NULL), "zeDriverGet");
    check(zeDriverGet(&driver_count, drivers), "zeDriverGet");
    for (uint32_t driver = 0; driver < driver_count; driver++) {
        uint32_t count = HANDLES_MAX;

        check(zeDeviceGet(drivers[driver], &count, devices), "zeDeviceGet");
        for (uint32_t i = 0; i < count; i++)
            print_device(devices[i]);
    }
    return EXIT_SUCCESS;
}
