/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Launchers run inside each other in any order, and scripts set launchers' variables by hand for
 * programs that know only one of them. The innermost launcher is the one whose variables appeared
 * last among this process's ancestors. A marker variable tells a real launcher from a script.
 */
#include "binding/launcher.h"

#include <string.h>

#include "job/job_env.h"

static const struct launcher {
    const char *rank;
    const char *size;
    const char *marker;  /* the launcher sets it too, and scripts have no use for it */
    bool rank_is_common; /* scripts set it for themselves, so alone it means nothing */
    bool is_slurm;       /* its size is the length of a list */
} launchers[] = {
    /* torchrun, which accelerate runs too, and deepspeed */
    {"LOCAL_RANK", "LOCAL_WORLD_SIZE", "TORCHELASTIC_RUN_ID", .rank_is_common = true},
    {"LOCAL_RANK", "LOCAL_SIZE", "CROSS_SIZE", .rank_is_common = true},
    {"HOROVOD_LOCAL_RANK", "HOROVOD_LOCAL_SIZE", .marker = "HOROVOD_HOSTNAME"},
    {"OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE",
     .marker = "OMPI_COMM_WORLD_NODE_RANK"},
    /* MVAPICH's mpirun_rsh, before and since release 3 */
    {"MV2_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_SIZE", .marker = "MPIRUN_RSH_LAUNCH"},
    {"MVP_COMM_WORLD_LOCAL_RANK", "MVP_COMM_WORLD_LOCAL_SIZE", .marker = "MPIRUN_RSH_LAUNCH"},
    /* Hydra, of MPICH, Intel MPI and MVAPICH */
    {"MPI_LOCALRANKID", "MPI_LOCALNRANKS", .marker = "PMI_FD"},
    {"PALS_LOCAL_RANKID", "PALS_LOCAL_SIZE", .marker = "PALS_APID"},
    {"SLURM_LOCALID", "SLURM_GTIDS", "SLURM_TASK_PID", .is_slurm = true},
};

enum source {
    SOURCE_NONE,    /* they are unset, or are not this step's */
    SOURCE_INVALID, /* the size is missing, or a value is wrong */
    SOURCE_SCRIPT,
    SOURCE_LAUNCHER,
};

/* What one launcher's variables say. */
struct candidate {
    const struct launcher *launcher;
    enum source source;
    size_t depth; /* how many ancestors had them too */
    struct local_rank local;
    sycldev_error error;
};

static int read_number(const char *name, const char *text, size_t *number, sycldev_error *error)
{
    const struct span span = span_trim(span_of(text));
    uint64_t value = 0;

    if (!span_number(span, LOCAL_RANKS_MAX, &value))
        return error_set(error, "%s is \"%.*s\", not a number up to %d", name,
                         SPAN_ARG(span_cut(span, QUOTE_MAX)), LOCAL_RANKS_MAX);
    *number = (size_t)value;
    return 0;
}

static size_t count_items(const char *list)
{
    struct span rest = span_of(list);
    struct span item;
    size_t count = 0;

    while (span_next(&rest, ',', &item))
        count++;
    return count;
}

static int read_local_rank(struct local_rank *local, const struct launcher *launcher,
                           const char *rank, const char *size, sycldev_error *error)
{
    *local = (struct local_rank){.from_slurm = launcher->is_slurm};
    if (size == NULL)
        return error_set(error, "%s is set, but %s is not", launcher->rank, launcher->size);
    if (read_number(launcher->rank, rank, &local->rank, error) < 0)
        return -1;
    if (launcher->is_slurm)
        local->size = count_items(size);
    else if (read_number(launcher->size, size, &local->size, error) < 0)
        return -1;
    if (local->rank >= local->size)
        return error_set(error, "%s is %zu, but %s counts only %zu processes", launcher->rank,
                         local->rank, launcher->size, local->size);
    return 0;
}

static bool ancestor_had(const struct ancestry *ancestry, size_t ancestor, const char *name)
{
    const char *own = environment_find(ancestry->environments[0], name);
    const char *theirs = environment_find(ancestry->environments[ancestor], name);

    return own == NULL || (theirs != NULL && strcmp(own, theirs) == 0);
}

