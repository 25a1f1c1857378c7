/* SPDX-License-Identifier: BSD-3-Clause */
#include "slurm/site_settings.h"

#include "node/gres_devices.h"
#include "slurm/compat.h"

int site_settings_read(struct settings *settings, sycldev_error *error)
{
    char *path = slurm_conf.plugstack != NULL ? slurm_xstrdup(slurm_conf.plugstack)
                                              : slurm_get_extra_conf_path("plugstack.conf");

    settings_init(settings);
    const int result = settings_read(settings, path, error);
    SLURM_FREE(path);
    return result < 0 ? -1 : excludes_check(settings, error);
}
