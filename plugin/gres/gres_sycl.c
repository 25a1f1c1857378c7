/* SPDX-License-Identifier: BSD-3-Clause */
/* gres/sycl: reports the node's units to slurmd, and hands the inventory to slurmstepd. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>

#include "inventory/pack.h"
#include "node/gres_mode.h"
#include "node/node_config_load.h"
#include "set_env.h"
#include "slurm/site_settings.h"
#include "slurm_os.h"
#include "slurmd_conf.h"
#include "usage/frequency_watcher.h"
#include "wrapper_setup.h"

PLUGIN_IDENTITY("SYCL devices", "gres/sycl");

/* Slurm calls one entry point at a time, under its own lock. */
static struct node_state state;
static slurm_list devices;
static slurm_list conf_list_being_loaded;

int init(void)
{
    TEXT_COPY(state.stamp, NODE_STAMP);
    state.size = sizeof(state);
    return SLURM_SUCCESS;
}

int fini(void)
{
    frequency_watcher_stop();
    if (devices != NULL)
        slurm_list_destroy(devices);
    devices = NULL;
    node_config_fini(&state);
    SLURM_FREE(state.user_selector);
    SLURM_FREE(state.user_hierarchy);
    state = (struct node_state){0};
    return SLURM_SUCCESS;
}

struct node_state *gres_sycl_get_state(void)
{
    return &state;
}

static void log_info(const char *message)
{
    slurm_info("gres/sycl: %s", message);
}

static void log_error(const char *message)
{
    slurm_error("gres/sycl: %s", message);
}

/* A call is bound lazily and an address is not, and sycl-gres check loads us without this symbol.
 */
static bool constrains_devices(void)
{
    return gres_use_local_device_index();
}

static void load_node(const struct slurmd *slurmd)
{
    struct settings settings;

    (void)site_settings_read(&settings, NULL);
    site_settings_select_node(&settings, slurmd->node_name);
    node_config_load(&state, &settings, slurmd);
}

static void finish_node(const struct slurmd *slurmd)
{
    sycldev_error error;

    node_config_finish(&state, slurmd);
    if (slurm_os_set_report(&state, slurmd->gres_conf, &error) < 0)
        log_error(error.text);
}

static void with_slurmd(slurm_list gres_conf_list, void (*stage)(const struct slurmd *slurmd))
{
    static bool has_loaded;
    char *spool = slurm_conf_expand_slurmd_path(slurm_conf.slurmd_spooldir, slurmd_conf->node_name,
                                                slurmd_conf->hostname);
    struct gres_conf gres_conf = {0};
    const struct slurmd slurmd = {
        .node_name = slurmd_conf->node_name,
        .spool_directory = spool,
        .is_starting = !has_loaded && getenv("SLURMD_RECONF") == NULL,
        .has_wrapper = wrapper_is_set_up(),
        .gres_conf = &gres_conf,
        .constrains_devices = constrains_devices,
        .log_info = log_info,
        .log_error = log_error,
    };
    sycldev_error error;

    has_loaded = true;
    if (slurmd_conf_read(gres_conf_list, &gres_conf, &error) == 0) {
        stage(&slurmd);
    } else {
        node_config_fail(&state, &slurmd, &error);
        finish_node(&slurmd);
    }
    TEXT_COPY(state.config.spool, spool);
    gres_conf_fini(&gres_conf);
    SLURM_FREE(spool);
}

/* Never an error, which would stop slurmd. */
int gres_p_node_config_load(slurm_list gres_conf_list, node_config_load_t *load)
{
    if (!load->in_slurmd || &slurmd_conf == NULL) {
        slurmd_conf_add_dummy_files(gres_conf_list);
        return SLURM_SUCCESS;
    }
    with_slurmd(gres_conf_list, load_node);
    slurmd_conf_report(gres_conf_list, &state, load->cpu_cnt);
    conf_list_being_loaded = gres_conf_list;
    return SLURM_SUCCESS;
}

void gres_p_send_stepd(buf_t *buffer)
{
    void *inventory = NULL;
    size_t size = 0;

    /* gres/gpu detects and sorts its GPUs in its own gres_p_node_config_load, perhaps after ours.
     */
    if (conf_list_being_loaded != NULL)
        with_slurmd(conf_list_being_loaded, finish_node);
    conf_list_being_loaded = NULL;
    if (state.inventory != NULL && node_has_intel_units(&state))
        frequency_watcher_start(state.config.spool, log_error);

    if (state.inventory != NULL)
        inventory = inventory_pack(state.inventory, &size, &state.config.fault);
    slurm_packmem(&state.config, sizeof(state.config), buffer);
    slurm_packmem(inventory, inventory != NULL ? (uint32_t)size : 0, buffer);
    free(inventory);
}

void gres_p_recv_stepd(buf_t *buffer)
{
    char *config = NULL;
    char *inventory = NULL;
    uint32_t config_size = 0;
    uint32_t inventory_size = 0;

    /* Every build sends these two blocks, so that the next plugin finds its own. */
    if (slurm_unpackmem_ptr(&config, &config_size, buffer) != SLURM_SUCCESS ||
        slurm_unpackmem_ptr(&inventory, &inventory_size, buffer) != SLURM_SUCCESS ||
        config_size != sizeof(state.config) ||
        memcmp(config, NODE_STAMP, sizeof(NODE_STAMP)) != 0) {
        error_write(&state.config.fault, "slurmd runs another build of gres_sycl; restart it");
        return;
    }
    memcpy(&state.config, config, sizeof(state.config));
    if (!node_has_fault(&state))
        state.inventory = inventory_unpack(inventory, inventory_size, &state.config.fault);
}