static void read_candidate(struct candidate *candidate, const struct launcher *launcher,
                           const struct ancestry *ancestry)
{
    char *const *own = ancestry->environments[0];
    const char *rank = environment_find(own, launcher->rank);
    const char *size = environment_find(own, launcher->size);
    const bool is_our_step = launcher->is_slurm && ancestry->ends_at_task;

    *candidate = (struct candidate){.launcher = launcher};
    if (rank == NULL || (size == NULL && launcher->rank_is_common))
        return;
    for (size_t next = 1; next < ancestry->count; next++) {
        if (!is_our_step && !(ancestor_had(ancestry, next, launcher->rank) &&
                              ancestor_had(ancestry, next, launcher->size) &&
                              ancestor_had(ancestry, next, launcher->marker)))
            break;
        candidate->depth = next;
    }
    /* If the task had them from its start, srun copied them from where it was called. */
    if (!is_our_step && ancestry->ends_at_task && candidate->depth == ancestry->count - 1)
        return;
    if (read_local_rank(&candidate->local, launcher, rank, size, &candidate->error) < 0)
        candidate->source = SOURCE_INVALID;
    else
        candidate->source = is_our_step || environment_find(own, launcher->marker) != NULL
                                ? SOURCE_LAUNCHER
                                : SOURCE_SCRIPT;
}

static bool agree(const struct candidate *a, const struct candidate *b)
{
    return a->local.rank == b->local.rank && a->local.size == b->local.size;
}

static int report_conflict(const struct candidate *a, const struct candidate *b,
                           sycldev_error *error)
{
    return error_set(error,
                     "cannot tell which launcher started this process: %s makes it rank %zu of "
                     "%zu, and %s rank %zu of %zu; unset the one that is wrong",
                     a->launcher->rank, a->local.rank, a->local.size, b->launcher->rank,
                     b->local.rank, b->local.size);
}

/*
 * Sets *found to the candidate of that source with the least depth below the limit, or to NULL. Of
 * two at one depth, one that started a single process does not count.
 */
static int find_innermost(const struct candidate **found, const struct candidate *candidates,
                          enum source source, size_t depth_limit, sycldev_error *error)
{
    *found = NULL;
    for (size_t depth = 0; depth < depth_limit; depth++) {
        for (size_t index = 0; index < COUNT_OF(launchers); index++) {
            const struct candidate *candidate = &candidates[index];

            if (candidate->source != source || candidate->depth != depth)
                continue;
            if (*found == NULL || ((*found)->local.size == 1 && candidate->local.size > 1))
                *found = candidate;
            else if (source != SOURCE_INVALID && candidate->local.size > 1 &&
                     !agree(*found, candidate))
                return report_conflict(*found, candidate, error);
        }
        if (*found != NULL)
            break;
    }
    return 0;
}

int launcher_read(struct local_rank *local, const struct ancestry *ancestry, sycldev_error *error)
{
    struct candidate candidates[COUNT_OF(launchers)];
    const struct candidate *real = NULL, *script = NULL, *invalid = NULL;

    for (size_t index = 0; index < COUNT_OF(launchers); index++)
        read_candidate(&candidates[index], &launchers[index], ancestry);
    if (find_innermost(&real, candidates, SOURCE_LAUNCHER, ancestry->count, error) < 0)
        return -1;

    /*
     * A script's variables count only if it set them inside the real launcher. If the ancestors
     * cannot be read that far, they count if the launcher started only this process.
     */
    const bool alone = real == NULL || real->local.size == 1;
    const size_t inside = real == NULL || (alone && real->depth == ancestry->count - 1)
                              ? ancestry->count
                              : real->depth;
    if (find_innermost(&script, candidates, SOURCE_SCRIPT, inside, error) < 0 ||
        find_innermost(&invalid, candidates, SOURCE_INVALID, inside, error) < 0)
        return -1;
    if (alone && script == NULL && invalid != NULL)
        return error_set(error, "%s", invalid->error.text);
    /* Either a wrapper has made them up, or it starts several workers in each rank. */
    if (!alone && script != NULL && script->local.size > 1 && !agree(real, script))
        return report_conflict(real, script, error);

    const struct candidate *innermost = alone && script != NULL ? script : real;
    *local = innermost != NULL ? innermost->local : (struct local_rank){.size = 1};
    return 0;
}
