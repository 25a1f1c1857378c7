/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A stand-in for the kernel's xe driver, loaded with LD_PRELOAD. It answers the ioctls on a node's
 * render nodes, so that Intel's real user-mode driver takes the path that it takes on hardware.
 * The files are opened as they are: mounts, permissions and cgroups act on them. Nothing executes.
 *
 * The layouts are those of the kernel's drm.h and xe_drm.h, which older systems do not have.
 */
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "node.h"

#define EXPORTED __attribute__((visibility("default")))

/* No real file is mapped this far in, so mmap() can tell a GPU buffer by it. */
#define BUFFER_OFFSET (INT64_C(1) << 50)

enum request {
    DRM_VERSION = 0x00,
    DRM_PRIME_HANDLE_TO_FD = 0x2d,
    DRM_PRIME_FD_TO_HANDLE = 0x2e,
    XE_DEVICE_QUERY = 0x40,
    XE_GEM_CREATE = 0x41,
    XE_GEM_MMAP_OFFSET = 0x42,
    XE_VM_CREATE = 0x43,
    XE_EXEC_QUEUE_CREATE = 0x46,
    I915_GEM_THROTTLE = 0x58,
};

enum query {
    QUERY_ENGINES,
    QUERY_MEM_REGIONS,
    QUERY_CONFIG,
    QUERY_GT_LIST,
    QUERY_HWCONFIG,
    QUERY_GT_TOPOLOGY,
    QUERY_ENGINE_CYCLES,
};

enum {
    ENGINE_RENDER = 0,
    ENGINE_COPY = 1,
    ENGINE_COMPUTE = 4,
    MEMORY_SYSTEM = 0,
    MEMORY_VRAM = 1,
    TOPOLOGY_DSS_COMPUTE = 2,
    TOPOLOGY_EU_PER_DSS = 4,
};

struct drm_version {
    int major, minor, patchlevel;
    size_t name_len;
    char *name;
};

struct drm_prime_handle {
    uint32_t handle, flags;
    int32_t fd;
};

struct drm_xe_device_query {
    uint64_t extensions;
    uint32_t query, size;
    void *data;
};

struct drm_xe_gem_create {
    uint64_t extensions, size;
    uint32_t placement, flags, vm_id, handle;
};

struct drm_xe_gem_mmap_offset {
    uint64_t extensions;
    uint32_t handle, flags;
    uint64_t offset;
};

struct drm_xe_vm_create {
    uint64_t extensions;
    uint32_t flags, vm_id;
};

struct drm_xe_exec_queue_create {
    uint64_t extensions;
    uint16_t width, num_placements;
    uint32_t vm_id, flags, exec_queue_id;
};

struct drm_xe_engine {
    uint16_t engine_class, engine_instance, gt_id, pad;
    uint64_t reserved[3];
};

struct drm_xe_mem_region {
    uint16_t mem_class, instance;
    uint32_t min_page_size;
    uint64_t total_size, used, cpu_visible_size, cpu_visible_used, reserved[6];
};

struct drm_xe_gt {
    uint16_t type, tile_id, gt_id, pad[3];
    uint32_t reference_clock;
    uint64_t near_mem_regions, far_mem_regions;
    uint16_t ip_ver_major, ip_ver_minor, ip_ver_rev, pad2;
    uint64_t reserved[7];
};

struct drm_xe_query_topology_mask {
    uint16_t gt_id, type;
    uint32_t num_bytes;
    uint64_t mask;
};

struct drm_xe_query_engine_cycles {
    uint16_t engine[4];
    int32_t clockid;
    uint32_t width;
    uint64_t engine_cycles, cpu_timestamp, cpu_delta;
};

/* The answer to a query. Most are a count, in eight bytes, and that many items. */
struct reply {
    uint32_t size;
    unsigned char bytes[2048];
};

static struct sim_node node;

static void read_node(void)
{
    const char *path = getenv("SYCL_SIM_NODE");

    if (path != NULL)
        sim_node_read(&node, path);
}

/* Returns the card whose render node that is, or NULL. */
static const struct sim_card *find_card(int descriptor)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    char link[64];
    char file[PATH_MAX] = "";
    char name[64];

    pthread_once(&once, read_node);
    snprintf(link, sizeof(link), "/proc/self/fd/%d", descriptor);
    if (readlink(link, file, sizeof(file) - 1) < 0)
        return NULL;
    for (size_t i = 0; i < node.card_count; i++) {
        snprintf(name, sizeof(name), "renderD%u", node.cards[i].render);
        if (strcmp(basename(file), name) == 0)
            return &node.cards[i];
    }
    return NULL;
}

