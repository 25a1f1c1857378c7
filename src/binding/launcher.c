/* SPDX-License-Identifier: BSD-3-Clause */
#include "binding/launcher.h"

#include <string.h>

/* Innermost first: each may run inside those after it, and inherits their variables. */
static const struct launcher {
    const char *rank;
    const char *size;
    bool rank_is_common; /* scripts set it for themselves, so alone it means nothing */
    bool is_slurm;       /* its size is the length of a list */
} launchers[] = {
    {"LOCAL_RANK", "LOCAL_WORLD_SIZE", .rank_is_common = true}, /* torchrun */
    {"OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE", .is_slurm = false},
    {"MPI_LOCALRANKID", "MPI_LOCALNRANKS", .is_slurm = false}, /* MPICH and Intel MPI */
    {"PALS_LOCAL_RANKID", "PALS_LOCAL_SIZE", .is_slurm = false},
    {"SLURM_LOCALID", "SLURM_GTIDS", .is_slurm = true},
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

int launcher_read(struct local_rank *place, char *(*look_up)(const char *name),
                  sycldev_error *error)
{
    *place = (struct local_rank){.size = 1};
    for (size_t index = 0; index < COUNT_OF(launchers); index++) {
        const struct launcher *launcher = &launchers[index];
        const char *rank = look_up(launcher->rank);
        const char *size = look_up(launcher->size);

        if (rank == NULL || (size == NULL && launcher->rank_is_common))
            continue;
        if (size == NULL)
            return error_set(error, "%s is set, but %s is not", launcher->rank, launcher->size);

        place->from_slurm = launcher->is_slurm;
        for (const char *comma = size; launcher->is_slurm && (comma = strchr(comma, ',')); comma++)
            place->size++;
        if (read_number(launcher->rank, rank, &place->rank, error) < 0 ||
            (!launcher->is_slurm && read_number(launcher->size, size, &place->size, error) < 0))
            return -1;
        if (place->rank >= place->size)
            return error_set(error, "%s is %zu, but %s counts only %zu processes", launcher->rank,
                             place->rank, launcher->size, place->size);
        break;
    }
    return 0;
}
