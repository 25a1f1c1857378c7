/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * All that the plugins need of Slurm beyond its installed headers. With --with-slurm-source,
 * compat_check.c holds its layouts and imported functions against Slurm's own.
 */
#ifndef SLURM_COMPAT_H
#define SLURM_COMPAT_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "slurm/libslurm.h"

#include <slurm/spank.h>

/* Marks a symbol that Slurm looks up. All others are hidden. */
#define PLUGIN_EXPORT __attribute__((visibility("default")))

#define PLUGIN_IDENTITY(name, type)                                                                \
    PLUGIN_EXPORT const char plugin_name[] = name;                                                 \
    PLUGIN_EXPORT const char plugin_type[] = type;                                                 \
    PLUGIN_EXPORT const uint32_t plugin_version = SLURM_VERSION_NUMBER

/* Whether the commands have --tres-per-task and --tres-bind for a GRES other than gpu. */
#define SLURM_BINDS_ANY_GRES SLURM_AT_LEAST(23, 11)

/* List or list_t *, according to the release. */
typedef struct xlist *slurm_list;

enum {
    GRES_CONF_HAS_MULT = 1 << 0,
    GRES_CONF_HAS_FILE = 1 << 1,
    GRES_CONF_HAS_TYPE = 1 << 2,
    GRES_CONF_COUNT_ONLY = 1 << 3,
    GRES_CONF_EXPLICIT = 1 << 12,
    /* A task's usable_gres is not renumbered under a cgroup. 0 where Slurm has no such flag. */
    GRES_CONF_GLOBAL_INDEX = SLURM_AT_LEAST(23, 11) ? 1 << 14 : 0,
    GRES_INTERNAL_FLAG_VERBOSE = 1 << 0,
    DEV_TYPE_CHAR = 2,
};

/*
 * The structs have Slurm's names as their tags, so that compat_check.c can hold each against
 * Slurm's typedef of the same name.
 */

/* A line of gres.conf. Slurm frees it and all that it points to. */
struct gres_slurmd_conf_t {
    uint32_t config_flags;
    uint64_t count;
    uint32_t cpu_cnt;
    char *cpus;            /* cores, by Slurm's own numbers */
    bitstr_t *cpus_bitmap; /* CPUs, by the kernel's */
    char *file;
    char *links;
    char *name;
    char *type_name;
    char *unique_id;
    uint32_t plugin_id;
};

/* A device file for the cgroup to allow or deny. */
struct gres_device_t {
    int index; /* its GRES index */
    int alloc;
    struct {
        uint32_t major;
        uint32_t minor;
        unsigned type;
    } dev_desc;
    int dev_num;
#if SLURM_AT_LEAST(25, 11)
    uint32_t flags;
#endif
    char *path;
    char *unique_id;
};

struct node_config_load_t {
    uint32_t cpu_cnt;
#if SLURM_AT_LEAST(23, 2)
    char *gres_name;
#endif
    bool in_slurmd;
    int (*xcpuinfo_mac_to_abs)(char *cpus, char **cores);
};

/* Only the head of it. Nothing else tells a plugin the node's name or its sockets. */
struct slurmd_conf_t {
    void *command_line[3];
#if SLURM_AT_LEAST(23, 11)
    char binary[PATH_MAX];
#endif
    void *buf;
    char *hostname;
    char *conf_server, *conf_cache;
    uint16_t counts_in_use[4];
    char *cpu_spec_list;
    uint16_t core_spec_cnt;
    uint64_t mem_spec_limit;
    uint16_t cores;
    uint16_t conf_cpus, conf_boards, conf_sockets, conf_cores, conf_threads;
    uint16_t counts_found[5];
    uint64_t memory[SLURM_AT_LEAST(23, 2) ? 2 : 1];
    uint32_t tmp_disk_space, up_time;
    uint16_t block_map_size;
    uint16_t *block_map, *block_map_inv;
#if !SLURM_AT_LEAST(25, 5)
    char *hwloc_xml;
#endif
    int nice;
    char *node_name;
};

#ifndef SLURM_COMPAT_LAYOUTS_ONLY

typedef struct gres_slurmd_conf_t gres_slurmd_conf_t;
typedef struct gres_device_t gres_device_t;
typedef struct node_config_load_t node_config_load_t;
typedef struct slurmd_conf_t slurmd_conf_t;
typedef struct buf_t buf_t;

extern slurm_conf_t slurm_conf;
/* Weak symbols are those that only some of Slurm's programs have. */
extern slurmd_conf_t *slurmd_conf __asm__("conf") __attribute__((weak));

/* What Slurm frees must come from these. They end the process when memory runs out. */
void *slurm_xcalloc(size_t count, size_t size, bool clear, bool try, const char *file, int line,
                    const char *function);
void *slurm_xrecalloc(void **block, size_t count, size_t size, bool clear, bool try,
                      const char *file, int line, const char *function);
