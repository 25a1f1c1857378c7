/* SPDX-License-Identifier: BSD-3-Clause */
/* Compiles only if compat.h agrees with Slurm's source. It holds no code. */
#ifdef HAVE_SLURM_SOURCE

#include "slurm/source_check.h"

SAME(sizeof(struct gres_slurmd_conf_t), sizeof(gres_slurmd_conf_t));
SAME_MEMBER(gres_slurmd_conf_t, gres_slurmd_conf_t, config_flags);
SAME_MEMBER(gres_slurmd_conf_t, gres_slurmd_conf_t, count);
SAME_MEMBER(gres_slurmd_conf_t, gres_slurmd_conf_t, cpu_cnt);
SAME_MEMBER(gres_slurmd_conf_t, gres_slurmd_conf_t, cpus);
SAME_MEMBER(gres_slurmd_conf_t, gres_slurmd_conf_t, cpus_bitmap);
SAME_MEMBER(gres_slurmd_conf_t, gres_slurmd_conf_t, file);
SAME_MEMBER(gres_slurmd_conf_t, gres_slurmd_conf_t, links);
SAME_MEMBER(gres_slurmd_conf_t, gres_slurmd_conf_t, name);
SAME_MEMBER(gres_slurmd_conf_t, gres_slurmd_conf_t, type_name);
SAME_MEMBER(gres_slurmd_conf_t, gres_slurmd_conf_t, unique_id);
SAME_MEMBER(gres_slurmd_conf_t, gres_slurmd_conf_t, plugin_id);

SAME(OUR_GRES_CONF_HAS_MULT, GRES_CONF_HAS_MULT);
SAME(OUR_GRES_CONF_HAS_FILE, GRES_CONF_HAS_FILE);
SAME(OUR_GRES_CONF_HAS_TYPE, GRES_CONF_HAS_TYPE);
SAME(OUR_GRES_CONF_COUNT_ONLY, GRES_CONF_COUNT_ONLY);
#ifdef GRES_CONF_EXPLICIT
SAME(OUR_GRES_CONF_EXPLICIT, GRES_CONF_EXPLICIT);
#endif
#ifdef GRES_CONF_UUID
SAME(OUR_GRES_CONF_GLOBAL_INDEX, GRES_CONF_UUID);
#elif defined(GRES_CONF_GLOBAL_INDEX)
SAME(OUR_GRES_CONF_GLOBAL_INDEX, GRES_CONF_GLOBAL_INDEX);
#endif
SAME((int)OUR_GRES_INTERNAL_FLAG_VERBOSE, (int)GRES_INTERNAL_FLAG_VERBOSE);
SAME(sizeof(unsigned), sizeof(gres_internal_flags_t));

SAME(sizeof(struct gres_device_t), sizeof(gres_device_t));
SAME_MEMBER(gres_device_t, gres_device_t, index);
SAME_MEMBER(gres_device_t, gres_device_t, dev_desc.major);
SAME_MEMBER(gres_device_t, gres_device_t, dev_desc.minor);
SAME_MEMBER(gres_device_t, gres_device_t, dev_desc.type);
SAME_MEMBER(gres_device_t, gres_device_t, dev_num);
SAME_MEMBER(gres_device_t, gres_device_t, path);
SAME_MEMBER(gres_device_t, gres_device_t, unique_id);
SAME((int)OUR_DEV_TYPE_CHAR, (int)DEV_TYPE_CHAR);

SAME_MEMBER(node_config_load_t, node_config_load_t, cpu_cnt);
SAME_MEMBER(node_config_load_t, node_config_load_t, in_slurmd);

SAME_TYPE(conf, slurmd_conf_t *);
SAME_MEMBER(slurmd_conf_t, slurmd_conf_t, hostname);
SAME_MEMBER(slurmd_conf_t, slurmd_conf_t, conf_sockets);
SAME_MEMBER(slurmd_conf_t, slurmd_conf_t, conf_cores);
SAME_MEMBER(slurmd_conf_t, slurmd_conf_t, block_map_size);
SAME_MEMBER(slurmd_conf_t, slurmd_conf_t, block_map_inv);
SAME_MEMBER(slurmd_conf_t, slurmd_conf_t, node_name);

SAME_TYPE(slurm_xcalloc, void *(size_t, size_t, bool, bool, const char *, int, const char *));
SAME_TYPE(slurm_xrecalloc,
          void *(void **, size_t, size_t, bool, bool, const char *, int, const char *));
SAME_TYPE(slurm_xfree, void(void **));
SAME_TYPE(xstrdup, char *(const char *));
SAME_TYPE(list_for_each, int(slurm_list, int (*)(void *, void *), void *));
SAME_TYPE(list_delete_all, int(slurm_list, int (*)(void *, void *), void *));
SAME_TYPE(bit_alloc, bitstr_t *(int64_t));
SAME_TYPE(bit_size, int64_t(bitstr_t *));
SAME_TYPE(bit_test, int(bitstr_t *, int64_t));
SAME_TYPE(bit_set, void(bitstr_t *, int64_t));
SAME_TYPE(packmem, void(void *, uint32_t, buf_t *));
SAME_TYPE(unpackmem_ptr, int(char **, uint32_t *, buf_t *));
SAME_TYPE(getenvp, char *(char **, const char *));
SAME_TYPE(env_array_overwrite, int(char ***, const char *, const char *));
SAME_TYPE(unsetenvp, void(char **, const char *));
SAME_TYPE(slurm_conf_expand_slurmd_path, char *(const char *, const char *, const char *));
SAME_TYPE(destroy_gres_device, void(void *));
SAME_TYPE(gres_use_local_device_index, bool(void));
SAME_TYPE(slurm_option_get, char *(slurm_opt_t *, const char *));
SAME_TYPE(slurm_option_set, int(slurm_opt_t *, const char *, const char *, bool));
SAME_TYPE(slurm_option_isset, bool(slurm_opt_t *, const char *));
SAME_TYPE(slurm_option_reset, bool(slurm_opt_t *, const char *));
SAME(true,
     HAS_TYPE(gres_build_id, uint32_t(char *)) || HAS_TYPE(gres_build_id, uint32_t(const char *)));
SAME(true, HAS_TYPE(get_extra_conf_path, char *(char *)) ||
               HAS_TYPE(get_extra_conf_path, char *(const char *)));

#endif

/* ISO C wants something in every file. */
extern const int slurm_compat_is_checked;
