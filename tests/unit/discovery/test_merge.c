/* SPDX-License-Identifier: BSD-3-Clause */
#include "discovery/merge.h"
#include "main.h"

enum {
    CAPACITY = 32,
    PVC = 0x030f0007,
};

enum driver {
    ZE,
    NEO,
    MESA,
    AMD,
    POCL,
    EMULATOR,
    CLOVER,
};

static struct sycldev_platform ze_platforms[] = {{.backend = SYCLDEV_BACKEND_LEVEL_ZERO}};
static struct sycldev_platform cl_platforms[] = {
    [NEO] = {.backend = SYCLDEV_BACKEND_OPENCL, .name = "Intel(R) OpenCL Graphics"},
    [MESA] = {.backend = SYCLDEV_BACKEND_OPENCL, .name = "rusticl"},
    [AMD] = {.backend = SYCLDEV_BACKEND_HIP, .name = "AMD HIP BACKEND"},
    [POCL] = {.backend = SYCLDEV_BACKEND_OPENCL, .name = "Portable Computing Language"},
    [EMULATOR] = {.backend = SYCLDEV_BACKEND_OPENCL, .name = "Intel(R) FPGA Emulation Platform"},
    [CLOVER] = {.backend = SYCLDEV_BACKEND_OPENCL, .name = "Clover"},
};
static struct probed_device ze_probed_devices[CAPACITY], cl_probed_devices[CAPACITY];
static struct card pci_cards[CAPACITY];
static struct probe_output level_zero = {1, 0, 0, ze_platforms, ze_probed_devices, NULL};
static struct probe_output opencl = {COUNT_OF(cl_platforms), 0,   0, cl_platforms,
                                     cl_probed_devices,      NULL};
static struct sycldev_platform hip_platforms[] = {{.backend = SYCLDEV_BACKEND_HIP}};
static struct probed_device kfd_nodes[CAPACITY];
static struct probe_output topology = {1, 0, 0, hip_platforms, kfd_nodes, pci_cards};
static const struct probe_output cuda;
static struct sycldev_inventory *inventory;

/* The UUID is made of a board's number, 0 for no UUID, and a last byte. */
static struct probed_device *add_device(enum driver driver, enum probed_device_role role,
                                        const char *pci, unsigned board, unsigned last_byte)
{
    struct probe_output *output = driver == ZE ? &level_zero : &opencl;
    struct probed_device *probed = &output->devices[output->device_count++];

    *probed = (struct probed_device){
        .role = role,
        .platform = driver,
        .type = driver == POCL       ? SYCLDEV_TYPE_CPU
                : driver == EMULATOR ? SYCLDEV_TYPE_ACCELERATOR
                                     : SYCLDEV_TYPE_GPU,
        .vendor_id = driver == AMD ? VENDOR_AMD : VENDOR_INTEL,
        .ip_version = driver == ZE || driver == NEO ? PVC : 0,
    };
    TEXT_COPY(probed->pci, pci);
    if (board)
        text_append(probed->uuid, sizeof(probed->uuid), "%08x-0000-0000-0000-0000000000%02x", board,
                    last_byte);
    return probed;
}

static void add_two_tile_card(enum driver driver, const char *pci, unsigned board)
{
    add_device(driver, PROBED_ROOT, pci, board, 0);
    add_device(driver, PROBED_SUB_DEVICE, pci, board, 1);
    add_device(driver, PROBED_SUB_DEVICE, pci, board, 2);
}

static void put_on_bus(uint32_t vendor_id, const char *pci, int render, int numa_node)
{
    struct card *pci_card = &pci_cards[topology.pci_card_count++];

    *pci_card = (struct card){.vendor_id = vendor_id, .device_id = 0x1234, .numa_node = numa_node};
    TEXT_COPY(pci_card->pci, pci);
    text_append(pci_card->file, sizeof(pci_card->file), "/dev/dri/renderD%d", render);
    text_append(pci_card->cpus, sizeof(pci_card->cpus), "%d", numa_node);
}

static void add_kfd_node(const char *pci, int render)
{
    struct probed_device *node = &kfd_nodes[topology.device_count++];

    *node = (struct probed_device){.type = SYCLDEV_TYPE_GPU, .vendor_id = VENDOR_AMD};
    TEXT_COPY(node->pci, pci);
    text_append(node->file, sizeof(node->file), "/dev/dri/renderD%d", render);
}

static int try_merge(bool visible_only, const char *selector, sycldev_error *error)
{
    const struct probe_results results = {&level_zero, &cuda, &opencl, &topology, selector};

    sycldev_inventory_free(inventory);
    inventory = inventory_new(NULL);
    inventory->visible_only = visible_only;
    return probe_results_merge(inventory, &results, error);
}