char *slurm_xstrdup(const char *text);
#define SLURM_ALLOCATE(size) slurm_xcalloc(1, size, true, false, __FILE__, __LINE__, __func__)
#define SLURM_RESIZE(block, size)                                                                  \
    slurm_xrecalloc((void **)&(block), 1, size, true, false, __FILE__, __LINE__, __func__)
#define SLURM_FREE(block) slurm_xfree((void **)&(block))

int slurm_list_for_each(slurm_list list, int (*visit)(void *item, void *context), void *context);
int slurm_list_delete_all(slurm_list list, int (*matches)(void *item, void *key), void *key);

bitstr_t *slurm_bit_alloc(int64_t size);
int64_t slurm_bit_size(bitstr_t *bits);
int slurm_bit_test(bitstr_t *bits, int64_t bit);
void slurm_bit_set(bitstr_t *bits, int64_t bit);

void slurm_packmem(void *bytes, uint32_t size, buf_t *buffer);
int slurm_unpackmem_ptr(char **bytes, uint32_t *size, buf_t *buffer);

char *slurm_getenvp(char **environment, const char *name);
int slurm_env_array_overwrite(char ***environment, const char *name, const char *value);
void slurm_unsetenvp(char **environment, const char *name);

char *slurm_get_extra_conf_path(const char *name);
char *slurm_conf_expand_slurmd_path(const char *path, const char *node, const char *host);

void slurm_destroy_gres_device(void *file);
uint32_t gres_build_id(const char *name);
bool gres_use_local_device_index(void);

char *slurm_option_get(void *options, const char *name);
int slurm_option_set(void *options, const char *name, const char *value, bool early);
bool slurm_option_isset(void *options, const char *name);
bool slurm_option_reset(void *options, const char *name);
int spank_set_job_env(const char *name, const char *value, int overwrite) __attribute__((weak));

/* Entry points. Newer releases declare fini void, and none reads its result. */
PLUGIN_EXPORT int init(void);
PLUGIN_EXPORT int fini(void);

PLUGIN_EXPORT int cli_filter_p_setup_defaults(void *options, bool early);
PLUGIN_EXPORT int cli_filter_p_pre_submit(void *options, int offset);
PLUGIN_EXPORT void cli_filter_p_post_submit(int offset, uint32_t job_id, uint32_t step_id);

PLUGIN_EXPORT int job_submit(job_desc_msg_t *description, uint32_t uid, char **message);
#if SLURM_AT_LEAST(23, 2)
#define JOB_MODIFY_MESSAGE_PARAMETER , char **message
#define JOB_MODIFY_MESSAGE message
#else
#define JOB_MODIFY_MESSAGE_PARAMETER
#define JOB_MODIFY_MESSAGE NULL
#endif
PLUGIN_EXPORT int job_modify(job_desc_msg_t *description, void *job,
                             uint32_t uid JOB_MODIFY_MESSAGE_PARAMETER);

PLUGIN_EXPORT int gres_p_node_config_load(slurm_list gres_conf_list, node_config_load_t *load);
PLUGIN_EXPORT void gres_p_send_stepd(buf_t *buffer);
PLUGIN_EXPORT void gres_p_recv_stepd(buf_t *buffer);
PLUGIN_EXPORT slurm_list gres_p_get_devices(void);
PLUGIN_EXPORT void gres_p_job_set_env(char ***environment, bitstr_t *gres_bit_alloc,
                                      uint64_t gres_cnt, unsigned flags);
PLUGIN_EXPORT void gres_p_step_set_env(char ***environment, bitstr_t *gres_bit_alloc,
                                       uint64_t gres_cnt, unsigned flags);
PLUGIN_EXPORT void gres_p_task_set_env(char ***environment, bitstr_t *gres_bit_alloc,
                                       uint64_t gres_cnt, bitstr_t *usable_gres, unsigned flags);
PLUGIN_EXPORT void gres_p_step_hardware_init(bitstr_t *gres_bit_alloc, char *frequencies);
PLUGIN_EXPORT void gres_p_step_hardware_fini(void);

#if !SLURM_AT_LEAST(23, 2)
#define gres_p_prep_build_env gres_p_epilog_build_env
#define gres_p_prep_set_env gres_p_epilog_set_env
#endif
PLUGIN_EXPORT void *gres_p_prep_build_env(void *job_state);
PLUGIN_EXPORT void gres_p_prep_set_env(char ***environment, void *prepared, int node_index);

#define SLURM_HAS_GRES_INFO_HOOKS (!SLURM_AT_LEAST(24, 11))
#if SLURM_HAS_GRES_INFO_HOOKS
PLUGIN_EXPORT int gres_p_get_job_info(void *job_state, uint32_t node_index, int kind, void *data);
PLUGIN_EXPORT int gres_p_get_step_info(void *step_state, uint32_t node_index, int kind, void *data);
#endif

/* Ours, for spank_sycl: returns the state of the loaded gres_sycl, which keeps it. */
PLUGIN_EXPORT struct node_state *gres_sycl_get_state(void);

#endif
#endif
