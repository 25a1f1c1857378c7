/* SPDX-License-Identifier: BSD-3-Clause */
#include "job/counts.h"

#include "job/gres_option.h"
#include "node/gres_list.h"
#include "node/gres_mode.h"

bool text_is_gres_type(const char *text, bool must_be, char type[TYPE_NAME_MAX])
{
    struct sycldev_request *request = request_parse(text, REQUEST_FOR_JOB, NULL);
    const bool is_type = request != NULL && (must_be ? request_may_be_gres_type(request)
                                                     : request_is_gres_type(request));

    if (is_type)
        span_copy_lower(type, TYPE_NAME_MAX, span_of(request_text(request)));
    sycldev_request_free(request);
    return is_type;
}

static bool has_shared_gres(const char *list)
{
    struct gres_item item;

    for (struct span rest = span_of(list); gres_list_next(&rest, &item);)
        if (item.count > 0 && gres_name_is_shared(item.name))
            return true;
    return false;
}

bool gres_types_have_only_sycl(const char *gres_types)
{
    return list_has_nocase(gres_types, span_of("sycl")) &&
           !list_has_nocase(gres_types, span_of("gpu"));
}

bool gpu_stands_for_sycl(const struct settings *settings, const char *gres_types)
{
    return gres_mode(settings)->defines_gres && gres_types_have_only_sycl(gres_types);
}

static int extract_entries(struct gres_parts *gres, struct job_request *request, char *list,
                           const char *name, const struct settings *settings,
                           const char *gres_types, sycldev_error *error)
{
    struct gres_entry entry;
    bool all_typed = true;
    char label[WORD_MAX] = "";
    int found = 0;

    text_append(label, sizeof(label), "%s:", name);
    while ((found = gres_option_take_named(&entry, list, name, gres_types, error)) > 0) {
        struct gres_part part = {.count = entry.count};
        const bool has_terms = entry.request[0] != '\0';
        const bool must_be_type =
            entry.count == 0 || gres->count > 0 || gres_option_may_have(list, label);

        /* In a selector "level_zero:0" is the first device, and here it would be none. */
        if (has_terms && !text_is_gres_type(entry.request, must_be_type, part.type) &&
            entry.count == 0)
            return error_set(
                error, "\"%.*s:0\" asks for no device: the last number is a count, not an index",
                QUOTE_MAX, entry.request);
        if (!gres_mode(settings)->defines_gres)
            part.type[0] = '\0';
        all_typed = all_typed && part.type[0] != '\0';
        if (gres->count == GRES_TYPES_MAX || (gres->count > 0 && !all_typed))
            return error_set(error, "a list of GRES holds one request, or else up to %d types",
                             GRES_TYPES_MAX);
        gres->part[gres->count++] = part;
    }
    if (found == 0 && gres->count == 1 && gres->part[0].count > 0)
        return job_request_narrow(request, entry.request, error);
    return found;
}

int counts_extract(struct counts *counts, struct job_request *request, enum count_scope scope,
                   char *list, const struct settings *settings, const char *gres_types,
                   sycldev_error *error)
{
    struct gres_parts sycl = {0}, gpus = {0};

    if (extract_entries(&sycl, request, list, "sycl", settings, gres_types, error) < 0)
        return -1;
    if (gpu_stands_for_sycl(settings, gres_types) &&
        extract_entries(&gpus, request, list, "gpu", settings, gres_types, error) < 0)
        return -1;
    if (gres_mode(settings)->uses_gres_gpu) {
        if (!gres_parts_read(&gpus, list, "gpu"))
            return error_set(error, "cannot read the count of GPUs in \"%s\"", list);
        if (has_shared_gres(list))
            counts->is_implied_by_slurm = true;
    }
    if (sycl.count > 0 && gpus.count > 0)
        return error_set(error, "GRES sycl stands for GRES gpu here: give only one of them");
    if (sycl.count > 0) {
        counts->in[scope] = sycl;
        counts->spelled_sycl = counts->changed = true;
    } else if (gpus.count > 0) {
        counts->in[scope] = gpus;
        if (!gres_mode(settings)->uses_gres_gpu)
            counts->spelled_gpu = counts->spelled_sycl = counts->changed = true;
    }
    return 0;
}

