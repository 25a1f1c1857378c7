/* SPDX-License-Identifier: BSD-3-Clause */
#include "job/count_options.h"

#include <stdlib.h>
#include <string.h>

#include "job/gres_option.h"
#include "job/job_env.h"
#include "node/gres_mode.h"

static const struct {
    const char *name;
    enum count_scope scope;
    const char *variable; /* through which a job hands a --gpus option down to its steps */
} table[OPTION_COUNT] = {
    [OPTION_GRES] = {"gres", COUNT_PER_NODE, NULL},
    [OPTION_TRES_PER_TASK] = {"tres-per-task", COUNT_PER_TASK, NULL},
    [OPTION_GPUS] = {"gpus", COUNT_PER_JOB, "SLURM_GPUS"},
    [OPTION_GPUS_PER_NODE] = {"gpus-per-node", COUNT_PER_NODE, "SLURM_GPUS_PER_NODE"},
    [OPTION_GPUS_PER_SOCKET] = {"gpus-per-socket", COUNT_PER_SOCKET, "SLURM_GPUS_PER_SOCKET"},
    [OPTION_GPUS_PER_TASK] = {"gpus-per-task", COUNT_PER_TASK, "SLURM_GPUS_PER_TASK"},
};

const char *count_option_name(enum count_option option)
{
    return table[option].name;
}

/* The others hold only [TYPE:]COUNT of GRES gpu. */
static bool is_list(enum count_option option)
{
    return option == OPTION_GRES || option == OPTION_TRES_PER_TASK;
}

static bool names_gres(const struct count_options *options, enum count_option option)
{
    const char *value = options->values[option];

    return value != NULL && (option != OPTION_TRES_PER_TASK || strstr(value, "gres") != NULL);
}

bool count_options_mention_sycl(const struct count_options *options)
{
    return gres_option_may_have(options->values[OPTION_GRES], "sycl") ||
           gres_option_may_have(options->values[OPTION_TRES_PER_TASK], "sycl");
}

bool count_options_mention_gpu(const struct count_options *options)
{
    for (enum count_option option = 0; option < OPTION_COUNT; option++)
        if (is_list(option) ? gres_option_may_have(options->values[option], "gpu")
                            : options->values[option] != NULL)
            return true;
    return false;
}

bool count_options_name_gres(const struct count_options *options)
{
    for (enum count_option option = 0; option < OPTION_COUNT; option++)
        if (names_gres(options, option))
            return true;
    return false;
}

bool count_options_refuse_gres(const struct count_options *options)
{
    return span_equals_nocase(span_of(options->values[OPTION_GRES]), "none");
}

static bool is_from_job(enum count_option option, const char *value)
{
    const char *inherited = is_list(option) ? NULL : getenv(table[option].variable);

    return inherited != NULL && strcmp(inherited, value) == 0;
}

static int read_option(struct count_options *options, enum count_option option,
                       struct job_request *request, sycldev_error *error)
{
    const enum count_scope scope = table[option].scope;
    struct counts *counts = &options->counts;
    const struct gres_parts earlier = counts->in[scope];
    char *value = options->values[option];
    char gpus[GRES_TEXT_MAX] = "";
    struct span piece;

    if (!is_list(option))
        for (struct span rest = span_of(value); span_next(&rest, ',', &piece);)
            text_append(gpus, sizeof(gpus), "%sgres/gpu:%.*s", gpus[0] != '\0' ? "," : "",
                        SPAN_ARG(piece));
    counts->in[scope].count = 0;
    if (counts_extract(counts, request, scope, is_list(option) ? value : gpus, options->settings,
                       options->gres_types, error) < 0) {
        error_prefix(error, "--%s", table[option].name);
        return -1;
    }
    const bool has_count = counts->in[scope].count > 0;

    if (!has_count && value[0] != '\0' && names_gres(options, option))
        options->names_other_gres = true;
    if (has_count && scope == COUNT_PER_NODE && earlier.count > 0 && !is_from_job(option, value) &&
        gpu_stands_for_sycl(options->settings, options->gres_types) &&
        gres_parts_units(&earlier) != gres_parts_units(&counts->in[scope]))
        return error_set(error, "--gres and --gpus-per-node differ: give only one of them");
    /* Of two options for one scope, a step's own wins over the one from its job. */
    if (!has_count || (earlier.count > 0 && is_from_job(option, value)))
        counts->in[scope] = earlier;
    else
        options->source[scope] = option;
    return 0;
}

int count_options_read(struct count_options *options, struct job_request *request,
                       sycldev_error *error)
{
    for (enum count_option option = 0; option < OPTION_COUNT; option++)
        if (options->values[option] != NULL && read_option(options, option, request, error) < 0)
            return -1;
    return 0;
}

static bool holds_count(const struct count_options *options, enum count_option option)
{
    const enum count_scope scope = table[option].scope;

    return options->source[scope] == option && options->counts.in[scope].count > 0 &&
           gres_mode(options->settings)->is_scheduled;
}

bool count_options_rewrite(const struct count_options *options, enum count_option option)
{
    if (!options->counts.changed || (option == OPTION_GRES && count_options_refuse_gres(options)))
        return false;
    if (!is_list(option) && gpu_stands_for_sycl(options->settings, options->gres_types))
        return options->values[option] != NULL;
    return (is_list(option) || gres_mode(options->settings)->uses_gres_gpu) &&
           (options->values[option] != NULL || holds_count(options, option));
}

char *count_options_format(const struct count_options *options, enum count_option option,
                           const char *gres_prefix)
{
    static const struct gres_parts none;
    const struct gres_parts *gres =
        holds_count(options, option) ? &options->counts.in[table[option].scope] : &none;
    char text[GRES_TEXT_MAX];

    if (is_list(option))
        return gres_parts_replace(options->values[option], gres_prefix,
                                  gres_mode(options->settings)->gres_name, gres);
    gres_parts_format(gres_mode(options->settings)->uses_gres_gpu ? gres : &none, "", text);
    return strdup(text);
}

struct span export_option_value(const char *export, const char *name, struct span own_value)
{
    struct span value = span_of(""), item, key;

    /* Under ALL, srun lets its own environment override the list. */
    if (export == NULL || (list_has_nocase(export, span_of("ALL")) && own_value.length > 0))
        return own_value;
    for (struct span rest = span_of(export); span_next(&rest, ',', &item);)
        if (span_next(&item, '=', &key) && span_equals_nocase(key, name))
            value = item.start != NULL ? item : own_value;
    return value;
}

char *export_option_with_component(const char *export, unsigned component)
{
    static const char assignment[] = JOB_ENV_COMPONENT "=";
    const char *others = export != NULL ? export : "ALL";
    char *value = NULL;

    if (strncmp(others, assignment, strlen(assignment)) == 0 && strchr(others, ',') != NULL)
        others = strchr(others, ',') + 1; /* left over from the component before */
    return asprintf(&value, "%s%u,%s", assignment, component, others) >= 0 ? value : NULL;
}
