/* SPDX-License-Identifier: BSD-3-Clause */
/* Whether Slurm will load each of our plugins, the select wrapper among them. */
#include <dlfcn.h>
#include <string.h>
#include <unistd.h>

#include "cli/check.h"
#include "cli/classes.h"
#include "cli/elf_symbol.h"
#include "config.h"

enum {
    REMEDY_MAX = 1024
};

static const char rebuild[] = "install the slurm-sycl that was built for exactly this Slurm "
                              "release in a directory of PluginDir, and restart the daemons";
static const char wrapper_name_start[] = PACKAGE_NAME " ";

/* Returns whether the file is in one of the directories "a:b", or at its absolute path. */
static bool find_plugin(const char *directories, const char *file, char path[PATH_MAX])
{
    struct span rest = span_of(directories);

    if (file[0] == '/')
        return span_copy(path, PATH_MAX, span_of(file)) && access(path, F_OK) == 0;
    for (struct span directory; span_next(&rest, ':', &directory);) {
        path[0] = '\0';
        if (text_append(path, PATH_MAX, "%.*s/%s", SPAN_ARG(directory), file) &&
            access(path, F_OK) == 0)
            return true;
    }
    return false;
}

/* Returns whether the plugin was built for the Slurm that is installed here. */
static bool check_release(struct check_report *report, const char *directories, const char *path,
                          enum severity severity)
{
    uint32_t built = 0, installed = SLURM_VERSION_NUMBER;
    char stock[PATH_MAX];

    elf_symbol_read(path, "plugin_version", &built, sizeof(built));
    /* Every host has this plugin of Slurm's. */
    if (find_plugin(directories, "hash_k12.so", stock))
        elf_symbol_read(stock, "plugin_version", &installed, sizeof(installed));
    if (built != installed)
        check_report_add(report, severity, rebuild,
                         "the plugin %s was built for Slurm %u.%02u.%u, but this is %u.%02u.%u",
                         path, SLURM_VERSION_MAJOR(built), SLURM_VERSION_MINOR(built),
                         SLURM_VERSION_MICRO(built), SLURM_VERSION_MAJOR(installed),
                         SLURM_VERSION_MINOR(installed), SLURM_VERSION_MICRO(installed));
    return built == installed;
}

static void check_file(struct check_report *report, const char *directories, const char *file,
                       enum severity severity)
{
    char path[PATH_MAX];

    if (!find_plugin(directories, file, path)) {
        check_report_add(report, severity, rebuild, "the plugin %s is missing%s%s", file,
                         file[0] == '/' ? "" : " from ", file[0] == '/' ? "" : directories);
        return;
    }
    void *plugin = dlopen(path, RTLD_LAZY);

    if (plugin == NULL || dlsym(plugin, "plugin_version") == NULL)
        check_report_add(report, severity, rebuild, "the plugin %s cannot be loaded: %s",
                         basename(path), text_or_empty(dlerror()));
    else
        check_release(report, directories, path, severity);
    if (plugin != NULL)
        dlclose(plugin);
}

/* What PluginDir holds for the cluster's SelectType. */
struct select_files {
    char file[TEXT_MAX];           /* "select_cons_tres.so" */
    char wrapper[PATH_MAX];        /* the first of ours, or empty */
    char name[TEXT_MAX];           /* its plugin_name */
    struct span wrapper_directory; /* where it is, or else belongs; empty if PluginDir has none */
    bool is_first;                 /* whether that comes before Slurm's own file */
};

/* The file is read and not loaded, since Slurm's own, to which it links, may need slurmctld. */
static bool is_wrapper(const char *path, char name[TEXT_MAX])
{
    memset(name, 0, TEXT_MAX);
    return elf_symbol_read(path, "plugin_name", name, TEXT_MAX - 1) &&
           strncmp(name, wrapper_name_start, strlen(wrapper_name_start)) == 0;
}

static void find_select_files(struct select_files *files, const slurm_conf_t *config)
{
    struct span rest = span_of(config->plugindir);
    bool passed_stock = false;

    text_append(files->file, sizeof(files->file), "select_%s.so", basename(config->select_type));
    for (struct span directory; span_next(&rest, ':', &directory);) {
        char path[PATH_MAX];

        span_copy(path, sizeof(path), directory);
        const bool has_our_name = strcmp(basename(path), basename(WRAPPER_DIR)) == 0;

        text_append(path, sizeof(path), "/%s", files->file);
        const bool has_wrapper = is_wrapper(path, files->name);

        if (has_wrapper || (has_our_name && files->wrapper_directory.length == 0)) {
            files->wrapper_directory = directory;
            files->is_first = !passed_stock;
        }
        if (has_wrapper) {
            TEXT_COPY(files->wrapper, path);
            return;
        }
        passed_stock = passed_stock || access(path, F_OK) == 0;
    }
}

