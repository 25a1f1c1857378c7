/* SPDX-License-Identifier: BSD-3-Clause */
#include "slurm/gres_plugins.h"

#include <dlfcn.h>
#include <string.h>

#include "slurm/compat.h"

/* Whether Slurm has loaded the plugin. Then *address is that of the symbol, or NULL. */
static bool find_symbol(const char *file, const char *name, void **address)
{
    void *plugin = dlopen(file, RTLD_LAZY | RTLD_NOLOAD);

    if (plugin == NULL)
        return false;
    *address = dlsym(plugin, name);
    dlclose(plugin); /* Slurm still holds it */
    return true;
}

struct node_state *gres_plugins_find_state(sycldev_error *error)
{
    struct node_state *(*get_state)(void) = NULL;

    if (!find_symbol("gres_sycl.so", "gres_sycl_get_state", (void **)&get_state)) {
        error_write(error, "gres_sycl is not loaded: GresTypes must name sycl, and the plugin "
                           "must be built for this very version of Slurm");
        return NULL;
    }
    struct node_state *state = get_state != NULL ? get_state() : NULL;
    if (state == NULL || strcmp(state->stamp, NODE_STAMP) != 0 || state->size != sizeof(*state)) {
        error_write(error, "gres_sycl and spank_sycl come from different builds");
        return NULL;
    }
    return state;
}

static int is_added(void *item, void *launch)
{
    const gres_device_t *device = item;

    return device->path != NULL && step_launch_added_file(launch, device->path);
}

/*
 * task/cgroup denies a step each file that some gres plugin lists and that Slurm did not allocate
 * to the step (gres_g_get_devices, 22.05 to 26.05). A file that none lists gets no rule. Shards and
 * mps list the GPUs' files once more. The lists are this slurmstepd's own.
 */
void gres_plugins_allow_added(const struct step_launch *launch)
{
    static const char *const plugins[] = {"gres_sycl.so", "gres_gpu.so", "gres_shard.so",
                                          "gres_mps.so"};

    if (gres_bitmap_count(&launch->allocation.added) == 0)
        return;
    for (size_t i = 0; i < COUNT_OF(plugins); i++) {
        slurm_list (*get_devices)(void) = NULL;

        if (!find_symbol(plugins[i], "gres_p_get_devices", (void **)&get_devices) ||
            get_devices == NULL)
            continue;
        slurm_list devices = get_devices();
        if (devices != NULL)
            slurm_list_delete_all(devices, is_added, (void *)launch);
    }
}
