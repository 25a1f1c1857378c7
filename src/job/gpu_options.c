/* SPDX-License-Identifier: BSD-3-Clause */
#include "job/gpu_options.h"

#include <inttypes.h>
#include <string.h>

#include "job/gres_option.h"

#define NEEDS_UNITS_PER_NODE "needs the same number of GPUs on each node at this site: "

enum {
    PER_NODE_MAX = UINT16_MAX - 2, /* tasks or CPUs: Slurm keeps the last two values for itself */
};

static uint64_t units_in(const struct counts *counts, enum count_scope scope)
{
    return gres_parts_units(&counts->in[scope]);
}

/* 0 if Slurm may give the nodes different numbers. */
static uint64_t tasks_on_each_node(struct job_size size)
{
    if (size.tasks == 0)
        return size.tasks_per_node > 0 ? size.tasks_per_node : 1;
    if (size.nodes == 1 || size.tasks == size.nodes ||
        (size.nodes > 0 && size.tasks == size.nodes * size.tasks_per_node))
        return size.tasks / size.nodes;
    return 0;
}

/* 0 if they may differ or are not known. */
static uint64_t units_per_node(const struct counts *counts, struct job_size size)
{
    if (counts->in[COUNT_PER_NODE].count > 0)
        return units_in(counts, COUNT_PER_NODE);
    if (counts->in[COUNT_PER_JOB].count > 0 && size.nodes == 1)
        return units_in(counts, COUNT_PER_JOB);
    /* Slurm would derive the number of tasks from the other counts. */
    if (counts_given(counts) > 1 && size.tasks == 0 && size.tasks_per_node == 0)
        return 0;
    return units_in(counts, COUNT_PER_TASK) * tasks_on_each_node(size);
}

static bool scale_to_node(unsigned *count, enum count_scope scope, struct job_size size)
{
    uint64_t units = 0;

    if (*count == 0)
        return true;
    if (scope == COUNT_PER_JOB && size.nodes > 0 && *count % size.nodes == 0)
        units = *count / size.nodes;
    else if (scope == COUNT_PER_TASK)
        units = *count * tasks_on_each_node(size);
    *count = (unsigned)minimum(units, GRES_COUNT_MAX);
    return units > 0;
}

int gpu_count_to_per_node(struct counts *counts, enum count_scope scope, struct job_size size,
                          sycldev_error *error)
{
    static const char *const refusals[SCOPE_COUNT] = {
        [COUNT_PER_JOB] = "--gpus must be a multiple of --nodes here: add that, or use",
        [COUNT_PER_TASK] = "--gpus-per-task needs --nodes and --ntasks-per-node here: add those, "
                           "or use --sycl-bind=card and",
        [COUNT_PER_SOCKET] = "--gpus-per-socket does not work here: use",
    };
    struct gres_parts gres = counts->in[scope];

    if (gres.count == 0)
        return 0;
    for (size_t part = 0; part < gres.count; part++)
        if (!scale_to_node(&gres.part[part].count, scope, size))
            return error_set(error, "%s --gres=sycl:COUNT, which counts for each node",
                             refusals[scope]);
    if (counts->in[COUNT_PER_NODE].count > 0 &&
        units_in(counts, COUNT_PER_NODE) != gres_parts_units(&gres))
        return error_set(error,
                         "the options ask for both %" PRIu64 " and %" PRIu64
                         " GPUs on each node: give only --gres=sycl:COUNT",
                         units_in(counts, COUNT_PER_NODE), gres_parts_units(&gres));
    if (counts->in[COUNT_PER_NODE].count == 0 || !gres_parts_have_type(&gres, ""))
        counts->in[COUNT_PER_NODE] = gres;
    counts->in[scope].count = 0;
    counts->changed = true;
    return 0;
}

static int set_tasks(struct job_size *size, uint64_t tasks, sycldev_error *error)
{
    if (size->tasks > 0 && size->tasks != tasks)
        return error_set(error,
                         "--ntasks-per-gpu gives %" PRIu64 " tasks, but --ntasks is %" PRIu64,
                         tasks, size->tasks);
    size->tasks = tasks;
    return 0;
}

int gpu_apply_ntasks(struct counts *counts, struct job_size *size, uint64_t ntasks_per_gpu,
                     sycldev_error *error)
{
    if (counts->in[COUNT_PER_TASK].count > 0 || counts->in[COUNT_PER_SOCKET].count > 0)
        return error_set(error, "--ntasks-per-gpu excludes a count for each task or socket");
    if (!counts_have_units(counts)) {
        if (size->tasks == 0 || size->tasks % ntasks_per_gpu != 0)
            return error_set(error, "--ntasks-per-gpu needs a count of GPUs, or an --ntasks that "
                                    "is a multiple of it");
        *counts = (struct counts){.spelled_sycl = true, .spelled_gpu = true, .changed = true};
        counts->in[COUNT_PER_JOB] =
            gres_parts_untyped((unsigned)minimum(size->tasks / ntasks_per_gpu, GRES_COUNT_MAX));
    }
    const uint64_t total = units_in(counts, COUNT_PER_JOB);

    if (total == 1 && size->nodes == 0)
        size->nodes = 1;
    const uint64_t per_node = units_per_node(counts, *size);

    if (per_node == 0 && ntasks_per_gpu == 1) {
        counts->in[COUNT_PER_TASK] = gres_parts_untyped(1);
        if (counts_type(counts) != NULL)
            counts_spread_type(counts);
        return set_tasks(size, total, error);
    }
    if (per_node == 0 || per_node * ntasks_per_gpu > PER_NODE_MAX)
        return error_set(error, "--ntasks-per-gpu " NEEDS_UNITS_PER_NODE
                                "add --nodes=1, or count them with --gpus-per-node");
    size->tasks_per_node = per_node * ntasks_per_gpu;
    if (size->nodes == 0)
        size->nodes = total > per_node ? total / per_node : 1;
    return set_tasks(size, size->nodes * size->tasks_per_node, error);
}

