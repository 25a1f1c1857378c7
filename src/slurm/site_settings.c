/* SPDX-License-Identifier: BSD-3-Clause */
#include "slurm/site_settings.h"

#include "node/gres_devices.h"
#include "slurm/compat.h"
#include "slurm/host_list.h"

int site_settings_read(struct settings *settings, sycldev_error *error)
{
    char *path = slurm_conf.plugstack != NULL ? slurm_xstrdup(slurm_conf.plugstack)
                                              : slurm_get_extra_conf_path("plugstack.conf");

    settings_init(settings);
    const int result = settings_read(settings, path, error);
    SLURM_FREE(path);
    return result < 0 ? -1 : site_settings_check(settings, error);
}

int site_settings_check(const struct settings *settings, sycldev_error *error)
{
    for (size_t i = 0; i < settings->exclude_count; i++) {
        const char *nodes = settings->excludes[i].nodes;
        struct hostlist *list = host_list_new(nodes, error);

        if (list == NULL) {
            error_prefix(error, "setting \"exclude=%.*s@...\"", QUOTE_MAX, nodes);
            return -1;
        }
        host_list_free(list);
    }
    return excludes_check(settings, error);
}

void site_settings_select_node(struct settings *settings, const char *node)
{
    for (size_t i = 0; i < settings->exclude_count; i++) {
        struct exclude *exclude = &settings->excludes[i];

        if (exclude->nodes[0] == '\0')
            continue;
        struct hostlist *list = host_list_new(exclude->nodes, NULL);

        /* site_settings_check has passed the list, so only memory can be lacking. Play safe. */
        exclude->applies = list == NULL || host_list_has(list, node);
        host_list_free(list);
    }
}
