/* SPDX-License-Identifier: BSD-3-Clause */
#include "slurm/select_wrapper.h"

#include <dlfcn.h>
#include <string.h>

#include "inventory/inventory.h"
#include "slurm/compat.h"

/* Slurm passes over a wrapper that is missing, or built for another release, and says little. */
enum wrapper_status select_wrapper_status(struct node_records **records, sycldev_error *error)
{
    const char *slash = strchr(slurm_conf.select_type, '/');
    char soname[TEXT_MAX] = "";
    __typeof__(select_sycl_fault) *get_fault = NULL;
    __typeof__(select_sycl_node_records) *get_records = NULL;

    text_append(soname, sizeof(soname), SELECT_WRAPPER_SONAME,
                slash != NULL ? slash + 1 : slurm_conf.select_type);
    void *wrapper = dlopen(soname, RTLD_LAZY | RTLD_NOLOAD);

    if (wrapper != NULL) {
        *(void **)&get_fault = dlsym(wrapper, "select_sycl_fault");
        *(void **)&get_records = dlsym(wrapper, "select_sycl_node_records");
        dlclose(wrapper); /* Slurm still holds it */
    }
    if (get_fault != NULL && get_fault() != NULL) {
        error_write(error, "%s", get_fault());
        return WRAPPER_FAULTY;
    }
    if (get_fault != NULL) {
        struct node_records *own = get_records != NULL ? get_records(SELECT_WRAPPER_BUILD) : NULL;

        if (own == NULL) {
            error_write(error, "the select wrapper and job_submit come from different builds: an "
                               "admin must restart slurmctld");
            return WRAPPER_FAULTY;
        }
        *records = own;
        return WRAPPER_WORKS;
    }
    if (strstr(slurm_conf.plugindir, WRAPPER_DIR) != NULL)
        error_write(error,
                    "the select wrapper is not loaded: an admin must put %s first in PluginDir, "
                    "with the build for this Slurm, and restart slurmctld",
                    WRAPPER_DIR);
    else
        error_write(error,
                    "this job needs the select wrapper: an admin must set PluginDir=%s:%s in "
                    "slurm.conf, and restart slurmctld",
                    WRAPPER_DIR, slurm_conf.plugindir);
    return WRAPPER_MISSING;
}