/* Returns each card's address and devices. SYCL does not list a device in parentheses. */
static const char *merged(bool visible_only, const char *selector)
{
    static char text[1024];
    sycldev_error error = {""};

    ck_assert_msg(try_merge(visible_only, selector, &error) == 0, "%s", error.text);
    text[0] = '\0';
    for (size_t card = 0; card < inventory->card_count; card++) {
        size_t count = 0;
        const struct sycldev_device *devices = inventory_card_devices(inventory, card, &count);

        text_append(text, sizeof(text), "%s%s[", card ? " " : "", inventory->cards[card].pci);
        for (size_t i = 0; i < count; i++) {
            text_append(text, sizeof(text), "%s%s%s", i > 0 ? " " : "",
                        devices[i].listed ? "" : "(", backend_names[devices[i].backend]);
            if (devices[i].tile != WHOLE_CARD)
                text_append(text, sizeof(text), ".tile%d", devices[i].tile);
            text_append(text, sizeof(text), "%s", devices[i].listed ? "" : ")");
        }
        text_append(text, sizeof(text), "]");
    }
    return text;
}

START_TEST(no_driver_gives_an_empty_inventory)
{
    ck_assert_str_eq(merged(false, NULL), "");
    ck_assert_uint_eq(inventory->platform_count, 0);
}
END_TEST

START_TEST(two_backends_and_two_tiles_are_one_card)
{
    add_two_tile_card(ZE, "0001:18:00.0", 2);
    add_two_tile_card(ZE, "0000:18:00.0", 1);
    add_two_tile_card(NEO, "0000:18:00.0", 1);
    add_two_tile_card(NEO, "0001:18:00.0", 2);
    put_on_bus(VENDOR_INTEL, "0000:18:00.0", 131, 1);
    put_on_bus(VENDOR_INTEL, "0001:18:00.0", 128, 0);
    ck_assert_str_eq(merged(false, "!*:*"), "0000:18:00.0[(level_zero) level_zero.tile0 "
                                            "level_zero.tile1 (opencl) opencl.tile0 opencl.tile1] "
                                            "0001:18:00.0[(level_zero) level_zero.tile0 "
                                            "level_zero.tile1 (opencl) opencl.tile0 opencl.tile1]");
    ck_assert_uint_eq(inventory->cards[0].tiles, 2);
    ck_assert_str_eq(inventory->cards[0].file, "/dev/dri/renderD131");
    ck_assert_str_eq(inventory->cards[0].cpus, "1");
    ck_assert_int_eq(inventory->cards[0].numa_node, 1);
    ck_assert_str_eq(inventory->cards[0].arch, "pvc");
    ck_assert_str_eq(inventory_find_device(inventory, 1, 1, SYCLDEV_BACKEND_OPENCL)->uuid,
                     "00000002-0000-0000-0000-000000000002");
    ck_assert_uint_eq(inventory->platform_count, 2);
    ck_assert_uint_eq(inventory->unclaimed_count, 0);
}
END_TEST

/* OpenCL lists the cards the other way round, unless order is all that there is. */
START_TEST(any_one_fact_pairs_the_backends)
{
    const bool with_pci = _i == 0;
    const unsigned with_uuid = _i == 1;
    const char *addresses[] = {with_pci ? "0000:03:00.0" : "", with_pci ? "0000:83:00.0" : ""};

    for (unsigned i = 0; i < 2; i++) {
        const unsigned other = _i == 2 ? i : 1 - i;

        add_device(ZE, PROBED_ROOT, addresses[i], with_uuid * (i + 1), 0)->memory = i;
        add_device(NEO, PROBED_ROOT, addresses[other], with_uuid * (other + 1), 0)->memory = other;
    }
    merged(false, NULL);
    ck_assert_uint_eq(inventory->card_count, 2);
    for (size_t i = 0; i < inventory->device_count; i++)
        ck_assert_uint_eq(inventory->devices[i].memory, inventory->devices[i].card);
}
END_TEST

START_TEST(one_backend_may_supply_the_address)
{
    add_device(ZE, PROBED_ROOT, "", 7, 0);
    add_device(NEO, PROBED_ROOT, "0000:03:00.0", 7, 0);
    ck_assert_str_eq(merged(false, NULL), "0000:03:00.0[level_zero opencl]");
}
END_TEST

START_TEST(facts_that_differ_keep_cards_apart)
{
    add_device(ZE, PROBED_ROOT, "0000:03:00.0", 1, 0);
    add_device(NEO, PROBED_ROOT, "0000:83:00.0", 1, 0);
    add_device(ZE, PROBED_ROOT, "", 2, 0);
    add_device(NEO, PROBED_ROOT, "", 3, 0);
    ck_assert_str_eq(merged(false, NULL),
                     "0000:03:00.0[level_zero] 0000:83:00.0[opencl] [level_zero] [opencl]");
}
END_TEST

