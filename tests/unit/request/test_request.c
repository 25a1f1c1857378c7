/* SPDX-License-Identifier: BSD-3-Clause */
#include <stdlib.h>

#include "fixture.h"
#include "main.h"
#include "request/mismatch.h"

static const char node[] = "uhd770 max1550 a770 h200 cpu fpga";

/* A device is its backend's initial, its card and its tile; Level Zero is z. */
#define ZE "z1.0 z1.1 z2 z0 "
#define GPUS ZE "o1.0 o1.1 o2 c3 o0 "

static const struct {
    const char *request, *devices;
} selections[] = {
    {"", GPUS "o4 o5 "},
    {" ; ;", GPUS "o4 o5 "},
    {"type=all;backend=all;vendor=all;arch=all", GPUS "o4 o5 "},
    {"type=gpu;aspect=fp64", "z1.0 z1.1 o1.0 o1.1 c3 "},
    {" TYPE = Gpu ;;\tAspect = FP64 , fp16 ;\r\n", "z1.0 z1.1 o1.0 o1.1 c3 "},
    {"gpu + fp64", "z1.0 z1.1 o1.0 o1.1 c3 "},
    {"fp64+opencl+cpu", "o4 "},
    {"cpu+fpga", "o4 o5 "},
    {"MAX1550+level_zero", "z1.0 z1.1 "},
    {"fp46", ""},
    {"type=cpu", "o4 "},
    {"type=fpga", "o5 "},
    {"type!=gpu,accelerator", "o4 "},
    {"platform=OpenCL;type=gpu,cpu", "o1.0 o1.1 o2 o0 o4 "},
    {"plat=cuda,level-zero;type=gpu", ZE "c3 "},
    {"platform!=Intel", "c3 "},
    {"name=GPU Max,h200;backend!=opencl", "z1.0 z1.1 c3 "},
    {"vendor=nvidia,amd", "c3 "},
    {"arch=intel_gpu_acm_g10,SM_90", "z2 o2 c3 "},
    {"aspect!=fp64,ext_intel_matrix", "z0 o0 "},
    {"aspect=ext_oneapi_virtual_mem;backend=opencl", ""},
    {"subgroup=8,16;level_zero", "z2 z0 "},
    {"subgroup!=8,16", "c3 "},
    {"mem>=16GB;mem<16G", "z2 o2 "},
    {"mem>15.1 GiB;mem<15.2gib", "z2 o2 "},
    {"mem=65520M;level_zero", "z1.0 z1.1 "},
    {"mem=16225243136B;opencl", "o2 "},
    {"mem>=100GB;vendor=intel;gpu", ""},
    {"mem>=100GB;vendor=intel;gpu;hierarchy=composite", "z1 o1 "},
    {"cu>512;hierarchy=composite", "z1 o1 "},
    {"cu<=32", "z0 o0 "},
    {"tiles>=2;opencl", "o1.0 o1.1 "},
    {"tiles!=1;opencl;hierarchy=composite", "o1 "},
    {"is_component", ""},
    {"is_component;hierarchy=combined", "z1.0 z1.1 "},
    {"a770;driver>=1.6.33578", "z2 o2 "},
    {"a770;driver>=1.10", ""},
    {"a770;driver>=1.10;backend=opencl", "o2 "},
    {"a770;driver>=1.10;backend=all", ""},
    {"driver=1,2021.13.11.0.23_160000", "o4 "},
    {"pci=0000:12:00.0,13:00.0", "z2 o2 c3 "},
    {"level_zero:gpu", ZE},
    {"level_zero:gpu:1", "z1.1 "},
    {"gpu:4", "o1.0 "},
    {"opencl:4", "o4 "},
    {"0", "z1.0 "},
    {"cpu:1", ""},
};

START_TEST(requests_select_and_rank)
{
    struct sycldev_inventory *inventory = fixture_inventory(node);
    struct sycldev_request *first = fixture_request(selections[_i].request);
    struct sycldev_request *request = fixture_request(request_text(first));
    struct sycldev_selection *selection = sycldev_inventory_select(inventory, request, NULL);
    char devices[128] = "";

    for (size_t i = 0; i < sycldev_selection_count(selection); i++) {
        const struct sycldev_device *device = sycldev_selection_device(selection, i);
        text_append(devices, sizeof(devices), device->tile < 0 ? "%c%zu " : "%c%zu.%d ",
                    " zoch"[device->backend], device -> card, device -> tile);
    }
    ck_assert_msg(strcmp(devices, selections[_i].devices) == 0, "%s gave %s",
                  selections[_i].request, devices);
    sycldev_selection_free(selection);
    sycldev_request_free(request);
    sycldev_request_free(first);
    sycldev_inventory_free(inventory);
}
END_TEST

