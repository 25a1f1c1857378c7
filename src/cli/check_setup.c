/* SPDX-License-Identifier: BSD-3-Clause */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <slurm/slurm.h>

#include "cli/check.h"
#include "config/slurm_conf.h"
#include "node/gres_mode.h"

static const char rebuild[] = "install the slurm-sycl that was built for this very Slurm release, "
                              "in a directory of PluginDir; then restart the daemons";

static const char *setting(const struct controller_config *config, const char *key)
{
    const char *value = controller_config_value(config, key);
    return value ? value : "";
}

static bool find_plugin(const char *directories, const char *file, char path[PATH_MAX])
{
    struct span rest = file[0] == '/' ? span_of("") : span_of(directories);

    for (struct span directory; span_next(&rest, ':', &directory);) {
        path[0] = '\0';
        if (text_append(path, PATH_MAX, "%.*s%s%s", SPAN_ARG(directory),
                        directory.length ? "/" : "", file) &&
            path[0] == '/' && access(path, F_OK) == 0)
            return true;
    }
    return false;
}

/* Loads it as Slurm does. Returns the release that it was built for, or 0. */
static uint32_t plugin_release(const char *path, sycldev_error *error)
{
    void *plugin = dlopen(path, RTLD_LAZY);
    const uint32_t *version = plugin ? dlsym(plugin, "plugin_version") : NULL;
    const uint32_t release = version ? *version : 0;

    if (!version)
        error_write(error, "%s", dlerror());
    if (plugin)
        dlclose(plugin);
    return release;
}

bool check_plugin_release(struct check_report *check_report, const char *directories,
                          const char *path, uint32_t built, enum severity severity)
{
    char stock[PATH_MAX];
    uint32_t installed = 0;

    /* A plugin that every client loads tells the release that is installed here. */
    if (find_plugin(directories, "hash_k12.so", stock))
        installed = plugin_release(stock, NULL);
    if (installed == 0)
        installed = SLURM_VERSION_NUMBER;
    if (built != installed)
        check_report_add(check_report, severity, rebuild,
                         "the plugin %s was built for Slurm %u.%02u.%u, but this is %u.%02u.%u",
                         path, SLURM_VERSION_MAJOR(built), SLURM_VERSION_MINOR(built),
                         SLURM_VERSION_MICRO(built), SLURM_VERSION_MAJOR(installed),
                         SLURM_VERSION_MINOR(installed), SLURM_VERSION_MICRO(installed));
    return built == installed;
}

static void check_plugin(struct check_report *check_report, const char *directories,
                         const char *file, enum severity severity)
{
    char path[PATH_MAX];
    sycldev_error error = {"it has no version"};

    if (!find_plugin(directories, file, path)) {
        check_report_add(check_report, severity, rebuild, "the plugin %s is missing%s%s", file,
                         file[0] == '/' ? "" : " from ", file[0] == '/' ? "" : directories);
        return;
    }

    const uint32_t built = plugin_release(path, &error);
    if (!built)
        check_report_add(check_report, severity, rebuild, "the plugin %s cannot be loaded: %s",
                         basename(path), error.text);
    else
        check_plugin_release(check_report, directories, path, built, severity);
}

static void check_plugins(struct check_report *check_report, const struct controller_config *config)
{
    static const struct {
        const char *key, *type, *file;
        enum severity severity;
    } plugins[] = {
        {"GresTypes", "gres/sycl", "gres_sycl.so", SEVERITY_FAULT},
        {"JobSubmitPlugins", "job_submit/sycl", "job_submit_sycl.so", SEVERITY_SETUP},
        {"CliFilterPlugins", "cli_filter/sycl", "cli_filter_sycl.so", SEVERITY_SETUP},
    };
    const char *directories = setting(config, "PluginDir");
    const char *spank = check_report->settings->spank_plugin;

    for (size_t i = 0; i < COUNT_OF(plugins); i++) {
        const char *names = setting(config, plugins[i].key);
        if (list_has_nocase(names, span_of("sycl")) ||
            list_has_nocase(names, span_of(plugins[i].type)))
            check_plugin(check_report, directories, plugins[i].file, plugins[i].severity);
        else
            check_report_add(check_report, SEVERITY_SETUP, "add it, and restart the daemons",
                             "%s in slurm.conf lacks sycl", plugins[i].key);
    }
    if (spank[0])
        check_plugin(check_report, directories, spank, SEVERITY_FAULT);
    else
        check_report_add(check_report, SEVERITY_SETUP,
                         "add 'required spank_sycl.so' to it, on compute and login nodes",
                         "plugstack.conf has no line for spank_sycl.so");
}

static void check_accounting(struct check_report *check_report,
                             const struct controller_config *config)
{
    static const char remedy[] = "add it in slurm.conf, and restart slurmctld";
    const char *tracked = setting(config, "AccountingStorageTRES");
    struct span rest = span_of(check_report->line->gres);

    if (!rest.length || !strstr(setting(config, "AccountingStorageType"), "slurmdbd"))
        return;
    if (!list_has_nocase(tracked, span_of("gres/sycl")))
        check_report_add(
            check_report, SEVERITY_SETUP, remedy,
            "AccountingStorageTRES lacks gres/sycl, so sacct and limits do not see the units");
    for (struct span item; check_report->settings->always_typed && span_next(&rest, ',', &item);) {
        char tres[TEXT_MAX] = "";
        text_append(tres, sizeof(tres), "gres/%.*s", SPAN_ARG(item));

        char *count = strrchr(tres, ':');
        if (count)
            *count = '\0';
        if (!list_has_nocase(tracked, span_of(tres)))
            check_report_add(check_report, SEVERITY_SETUP, remedy,
                             "AccountingStorageTRES lacks %s, so no limit on that type can hold",
                             tres);
    }
}

static int find_cloud_node(struct span line, void *found, sycldev_error *error)
{
    struct span value;

    (void)error;
    if (conf_value(line, "NodeName", &value) && conf_value(line, "State", &value))
        *(bool *)found |= span_equals_nocase(value, "cloud");
    return 0;
}

static int find_sycl_file(struct span line, void *found, sycldev_error *error)
{
    struct span value;

    (void)error;
    if (conf_value(line, "File", &value) && conf_value(line, "Name", &value))
        *(bool *)found |= span_equals_nocase(value, "sycl");
    return 0;
}

static void check_cloud(struct check_report *check_report)
{
    bool has_cloud = false, has_file = false;
    char path[PATH_MAX];

    if (conf_visit(slurm_conf_path(), find_cloud_node, &has_cloud, NULL) < 0 || !has_cloud)
        return;
    /* Until a slurmd has registered, only gres.conf can tell the controller that units have files.
     */
    if (gres_mode(check_report->settings)->defines_gres &&
        slurm_conf_sibling("gres.conf", path, NULL) == 0 &&
        conf_visit(path, find_sycl_file, &has_file, NULL) == 0 && !has_file)
        check_report_add(
            check_report, SEVERITY_SETUP,
            "add 'Name=sycl File=/dev/null' to gres.conf, and restart slurmctld",
            "Slurm grants a cloud node's units without saying which, so its jobs fail");
}

void check_setup(struct check_report *check_report, const struct controller_config *config)
{
    check_plugins(check_report, config);
    check_accounting(check_report, config);
    check_cloud(check_report);
}
