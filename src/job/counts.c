/* SPDX-License-Identifier: BSD-3-Clause */
#include "job/counts.h"

#include <string.h>

#include "job/gres_option.h"
#include "node/gres_list.h"
#include "node/gres_mode.h"

/* Sets the part's type if the request is one of Slurm's own types and nothing else. */
static void find_plain_type(struct gres_part *part, const char *text)
{
    struct sycldev_request *request = request_parse(text, REQUEST_FOR_JOB, NULL);

    if (request != NULL && request_is_gres_type(request))
        TEXT_COPY(part->type, request_gres_type(request));
    sycldev_request_free(request);
}

/* As a filter string, "level_zero:0" means the first device, and here it would mean none. */
static int check_count(const struct gres_entry *entry, sycldev_error *error)
{
    struct gres_part part = {0};

    if (entry->count > 0 || entry->request[0] == '\0')
        return 0;
    find_plain_type(&part, entry->request);
    if (part.type[0] != '\0')
        return 0;
    return error_set(error,
                     "\"%.*s:0\" asks for no device: the last number is a count, not an index",
                     SPAN_ARG(span_cut(span_of(entry->request), QUOTE_MAX)));
}

static bool has_shared_gres(const char *list)
{
    struct gres_item item;

    for (struct span rest = span_of(list); gres_list_next(&rest, &item);)
        if (item.count > 0 && gres_name_is_shared(item.name))
            return true;
    return false;
}

static int take_entries(struct gres_parts *gres, struct job_request *request, char *list,
                        const struct settings *settings, const char *gres_types,
                        sycldev_error *error)
{
    struct gres_entry entry;
    bool all_typed = true;
    int found = 0;

    while ((found = gres_option_take(&entry, list, gres_types, error)) > 0) {
        struct gres_part part = {.count = entry.count};

        if (check_count(&entry, error) != 0)
            return -1;
        if (gres_mode(settings)->defines_gres)
            find_plain_type(&part, entry.request);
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

int counts_take(struct counts *counts, struct job_request *request, enum count_scope scope,
                char *list, const struct settings *settings, const char *gres_types,
                sycldev_error *error)
{
    struct gres_parts found = {0};
    struct gres_parts gpus = {0};

    if (take_entries(&found, request, list, settings, gres_types, error) != 0)
        return -1;
    if (gres_mode(settings)->uses_gres_gpu && !gres_parts_read(&gpus, list, "gpu"))
        return error_set(error, "cannot read the count of GPUs in \"%s\"", list);
    if (found.count > 0 && gpus.count > 0)
        return error_set(error, "GRES sycl stands for GRES gpu here: give only one of them");
    if (gres_mode(settings)->uses_gres_gpu && has_shared_gres(list))
        counts->is_implied_by_slurm = true;
    if (found.count > 0) {
        counts->in[scope] = found;
        counts->spelled_sycl = true;
    } else if (gpus.count > 0) {
        counts->in[scope] = gpus;
    }
    return 0;
}

void counts_lead(const struct counts *counts, struct job_request *request)
{
    static const enum count_scope ranking[] = {COUNT_PER_NODE, COUNT_PER_JOB, COUNT_PER_SOCKET,
                                               COUNT_PER_TASK};

    for (size_t rank = 0; rank < COUNT_OF(ranking); rank++) {
        const struct gres_parts *gres = &counts->in[ranking[rank]];
        uint64_t total = 0;

        for (size_t part = 0; part < gres->count; part++)
            total += gres->part[part].count;
        if (total > 0) {
            request->count = total < GRES_COUNT_MAX ? (unsigned)total : GRES_COUNT_MAX;
            request->per = ranking[rank];
            return;
        }
    }
}

bool counts_have_units(const struct counts *counts)
{
    struct job_request request = {0};

    counts_lead(counts, &request);
    return request.count > 0;
}

size_t counts_given(const struct counts *counts)
{
    size_t given = 0;

    for (size_t scope = 0; scope < SCOPE_COUNT; scope++)
        given += counts->in[scope].count > 0;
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

bool counts_spread_type(struct counts *counts)
{
    const char *type = counts_type(counts);
    bool changed = false;

    for (size_t scope = 0; type != NULL && scope < SCOPE_COUNT; scope++) {
        if (counts->in[scope].count == 1 && counts->in[scope].part[0].type[0] == '\0') {
            TEXT_COPY(counts->in[scope].part[0].type, type);
            changed = true;
        }
    }
    return changed;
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
}

void counts_imply(struct counts *counts, struct job_request *request)
{
    if (request->count == 0) {
        request->count = 1;
        request->per = COUNT_PER_NODE;
    }
    memset(counts->in, 0, sizeof(counts->in));
    counts->in[request->per] = (struct gres_parts){.count = 1, .part = {{.count = request->count}}};
}