static const struct {
    const char *request, *message;
} mistakes[] = {
    {"type=gpu; aspect=fp46",
     "term 2 \"aspect=fp46\" at position 11: unknown aspect \"fp46\"; did you mean \"fp64\"?"},
    {"aspect=matrix", "did you mean \"ext_intel_matrix\"?"},
    {"tpye=gpu", "unknown key \"tpye\"; did you mean \"type\"?"},
    {"memory>=1G", "did you mean \"mem\"?"},
    {"backend=level-zero", "did you mean \"level_zero\"?"},
    {"type=dsp", "the choices are all, gpu, cpu, accelerator"},
    {"vendor=nvida", "did you mean \"nvidia\"?"},
    {"=gpu", "unknown key \"\""},
    {"type=", "the value is empty"},
    {"name=a,,b", "a value is empty"},
    {"name=Max,aspect=fp64", "join terms with ';'"},
    {"gpu,fp64", "join words with '+'"},
    {"gpu+", "a word is empty"},
    {"a770;b580", "both GRES types"},
    {"type==gpu", "the operators are"},
    {"mem=>1G", "the operators are"},
    {"type>gpu", "type takes only = and !="},
    {"mem>=48", "not a number with a unit"},
    {"mem>=1,5GB", "not a number with a unit"},
    {"mem>=-1G", "not a number with a unit"},
    {"mem>=1GiBs", "not a number with a unit"},
    {"mem>=17179869184G", "too large"},
    {"mem>=99999999999999999999B", "too large"},
    {"cu>=4294967296", "too large"},
    {"cu>=4.5", "not one whole number"},
    {"subgroup=24", "power of two"},
    {"driver>=1,2", "only = and != take a list"},
    {"pci=3a", "no PCI address"},
    {"hierarchy=flat;hierarchy=combined", "already flat"},
    {"hierarchy!=flat", "takes only ="},
    {"abc:0:0:0", "unknown backend \"abc\""},
    {"gpu:0:0", "[backend:][type:]index"},
    {"opencl:gup:0", "did you mean \"gpu\"?"},
    {"-1", "not one whole number"},
    {"gpu:1x", "not one whole number"},
    {"gpu:", "not one whole number"},
    {"0;1", "only one index"},
    {"name=\033[2J", "byte 0x1b at position 6"},
    {"\xe2\x80\x98gpu\xe2\x80\x99", "only printable ASCII"},
};

START_TEST(mistakes_are_explained)
{
    sycldev_error error = {""};
    ck_assert_msg(!sycldev_request_parse(mistakes[_i].request, &error), "%s", mistakes[_i].request);
    ck_assert_contains(error.text, mistakes[_i].message);
}
END_TEST

START_TEST(a_job_cannot_name_a_place_on_a_node)
{
    sycldev_error error;
    ck_assert_ptr_null(request_parse("level_zero:gpu:1", REQUEST_FOR_JOB, &error));
    ck_assert_contains(error.text, "valid only in list, exec and the library");
    ck_assert_ptr_null(request_parse("pci=0000:3a:00.0", REQUEST_FOR_JOB, &error));
    ck_assert_contains(error.text, "a job cannot ask for a PCI address");
    ck_assert_ptr_null(request_parse("gpu:1", REQUEST_FOR_EXCLUDE, &error));
}
END_TEST

START_TEST(limits_are_exact)
{
    char text[REQUEST_LENGTH_MAX + 2] = "name=";
    sycldev_error error;

    memset(text + 5, 'x', REQUEST_LENGTH_MAX - 5);
    sycldev_request_free(fixture_request(text));
    text[REQUEST_LENGTH_MAX] = 'x';
    ck_assert_ptr_null(sycldev_request_parse(text, &error));
    ck_assert_contains(error.text, "limit of 1024 characters");

    text[0] = '\0';
    for (size_t i = 0; i < REQUEST_TERMS_MAX; i++)
        text_append(text, sizeof(text), "gpu;");
    sycldev_request_free(fixture_request(text));
    text_append(text, sizeof(text), "gpu");
    ck_assert_ptr_null(sycldev_request_parse(text, &error));
    ck_assert_contains(error.text, "limit of 32 terms");
}
END_TEST

enum {
    Z = 1 << SYCLDEV_BACKEND_LEVEL_ZERO,
    O = 1 << SYCLDEV_BACKEND_OPENCL
};