static bool has_vram(const struct sim_card *card)
{
    return (card->model->traits & TRAIT_INTEGRATED) == 0;
}

static uint64_t low_bits(unsigned count)
{
    return UINT64_MAX >> (64 - count);
}

static void put(struct reply *reply, const void *item, uint32_t size)
{
    memcpy(reply->bytes + reply->size, item, size);
    reply->size += size;
}

static void put_number(struct reply *reply, uint64_t number)
{
    put(reply, &number, sizeof(number));
}

static void put_engines(struct reply *reply, const struct sim_card *card)
{
    static const uint16_t classes[] = {ENGINE_RENDER, ENGINE_COPY, ENGINE_COMPUTE};

    put_number(reply, SIM_COUNT(classes) * card->model->tiles);
    for (unsigned tile = 0; tile < card->model->tiles; tile++) {
        for (size_t i = 0; i < SIM_COUNT(classes); i++) {
            const struct drm_xe_engine engine = {.engine_class = classes[i], .gt_id = tile};

            put(reply, &engine, sizeof(engine));
        }
    }
}

/* Region 0 is the system's memory, and each tile's own follows. */
static void put_mem_regions(struct reply *reply, const struct sim_card *card)
{
    const unsigned count = has_vram(card) ? 1 + card->model->tiles : 1;

    put_number(reply, count);
    for (unsigned i = 0; i < count; i++) {
        const struct drm_xe_mem_region region = {.mem_class = i == 0 ? MEMORY_SYSTEM : MEMORY_VRAM,
                                                 .instance = i,
                                                 .min_page_size = 4096,
                                                 .total_size = card->memory,
                                                 .cpu_visible_size = card->memory};

        put(reply, &region, sizeof(region));
    }
}

static void put_config(struct reply *reply, const struct sim_card *card)
{
    const uint64_t revision = card->model->family == FAMILY_PVC ? 0x2f : 0x08;

    put_number(reply, 5);
    put_number(reply, revision << 16 | card->model->device_id);
    put_number(reply, has_vram(card) ? 1 : 0); /* flags */
    put_number(reply, 4096);                   /* least alignment */
    put_number(reply, 48);                     /* bits of an address */
    put_number(reply, 2);                      /* highest priority of a queue */
}

static void put_gt_list(struct reply *reply, const struct sim_card *card)
{
    put_number(reply, card->model->tiles);
    for (unsigned tile = 0; tile < card->model->tiles; tile++) {
        struct drm_xe_gt gt = {.tile_id = tile,
                               .gt_id = tile,
                               .reference_clock = 19200000,
                               .near_mem_regions = has_vram(card) ? 2U << tile : 1};

        /* Older cards have no register that gives the version. */
        if (card->model->family == FAMILY_BATTLEMAGE) {
            gt.ip_ver_major = card->ip_version >> 22;
            gt.ip_ver_minor = card->ip_version >> 14 & 0xff;
            gt.ip_ver_rev = card->ip_version & 0x3f;
        }
        put(reply, &gt, sizeof(gt));
    }
}

static void put_gt_topology(struct reply *reply, const struct sim_card *card)
{
    const struct sim_model *model = card->model;
    const unsigned cores = model->slices * model->subslices;
    /* A Max card that has 56 of 64 cores. */
    const uint64_t enabled = card->gaps ? UINT64_C(0xfefefefefefefefe) : low_bits(cores);

    for (unsigned tile = 0; tile < model->tiles; tile++) {
        const struct drm_xe_query_topology_mask masks[] = {
            {tile, TOPOLOGY_DSS_COMPUTE, 8, enabled},
            {tile, TOPOLOGY_EU_PER_DSS, 8, low_bits(model->units)},
        };

        put(reply, masks, sizeof(masks));
    }
}

static void put_engine_cycles(struct reply *reply)
{
    struct drm_xe_query_engine_cycles cycles = {.width = 36};
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC_RAW, &now);
    cycles.cpu_timestamp = (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
    cycles.engine_cycles = cycles.cpu_timestamp / 52;
    put(reply, &cycles, sizeof(cycles));
}