bool gpu_cpus_go_to_tasks(const struct counts *counts, struct job_size size)
{
    return counts->in[COUNT_PER_TASK].count > 0 || size.tasks > 0 || size.tasks_per_node > 0;
}

int gpu_cpus_per_node(const struct counts *counts, struct job_size size, uint64_t cpus_per_gpu,
                      uint64_t *cpus, sycldev_error *error)
{
    *cpus = units_per_node(counts, size) * cpus_per_gpu;
    if (*cpus == 0)
        return error_set(error, "--cpus-per-gpu " NEEDS_UNITS_PER_NODE
                                "add --nodes=1, or count them with --gpus-per-node");
    return *cpus <= PER_NODE_MAX ? 0 : error_set(error, "--cpus-per-gpu asks for too many CPUs");
}

int gpu_cpus_per_task(const struct counts *counts, struct job_size size, uint64_t cpus_per_gpu,
                      uint64_t *cpus, sycldev_error *error)
{
    const uint64_t on_node = units_per_node(counts, size) * cpus_per_gpu;
    const uint64_t tasks = tasks_on_each_node(size);

    *cpus = units_in(counts, COUNT_PER_TASK) * cpus_per_gpu;
    if (*cpus == 0 && tasks > 0 && on_node % tasks == 0)
        *cpus = on_node / tasks;
    if (*cpus == 0 || *cpus > PER_NODE_MAX)
        return error_set(error, "--cpus-per-gpu must give each task the same number of CPUs here: "
                                "use --cpus-per-task");
    return 0;
}

int gpu_mem_per_node(const struct counts *counts, struct job_size size, uint64_t mem_per_gpu,
                     uint64_t *mem, sycldev_error *error)
{
    const uint64_t units = units_per_node(counts, size);

    /* Slurm's top bit means "for each CPU". */
    if (units == 0 || mem_per_gpu > INT64_MAX / units)
        return error_set(
            error, "--mem-per-gpu " NEEDS_UNITS_PER_NODE
                   "add --nodes=1, count them with --gpus-per-node, or use --mem or --mem-per-cpu");
    *mem = units * mem_per_gpu;
    return 0;
}

static bool is_binding(struct span bind, const char *kind, uint64_t wanted)
{
    struct span name;
    uint64_t number = 0;

    return span_next(&bind, ':', &name) && span_equals_nocase(name, kind) && bind.start != NULL &&
           span_number(bind, UINT32_MAX, &number) && number == wanted && wanted > 0;
}

void gpu_bind_with_mask(struct job_request *request, struct bind_option usual)
{
    if (!request->has_bind)
        request->bind = usual;
    request->has_bind = request->bind.mask = true;
}

int gpu_bind_in_request(struct job_request *request, const char *gpu_bind, uint64_t gpus_per_task,
                        uint64_t ntasks_per_gpu, struct bind_option usual,
                        const struct settings *settings, sycldev_error *error)
{
    static const char verbose[] = "verbose,";
    struct span bind = span_of(gpu_bind);
    struct bind_option result = request->has_bind ? request->bind : usual;

    if (gpu_bind == NULL && gpus_per_task == 0 && ntasks_per_gpu == 0)
        return 0;
    if (span_equals_nocase(span_cut(bind, strlen(verbose)), verbose)) {
        bind = span_skip(bind, strlen(verbose));
        result.verbose = true;
    }
    if (span_equals_nocase(bind, "none")) {
        if (!request->has_bind)
            result = (struct bind_option){.grain = BIND_NONE, .verbose = result.verbose};
    } else if (gpu_bind != NULL && !is_binding(bind, "per_task", gpus_per_task) &&
               !is_binding(bind, "single", ntasks_per_gpu)) {
        return error_set(error,
                         "this Slurm cannot apply --gpu-bind=%.*s to GRES sycl: use "
                         "--sycl-bind=card, which gives each task its nearest cards",
                         QUOTE_MAX, gpu_bind);
    } else {
        result.mask = true;
        if (settings->unit_is_tile || result.grain == BIND_NONE)
            result.grain = settings->unit_is_tile ? BIND_TILE : BIND_CARD;
    }
    request->has_bind = true;
    request->bind = result;
    return 0;
}

char *gpu_list_rename(const char *list)
{
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);

    if (stream == NULL)
        return NULL;
    while (*list != '\0') {
        const char *name = strncmp(list, "gres/", 5) == 0 ? list + 5 : list;
        const bool is_gpu = strncmp(name, "gpu:", 4) == 0;
        const char *rest = is_gpu ? name + 3 : name;
        size_t length = strcspn(rest, "+");

        if (rest[length] != '\0')
            length++;
        fprintf(stream, "%.*s%s%.*s", (int)(name - list), list, is_gpu ? "sycl" : "", (int)length,
                rest);
        list = rest + length;
    }
    return stream_finish(stream, &text);
}

struct span gpu_words_find(const char *words, const char *key)
{
    struct span word, name;

    for (struct span rest = span_of(words); span_next(&rest, ' ', &word);)
        if (span_next(&word, '=', &name) && word.start != NULL && span_equals_nocase(name, key))
            return word;
    return span_of("");
}
