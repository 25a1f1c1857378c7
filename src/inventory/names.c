/* SPDX-License-Identifier: BSD-3-Clause */
#include "inventory/names.h"

#include <string.h>

enum {
    VENDOR_AMD_CPU = 0x1022,
    VENDOR_ARM = 0x13b5,
};

const char *const backend_names[BACKEND_COUNT] = {"all", "level_zero", "opencl", "cuda", "hip"};
const char *const type_names[TYPE_COUNT] = {"all", "gpu", "cpu", "accelerator"};
const char *const vendor_names[VENDOR_COUNT] = {"intel", "nvidia", "amd", "arm", "other"};
static const uint32_t vendor_ids[VENDOR_COUNT] = {VENDOR_INTEL, VENDOR_NVIDIA, VENDOR_AMD,
                                                  VENDOR_ARM, 0};

int backend_find(struct span name)
{
    /* Older releases of sycl-ls print "ext_oneapi_level_zero", as SYCL's enumerator is named. */
    static const char prefix[] = "ext_oneapi_";
    const size_t length = sizeof(prefix) - 1;

    if (!span_equals_nocase(span_cut(name, length), prefix))
        return span_find(name, backend_names, BACKEND_COUNT);

    const int backend = span_find(span_skip(name, length), backend_names, BACKEND_COUNT);
    return backend == SYCLDEV_BACKEND_ALL || backend == SYCLDEV_BACKEND_OPENCL ? -1 : backend;
}

int backend_parse(struct span name, sycldev_error *error)
{
    const int index = backend_find(name);

    return index >= 0 ? index : error_unknown(error, "backend", name, backend_names, BACKEND_COUNT);
}

int type_find(struct span name)
{
    if (span_equals_nocase(name, "fpga") || span_equals_nocase(name, "acc"))
        return SYCLDEV_TYPE_ACCELERATOR;
    return span_find(name, type_names, TYPE_COUNT);
}

size_t vendor_index(uint32_t vendor_id)
{
    const uint32_t id = vendor_id == VENDOR_AMD_CPU ? VENDOR_AMD : vendor_id;
    size_t i = 0;
    while (i + 1 < VENDOR_COUNT && vendor_ids[i] != id)
        i++;
    return i;
}

const char *vendor_word(uint32_t vendor_id)
{
    return vendor_names[vendor_index(vendor_id)];
}

uint32_t vendor_id_of(struct span word)
{
    const int index = span_find(word, vendor_names, VENDOR_COUNT);
    return index < 0 ? 0 : vendor_ids[index];
}

const char *sycldev_backend_name(sycldev_backend backend)
{
    return (unsigned)backend < BACKEND_COUNT ? backend_names[backend] : NULL;
}

const char *sycldev_type_name(sycldev_type type)
{
    return (unsigned)type < TYPE_COUNT ? type_names[type] : NULL;
}

int sycldev_backend_parse(const char *name, sycldev_backend *backend, sycldev_error *error)
{
    const int index = backend_parse(span_trim(span_of(name)), error);
    if (index < 0)
        return -1;
    if (backend != NULL)
        *backend = (sycldev_backend)index;
    return 0;
}

int sycldev_type_parse(const char *name, sycldev_type *type, sycldev_error *error)
{
    const struct span word = span_trim(span_of(name));
    const int index = type_find(word);
    if (index < 0)
        return error_unknown(error, "type", word, type_names, TYPE_COUNT);
    if (type != NULL)
        *type = (sycldev_type)index;
    return 0;
}

const char *const hierarchy_names[] = {"flat", "composite", "combined"};

static const char *const hierarchy_values[] = {"FLAT", "COMPOSITE", "COMBINED"};

const char *hierarchy_variable_value(enum hierarchy hierarchy)
{
    return hierarchy_values[hierarchy];
}

/* Intel's driver (setDeviceHierarchyMode) takes these very strings, and ignores any other. */
bool hierarchy_from_variable(struct span value, enum hierarchy *hierarchy)
{
    for (size_t i = 0; i < COUNT_OF(hierarchy_values); i++) {
        if (value.length == strlen(hierarchy_values[i]) &&
            memcmp(value.start, hierarchy_values[i], value.length) == 0) {
            *hierarchy = (enum hierarchy)i;
            return true;
        }
    }
    return false;
}

const char *hierarchy_name(enum hierarchy hierarchy)
{
    return hierarchy_names[hierarchy];
}

int hierarchy_parse(struct span name, enum hierarchy *hierarchy, sycldev_error *error)
{
    const int index =
        word_parse(span_trim(name), "hierarchy", hierarchy_names, COUNT_OF(hierarchy_names), error);
    if (index < 0)
        return -1;
    *hierarchy = (enum hierarchy)index;
    return 0;
}