START_TEST(a_second_opencl_driver_adds_no_card)
{
    add_device(MESA, PROBED_ROOT, "0000:03:00.0", 9, 2);
    add_device(NEO, PROBED_ROOT, "0000:03:00.0", 1, 0);
    ck_assert_str_eq(merged(_i, NULL), "0000:03:00.0[opencl]");
    ck_assert_str_eq(device_platform(&inventory->devices[0])->name, "Intel(R) OpenCL Graphics");
    ck_assert_str_eq(inventory->cards[0].arch, "pvc");
}
END_TEST

START_TEST(a_gpu_without_an_address_needs_room_on_the_bus)
{
    add_device(MESA, PROBED_ROOT, "0000:03:00.0", 9, 0)->vendor_id = VENDOR_AMD;
    add_device(CLOVER, PROBED_ROOT, "", 0, 0)->vendor_id = VENDOR_AMD;
    put_on_bus(VENDOR_AMD, "0000:03:00.0", 128, 0);
    ck_assert_str_eq(merged(false, NULL), "0000:03:00.0[opencl]");
    put_on_bus(VENDOR_AMD, "0000:83:00.0", 129, 0);
    ck_assert_str_eq(merged(false, NULL), "0000:03:00.0[opencl] [opencl]");
}
END_TEST

START_TEST(partitions_have_their_cards_address_and_their_own_files)
{
    add_kfd_node("0001:02:00.0", 136);
    add_kfd_node("0001:02:00.1", 137);
    add_kfd_node("0000:02:00.0", 128);
    add_kfd_node("0000:02:00.1", 129);
    put_on_bus(VENDOR_AMD, "0000:02:00.0", 128, 0);
    put_on_bus(VENDOR_AMD, "0001:02:00.0", 136, 1);
    ck_assert_str_eq(merged(_i, NULL),
                     "0000:02:00.0[hip] 0000:02:00.0[hip] 0001:02:00.0[hip] 0001:02:00.0[hip]");
    ck_assert_str_eq(inventory->cards[2].file, "/dev/dri/renderD136");
    ck_assert_str_eq(inventory->cards[3].file, "/dev/dri/renderD137");
    ck_assert_int_eq(inventory->cards[3].numa_node, 1);
    ck_assert_uint_eq(inventory->devices[0].position, 2);
    ck_assert_uint_eq(inventory->devices[3].position, 1);
}
END_TEST

START_TEST(a_function_that_is_on_the_bus_is_no_partition)
{
    add_kfd_node("0000:02:02.1", 128);
    put_on_bus(VENDOR_AMD, "0000:02:02.1", 128, 0);
    ck_assert_str_eq(merged(false, NULL), "0000:02:02.1[hip]");
}
END_TEST

START_TEST(each_partition_of_a_gpu_that_rocm_drops_is_unclaimed)
{
    add_kfd_node("0000:02:00.0", 128);
    add_kfd_node("0000:02:00.1", 129);
    add_kfd_node("0000:83:00.0", 136);
    add_device(AMD, PROBED_ROOT, "83:00.0", 0, 0);
    put_on_bus(VENDOR_AMD, "0000:02:00.0", 128, 0);
    put_on_bus(VENDOR_AMD, "0000:83:00.0", 136, 1);
    ck_assert_str_eq(merged(false, NULL), "0000:83:00.0[hip]");
    ck_assert_uint_eq(inventory->unclaimed_count, 2);
    ck_assert_str_eq(inventory->unclaimed[0].file, "/dev/dri/renderD128");
    ck_assert_str_eq(inventory->unclaimed[1].file, "/dev/dri/renderD129");
}
END_TEST

START_TEST(cpus_and_emulators_are_no_units)
{
    add_device(POCL, PROBED_ROOT, "", 0, 0);
    add_device(POCL, PROBED_ROOT, "", 0, 0);
    add_device(EMULATOR, PROBED_ROOT, "", 0, 0);
    ck_assert_str_eq(merged(false, NULL), "[opencl] [opencl] [opencl]");
    for (size_t i = 0; i < 3; i++)
        ck_assert(!card_is_schedulable(&inventory->cards[i]));
}
END_TEST