void counts_copy_to_request(const struct counts *counts, struct job_request *request)
{
    static const enum count_scope ranking[] = {COUNT_PER_NODE, COUNT_PER_JOB, COUNT_PER_SOCKET,
                                               COUNT_PER_TASK};

    for (size_t rank = 0; rank < COUNT_OF(ranking); rank++) {
        const uint64_t units = gres_parts_units(&counts->in[ranking[rank]]);

        if (units > 0) {
            request->count = (unsigned)minimum(units, GRES_COUNT_MAX);
            request->per = ranking[rank];
            return;
        }
    }
}

void counts_complete(struct counts *counts, struct job_request *request, bool needs_gres)
{
    if (!needs_gres) {
        *counts = (struct counts){.changed = true};
    } else if (!counts_ask_for_gres(counts) && job_request_wants_devices(request)) {
        if (request->count == 0) {
            request->count = 1;
            request->per = COUNT_PER_NODE;
        }
        *counts = (struct counts){.changed = true};
        counts->in[request->per] = gres_parts_untyped(request->count);
    }
}

bool counts_have_units(const struct counts *counts)
{
    for (size_t scope = 0; scope < SCOPE_COUNT; scope++)
        if (gres_parts_units(&counts->in[scope]) > 0)
            return true;
    return false;
}

bool counts_ask_for_gres(const struct counts *counts)
{
    return counts_have_units(counts) || counts->is_implied_by_slurm;
}

size_t counts_given(const struct counts *counts)
{
    size_t given = 0;

    for (size_t scope = 0; scope < SCOPE_COUNT; scope++)
        if (counts->in[scope].count > 0)
            given++;
    return given;
}

const char *counts_type(const struct counts *counts)
{
    for (size_t scope = 0; scope < SCOPE_COUNT; scope++)
        for (size_t part = 0; part < counts->in[scope].count; part++)
            if (counts->in[scope].part[part].type[0] != '\0')
                return counts->in[scope].part[part].type;
    return NULL;
}

static uint64_t maximum(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

uint64_t counts_least_nodes(const struct counts *counts, struct job_size size)
{
    const uint64_t per_node = gres_parts_units(&counts->in[COUNT_PER_NODE]);
    uint64_t nodes = maximum(size.nodes, 1);

    if (size.nodes == 0 && size.tasks > 0 && size.tasks_per_node > 0)
        nodes = (size.tasks + size.tasks_per_node - 1) / size.tasks_per_node;
    if (per_node > 0)
        nodes = maximum(nodes, gres_parts_units(&counts->in[COUNT_PER_JOB]) / per_node);
    return nodes;
}

uint64_t counts_least_units(const struct counts *counts, struct job_size size)
{
    const uint64_t nodes = counts_least_nodes(counts, size);
    const uint64_t times[SCOPE_COUNT] = {
        [COUNT_PER_NODE] = nodes,
        [COUNT_PER_JOB] = 1,
        [COUNT_PER_TASK] = size.tasks > 0 ? size.tasks : nodes * maximum(size.tasks_per_node, 1),
        [COUNT_PER_SOCKET] = nodes * maximum(size.sockets_per_node, 1),
    };
    uint64_t units = 0;

    for (size_t scope = 0; scope < SCOPE_COUNT; scope++)
        units = maximum(units, times[scope] * gres_parts_units(&counts->in[scope]));
    return units;
}

void counts_set_type(struct counts *counts, const char *type)
{
    for (size_t scope = 0; scope < SCOPE_COUNT; scope++)
        if (counts->in[scope].count == 1)
            TEXT_COPY(counts->in[scope].part[0].type, type);
    counts->changed = true;
}

void counts_spread_type(struct counts *counts)
{
    const char *type = counts_type(counts);

    for (size_t scope = 0; scope < SCOPE_COUNT; scope++) {
        if (counts->in[scope].count == 1 && counts->in[scope].part[0].type[0] == '\0') {
            TEXT_COPY(counts->in[scope].part[0].type, type);
            counts->changed = true;
        }
    }
}

void counts_assign(struct counts *counts, enum count_scope scope, const struct gres_parts *gres)
{
    for (size_t other = 0; other < SCOPE_COUNT; other++) {
        if (gres->count == 0)
            counts->in[other].count = 0;
        else if (counts->in[other].count > 0)
            TEXT_COPY(counts->in[other].part[0].type, gres->part[0].type);
    }
    counts->in[scope] = *gres;
    counts->changed = true;
}
