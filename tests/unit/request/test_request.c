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
    {"pvc+opencl", "o1.0 o1.1 "},
    {"intel_gpu_dg2_g10", "z2 o2 "},
    {"sm_90a", "c3 "},
    {"nvidia", "c3 "},
    {"amd", ""},
    {"intel+opencl", "o1.0 o1.1 o2 o0 o4 "},
    {"xpu+opencl", "o1.0 o1.1 o2 o0 "},
    {"xpu+fp64+pvc;max1550;level_zero", "z1.0 z1.1 "},
    {"pvc+nvidia", ""},
    {"a770, H200", "z2 o2 c3 "},
    {"a770,max1550+fp64+opencl", "o1.0 o1.1 "},
    {"a770,h200;a770,max1550", "z2 o2 "},
    {"nvidia,adl_s,b580", "z0 c3 o0 "},
    {"cuda,hip", "c3 "},
    {"cpu,fpga", "o4 o5 "},
    {"arch=dg2_g10,intel_gpu_12_60_7;level_zero", "z1.0 z1.1 z2 "},
    {"arch!=rpl_s,nvidia_gpu_sm_90a,pvc;gpu", "z2 o2 "},
    {"name=Arc A770", "z2 o2 "},
    {"name=Intel(R) Arc(TM) A770", "z2 o2 "},
    {"platform=Intel OpenCL Graphics;a770", "o2 "},
    {"ext_oneapi_level_zero:gpu:1", "z1.1 "},
    {"backend=ext_oneapi_cuda,ext_oneapi_hip", "c3 "},
    {"opencl:acc:0", "o5 "},
    {"ext_oneapi_is_component;hierarchy=combined", "z1.0 z1.1 "},
    {"ext_oneapi_srgb+gpu", "o1.0 o1.1 o2 o0 "},
    {"aspect=ext_oneapi_cuda_async_barrier,ext_oneapi_mipmap", "c3 "},
    {"aspect!=ext_oneapi_tangle_group", "c3 "},
    {"level_zero;aspect!=usm_restricted_shared_allocations", "z2 z0 "},
    {"cuda;aspect=ext_intel_fan_speed", ""},
    {"cuda;aspect!=ext_intel_fan_speed", ""},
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
    {"aspect=usm_shared", "did you mean \"usm_shared_allocations\"?"},
    {"aspect=ext_oneapi_matrix", "did you mean \"ext_intel_matrix\"?"},
    {"aspect=ext_intle_matrix", "did you mean \"ext_intel_matrix\"?"},
    {"aspect=fp16 fp64", "join aspects with ','"},
    {"Intel(R) Arc(TM) A770", "put name= before a device's name"},
    {"aspect=intel", "unknown aspect \"intel\"; sycl-request(7) lists them"},
    {"aspect=ext_oneapi_fragment", "sycl-request(7) lists them"},
    {"cuda>=12", "unknown key \"cuda\"; the choices are"},
    {"subgroup", "subgroup needs an operator and a value"},
    {"fp16,fp64", "join words with '+'"},
    {"a770,cuda", "join words with '+'"},
    {"a770,", "a word is empty"},
    {"a770+b580", "for either, join them with ','"},
    {"arch!=pvc,max1550", "\"max1550\" is no architecture"},
    {"backend=ext_oneapi_opencl", "unknown backend"},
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

