/* SPDX-License-Identifier: BSD-3-Clause */
#include "discovery/hip.h"

#include <stdlib.h>
#include <string.h>

/* KFD puts a partition's number where the function belongs (kfd_topology_add_device). */
void hip_card_address(char address[PCI_TEXT_MAX], const struct probed_device *node,
                      const struct probe_output *topology)
{
    span_copy(address, PCI_TEXT_MAX, span_of(node->pci));
    for (size_t i = 0; i < topology->pci_card_count; i++)
        if (strcmp(topology->pci_cards[i].pci, address) == 0)
            return;
    if (address[0] != '\0')
        address[strlen(address) - 1] = '0';
}

static bool is_amds_own(const struct probe_output *opencl, const struct probed_device *probed)
{
    return opencl->platforms[probed->platform].backend == SYCLDEV_BACKEND_HIP;
}

static bool has_amds_driver(const struct probe_output *opencl)
{
    for (size_t i = 0; i < opencl->device_count; i++)
        if (is_amds_own(opencl, &opencl->devices[i]))
            return true;
    return false;
}

/* Without a domain this may find a like GPU in another one, so take only the model's facts. */
static const struct probed_device *find_in_amds_driver(const struct probe_output *opencl,
                                                       const struct probed_device *node)
{
    for (size_t i = 0; i < opencl->device_count; i++) {
        const struct probed_device *probed = &opencl->devices[i];

        if (is_amds_own(opencl, probed) && strstr(node->pci, probed->pci) != NULL &&
            strncmp(probed->version, node->version, strlen(node->version)) == 0)
            return probed;
    }
    return NULL;
}

static bool mesa_shows_all(const struct probe_output *topology, const struct probe_output *opencl)
{
    for (size_t node = 0; node < topology->device_count; node++) {
        bool is_shown = false;

        for (size_t i = 0; i < opencl->device_count; i++)
            is_shown |= strcmp(opencl->devices[i].pci, topology->devices[node].pci) == 0;
        if (!is_shown)
            return false;
    }
    return true;
}

static void add_facts(struct probed_device *device, const struct probed_device *from)
{
    device->integrated = from->integrated;
    if (from->aspects & ASPECT(EXT_INTEL_LEGACY_IMAGE))
        device->aspects |= ASPECT(EXT_ONEAPI_BINDLESS_IMAGES);
    TEXT_COPY(device->name, from->name);
    TEXT_COPY(device->version, from->version);
    TEXT_COPY(device->driver_version, from->driver_version);
}

int hip_devices_init(struct probe_output *hip, const struct probe_output *topology,
                     const struct probe_output *opencl, sycldev_error *error)
{
    const bool has_rocm = has_amds_driver(opencl);

    *hip = (struct probe_output){0};
    /* Every amdgpu has KFD. A node that serves its GPUs through Mesa alone shows no sign of HIP. */
    if (topology->device_count == 0 || (!has_rocm && mesa_shows_all(topology, opencl)))
        return 0;
    hip->platforms = calloc(1, sizeof(*hip->platforms));
    hip->devices = calloc(topology->device_count, sizeof(*hip->devices));
    if (hip->platforms == NULL || hip->devices == NULL) {
        probe_output_fini(hip);
        return error_no_memory(error);
    }
    hip->platforms[hip->platform_count++] = topology->platforms[0];
    for (size_t i = 0; i < topology->device_count; i++) {
        const struct probed_device *node = &topology->devices[i];
        const struct probed_device *known = find_in_amds_driver(opencl, node);
        struct probed_device *device = &hip->devices[hip->device_count];

        /* HIP and that driver are one library, which drops a GPU that it does not support. */
        if (has_rocm && known == NULL)
            continue;
        *device = *node;
        device->platform = 0;
        hip_card_address(device->pci, node, topology);
        if (known != NULL) {
            add_facts(device, known);
            TEXT_COPY(hip->platforms[0].version, opencl->platforms[known->platform].version);
        }
        hip->device_count++;
    }
    return 0;
}
