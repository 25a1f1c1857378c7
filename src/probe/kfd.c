/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * ROCm's libraries often come with a job, so none is loaded. This repeats their steps, each of
 * which renumbers: libhsakmt keeps the nodes that it can open, ROCr applies ROCR_VISIBLE_DEVICES,
 * and HIP applies its own variable.
 */
#include "probe/kfd.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#define NODES "/sys/class/kfd/kfd/topology/nodes"

enum {
    HEAP_PUBLIC = 1, /* the two kinds of a GPU's own memory */
    HEAP_PRIVATE = 2,
    BANKS_MAX = 16,
    CAPABILITY_SVM_API = 1 << 27,
    FIRST_WITH_WORK_GROUP_PROCESSORS = 100000, /* gfx10 */
};

struct gpus {
    size_t count;
    struct gpu {
        struct probed_device probed;
        uint64_t unique_id;
    } items[CARDS_MAX];
};

/* Returns the number on the line "KEY NUMBER", or 0. */
static uint64_t property(const char *text, const char *key)
{
    struct span rest = span_of(text);
    uint64_t number = 0;

    for (struct span line, name; span_next(&rest, '\n', &line);)
        if (span_next(&line, ' ', &name) && span_equals_nocase(name, key) && line.start != NULL &&
            span_number(line, UINT64_MAX, &number))
            return number;
    return 0;
}

/* Returns 0 if this process may use the file, else an errno. */
static int denial(const char *file, int mode)
{
    char path[PATH_MAX];

    return access(probe_path(path, file), mode) == 0 ? 0 : errno;
}

static uint64_t read_memory(unsigned node)
{
    uint64_t size = 0;

    for (unsigned bank = 0; bank < BANKS_MAX && size == 0; bank++) {
        char *text = probe_read_file(NODES "/%u/mem_banks/%u/properties", node, bank);
        const uint64_t heap = property(text, "heap_type");

        if (heap == HEAP_PUBLIC || heap == HEAP_PRIVATE)
            size = property(text, "size_in_bytes");
        free(text);
    }
    return size;
}

/* ROCm takes the name from libdrm's table, whose lines are "DEVICE, REVISION, NAME". */
static bool find_name(struct probed_device *probed, const char *table, unsigned long revision)
{
    char *text = probe_read_file("%s/share/libdrm/amdgpu.ids", table);
    char start[WORD_MAX] = "";

    text_append(start, sizeof(start), "\n%04" PRIX32 ",\t%02lX,\t", probed->device_id, revision);

    const char *line = text != NULL ? strcasestr(text, start) : NULL;
    struct span rest = span_of(line != NULL ? line + strlen(start) : NULL);
    struct span name;
    const bool found = line != NULL && span_next(&rest, '\n', &name) && name.length > 0;

    if (found)
        span_copy(probed->name, sizeof(probed->name), name);
    free(text);
    return found;
}

/* For a GPU without a name, DPC++ gives the architecture. */
static void read_name(struct probed_device *probed)
{
    char *text = probe_read_file("/sys/bus/pci/devices/%.*s0/revision",
                                 (int)strlen(probed->pci) - 1, probed->pci);
    const unsigned long revision = text != NULL ? strtoul(text, NULL, 16) : 0;

    if (text == NULL ||
        (!find_name(probed, "/opt/amdgpu", revision) && !find_name(probed, "/usr", revision)))
        TEXT_COPY(probed->name, probed->version);
    free(text);
}

static void describe(struct probed_device *probed, unsigned node, const char *text)
{
    const uint64_t gfx = property(text, "gfx_target_version");
    const uint64_t simds_per_unit = property(text, "simd_per_cu");
    const uint32_t location = (uint32_t)property(text, "location_id");

    *probed = (struct probed_device){
        .type = SYCLDEV_TYPE_GPU,
        .integrated = property(text, "cpu_cores_count") != 0,
        .vendor_id = VENDOR_AMD,
        .device_id = (uint32_t)property(text, "device_id"),
        .memory = read_memory(node),
        .aspects =
            aspects_if(property(text, "capability") & CAPABILITY_SVM_API,
                       ASPECT(USM_SHARED_ALLOCATIONS) | ASPECT(USM_ATOMIC_SHARED_ALLOCATIONS)),
        .subgroups = probe_subgroup(property(text, "wave_front_size")),
        .vendor = "AMD Corporation",
    };
    if (simds_per_unit != 0)
        probed->compute_units = (uint32_t)(property(text, "simd_count") / simds_per_unit);
    /* There HIP counts pairs of compute units. */
    if (gfx >= FIRST_WITH_WORK_GROUP_PROCESSORS)
        probed->compute_units /= 2;
    if (gfx != 0)
        text_append(probed->version, sizeof(probed->version), "gfx%u%x%x", (unsigned)(gfx / 10000),
                    (unsigned)(gfx / 100 % 100), (unsigned)(gfx % 100));
    probe_format_pci(probed->pci, (uint32_t)property(text, "domain"), location >> 8 & 0xff,
                     location >> 3 & 0x1f, location & 7);
    text_append(probed->file, sizeof(probed->file), "/dev/dri/renderD%u",
                (unsigned)property(text, "drm_render_minor"));
    read_name(probed);
}