START_TEST(a_card_without_a_driver_is_unclaimed)
{
    add_device(ZE, PROBED_ROOT, "0000:03:00.0", 1, 0);
    put_on_bus(VENDOR_INTEL, "0000:03:00.0", 128, 0);
    put_on_bus(VENDOR_INTEL, "0000:83:00.0", 129, 1);
    merged(false, NULL);
    ck_assert_uint_eq(inventory->unclaimed_count, 1);
    ck_assert_str_eq(inventory->unclaimed[0].pci, "0000:83:00.0");
    ck_assert_str_eq(inventory->unclaimed[0].file, "/dev/dri/renderD129");
    merged(true, NULL);
    ck_assert_uint_eq(inventory->unclaimed_count, 0);
}
END_TEST

START_TEST(flat_tiles_find_their_cards)
{
    for (enum driver driver = ZE; driver <= NEO; driver++) {
        add_device(driver, PROBED_ROOT, "", 1, 1);
        add_device(driver, PROBED_ROOT, "", 2, 1);
        add_device(driver, PROBED_ROOT, "", 2, 2);
    }
    ck_assert_str_eq(merged(true, NULL), "[level_zero.tile0 opencl.tile0] [level_zero.tile0 "
                                         "level_zero.tile1 opencl.tile0 opencl.tile1]");
    ck_assert_uint_eq(inventory->cards[0].tiles, 2);
    ck_assert_str_eq(merged(true, "level_zero:2"), "[level_zero.tile1]");
    ck_assert_str_eq(inventory->cards[0].uuid, "00000002-0000-0000-0000-000000000000");
    ck_assert_uint_eq(inventory->platform_count, 1);
    ck_assert_str_eq(merged(true, "!*:*"), "");
}
END_TEST

START_TEST(a_selector_reaches_into_composite_cards)
{
    add_two_tile_card(ZE, "0000:3a:00.0", 1);
    add_two_tile_card(ZE, "0000:9a:00.0", 2);
    ck_assert_str_eq(merged(true, "level_zero:1"),
                     "0000:9a:00.0[level_zero (level_zero.tile0) (level_zero.tile1)]");
    ck_assert_int_eq(inventory->hierarchy, HIERARCHY_COMPOSITE);
    ck_assert_str_eq(merged(true, "level_zero:1.1"), "0000:9a:00.0[(level_zero) level_zero.tile1]");
}
END_TEST

START_TEST(a_combined_card_is_reachable_but_not_counted)
{
    add_device(ZE, PROBED_PARENT, "0000:3a:00.0", 1, 0);
    add_device(ZE, PROBED_ROOT, "0000:3a:00.0", 1, 1);
    add_device(ZE, PROBED_ROOT, "0000:3a:00.0", 1, 2);
    ck_assert_str_eq(merged(true, "level_zero:1"), "0000:3a:00.0[(level_zero) level_zero.tile1]");
    ck_assert_int_eq(inventory->hierarchy, HIERARCHY_COMBINED);
}
END_TEST

START_TEST(a_sub_device_needs_a_root)
{
    sycldev_error error;

    add_device(ZE, PROBED_SUB_DEVICE, "", 0, 0);
    ck_assert_int_eq(try_merge(false, NULL, &error), -1);
    ck_assert_contains(error.text, "sub-devices");
}
END_TEST

static void forget_everything(void)
{
    topology.device_count = 0;
    level_zero.device_count = opencl.device_count = topology.pci_card_count = 0;
    sycldev_inventory_free(inventory);
    inventory = NULL;
}

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, NULL, forget_everything);
    tcase_add_test(tests, no_driver_gives_an_empty_inventory);
    tcase_add_test(tests, two_backends_and_two_tiles_are_one_card);
    tcase_add_loop_test(tests, any_one_fact_pairs_the_backends, 0, 3);
    tcase_add_test(tests, one_backend_may_supply_the_address);
    tcase_add_test(tests, facts_that_differ_keep_cards_apart);
    tcase_add_loop_test(tests, a_second_opencl_driver_adds_no_card, 0, 2);
    tcase_add_test(tests, a_gpu_without_an_address_needs_room_on_the_bus);
    tcase_add_loop_test(tests, partitions_have_their_cards_address_and_their_own_files, 0, 2);
    tcase_add_test(tests, a_function_that_is_on_the_bus_is_no_partition);
    tcase_add_test(tests, each_partition_of_a_gpu_that_rocm_drops_is_unclaimed);
    tcase_add_test(tests, cpus_and_emulators_are_no_units);
    tcase_add_test(tests, a_card_without_a_driver_is_unclaimed);
    tcase_add_test(tests, flat_tiles_find_their_cards);
    tcase_add_test(tests, a_selector_reaches_into_composite_cards);
    tcase_add_test(tests, a_combined_card_is_reachable_but_not_counted);
    tcase_add_test(tests, a_sub_device_needs_a_root);
}
