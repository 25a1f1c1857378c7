/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Launchers run inside each other in any order, and scripts set their variables by hand for
 * programs that know only one of them. So the innermost is the one whose variables appeared last
 * on the way to this process, and it is real if it also set one that scripts have no use for.
 */
#include "binding/launcher.h"

#include <string.h>

#include "job/job_env.h"

static const struct launcher {
    const char *rank;
    const char *size;
    const char *proof;
    bool rank_is_common; /* scripts set it for themselves, so alone it means nothing */
    bool is_slurm;       /* its size is the length of a list */
} launchers[] = {
    /* torchrun, which accelerate runs too, and deepspeed */
    {"LOCAL_RANK", "LOCAL_WORLD_SIZE", "TORCHELASTIC_RUN_ID", .rank_is_common = true},
    {"LOCAL_RANK", "LOCAL_SIZE", "CROSS_SIZE", .rank_is_common = true},
    {"HOROVOD_LOCAL_RANK", "HOROVOD_LOCAL_SIZE", .proof = "HOROVOD_HOSTNAME"},
    {"OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE",
     .proof = "OMPI_COMM_WORLD_NODE_RANK"},
    /* MVAPICH's mpirun_rsh, before and since release 3 */
    {"MV2_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_SIZE", .proof = "MPIRUN_RSH_LAUNCH"},
    {"MVP_COMM_WORLD_LOCAL_RANK", "MVP_COMM_WORLD_LOCAL_SIZE", .proof = "MPIRUN_RSH_LAUNCH"},
    /* Hydra, of MPICH, Intel MPI and MVAPICH */
    {"MPI_LOCALRANKID", "MPI_LOCALNRANKS", .proof = "PMI_FD"},
    {"PALS_LOCAL_RANKID", "PALS_LOCAL_SIZE", .proof = "PALS_APID"},
    {"SLURM_LOCALID", "SLURM_GTIDS", "SLURM_TASK_PID", .is_slurm = true},
};

enum standing {
    ABSENT,
    BROKEN, /* it lacks its size, or makes no sense */
    BY_HAND,
    REAL,
};

/* What one launcher's variables say. */
struct candidate {
    const struct launcher *launcher;
    enum standing standing;
    size_t depth; /* how many ancestors had them too */
    struct local_rank place;
    sycldev_error fault;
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

static int read_place(struct local_rank *place, const struct launcher *launcher, const char *rank,
                      const char *size, sycldev_error *error)
{
    *place = (struct local_rank){.size = 1, .from_slurm = launcher->is_slurm};
    if (size == NULL)
        return error_set(error, "%s is set, but %s is not", launcher->rank, launcher->size);
    for (const char *comma = size; launcher->is_slurm && (comma = strchr(comma, ',')); comma++)
        place->size++;
    if (read_number(launcher->rank, rank, &place->rank, error) < 0 ||
        (!launcher->is_slurm && read_number(launcher->size, size, &place->size, error) < 0))
        return -1;
    if (place->rank >= place->size)
        return error_set(error, "%s is %zu, but %s counts only %zu processes", launcher->rank,
                         place->rank, launcher->size, place->size);
    return 0;
}

static bool had_too(const struct ancestry *ancestry, size_t ancestor, const char *name)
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
        if (!is_our_step &&
            !(had_too(ancestry, next, launcher->rank) && had_too(ancestry, next, launcher->size) &&
              had_too(ancestry, next, launcher->proof)))
            break;
        candidate->depth = next;
    }
    /* What the task had from the start, srun brought along from wherever it ran. */
    if (!is_our_step && ancestry->ends_at_task && candidate->depth == ancestry->count - 1)
        return;
    if (read_place(&candidate->place, launcher, rank, size, &candidate->fault) < 0)
        candidate->standing = BROKEN;
    else
        candidate->standing =
            is_our_step || environment_find(own, launcher->proof) != NULL ? REAL : BY_HAND;
}

static bool agree(const struct candidate *a, const struct candidate *b)
{
    return a->place.rank == b->place.rank && a->place.size == b->place.size;
}

static int report_doubt(const struct candidate *a, const struct candidate *b, sycldev_error *error)
{
    return error_set(error,
                     "cannot tell which launcher started this process: %s makes it rank %zu of "
                     "%zu, and %s rank %zu of %zu; unset the one that is wrong",
                     a->launcher->rank, a->place.rank, a->place.size, b->launcher->rank,
                     b->place.rank, b->place.size);
}

/* Of those that appeared together, one that started a single process leaves it to the others. */
static int find_innermost(const struct candidate **found, const struct candidate *candidates,
                          enum standing standing, size_t depth_limit, sycldev_error *error)
{
    *found = NULL;
    for (size_t depth = 0; depth < depth_limit && *found == NULL; depth++) {
        for (size_t index = 0; index < COUNT_OF(launchers); index++) {
            const struct candidate *candidate = &candidates[index];

            if (candidate->standing != standing || candidate->depth != depth)
                continue;
            if (*found == NULL || ((*found)->place.size == 1 && candidate->place.size > 1))
                *found = candidate;
            else if (standing != BROKEN && candidate->place.size > 1 && !agree(*found, candidate))
                return report_doubt(*found, candidate, error);
        }
    }
    return 0;
}

int launcher_read(struct local_rank *place, const struct ancestry *ancestry, sycldev_error *error)
{
    struct candidate candidates[COUNT_OF(launchers)];
    const struct candidate *real = NULL, *by_hand = NULL, *broken = NULL;

    for (size_t index = 0; index < COUNT_OF(launchers); index++)
        read_candidate(&candidates[index], &launchers[index], ancestry);
    if (find_innermost(&real, candidates, REAL, ancestry->count, error) < 0)
        return -1;

    /*
     * Other variables count only if they were set inside the real launcher. Where the ancestors
     * give out, that is unknown, and they count if it started nobody else.
     */
    const bool alone = real == NULL || real->place.size == 1;
    const size_t inside = real == NULL || (alone && real->depth == ancestry->count - 1)
                              ? ancestry->count
                              : real->depth;
    if (find_innermost(&by_hand, candidates, BY_HAND, inside, error) < 0 ||
        find_innermost(&broken, candidates, BROKEN, inside, error) < 0)
        return -1;
    if (alone && by_hand == NULL && broken != NULL)
        return error_set(error, "%s", broken->fault.text);
    /* Either a wrapper has made them up, or it starts several workers in each rank. */
    if (!alone && by_hand != NULL && by_hand->place.size > 1 && !agree(real, by_hand))
        return report_doubt(real, by_hand, error);

    const struct candidate *innermost = alone && by_hand != NULL ? by_hand : real;
    *place = innermost != NULL ? innermost->place : (struct local_rank){.size = 1};
    return 0;
}
