/* SPDX-License-Identifier: BSD-3-Clause */
#include "inventory/architectures.h"

#include <string.h>

enum {
    NAME_SIZE = 16
};

#define GPU SYCLDEV_TYPE_GPU
#define CPU SYCLDEV_TYPE_CPU

static const struct architecture architectures[] = {
    {"bdw", GPU, 8, 0, BIT(0), false, {"8_0_0"}},
    {"skl", GPU, 9, 0, BIT(9), false, {"9_0_9"}},
    {"kbl", GPU, 9, 1, BIT(9), false, {"9_1_9"}},
    {"cfl", GPU, 9, 2, BIT(9), false, {"9_2_9"}},
    {"apl", GPU, 9, 3, BIT(0), false, {"bxt", "9_3_0"}},
    {"glk", GPU, 9, 4, BIT(0), false, {"9_4_0"}},
    {"whl", GPU, 9, 5, BIT(0), false, {"9_5_0"}},
    {"aml", GPU, 9, 6, BIT(0), false, {"9_6_0"}},
    {"cml", GPU, 9, 7, BIT(0), false, {"9_7_0"}},
    {"icllp", GPU, 11, 0, BIT(0), false, {"icl", "11_0_0"}},
    {"ehl", GPU, 11, 2, BIT(0), false, {"jsl", "11_2_0"}},
    {"tgllp", GPU, 12, 0, BIT(0), false, {"tgl", "12_0_0"}},
    {"rkl", GPU, 12, 1, BIT(0), false, {"12_1_0"}},
    {"adl_s", GPU, 12, 2, BIT(0), false, {"rpl_s", "12_2_0"}},
    {"adl_p", GPU, 12, 3, BIT(0), false, {"12_3_0"}},
    {"adl_n", GPU, 12, 4, BIT(0), false, {"12_4_0"}},
    {"dg1", GPU, 12, 10, BIT(0), false, {"12_10_0"}},
    {"acm_g10", GPU, 12, 55, BIT(0) | BIT(1) | BIT(4) | BIT(8), true, {"dg2_g10", "12_55_8"}},
    {"acm_g11", GPU, 12, 56, BIT(0) | BIT(4) | BIT(5), true, {"dg2_g11", "12_56_5"}},
    {"acm_g12", GPU, 12, 57, BIT(0), true, {"dg2_g12", "12_57_0"}},
    {"pvc", GPU, 12, 60, BIT(0) | BIT(1) | BIT(3) | BIT(5) | BIT(6) | BIT(7), true, {"12_60_7"}},
    {"pvc_vg", GPU, 12, 61, BIT(7), false, {"12_61_7"}},
    {"mtl_u", GPU, 12, 70, BIT(0) | BIT(4), false, {"mtl_s", "arl_u", "arl_s", "12_70_4"}},
    {"mtl_h", GPU, 12, 71, BIT(0) | BIT(4), false, {"12_71_4"}},
    {"arl_h", GPU, 12, 74, BIT(0) | BIT(4), true, {"12_74_4"}},
    {"bmg_g21", GPU, 20, 1, BIT(0) | BIT(1) | BIT(4), true, {"20_1_4"}},
    {"bmg_g31", GPU, 20, 2, BIT(0), false, {"20_2_0"}},
    {"lnl_m", GPU, 20, 4, BIT(0) | BIT(1) | BIT(4), true, {"20_4_4"}},
    {"ptl_h", GPU, 30, 0, BIT(0) | BIT(4), true, {"30_0_4"}},
    {"ptl_u", GPU, 30, 1, BIT(0) | BIT(1), true, {"30_1_1"}},
    {"wcl", GPU, 30, 3, BIT(0), false, {"30_3_0"}},
    {"spr", CPU, 0, 0, BIT(8), true, {NULL}},
    {"gnr", CPU, 0, 0, BIT(9), true, {NULL}},
    {"dmr", CPU, 0, 0, BIT(10), true, {NULL}},
    {"x86_64", CPU, 0, 0, 0, false, {NULL}},
    /* A target of the compiler, which no device reports. */
    {"sm_90", GPU, 0, 0, 0, false, {"sm_90a"}},
};

_Static_assert(COUNT_OF(architectures) <= 64, "a set has a bit for each");

const struct architecture *architecture_of_version(sycldev_type type, uint32_t ip_version)
{
    const uint32_t revision = ip_version & 0x3f;

    for (size_t i = 0; i < COUNT_OF(architectures); i++) {
        const struct architecture *known = &architectures[i];

        if (known->type == type &&
            ip_version == (known->major << 22 | known->minor << 14 | revision) &&
            known->revisions & BIT(revision))
            return known;
    }
    return NULL;
}

static bool starts_with(struct span word, const char *prefix)
{
    return word.length > 0 && ascii_lower(word.start[0]) == prefix[0] &&
           word.length > strlen(prefix) &&
           span_equals_nocase(span_cut(word, strlen(prefix)), prefix);
}

struct span architecture_without_prefix(struct span word)
{
    static const char *const prefixes[] = {"intel_gpu_", "intel_cpu_", "nvidia_gpu_", "amd_gpu_"};

    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (starts_with(word, prefixes[i]))
            return span_skip(word, strlen(prefixes[i]));
    return word;
}

static bool is_same(const char *a, const char *b)
{
    return a[0] == b[0] && strcmp(a, b) == 0;
}

uint64_t architecture_set_of(struct span word)
{
    char name[NAME_SIZE];

    if (!span_copy_lower(name, sizeof(name), architecture_without_prefix(word)))
        return 0;
    for (size_t i = 0; i < COUNT_OF(architectures); i++)
        if (is_same(architectures[i].name, name))
            return BIT(i);
    for (size_t i = 0; i < COUNT_OF(architectures); i++)
        for (const char *const *alias = architectures[i].aliases; *alias != NULL; alias++)
            if (is_same(*alias, name))
                return BIT(i);
    return 0;
}

bool architecture_set_has(uint64_t set, const char *name)
{
    for (uint64_t rest = set; rest != 0; rest &= rest - 1)
        if (strcmp(architectures[__builtin_ctzll(rest)].name, name) == 0)
            return true;
    return false;
}

/* Whether it is the prefix and a number, which may end in letters: "gfx90a". */
static bool is_numbered(struct span name, const char *prefix)
{
    return starts_with(name, prefix) && ascii_is_digit(name.start[strlen(prefix)]) &&
           span_is_word(span_skip(name, strlen(prefix)), "");
}

bool architecture_is_known(struct span word)
{
    const struct span name = architecture_without_prefix(word);

    return is_numbered(name, "sm_") || is_numbered(name, "gfx") || architecture_set_of(name) != 0;
}
