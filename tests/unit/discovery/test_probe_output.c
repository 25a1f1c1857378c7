/* SPDX-License-Identifier: BSD-3-Clause */
#include <stdlib.h>

#include "discovery/probe_output.h"
#include "main.h"

static char *output_of(const struct probed_device *probed, size_t copies)
{
    const struct sycldev_platform platform = {
        .backend = SYCLDEV_BACKEND_OPENCL, .name = "P", .vendor = "V", .version = "OpenCL 3.0 "};
    const struct card pci_card = {.vendor_id = VENDOR_INTEL,
                                  .device_id = 0x56a0,
                                  .numa_node = -1,
                                  .pci = "0000:03:00.0",
                                  .file = "/dev/dri/renderD129",
                                  .cpus = "0-3"};
    struct probe_writer writer;

    probe_writer_init(&writer);
    ck_assert_uint_eq(probe_writer_add_platform(&writer, &platform), 0);
    for (size_t i = 0; i < copies; i++)
        probe_writer_add_device(&writer, probed);
    probe_writer_add_pci_card(&writer, &pci_card);
    return probe_writer_to_text(&writer);
}

static void assert_refused(char *text, const char *reason)
{
    struct probe_output output;
    sycldev_error error;

    ck_assert_int_eq(probe_output_parse(&output, text, &error), -1);
    ck_assert_contains(error.text, reason);
    ck_assert_uint_eq(output.platform_count + output.device_count + output.pci_card_count, 0);
    free(text);
}

START_TEST(every_field_arrives)
{
    static const struct probed_device sent = {
        .role = PROBED_PARENT,
        .type = SYCLDEV_TYPE_ACCELERATOR,
        .integrated = true,
        .is_mig_instance = true,
        .vendor_id = 1,
        .device_id = 2,
        .ip_version = 3,
        .capability = 4,
        .compute_units = 5,
        .memory = BIT(40),
        .aspects = ASPECT(BFLOAT16),
        .subgroups = 16 | 32,
        .pci = "0001:3a:00.0",
        .file = "/dev/dri/renderD130",
        .uuid = "8680d50b",
        .name = "name \"quoted\"",
        .vendor = "vendor",
        .version = "OpenCL 3.0 NEO ",
        .driver_version = "2021.13.11.0.23_160000",
    };
    char *text = output_of(&sent, 2);
    struct probe_output output;

    ck_assert_ptr_null(strchr(text, '\n'));
    ck_assert_int_eq(probe_output_parse(&output, text, NULL), 0);
    ck_assert_uint_eq(output.device_count, 2);
    ck_assert_mem_eq(&output.devices[1], &sent, sizeof(sent));
    ck_assert_str_eq(output.platforms[0].version, "OpenCL 3.0 ");
    ck_assert_int_eq(output.pci_cards[0].numa_node, -1);
    ck_assert_str_eq(output.pci_cards[0].file, "/dev/dri/renderD129");
    probe_output_fini(&output);
    free(text);
}
END_TEST

START_TEST(a_name_stays_one_harmless_line)
{
    char *text =
        output_of(&(struct probed_device){.type = SYCLDEV_TYPE_GPU, .name = "a\n\033[2J"}, 1);
    struct probe_output output;

    ck_assert_ptr_null(strchr(text, '\n'));
    ck_assert_int_eq(probe_output_parse(&output, text, NULL), 0);
    ck_assert_ptr_null(strpbrk(output.devices[0].name, "\n\033"));
    probe_output_fini(&output);
    free(text);
}
END_TEST

START_TEST(the_failure_of_a_probe_becomes_the_error)
{
    struct probe_writer writer;

    probe_writer_init(&writer);
    probe_writer_add_failure(&writer, "zeInit failed");
    assert_refused(probe_writer_to_text(&writer), "zeInit failed");
}
END_TEST

START_TEST(malformed_output_is_refused)
{
    const sycldev_type gpu = SYCLDEV_TYPE_GPU;

    assert_refused(strdup("Warning: no GPU"), "unusable answer");
    assert_refused(strdup("[]"), "\"platforms\" is missing");
    assert_refused(strdup("{\"platforms\":[7],\"devices\":[],\"pci_cards\":[]}"), "\"backend\"");
    assert_refused(output_of(&(struct probed_device){.type = gpu, .platform = 1}, 1),
                   "\"platform\"");
    assert_refused(output_of(&(struct probed_device){.type = SYCLDEV_TYPE_ALL}, 1), "\"type\"");
    assert_refused(output_of(&(struct probed_device){.type = gpu, .memory = ~0ULL}, 1),
                   "\"memory\"");
    assert_refused(output_of(&(struct probed_device){.type = gpu}, 1025), "more than 1024 devices");
}
END_TEST

START_TEST(output_that_is_cut_short_is_refused)
{
    char *text = output_of(&(struct probed_device){.type = SYCLDEV_TYPE_GPU}, 1);

    for (size_t length = 0; length < strlen(text); length++)
        assert_refused(strndup(text, length), "unusable answer");
    free(text);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, every_field_arrives);
    tcase_add_test(tests, a_name_stays_one_harmless_line);
    tcase_add_test(tests, the_failure_of_a_probe_becomes_the_error);
    tcase_add_test(tests, malformed_output_is_refused);
    tcase_add_test(tests, output_that_is_cut_short_is_refused);
}
