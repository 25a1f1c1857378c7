/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * What the kernel tells, with no driver library: the GPUs on the PCI bus, with their device files
 * and their nearest CPUs, and AMD's devices.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include <hwloc.h>

#include "probe/kfd.h"

enum {
    PCI_CLASS_DISPLAY = 0x03,
    PCI_CLASS_ACCELERATOR = 0x12,
};

/* A server's management controller is a display too, and Intel's NPU an accelerator. */
static bool is_gpu(const struct hwloc_pcidev_attr_s *pci)
{
    const unsigned base_class = pci->class_id >> 8;

    if (pci->vendor_id == VENDOR_AMD)
        return base_class == PCI_CLASS_DISPLAY || base_class == PCI_CLASS_ACCELERATOR;
    return base_class == PCI_CLASS_DISPLAY &&
           (pci->vendor_id == VENDOR_INTEL || pci->vendor_id == VENDOR_NVIDIA);
}

static void find_render_node(hwloc_obj_t device, struct card *pci_card)
{
    for (hwloc_obj_t child = device->io_first_child; child != NULL; child = child->next_sibling) {
        if (child->name != NULL && strncmp(child->name, "renderD", strlen("renderD")) == 0) {
            text_append(pci_card->file, sizeof(pci_card->file), "/dev/dri/%s", child->name);
            return;
        }
    }
}

/* hwloc does not know NVIDIA's minor numbers. */
static void find_nvidia_file(struct card *pci_card)
{
    static const char key[] = "Device Minor:";
    char *information = probe_read_file("/proc/driver/nvidia/gpus/%s/information", pci_card->pci);
    const char *line = information != NULL ? strstr(information, key) : NULL;
    struct span rest = span_of(line != NULL ? line + strlen(key) : NULL);
    struct span value;
    uint64_t minor = 0;

    if (span_next(&rest, '\n', &value) && span_number(value, UINT16_MAX, &minor))
        text_append(pci_card->file, sizeof(pci_card->file), "/dev/nvidia%u", (unsigned)minor);
    free(information);
}

static bool has_virtual_functions(const struct card *pci_card)
{
    char *text = probe_read_file("/sys/bus/pci/devices/%s/sriov_numvfs", pci_card->pci);
    uint64_t count = 0;

    (void)span_number(span_trim(span_of(text)), UINT16_MAX, &count);
    free(text);
    return count > 0;
}

static void find_locality(hwloc_topology_t topology, hwloc_obj_t device, struct card *pci_card)
{
    hwloc_obj_t near = hwloc_get_non_io_ancestor_obj(topology, device);
    const int length =
        hwloc_bitmap_list_snprintf(pci_card->cpus, sizeof(pci_card->cpus), near->cpuset);
    const bool near_everything =
        hwloc_bitmap_isequal(near->cpuset, hwloc_get_root_obj(topology)->cpuset);

    /* A list that is cut short would be wrong. An empty one means unknown. */
    if (length < 0 || (size_t)length >= sizeof(pci_card->cpus))
        pci_card->cpus[0] = '\0';
    pci_card->numa_node = near_everything && hwloc_bitmap_weight(near->nodeset) > 1
                              ? -1
                              : hwloc_bitmap_first(near->nodeset);
}

static void write_pci_card(struct probe_writer *writer, hwloc_topology_t topology,
                           hwloc_obj_t device)
{
    const struct hwloc_pcidev_attr_s *pci = &device->attr->pcidev;
    struct card pci_card = {.vendor_id = pci->vendor_id, .device_id = pci->device_id};

    probe_format_pci(pci_card.pci, pci->domain, pci->bus, pci->dev, pci->func);
    if (pci_card.vendor_id == VENDOR_NVIDIA)
        find_nvidia_file(&pci_card);
    else
        find_render_node(device, &pci_card);
    pci_card.has_virtual_functions = has_virtual_functions(&pci_card);
    find_locality(topology, device, &pci_card);
    probe_writer_add_pci_card(writer, &pci_card);
}

static int load(hwloc_topology_t *topology)
{
    /* These would start GPU drivers, or visit every CPU. hwloc ignores a name that it lacks. */
    static const char *const unwanted[] = {"cuda",   "gl",   "levelzero", "nvml",
                                           "opencl", "rsmi", "x86"};

    if (setenv("HWLOC_PLUGINS_PATH", "", 1) != 0 || hwloc_topology_init(topology) != 0)
        return -1;
    for (size_t i = 0; i < COUNT_OF(unwanted); i++)
        hwloc_topology_set_components(*topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST,
                                      unwanted[i]);
    hwloc_topology_set_flags(*topology, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
    hwloc_topology_set_cache_types_filter(*topology, HWLOC_TYPE_FILTER_KEEP_NONE);
    /* hwloc does not count render nodes among the important devices. */
    hwloc_topology_set_type_filter(*topology, HWLOC_OBJ_PCI_DEVICE, HWLOC_TYPE_FILTER_KEEP_ALL);
    hwloc_topology_set_type_filter(*topology, HWLOC_OBJ_OS_DEVICE, HWLOC_TYPE_FILTER_KEEP_ALL);
    return hwloc_topology_load(*topology);
}

int probe_find_devices(struct probe_writer *writer, sycldev_error *error)
{
    hwloc_topology_t topology;

    if (load(&topology) < 0)
        return error_set(error, "hwloc cannot read the topology: %s", strerror(errno));
    for (hwloc_obj_t device = hwloc_get_next_pcidev(topology, NULL); device != NULL;
         device = hwloc_get_next_pcidev(topology, device))
        if (is_gpu(&device->attr->pcidev))
            write_pci_card(writer, topology, device);
    return kfd_find_devices(writer, error);
}
