/* SPDX-License-Identifier: BSD-3-Clause */
/* Checks PluginDir, and the select wrapper in it. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/check.h"
#include "cli/class_table.h"
#include "cli/elf_symbol.h"
#include "config.h"
#include "config/slurm_conf.h"

static const char name_start[] = PACKAGE_NAME " ";

static int find_plugin_dir(struct span line, void *directories, sycldev_error *error)
{
    struct span value;

    (void)error;
    if (conf_value(line, "PluginDir", &value))
        span_copy(directories, PATH_MAX, value);
    return 0;
}

bool check_plugin_dir(struct check_report *check_report)
{
    char directories[PATH_MAX] = "", path[PATH_MAX];
    const size_t before = check_report->count;
    struct span directory;
    struct stat status;

    if (conf_visit(slurm_conf_path(), find_plugin_dir, directories, NULL) < 0)
        return true;
    for (struct span rest = span_of(directories); span_next(&rest, ':', &directory);) {
        span_copy(path, sizeof(path), directory);
        if (path[0] != '\0' && (stat(path, &status) != 0 || !S_ISDIR(status.st_mode)))
            check_report_add(
                check_report, SEVERITY_FAULT,
                "install slurm-sycl here or create the directory: every host needs it",
                "PluginDir names %s, which this host lacks, so no Slurm program starts here", path);
    }
    return check_report->count == before;
}

/* What PluginDir holds for the cluster's SelectType. */
struct select_files {
    const char *directories;
    char file[TEXT_MAX];           /* "select_cons_tres.so" */
    char wrapper[PATH_MAX];        /* the first of ours, or empty */
    char name[TEXT_MAX];           /* its plugin_name */
    struct span wrapper_directory; /* where it is, or else belongs */
    bool is_first;                 /* whether that comes before Slurm's own file */
};

/* It is read and not loaded, since Slurm's own file, to which it links, may need slurmctld. */
static bool read_wrapper_name(const char *path, char name[TEXT_MAX])
{
    memset(name, 0, TEXT_MAX);
    return elf_symbol_read(path, "plugin_name", name, TEXT_MAX - 1) &&
           strncmp(name, name_start, strlen(name_start)) == 0;
}

static void find_select_files(struct select_files *files)
{
    bool passed_stock = false;
    struct span directory;

    for (struct span rest = span_of(files->directories); span_next(&rest, ':', &directory);) {
        char path[PATH_MAX] = "";

        text_append(path, sizeof(path), "%.*s", SPAN_ARG(directory));
        if (files->wrapper_directory.length == 0 &&
            strcmp(basename(path), basename(WRAPPER_DIR)) == 0) {
            files->wrapper_directory = directory;
            files->is_first = !passed_stock;
        }
        text_append(path, sizeof(path), "/%s", files->file);
        if (read_wrapper_name(path, files->name)) {
            TEXT_COPY(files->wrapper, path);
            files->wrapper_directory = directory;
            files->is_first = !passed_stock;
            return;
        }
        passed_stock = passed_stock || access(path, F_OK) == 0;
    }
}

static void check_versions(struct check_report *check_report, const struct select_files *files)
{
    const char *version = files->name + strlen(name_start);
    const struct span built_by = span_cut(span_of(version), strcspn(version, " "));
    uint32_t release = 0;

    elf_symbol_read(files->wrapper, "plugin_version", &release, sizeof(release));
    if (check_plugin_release(check_report, files->directories, files->wrapper, release,
                             SEVERITY_SETUP) &&
        !span_equals_nocase(built_by, PACKAGE_VERSION))
        check_report_add(
            check_report, SEVERITY_SETUP,
            "install all of slurm-sycl in one version; then restart slurmctld",
            "the plugin %s is of slurm-sycl %.*s, but this command is of " PACKAGE_VERSION,
            files->wrapper, SPAN_ARG(built_by));
}

static bool is_controller(const struct controller_config *config)
{
    char host[HOST_NAME_MAX + 1] = "";

    gethostname(host, sizeof(host) - 1);
    host[strcspn(host, ".")] = '\0';
    for (unsigned number = 0;; number++) {
        char key[WORD_MAX] = "";

        text_append(key, sizeof(key), "SlurmctldHost[%u]", number);
        const char *value = controller_config_value(config, key);

        if (value == NULL)
            return false;
        if (span_equals_nocase(span_cut(span_of(value), strcspn(value, ".(")), host))
            return true;
    }
}

/* If so, any request is met by every unit or by none, and Slurm needs no help to choose. */
static bool units_are_alike(const struct settings *settings)
{
    struct sycldev_request *request = cli_need(request_parse("", REQUEST_FOR_JOB, NULL));
    struct cluster cluster;
    size_t classes = 0;

    if (cluster_load(&cluster, settings, NULL) == 0) {
        struct class_table all =
            class_table_sum(&cluster, &(struct device_need){.request = request});

        for (size_t i = 0; i < all.list.count; i++)
            classes += !device_class_is_host(&all.list.totals[i].class);
        class_totals_fini(&all.list);
    }
    cluster_fini(&cluster);
    sycldev_request_free(request);
    return classes <= 1;
}

static void write_remedy(char remedy[REMEDY_MAX], const struct select_files *files)
{
    const struct span first =
        files->wrapper_directory.length > 0 ? files->wrapper_directory : span_of(WRAPPER_DIR);
    struct span directory;

    text_append(remedy, REMEDY_MAX,
                "put this line in slurm.conf, and restart slurmctld: PluginDir=%.*s",
                SPAN_ARG(first));
    for (struct span rest = span_of(files->directories); span_next(&rest, ':', &directory);)
        if (directory.start != files->wrapper_directory.start)
            text_append(remedy, REMEDY_MAX, ":%.*s", SPAN_ARG(directory));
}

void check_wrapper(struct check_report *check_report, const struct controller_config *config)
{
    const char *type = controller_config_value(config, "SelectType");
    struct select_files files = {.directories = controller_config_value(config, "PluginDir")};
    char remedy[REMEDY_MAX] = "";

    if (type == NULL || files.directories == NULL)
        return;
    text_append(files.file, sizeof(files.file), "select_%s.so", basename(type));
    find_select_files(&files);
    if (files.wrapper[0] != '\0')
        check_versions(check_report, &files);
    if (files.is_first && (files.wrapper[0] != '\0' || !is_controller(config)))
        return;
    if (files.wrapper_directory.length > 0 && !files.is_first) {
        write_remedy(remedy, &files);
        check_report_add(
            check_report, SEVERITY_SETUP, remedy,
            "%.*s comes after Slurm's own %s in PluginDir, so the wrapper is not loaded",
            SPAN_ARG(files.wrapper_directory), files.file);
        return;
    }
    /* A health check on every node must not read all of the cluster's nodes each time. */
    if (!check_report->settings->always_typed &&
        (check_report->is_health_check || units_are_alike(check_report->settings)))
        return;
    if (files.is_first)
        text_append(remedy, sizeof(remedy), "install it in %.*s, and restart slurmctld",
                    SPAN_ARG(files.wrapper_directory));
    else
        write_remedy(remedy, &files);
    check_report_add(check_report, SEVERITY_SETUP, remedy,
                     "PluginDir has no wrapper for %s, so Slurm cannot choose among unlike devices",
                     type);
}
