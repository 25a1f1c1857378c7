/* SPDX-License-Identifier: BSD-3-Clause */
#include "slurm/gres_lines.h"

#include <stdlib.h>
#include <string.h>

#include "config/gres_conf_file.h"
#include "slurm/host_list.h"
#include "util/file.h"

/* As Slurm's gres_node_config_load numbers them: an index for each file, or one for them all. */
static int add_gpu_files(struct gres_conf *conf, const struct gres_line *line, sycldev_error *error)
{
    struct hostlist *files = host_list_new(line->files, NULL);
    const size_t first = conf->gpu_count;
    char *path = NULL;
    int result = 0;

    if (files == NULL)
        return 0;
    while (result == 0 && (path = slurm_hostlist_shift(files)) != NULL) {
        const size_t index = line->is_multiple_files ? first : conf->gpu_count;

        result = gres_conf_add_gpu_file(conf, index, path, line->type, error);
        free(path);
    }
    host_list_free(files);
    return result;
}

int gres_conf_add_line(struct gres_conf *conf, const struct gres_line *line, sycldev_error *error)
{
    const struct span name = span_of(line->name);

    if (span_equals_nocase(name, "gpu") && line->files != NULL && !line->is_count_only)
        return add_gpu_files(conf, line, error);
    if (span_equals_nocase(name, "sycl") && line->count > 0)
        gres_conf_add_count(conf, line->type, line->count);
    return 0;
}

struct reader {
    struct gres_conf *conf;
    const char *node;
    bool has_own_autodetect; /* a line for this node overrides the general one */
};

static uint32_t vendor_of_autodetect(struct span method)
{
    if (span_equals_nocase(method, "nvml") || span_equals_nocase(method, "nvidia"))
        return VENDOR_NVIDIA;
    if (span_equals_nocase(method, "rsmi"))
        return VENDOR_AMD;
    if (span_equals_nocase(method, "full"))
        return ANY_VENDOR;
    return span_equals_nocase(method, "oneapi") ? VENDOR_INTEL : 0;
}

/* Returns buffer, or NULL if the line lacks the key. */
static const char *find_value(struct span text, const char *key, char buffer[PATH_MAX])
{
    struct span value;

    if (!conf_value(text, key, &value))
        return NULL;
    (void)span_copy(buffer, PATH_MAX, value);
    return buffer;
}

static bool list_has_node(struct span list, const char *node)
{
    char *text = strndup(list.start, list.length);
    struct hostlist *nodes = text != NULL ? host_list_new(text, NULL) : NULL;
    const bool has_node = nodes != NULL && host_list_has(nodes, node);

    host_list_free(nodes);
    free(text);
    return has_node;
}

static int read_line(struct span text, void *context, sycldev_error *error)
{
    struct reader *reader = context;
    char name[PATH_MAX], type[PATH_MAX], files[PATH_MAX], flags[PATH_MAX];
    struct gres_line line = {
        .name = find_value(text, "Name", name),
        .type = find_value(text, "Type", type),
        .files = find_value(text, "MultipleFiles", files),
        .is_count_only = list_has_nocase(find_value(text, "Flags", flags), span_of("CountOnly")),
    };
    struct span value;

    line.is_multiple_files = line.files != NULL;
    if (line.files == NULL)
        line.files = find_value(text, "File", files);
    if (line.files == NULL)
        line.files = find_value(text, "Files", files);
    if (line.files != NULL && span_equals_nocase(span_of(line.name), "sycl"))
        reader->conf->sycl_has_file = true;

    const bool names_nodes = conf_value(text, "NodeName", &value);
    if (names_nodes && !list_has_node(value, reader->node))
        return 0;
    if (conf_value(text, "AutoDetect", &value) && (names_nodes || !reader->has_own_autodetect)) {
        reader->conf->detected_vendor = vendor_of_autodetect(value);
        reader->has_own_autodetect = names_nodes;
    }
    return gres_conf_add_line(reader->conf, &line, error);
}

int gres_conf_read(struct gres_conf *conf, const char *slurm_conf, const char *node,
                   sycldev_error *error)
{
    struct reader reader = {.conf = conf, .node = node};
    char path[PATH_MAX];

    if (path_beside(slurm_conf, span_of("gres.conf"), path, error) < 0)
        return -1;
    return conf_visit(path, read_line, &reader, error);
}
