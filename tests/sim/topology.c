/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * sim-topology DESCRIPTION prints the node as hwloc's XML, for HWLOC_XMLFILE.
 * sim-topology --render-nodes DESCRIPTION prints each render node with its card's address.
 * sim-topology --files DESCRIPTION writes the kernel's files into this directory, for HWLOC_FSROOT.
 */
#include <hwloc.h>
#include <stdio.h>
#include <string.h>
#include <sysexits.h>
#include <unistd.h>

#include "kernel_files.h"

enum {
    CPUS_MAX = 4096
};

struct machine {
    struct sim_node node;
    unsigned cpus[CPUS_MAX];
    unsigned cpu_count;
    unsigned packages; /* each is one NUMA node */
};

/* The machine's own numbers, so that tasks can really be bound to them. */
static void find_cpus(struct machine *machine)
{
    char path[64];

    for (unsigned cpu = 0; cpu < CPUS_MAX && cpu < machine->node.cpus; cpu++)
        machine->cpus[machine->cpu_count++] = cpu;
    if (machine->node.cpus)
        return;

    unsigned online = (unsigned)sysconf(_SC_NPROCESSORS_ONLN);

    for (unsigned cpu = 0; cpu < CPUS_MAX && machine->cpu_count < online; cpu++) {
        snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%u/topology", cpu);
        if (access(path, F_OK) == 0 || access("/sys/devices/system/cpu", F_OK) != 0)
            machine->cpus[machine->cpu_count++] = cpu;
    }
}

/* With too few CPUs for the description, NUMA nodes wrap around. */
static void count_packages(struct machine *machine)
{
    machine->packages = 1;
    for (size_t i = 0; i < machine->node.card_count; i++) {
        unsigned needed = machine->node.cards[i].numa + 1;

        if (needed > machine->packages)
            machine->packages = needed;
    }
    if (machine->packages > machine->cpu_count && machine->cpu_count > 0)
        machine->packages = machine->cpu_count;
}

static void print_set(const char *kind, hwloc_const_bitmap_t set)
{
    char text[CPUS_MAX / 2];

    hwloc_bitmap_snprintf(text, sizeof(text), set);
    printf(" %s=\"%s\" complete_%s=\"%s\"", kind, text, kind, text);
}

/* Starts an object that spans CPUs [first, end) and nodes [numa, numa_end). */
static void open_object(const struct machine *machine, const char *type, unsigned index,
                        unsigned first, unsigned end, unsigned numa, unsigned numa_end)
{
    hwloc_bitmap_t set = hwloc_bitmap_alloc();

    printf("<object type=\"%s\" os_index=\"%u\"", type, index);
    for (unsigned i = first; i < end; i++)
        hwloc_bitmap_set(set, machine->cpus[i]);
    print_set("cpuset", set);
    hwloc_bitmap_zero(set);
    hwloc_bitmap_set_range(set, numa, (int)numa_end - 1);
    print_set("nodeset", set);
    hwloc_bitmap_free(set);
}

static void print_address(const struct sim_pci *pci)
{
    printf("%04x:%02x:%02x.%x", pci->domain, pci->bus, pci->device, pci->function);
}

static unsigned pci_class(const struct sim_model *model)
{
    if (model->stack == STACK_NVIDIA)
        return 0x0302; /* 3D controller */
    if (model->device_id == 0x74a0)
        return 0x1200; /* processing accelerator */
    return model->stack == STACK_AMD || model->family == FAMILY_PVC ? 0x0380 : 0x0300;
}

static void print_card(const struct sim_card *card, size_t number)
{
    const struct sim_model *model = card->model;

    printf("<object type=\"Bridge\" bridge_type=\"0-1\" depth=\"0\" "
           "bridge_pci=\"%04x:[%02x-%02x]\">\n<object type=\"PCIDev\" pci_busid=\"",
           card->pci.domain, card->pci.bus, card->pci.bus);
    print_address(&card->pci);
    printf("\" pci_type=\"%04x [%04x:%04x] [%04x:0000] 00\" pci_link_speed=\"0.000000\">\n",
           pci_class(model), model->vendor_id, model->device_id, model->vendor_id);
    if (card->render)
        printf("<object type=\"OSDev\" name=\"card%zu\" osdev_type=\"1\"/>\n"
               "<object type=\"OSDev\" name=\"renderD%u\" osdev_type=\"1\"/>\n",
               number, card->render);
    puts("</object>\n</object>");
}

static void print_package(const struct machine *machine, unsigned package)
{
    unsigned first = machine->cpu_count * package / machine->packages;
    unsigned end = machine->cpu_count * (package + 1) / machine->packages;
    long long memory = (long long)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);

    open_object(machine, "Package", package, first, end, package, package + 1);
    puts(">");
    open_object(machine, "NUMANode", package, first, end, package, package + 1);
    printf(" local_memory=\"%lld\"/>\n", memory / machine->packages);
    for (unsigned i = first; i < end; i++) {
        open_object(machine, "Core", i, i, i + 1, package, package + 1);
        puts(">");
        open_object(machine, "PU", machine->cpus[i], i, i + 1, package, package + 1);
        puts("/>\n</object>");
    }
    for (size_t i = 0; i < machine->node.card_count; i++) {
        const struct sim_card *card = &machine->node.cards[i];

        if (card->on_bus && card->numa % machine->packages == package)
            print_card(card, i);
    }
    puts("</object>");
}

static void print_machine(struct machine *machine)
{
    find_cpus(machine);
    count_packages(machine);
    puts("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
         "<!DOCTYPE topology SYSTEM \"hwloc2.dtd\">\n"
         "<topology version=\"2.0\">");
    open_object(machine, "Machine", 0, 0, machine->cpu_count, 0, machine->packages);
    puts(">");
    for (unsigned package = 0; package < machine->packages; package++)
        print_package(machine, package);
    puts("</object>\n</topology>");
}

static void print_render_nodes(const struct sim_node *node)
{
    for (size_t i = 0; i < node->card_count; i++) {
        const struct sim_card *card = &node->cards[i];

        /* Backwards, so that the last line with an address has the render node that is on the bus.
         */
        for (unsigned partition = card->partitions; card->render != 0 && partition-- > 0;) {
            printf("renderD%u ", card->render + partition);
            print_address(&card->pci);
            putchar('\n');
        }
    }
}

int main(int argc, char **argv)
{
    static struct machine machine;
    bool render_nodes = argc == 3 && strcmp(argv[1], "--render-nodes") == 0;
    bool files = argc == 3 && strcmp(argv[1], "--files") == 0;

    if (argc != 2 && !render_nodes && !files) {
        fputs("usage: sim-topology [--render-nodes | --files] DESCRIPTION\n", stderr);
        return EX_USAGE;
    }
    sim_node_read(&machine.node, argv[argc - 1]);
    if (render_nodes)
        print_render_nodes(&machine.node);
    else if (files)
        sim_write_kernel_files(&machine.node);
    else
        print_machine(&machine);
    return fflush(stdout) == 0 ? 0 : EX_IOERR;
}