/* A caller asks twice: for the size, and then for the data. Returns an errno, or 0. */
static int answer_query(const struct sim_card *card, struct drm_xe_device_query *query)
{
    struct reply reply = {0};

    switch (query->query) {
    case QUERY_ENGINES:
        put_engines(&reply, card);
        break;
    case QUERY_MEM_REGIONS:
        put_mem_regions(&reply, card);
        break;
    case QUERY_CONFIG:
        put_config(&reply, card);
        break;
    case QUERY_GT_LIST:
        put_gt_list(&reply, card);
        break;
    case QUERY_HWCONFIG:
        break;
    case QUERY_GT_TOPOLOGY:
        put_gt_topology(&reply, card);
        break;
    case QUERY_ENGINE_CYCLES:
        put_engine_cycles(&reply);
        break;
    default:
        return EINVAL;
    }
    if (query->size == 0)
        query->size = reply.size;
    else if (query->size == reply.size)
        memcpy(query->data, reply.bytes, reply.size);
    else
        return EINVAL;
    return 0;
}

static int answer_version(struct drm_version *version, const char *name)
{
    const size_t length = strlen(name);

    if (version->name != NULL)
        memcpy(version->name, name, length < version->name_len ? length : version->name_len);
    version->name_len = length;
    return 0;
}

/* The driver shares a buffer to learn whether two cards reach each other, and asks for its size. */
static int export_buffer(struct drm_prime_handle *prime)
{
    prime->fd = memfd_create("buffer", MFD_CLOEXEC);
    return prime->fd < 0 || ftruncate(prime->fd, SIM_MIB(2)) < 0 ? errno : 0;
}

/* What creates something returns a new number, and the rest succeeds. Returns an errno, or 0. */
static int answer_xe(const struct sim_card *card, unsigned request, void *argument)
{
    static atomic_uint last_id;

    switch (request) {
    case DRM_VERSION:
        return answer_version(argument, "xe");
    case DRM_PRIME_HANDLE_TO_FD:
        return export_buffer(argument);
    case DRM_PRIME_FD_TO_HANDLE:
        ((struct drm_prime_handle *)argument)->handle = ++last_id;
        return 0;
    case XE_DEVICE_QUERY:
        return answer_query(card, argument);
    case XE_GEM_CREATE:
        ((struct drm_xe_gem_create *)argument)->handle = ++last_id;
        return 0;
    case XE_GEM_MMAP_OFFSET:
        ((struct drm_xe_gem_mmap_offset *)argument)->offset = BUFFER_OFFSET;
        return 0;
    case XE_VM_CREATE:
        ((struct drm_xe_vm_create *)argument)->vm_id = ++last_id;
        return 0;
    case XE_EXEC_QUEUE_CREATE:
        ((struct drm_xe_exec_queue_create *)argument)->exec_queue_id = ++last_id;
        return 0;
    default:
        return 0;
    }
}

/* Returns an errno, or 0. */
static int answer(const struct sim_card *card, unsigned request, void *argument)
{
    switch (card->kernel) {
    case KERNEL_WEDGED: /* xe_drm_ioctl() */
        return ECANCELED;
    case KERNEL_UNPLUGGED: /* drm_ioctl() */
        return ENODEV;
    case KERNEL_ASLEEP: /* pm_runtime_get_sync(), once a resume has failed */
        return EINVAL;
    case KERNEL_I915_WEDGED: /* i915_gem_throttle_ioctl(); no more of i915 is simulated */
        if (request == DRM_VERSION)
            return answer_version(argument, "i915");
        return request == I915_GEM_THROTTLE ? EIO : EINVAL;
    default:
        return answer_xe(card, request, argument);
    }
}

EXPORTED int ioctl(int fd, unsigned long request, ...)
{
    va_list arguments;

    va_start(arguments, request);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);

    const struct sim_card *card = _IOC_TYPE(request) == 'd' ? find_card(fd) : NULL;
    if (card == NULL)
        return (int)syscall(SYS_ioctl, fd, request, argument);

    const int failure = answer(card, _IOC_NR(request), argument);
    if (failure == 0)
        return 0;
    errno = failure;
    return -1;
}

EXPORTED void *mmap(void *addr, size_t len, int prot, int flags, int fd, off_t offset)
{
    if (offset == BUFFER_OFFSET) {
        flags |= MAP_ANONYMOUS | MAP_NORESERVE;
        fd = -1;
        offset = 0;
    }
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    return (void *)syscall(SYS_mmap, addr, len, prot, flags, fd, offset);
}
