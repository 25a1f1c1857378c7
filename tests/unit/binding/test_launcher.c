/* SPDX-License-Identifier: BSD-3-Clause */
#include "binding/launcher.h"
#include "main.h"

#define SRUN "SLURM_LOCALID=2 SLURM_GTIDS=4,5,6 SLURM_TASK_PID=9 "
#define BATCH "SLURM_LOCALID=0 SLURM_GTIDS=0 SLURM_TASK_PID=9 "
#define HYDRA "MPI_LOCALRANKID=3 MPI_LOCALNRANKS=6 PMI_FD=7 "
#define PALS "PALS_LOCAL_RANKID=11 PALS_LOCAL_SIZE=12 PALS_APID=a "
#define TORCHRUN "LOCAL_RANK=5 LOCAL_WORLD_SIZE=8 TORCHELASTIC_RUN_ID=none "
#define BY_HAND "LOCAL_RANK=0 LOCAL_WORLD_SIZE=4 "
#define DOUBT "cannot tell which launcher"

/* What each process adds to its parent's variables, from the outermost one in. */
static const struct {
    const char *added[4];
    const char *expected;
    bool in_task; /* the outermost process is a task of Slurm's */
} launches[] = {
    {{""}, .expected = "rank 0 of 1"},
    {{SRUN}, "rank 2 of 3, from Slurm", .in_task = true},
    {{BATCH, HYDRA}, "rank 3 of 6", .in_task = true},
    {{BATCH, "LOCAL_RANK=1 LOCAL_SIZE=2 CROSS_SIZE=1"}, "rank 1 of 2", .in_task = true},
    {{SRUN, "HOROVOD_LOCAL_RANK=1 HOROVOD_LOCAL_SIZE=2 HOROVOD_HOSTNAME=n1"},
     "rank 1 of 2",
     .in_task = true},
    {{SRUN, "MV2_COMM_WORLD_LOCAL_RANK=1 MV2_COMM_WORLD_LOCAL_SIZE=2 MPIRUN_RSH_LAUNCH=1"},
     "rank 1 of 2",
     .in_task = true},
    /* Launchers run inside each other in any order. */
    {{BATCH, HYDRA, TORCHRUN}, "rank 5 of 8", .in_task = true},
    {{BATCH, TORCHRUN, HYDRA}, "rank 3 of 6", .in_task = true},
    {{TORCHRUN HYDRA SRUN}, "rank 2 of 3, from Slurm", .in_task = true},
    /* Scripts set variables before the launcher, in a wrapper, or as the launcher. */
    {{BATCH, BY_HAND, HYDRA}, "rank 3 of 6", .in_task = true},
    {{BY_HAND BATCH}, "rank 0 of 1, from Slurm", .in_task = true},
    {{BATCH, HYDRA BY_HAND}, "rank 3 of 6", .in_task = true},
    {{BATCH, HYDRA, "LOCAL_RANK=0 LOCAL_WORLD_SIZE=1"}, "rank 3 of 6", .in_task = true},
    {{SRUN, "LOCAL_RANK=2 LOCAL_WORLD_SIZE=3"}, "rank 2 of 3, from Slurm", .in_task = true},
    {{BATCH, PALS, "MPI_LOCALRANKID=11 OMPI_COMM_WORLD_LOCAL_RANK=11"},
     "rank 11 of 12",
     .in_task = true},
    {{BATCH, HYDRA, BY_HAND}, DOUBT, .in_task = true},
    {{BATCH, BY_HAND}, "rank 0 of 4", .in_task = true},
    /* In a container, the ancestors may be out of sight. */
    {{SRUN}, .expected = "rank 2 of 3, from Slurm"},
    {{BATCH HYDRA BY_HAND}, .expected = "rank 3 of 6"},
    {{BATCH "OMPI_COMM_WORLD_LOCAL_RANK=1 OMPI_COMM_WORLD_LOCAL_SIZE=4"},
     .expected = "rank 1 of 4"},
    {{"MPI_LOCALRANKID=0 MPI_LOCALNRANKS=1 LOCAL_RANK=5 LOCAL_WORLD_SIZE=8"},
     .expected = "rank 5 of 8"},
    {{"MPI_LOCALRANKID=1 MPI_LOCALNRANKS=2 LOCAL_RANK=1"}, .expected = "rank 1 of 2"},
    {{HYDRA TORCHRUN}, .expected = DOUBT},
    {{BATCH, "PALS_LOCAL_RANKID=1"},
     "PALS_LOCAL_RANKID is set, but PALS_LOCAL_SIZE is not",
     .in_task = true},
    {{"LOCAL_RANK=2 LOCAL_WORLD_SIZE=2"},
     .expected = "LOCAL_RANK is 2, but LOCAL_WORLD_SIZE counts only 2 processes"},
    {{"LOCAL_RANK=-1\n2 LOCAL_WORLD_SIZE=2"},
     .expected = "LOCAL_RANK is \"-1 2\", not a number up to 65536"},
};

/* Each process's list is the tail of the next one's, since the first entry of a name counts. */
static void make_ancestry(struct ancestry *ancestry, const char *const *added)
{
    static char words[16][64];
    static char *list[COUNT_OF(words) + 1];
    size_t first = COUNT_OF(words);
    struct span word;

    while (added[ancestry->count] != NULL)
        ancestry->count++;
    for (size_t index = 0; index < ancestry->count; index++) {
        struct span rest = span_of(added[index]);

        while (span_next(&rest, ' ', &word)) {
            first--;
            span_copy(words[first], sizeof(words[first]), word);
            list[first] = words[first];
        }
        ancestry->environments[ancestry->count - 1 - index] = &list[first];
    }
}

START_TEST(the_innermost_launcher_gives_the_rank)
{
    struct ancestry ancestry = {.ends_at_task = launches[_i].in_task};
    struct local_rank local;
    sycldev_error result = {""};

    make_ancestry(&ancestry, launches[_i].added);
    if (launcher_read(&local, &ancestry, &result) == 0)
        error_write(&result, "rank %zu of %zu%s", local.rank, local.size,
                    local.from_slurm ? ", from Slurm" : "");
    if (strcmp(launches[_i].expected, DOUBT) == 0)
        ck_assert_contains(result.text, DOUBT);
    else
        ck_assert_str_eq(result.text, launches[_i].expected);
}
END_TEST

void add_tests(TCase *tests)
{
    ADD_TABLE_TEST(tests, the_innermost_launcher_gives_the_rank, launches);
}