/* A CPU's node has no SIMD units, and a device cgroup keeps a denied GPU's from being read. */
static bool read_gpu(struct gpu *gpu, unsigned node)
{
    char *text = probe_read_file(NODES "/%u/properties", node);
    const bool is_gpu = property(text, "simd_count") != 0;

    if (is_gpu) {
        describe(&gpu->probed, node, text);
        gpu->unique_id = property(text, "unique_id");
    }
    free(text);
    return is_gpu;
}

static bool has_node(unsigned node)
{
    char directory[PATH_MAX] = "";

    text_append(directory, sizeof(directory), NODES "/%u", node);
    return denial(directory, F_OK) == 0;
}

static int read_gpus(struct gpus *gpus, sycldev_error *error)
{
    for (unsigned node = 0; has_node(node); node++) {
        struct gpu gpu;

        if (!read_gpu(&gpu, node))
            continue;

        const int cause = denial(gpu.probed.file, R_OK | W_OK);
        if (cause == ENOENT || cause == EPERM)
            continue;
        /* Any other failure stops the whole of ROCm. */
        if (cause != 0) {
            gpus->count = 0;
            return 0;
        }
        if (gpus->count == CARDS_MAX)
            return error_set(error, "KFD has more than %d GPUs", CARDS_MAX);
        gpus->items[gpus->count++] = gpu;
    }
    return 0;
}

/* An entry is an index, or the start of just one GPU's id. Returns gpus->count if it names none. */
static size_t find_entry(const struct gpus *gpus, struct span entry)
{
    size_t found = gpus->count;
    uint64_t index = 0;

    if (span_number(entry, CARDS_MAX, &index))
        return minimum(index, gpus->count);
    for (size_t i = 0; i < gpus->count; i++) {
        char id[WORD_MAX] = "";

        text_append(id, sizeof(id), "GPU-%016" PRIx64, gpus->items[i].unique_id);
        if (gpus->items[i].unique_id == 0 || entry.length <= strlen("GPU-") ||
            strncasecmp(id, entry.start, entry.length) != 0)
            continue;
        if (found < gpus->count)
            return gpus->count;
        found = i;
    }
    return found;
}

/* A list reorders, and ends at an entry that names no GPU. A repeat ends ROCr's, but not HIP's. */
static void keep_listed(struct gpus *gpus, const char *list, bool ends_at_repeat)
{
    static struct gpus all;
    bool taken[CARDS_MAX] = {false};
    struct span rest = span_of(list);

    all = *gpus;
    gpus->count = 0;
    for (struct span entry; span_next(&rest, ',', &entry);) {
        const size_t index = find_entry(&all, entry);

        if (index == all.count || (taken[index] && ends_at_repeat))
            return;
        if (!taken[index])
            gpus->items[gpus->count++] = all.items[index];
        taken[index] = true;
    }
}

static void apply_variables(struct gpus *gpus)
{
    const char *rocr = getenv("ROCR_VISIBLE_DEVICES");
    const char *hip = text_or_empty(getenv("HIP_VISIBLE_DEVICES"));

    if (rocr != NULL)
        keep_listed(gpus, rocr, true);
    if (hip[0] == '\0')
        hip = text_or_empty(getenv("CUDA_VISIBLE_DEVICES"));
    if (hip[0] != '\0')
        keep_listed(gpus, hip, false);
}

int kfd_find_devices(struct probe_writer *writer, sycldev_error *error)
{
    static const struct sycldev_platform platform = {
        .backend = SYCLDEV_BACKEND_HIP, .name = "AMD HIP BACKEND", .vendor = "AMD Corporation"};
    static struct gpus gpus;

    if (denial("/dev/kfd", R_OK | W_OK) != 0)
        return 0;
    if (read_gpus(&gpus, error) < 0)
        return -1;
    apply_variables(&gpus);

    const size_t index = probe_writer_add_platform(writer, &platform);
    for (size_t i = 0; i < gpus.count; i++) {
        gpus.items[i].probed.platform = index;
        probe_writer_add_device(writer, &gpus.items[i].probed);
    }
    return 0;
}