static const struct {
    const char *card, *request;
    struct device_granularity granularity;
    unsigned backends;
} grants[] = {
    {"max1550", "", {HIERARCHY_FLAT, false}, Z | O},
    {"max1550", "ext_oneapi_virtual_mem", {HIERARCHY_FLAT, false}, Z},
    {"max1550", "mem>=100GB", {HIERARCHY_FLAT, false}, 0},
    {"max1550", "mem>=100GB", {HIERARCHY_COMPOSITE, false}, Z | O},
    {"max1550", "mem>=100GB", {HIERARCHY_COMPOSITE, true}, 0},
    {"a770", "", {HIERARCHY_COMPOSITE, true}, Z | O},
    {"cpu", "", {HIERARCHY_FLAT, false}, 0},
    {"cpu", "fp64;type=all", {HIERARCHY_FLAT, false}, 0},
    {"cpu", "type!=gpu", {HIERARCHY_FLAT, false}, 0},
    {"cpu", "type=gpu,cpu", {HIERARCHY_FLAT, false}, O},
    {"cpu", "opencl:cpu", {HIERARCHY_FLAT, false}, O},
    {"fpga", "type=fpga;platform=Intel", {HIERARCHY_FLAT, false}, 0},
    {"fpga", "platform=Emulation", {HIERARCHY_FLAT, false}, O},
};

START_TEST(a_card_must_match_as_the_task_sees_it)
{
    struct sycldev_inventory *inventory = fixture_inventory(grants[_i].card);
    struct sycldev_request *request = fixture_request(grants[_i].request);
    ck_assert_uint_eq(request_card_backends(request, inventory, 0, grants[_i].granularity),
                      grants[_i].backends);
    sycldev_request_free(request);
    sycldev_inventory_free(inventory);
}
END_TEST

START_TEST(one_weak_tile_rules_out_its_backend)
{
    struct sycldev_inventory *inventory = fixture_inventory("max1550");
    struct sycldev_request *request = fixture_request("cu>=512");
    inventory->devices[2].compute_units = 448;
    ck_assert_uint_eq(request_card_backends(request, inventory, 0, (struct device_granularity){0}),
                      O);
    sycldev_request_free(request);
    sycldev_inventory_free(inventory);
}
END_TEST

static const struct {
    const char *node, *request, *message;
} misses[] = {
    {"a770 cpu", "type=gpu;aspect=fp16,fp64",
     "no device meets \"aspect=fp16,fp64\": the closest, a770, lacks fp64"},
    {"a770 max1550 b580", "mem>=100GB", "the closest, max1550, has mem=63.9GiB for each tile"},
    {"a770 b580", "cu<100", "the closest, b580, has cu=160"},
    {"a770 max1100", "fp64;subgroup=8", "\"subgroup=8\": the closest, max1100, has subgroup=16,32"},
    {"a770", "driver>=1.7", "has driver=1.6.33578+42"},
    {"max1100", "aspect!=fp64", "has fp64"},
    {"a770", "gpu+fp46", "is not of GRES type \"fp46\"; did you mean \"fp64\"?"},
    {"a770 max1550", "max1500", "did you mean \"max1550\"?"},
    {"cpu", "fp64", "there is none to choose from"},
};

START_TEST(a_refusal_names_the_term_and_the_closest_value)
{
    struct sycldev_inventory *inventory = fixture_inventory(misses[_i].node);
    struct sycldev_request *request = fixture_request(misses[_i].request);
    struct mismatch mismatch = {0};
    sycldev_error error;

    for (size_t card = 0; card < inventory->card_count; card++)
        mismatch_consider_card(&mismatch, request, inventory, card, (struct device_granularity){0});
    ck_assert_int_eq(mismatch_report(&mismatch, request, &error), -1);
    ck_assert_contains(error.text, misses[_i].message);
    sycldev_request_free(request);
    sycldev_inventory_free(inventory);
}
END_TEST

void add_tests(TCase *tests)
{
    ADD_TABLE_TEST(tests, requests_select_and_rank, selections);
    ADD_TABLE_TEST(tests, mistakes_are_explained, mistakes);
    tcase_add_test(tests, a_job_cannot_name_a_place_on_a_node);
    tcase_add_test(tests, limits_are_exact);
    ADD_TABLE_TEST(tests, a_card_must_match_as_the_task_sees_it, grants);
    tcase_add_test(tests, one_weak_tile_rules_out_its_backend);
    ADD_TABLE_TEST(tests, a_refusal_names_the_term_and_the_closest_value, misses);
}