static void check_wrapper_versions(struct check_report *report, const struct select_files *files,
                                   const char *directories)
{
    const char *version = files->name + strlen(wrapper_name_start);
    const struct span built_by = span_cut(span_of(version), strcspn(version, " "));

    if (check_release(report, directories, files->wrapper, SEVERITY_SETUP) &&
        !span_equals_nocase(built_by, PACKAGE_VERSION))
        check_report_add(
            report, SEVERITY_SETUP, "install one version of slurm-sycl, and restart slurmctld",
            "the plugin %s is from slurm-sycl %.*s, but this command is from " PACKAGE_VERSION,
            files->wrapper, SPAN_ARG(built_by));
}

static bool is_controller(const slurm_conf_t *config)
{
    char host[HOST_NAME_MAX + 1] = "";

    gethostname(host, sizeof(host) - 1);
    host[strcspn(host, ".")] = '\0';
    for (uint32_t i = 0; i < config->control_cnt; i++) {
        const char *name = text_or_empty(config->control_machine[i]);

        if (span_equals_nocase(span_cut(span_of(name), strcspn(name, ".")), host))
            return true;
    }
    return false;
}

/* With one class, every unit or none meets a request, and Slurm needs no help to choose. */
static bool has_several_classes(const struct cluster_state *cluster)
{
    struct sycldev_request *any = cli_need(request_parse("", REQUEST_FOR_JOB, NULL));
    struct class_totals totals;
    size_t classes = 0;

    classes_sum(&totals, cluster, &(struct device_need){.request = any});
    for (size_t i = 0; i < totals.count; i++)
        if (!device_class_is_host(&totals.totals[i].class))
            classes++;
    class_totals_fini(&totals);
    sycldev_request_free(any);
    return classes > 1;
}

static void write_wrapper_remedy(char remedy[REMEDY_MAX], const struct select_files *files,
                                 const char *directories)
{
    const struct span ours =
        files->wrapper_directory.length > 0 ? files->wrapper_directory : span_of(WRAPPER_DIR);
    struct span rest = span_of(directories);

    if (files->is_first) {
        text_append(remedy, REMEDY_MAX, "install it in %.*s, and restart slurmctld",
                    SPAN_ARG(ours));
        return;
    }
    text_append(remedy, REMEDY_MAX,
                "put this line in slurm.conf, and restart slurmctld: PluginDir=%.*s",
                SPAN_ARG(ours));
    for (struct span directory; span_next(&rest, ':', &directory);)
        if (directory.start != ours.start)
            text_append(remedy, REMEDY_MAX, ":%.*s", SPAN_ARG(directory));
}

static void check_wrapper(struct check_report *report, const slurm_conf_t *config,
                          const struct cluster_state *cluster)
{
    struct select_files files = {0};
    char remedy[REMEDY_MAX] = "";

    find_select_files(&files, config);
    if (files.wrapper[0] != '\0')
        check_wrapper_versions(report, &files, config->plugindir);
    /* Only a controller needs the file. */
    if (files.is_first && (files.wrapper[0] != '\0' || !is_controller(config)))
        return;

    write_wrapper_remedy(remedy, &files, config->plugindir);
    if (files.wrapper_directory.length > 0 && !files.is_first)
        check_report_add(
            report, SEVERITY_SETUP, remedy,
            "%.*s comes after Slurm's own %s in PluginDir, so the wrapper is not loaded",
            SPAN_ARG(files.wrapper_directory), files.file);
    else if (report->settings->always_typed || (cluster != NULL && has_several_classes(cluster)))
        check_report_add(
            report, SEVERITY_SETUP, remedy,
            "PluginDir has no wrapper for %s, so Slurm cannot choose among different devices",
            config->select_type);
}

void check_spank_plugin(struct check_report *report, const char *directories)
{
    const char *spank = report->settings->spank_plugin;

    if (spank[0] == '\0')
        check_report_add(report, SEVERITY_SETUP,
                         "add 'required spank_sycl.so' to it, on compute and login nodes",
                         "plugstack.conf has no line for spank_sycl.so");
    else if (directories != NULL || spank[0] == '/')
        check_file(report, directories, spank, SEVERITY_FAULT);
}

void check_plugins(struct check_report *report, const slurm_conf_t *config,
                   const struct cluster_state *cluster)
{
    const struct {
        const char *key, *list, *type, *file;
        enum severity severity;
    } plugins[] = {
        {"GresTypes", config->gres_plugins, "gres/sycl", "gres_sycl.so", SEVERITY_FAULT},
        {"JobSubmitPlugins", config->job_submit_plugins, "job_submit/sycl", "job_submit_sycl.so",
         SEVERITY_SETUP},
        {"CliFilterPlugins", config->cli_filter_plugins, "cli_filter/sycl", "cli_filter_sycl.so",
         SEVERITY_SETUP},
    };

    for (size_t i = 0; i < COUNT_OF(plugins); i++) {
        if (list_has_nocase(plugins[i].list, span_of("sycl")) ||
            list_has_nocase(plugins[i].list, span_of(plugins[i].type)))
            check_file(report, config->plugindir, plugins[i].file, plugins[i].severity);
        else
            check_report_add(report, SEVERITY_SETUP, "add it, and restart the daemons",
                             "%s in slurm.conf does not include sycl", plugins[i].key);
    }
    check_spank_plugin(report, config->plugindir);
    check_wrapper(report, config, cluster);
}
