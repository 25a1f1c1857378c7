/* SPDX-License-Identifier: BSD-3-Clause */
#include "slurm/site_settings.h"

#include "node/gres_devices.h"
#include "node/gres_mode.h"
#include "slurm/compat.h"
#include "slurm/host_list.h"

int site_settings_read(struct settings *settings, sycldev_error *error)
{
    char *path = slurm_conf.plugstack != NULL ? slurm_xstrdup(slurm_conf.plugstack)
                                              : slurm_get_extra_conf_path("plugstack.conf");

    settings_init(settings);
    (void)settings_read(settings, path, NULL);
    SLURM_FREE(path);
    (void)site_settings_check(settings, NULL);
    return site_settings_check_counting(settings, error);
}

/* Empties the list if it is malformed, and returns whether it was good. */
static bool check_nodes(struct settings *settings, char *nodes, const char *key, const char *tail)
{
    sycldev_error mistake;

    if (nodes[0] == '\0')
        return true;
    struct hostlist *list = host_list_new(nodes, &mistake);

    if (list != NULL) {
        host_list_free(list);
        return true;
    }
    error_prefix(&mistake, "setting \"%s=%.*s%s\"", key, QUOTE_MAX, nodes, tail);
    (void)settings_note_mistake(settings, &mistake, NULL);
    nodes[0] = '\0';
    return false;
}

int site_settings_check(struct settings *settings, sycldev_error *error)
{
    if (!check_nodes(settings, settings->nodes, "nodes", ""))
        settings->doubts.nodes = true;
    for (size_t i = 0; i < settings->exclude_count; i++)
        if (!check_nodes(settings, settings->excludes[i].nodes, "exclude", "@..."))
            settings->excludes[i].applies = true;
    (void)excludes_check(settings, NULL);
    return settings_have_mistake(settings) ? error_set(error, "%s", settings->mistake.text) : 0;
}

int site_settings_check_counting(const struct settings *settings, sycldev_error *error)
{
    if (settings->doubts.gres || (settings->doubts.unit && !gres_mode(settings)->uses_gres_gpu))
        return error_set(error, "%s", settings->mistake.text);
    return 0;
}

/* site_settings_check has passed the list, so only memory can be lacking. Then yes is safer. */
static bool list_has_node(const char *nodes, const char *node)
{
    if (nodes[0] == '\0')
        return true;
    struct hostlist *list = host_list_new(nodes, NULL);
    const bool has_node = list == NULL || host_list_has(list, node);

    host_list_free(list);
    return has_node;
}

void site_settings_select_node(struct settings *settings, const char *node)
{
    settings->is_outside_pilot = !settings->doubts.nodes && !list_has_node(settings->nodes, node);
    for (size_t i = 0; i < settings->exclude_count; i++)
        settings->excludes[i].applies = list_has_node(settings->excludes[i].nodes, node);
}