START_TEST(no_term_holds_of_what_the_driver_did_not_tell)
{
    static const char *const terms[] = {"arch!=pvc", "subgroup!=64", "mem<1T", "cu!=1"};
    struct sycldev_inventory *inventory = fixture_inventory("a770");
    struct sycldev_device *device = &inventory->devices[0];
    struct sycldev_device blank = *device;

    blank.memory = blank.subgroups = blank.compute_units = 0;
    for (size_t i = 0; i < COUNT_OF(terms); i++) {
        struct sycldev_request *request = fixture_request(terms[i]);
        char actual[TEXT_MAX];

        TEXT_COPY(inventory->cards[0].arch, "acm_g10");
        ck_assert(request_holds(request, device, HIERARCHY_FLAT));
        TEXT_COPY(inventory->cards[0].arch, "unknown");
        ck_assert_msg(!request_holds(request, &blank, HIERARCHY_FLAT), "%s holds", terms[i]);
        term_describe(request, 0, &blank, HIERARCHY_FLAT, actual, sizeof(actual));
        ck_assert_contains(actual, "=unknown");
        sycldev_request_free(request);
    }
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

static void refuse(const char *cards, const char *text, bool by_tile, sycldev_error *error)
{
    struct sycldev_inventory *inventory = fixture_inventory(cards);
    struct sycldev_request *request = fixture_request(text);
    struct mismatch mismatch = {0};

    for (size_t card = 0; card < inventory->card_count; card++)
        mismatch_consider_card(&mismatch, request, inventory, card,
                               (struct device_granularity){.by_tile = by_tile});
    ck_assert_int_eq(mismatch_report(&mismatch, request, error), -1);
    sycldev_request_free(request);
    sycldev_inventory_free(inventory);
}

START_TEST(a_refusal_names_the_term_and_the_closest_value)
{
    sycldev_error error;

    refuse(misses[_i].node, misses[_i].request, false, &error);
    ck_assert_contains(error.text, misses[_i].message);
}
END_TEST

static const struct {
    const char *node, *request, *message;
} whole_refusals[] = {
    {"a770 max1100", "fp64;subgroup=8",
     "both \"fp64\" and \"subgroup=8\": the closest, max1100, has subgroup=16,32"},
    {"a770 h200", "fp64;subgroup=8;tiles=2", "\"tiles=2\": the closest, h200, has tiles=1"},
    {"a770 max1100 h200", "intel;fp64;subgroup!=16,64;gpu",
     "both \"intel\" and \"subgroup!=16,64\": the closest, max1100, has subgroup=16,32"},
    {"a770 b580 h200", "fp64;intel;a770,h200",
     "all of \"fp64;intel;a770,h200\": the closest, b580, is not of GRES type \"a770,h200\""},
    {"b580 a770", "a770+fp64", "\"a770+fp64\": the closest, a770, lacks fp64"},
    {"a770", "pvc", "\"pvc\": the closest, a770, has arch=acm_g10"},
    {"a770", "nvidia", "\"nvidia\": the closest, a770, has vendor=intel"},
    {"h200", "xpu", "\"xpu\": the closest, h200, has vendor=nvidia"},
    {"a770", "max", "\"max\": the closest, a770, is not of GRES type \"max\""},
    {"a770", "oneapi", "\"oneapi\": the closest, a770, is not of GRES type \"oneapi\""},
    {"h200", "cuda;aspect=ext_intel_fan_speed",
     "\"aspect=ext_intel_fan_speed\": the closest, h200, may or may not have ext_intel_fan_speed"},
};

START_TEST(a_refusal_blames_only_terms_that_rule_all_devices_out)
{
    sycldev_error error;

    refuse(whole_refusals[_i].node, whole_refusals[_i].request, false, &error);
    ck_assert_str_eq(error.text + strlen("no device meets "), whole_refusals[_i].message);
}
END_TEST

START_TEST(a_cpu_is_no_near_miss_for_a_gpu)
{
    struct sycldev_inventory *inventory = fixture_inventory("cpu a770");
    struct sycldev_request *request = fixture_request("fp64;gpu");
    struct mismatch mismatch = {0};

    for (size_t i = 0; i < inventory->device_count; i++)
        mismatch_consider(&mismatch, request, &inventory->devices[i], HIERARCHY_FLAT);
    ck_assert_str_eq(device_card(mismatch.closest)->model, "a770");
    sycldev_request_free(request);
    sycldev_inventory_free(inventory);
}
END_TEST

static const struct {
    const char *node, *request, *hint;
    bool by_tile;
} hints[] = {
    {"h200", "mem>=141G", "mem>=141GB", false},
    {"max1550", "mem>=64G", "mem>=64GB", false},
    {"b580", "mem > 12 GiB", "mem > 12 GB", false},
    {"max1550", "mem>=128GB", "mem>=128GB;hierarchy=composite", false},
    {"max1550", "mem>=128G", "mem>=128GB;hierarchy=composite", false},
    {"max1550", "cu>=1024", "cu>=1024;hierarchy=composite", false},
    {"max1550", "mem>=128GB", NULL, true},
    {"max1550", "mem>=128GB;hierarchy=flat", NULL, false},
    {"max1550", "mem>=200G", NULL, false},
    {"max1550", "mem<1G", NULL, false},
    {"a770 max1550", "max", "max1550", false},
    {"a770 b580", "bmg", "bmg_g21", false},
    {"a770 max1550", "arch=pcv", "arch=pvc", false},
    {"a770 max1550", "arch=max1550", "arch=pvc", false},
    {"a770", "arch=acm_g11", NULL, false},
    {"a770", "nvida", "nvidia", false},
    {"a770", "matrix", "ext_intel_matrix", false},
    {"a770", "memory", NULL, false},
    {"a770", "a771,b1,b2,b3,b4,b5,b6,b7,b8,b9,c1,c2,c3,c4,c5,c6,c7,c8,c9,d1,d2,d3,d4,d5,d6,d7,d8",
     NULL, false},
    {"b580", "mem>=1T;b570", NULL, false},
};

START_TEST(a_hint_is_given_only_where_it_helps)
{
    char wanted[TEXT_MAX] = "";
    sycldev_error error;

    if (hints[_i].hint != NULL)
        text_append(wanted, sizeof(wanted), "; did you mean \"%s\"?", hints[_i].hint);
    refuse(hints[_i].node, hints[_i].request, hints[_i].by_tile, &error);
    ck_assert_str_eq(text_or_empty(strstr(error.text, "; did you")), wanted);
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
    tcase_add_test(tests, no_term_holds_of_what_the_driver_did_not_tell);
    ADD_TABLE_TEST(tests, a_refusal_names_the_term_and_the_closest_value, misses);
    ADD_TABLE_TEST(tests, a_refusal_blames_only_terms_that_rule_all_devices_out, whole_refusals);
    tcase_add_test(tests, a_cpu_is_no_near_miss_for_a_gpu);
    ADD_TABLE_TEST(tests, a_hint_is_given_only_where_it_helps, hints);
}