/*
 * After a fault the list has only the lost units that keep their indices: rules by wrong indices
 * would take files from running jobs.
 */
slurm_list gres_p_get_devices(void)
{
    if (devices != NULL)
        return devices;
    devices = slurm_list_create(slurm_destroy_gres_device);
    if (!gres_mode_for(state.config.gres)->defines_gres)
        return devices;

    for (size_t index = 0; index < state.config.gres_devices.unit_count; index++) {
        const size_t card = state.config.gres_devices.units[index].card;
        const bool is_lost = card == CARD_LOST;
        const dev_t number = is_lost ? state.config.lost_files[index] : state.config.files[card];

        if (number == 0 || (!is_lost && node_has_fault(&state)))
            continue;
        gres_device_t *device = SLURM_ALLOCATE(sizeof(*device));
        *device = (gres_device_t){
            .index = (int)index,
            .dev_desc = {major(number), minor(number), DEV_TYPE_CHAR},
            .dev_num = (int)index,
            .path = slurm_xstrdup(is_lost ? "lost" : state.inventory->cards[card].file),
        };
        slurm_list_append(devices, device);
    }
    return devices;
}

static struct gres_bitmap read_bitstr(bitstr_t *bits)
{
    const int64_t size = bits != NULL ? slurm_bit_size(bits) : 0;
    struct gres_bitmap bitmap = {0};

    for (int64_t index = 0; index < size && index < UNITS_MAX; index++)
        bitmap.set[index] = slurm_bit_test(bits, index);
    return bitmap;
}

static void set_env(bool is_job, char ***environment, bitstr_t *gres_bit_alloc, uint64_t gres_cnt)
{
    state.is_job = is_job;
    state.gres_bit_alloc = read_bitstr(gres_bit_alloc);
    state.gres_cnt = (size_t)gres_cnt;
    set_env_restore_user(&state, environment);
    set_env_count_gpus(&state, environment);
    set_env_show_allocation(&state, environment);
}

void gres_p_job_set_env(char ***environment, bitstr_t *gres_bit_alloc, uint64_t gres_cnt,
                        unsigned flags)
{
    (void)flags;
    set_env(true, environment, gres_bit_alloc, gres_cnt);
}

void gres_p_step_set_env(char ***environment, bitstr_t *gres_bit_alloc, uint64_t gres_cnt,
                         unsigned flags)
{
    (void)flags;
    set_env(false, environment, gres_bit_alloc, gres_cnt);
}

void gres_p_task_set_env(char ***environment, bitstr_t *gres_bit_alloc, uint64_t gres_cnt,
                         bitstr_t *usable_gres, unsigned flags)
{
    (void)gres_cnt;
    state.task_hook_ran = true;
    if (gres_bit_alloc == NULL || usable_gres == NULL)
        return;
    state.task_is_bound = true;
    state.task_is_verbose = (flags & GRES_INTERNAL_FLAG_VERBOSE) != 0;
    state.usable_gres.bitmap = read_bitstr(usable_gres);
    state.usable_gres.is_local = gres_use_local_device_index();

    /* Under allow-task-sharing (from 23.11), _get_usable_gres numbers the step's units from 0. */
    const struct gres_bitmap renumbered = read_bitstr(gres_bit_alloc);
    if (!state.usable_gres.is_local &&
        memcmp(&renumbered, &state.gres_bit_alloc, sizeof(renumbered)) != 0)
        gres_bitmap_to_global(&state.usable_gres.bitmap, &state.gres_bit_alloc);
    set_env_show_allocation(&state, environment);
}

/* spank_sycl sets the clocks, since Slurm does not call this under gres=gpu. */
void gres_p_step_hardware_init(bitstr_t *gres_bit_alloc, char *frequencies)
{
    (void)gres_bit_alloc;
    if (frequencies != NULL && !state.spank_is_loaded)
        log_error("--gpu-freq and GpuFreqDef have no effect without spank_sycl in plugstack.conf");
}

/* Slurm refuses a plugin that lacks any of the remaining hooks. */

void gres_p_step_hardware_fini(void)
{
}

void *gres_p_prep_build_env(void *job_state)
{
    (void)job_state;
    return NULL;
}

void gres_p_prep_set_env(char ***environment, void *prepared, int node_index)
{
    (void)environment;
    (void)prepared;
    (void)node_index;
}

#if SLURM_HAS_GRES_INFO_HOOKS
int gres_p_get_job_info(void *job_state, uint32_t node_index, int kind, void *data)
{
    (void)job_state;
    (void)node_index;
    (void)kind;
    (void)data;
    return EINVAL;
}

int gres_p_get_step_info(void *step_state, uint32_t node_index, int kind, void *data)
{
    return gres_p_get_job_info(step_state, node_index, kind, data);
}
#endif
