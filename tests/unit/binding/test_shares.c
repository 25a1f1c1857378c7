/* SPDX-License-Identifier: BSD-3-Clause */
#include <stdlib.h>

#include "binding/binding.h"
#include "binding/cpus.h"
#include "binding/launcher.h"
#include "fixture.h"
#include "main.h"

/* Two-tile cards and tasks are given by their CPUs; each task's share as "first+count". */
static const struct division {
    enum bind_grain grain;
    const char *cards, *tasks, *expected;
} divisions[] = {
    {BIND_NONE, "0 1", "0 1", "0+2 0+2"},
    {BIND_CARD, "0 1", "0 1", "0+1 1+1"},
    {BIND_CARD, "1 0", "0 1", "1+1 0+1"},
    {BIND_TILE, "0 1", "0 1 0 1", "0+1 2+1 1+1 3+1"},
    {BIND_TILE, "0 1", "0-1 0-1 0-1 0-1", "0+1 1+1 2+1 3+1"},
    /* The larger block, or the further seat, goes where it is wanted. */
    {BIND_TILE, "0 1", "0 1 1", "0+2 2+1 3+1"},
    {BIND_TILE, "0 1", "0 0 1", "0+1 1+1 2+2"},
    {BIND_CARD, "0 1", "0 1 1", "0+1 1+1 1+1"},
    {BIND_CARD, "0 1", "0 0 1", "0+1 0+1 1+1"},
    {BIND_CARD, "0 1", "0-1 0-1 0-1 0-1 0-1", "0+1 0+1 0+1 1+1 1+1"},
    /* Balance comes before nearness. */
    {BIND_CARD, "0 1", "1 1", "1+1 0+1"},
    /* A task with one choice goes before a task with two. */
    {BIND_CARD, "0-3 4-7", "3-4 0,9", "1+1 0+1"},
    {BIND_CARD, "? ?", "1 0", "0+1 1+1"},
};

static struct sycldev_inventory *inventory;
static struct sycldev_request *everything;
static struct gres_devices gres_devices;
static struct step step;
static struct binding binding;

static void prepare(enum bind_grain grain, const char *cards)
{
    struct span rest = span_of(cards);
    struct span list;

    inventory = fixture_inventory("max1550 max1550");
    everything = fixture_request("");
    step = (struct step){inventory, &gres_devices, {{3, 3}}, everything, .bind.grain = grain};
    for (size_t card = 0; span_next(&rest, ' ', &list); card++)
        span_copy(inventory->cards[card].cpus, CPUS_TEXT_MAX, list);
    ck_assert_int_eq(binding_prepare(&binding, &step, NULL), 0);
}

static void clean_up(void)
{
    sycldev_inventory_free(inventory);
    sycldev_request_free(everything);
    inventory = NULL;
    everything = NULL;
}

START_TEST(tasks_get_even_blocks_beside_their_cores)
{
    struct span rest = span_of(divisions[_i].tasks);
    struct share shares[8];
    cpu_set_t cpus[8];
    char text[64] = "";
    size_t tasks = 0;

    prepare(divisions[_i].grain, divisions[_i].cards);
    for (struct span list; span_next(&rest, ' ', &list); tasks++) {
        span_copy(text, sizeof(text), list);
        cpus_parse(text, &cpus[tasks]);
    }
    binding_divide(&binding, NULL, cpus, tasks, shares);
    text[0] = '\0';
    for (size_t task = 0; task < tasks; task++)
        text_append(text, sizeof(text), " %u+%u", shares[task].first, shares[task].count);
    ck_assert_str_eq(text + 1, divisions[_i].expected);
}
END_TEST

START_TEST(a_part_is_divided_by_itself)
{
    const struct tile_set part = {{0, 3}};
    struct share shares[2];
    struct tile_set share;

    prepare(BIND_TILE, "0 1");
    binding_divide(&binding, &part, NULL, 2, shares);
    binding_share(&binding, &part, shares[1], &share);
    ck_assert(share.tiles[0] == 0 && share.tiles[1] == 2);
}
END_TEST

START_TEST(a_description_names_a_mismatch)
{
    char text[DESCRIPTION_MAX];
    cpu_set_t cpus;

    prepare(BIND_TILE, "0-3 4-7");
    cpus_parse("0-2,9", &cpus);
    binding_describe(&binding, &(struct tile_set){{3, 2}}, 5, &cpus, text, sizeof(text));
    ck_assert_str_eq(text, "rank 5: cores 0-2,9: max1550 0000:10:00.0 tiles 0+1, max1550 "
                           "0000:11:00.0 tile 1 (NUMA mismatch: it is beside cores 4-7)");
}
END_TEST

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
    bool ends_at_task;
} launches[] = {
    {{""}, .expected = "0/1"},
    {{SRUN}, "2/3 slurm", true},
    {{BATCH, HYDRA}, "3/6", true},
    {{BATCH, "LOCAL_RANK=1 LOCAL_SIZE=2 CROSS_SIZE=1"}, "1/2", true},
    {{SRUN, "HOROVOD_LOCAL_RANK=1 HOROVOD_LOCAL_SIZE=2 HOROVOD_HOSTNAME=n1"}, "1/2", true},
    {{SRUN, "MV2_COMM_WORLD_LOCAL_RANK=1 MV2_COMM_WORLD_LOCAL_SIZE=2 MPIRUN_RSH_LAUNCH=1"},
     "1/2",
     true},
    /* Launchers run inside each other in any order. */
    {{BATCH, HYDRA, TORCHRUN}, "5/8", true},
    {{BATCH, TORCHRUN, HYDRA}, "3/6", true},
    {{TORCHRUN HYDRA SRUN}, "2/3 slurm", true},
    /* Scripts set variables before the launcher, in a wrapper, or as the launcher. */
    {{BATCH, BY_HAND, HYDRA}, "3/6", true},
    {{BY_HAND BATCH}, "0/1 slurm", true},
    {{BATCH, HYDRA BY_HAND}, "3/6", true},
    {{BATCH, HYDRA, "LOCAL_RANK=0 LOCAL_WORLD_SIZE=1"}, "3/6", true},
    {{SRUN, "LOCAL_RANK=2 LOCAL_WORLD_SIZE=3"}, "2/3 slurm", true},
    {{BATCH, PALS, "MPI_LOCALRANKID=11 OMPI_COMM_WORLD_LOCAL_RANK=11"}, "11/12", true},
    {{BATCH, HYDRA, BY_HAND}, DOUBT, true},
    {{BATCH, BY_HAND}, "0/4", true},
    /* In a container, the ancestors may be out of sight. */
    {{SRUN}, .expected = "2/3 slurm"},
    {{BATCH HYDRA BY_HAND}, .expected = "3/6"},
    {{BATCH "OMPI_COMM_WORLD_LOCAL_RANK=1 OMPI_COMM_WORLD_LOCAL_SIZE=4"}, .expected = "1/4"},
    {{"MPI_LOCALRANKID=0 MPI_LOCALNRANKS=1 LOCAL_RANK=5 LOCAL_WORLD_SIZE=8"}, .expected = "5/8"},
    {{"MPI_LOCALRANKID=1 MPI_LOCALNRANKS=2 LOCAL_RANK=1"}, .expected = "1/2"},
    {{HYDRA TORCHRUN}, .expected = DOUBT},
    {{BATCH, "PALS_LOCAL_RANKID=1"}, "PALS_LOCAL_RANKID is set, but PALS_LOCAL_SIZE is not", true},
    {{"LOCAL_RANK=2 LOCAL_WORLD_SIZE=2"},
     .expected = "LOCAL_RANK is 2, but LOCAL_WORLD_SIZE counts only 2 processes"},
    {{"LOCAL_RANK=-1\n2 LOCAL_WORLD_SIZE=2"},
     .expected = "LOCAL_RANK is \"-1 2\", not a number up to 65536"},
};

START_TEST(the_innermost_launcher_gives_the_rank)
{
    static char words[16][64];
    char *list[COUNT_OF(words) + 1] = {NULL};
    struct ancestry ancestry = {.ends_at_task = launches[_i].ends_at_task};
    struct local_rank place;
    sycldev_error result = {""};
    size_t first = COUNT_OF(words);
    struct span word;

    while (launches[_i].added[ancestry.count] != NULL)
        ancestry.count++;
    for (size_t index = 0; index < ancestry.count; index++) {
        for (struct span rest = span_of(launches[_i].added[index]); span_next(&rest, ' ', &word);) {
            first--;
            span_copy(words[first], sizeof(words[first]), word);
            list[first] = words[first];
        }
        ancestry.environments[ancestry.count - 1 - index] = &list[first];
    }
    if (launcher_read(&place, &ancestry, &result) == 0)
        error_write(&result, "%zu/%zu%s", place.rank, place.size, place.from_slurm ? " slurm" : "");
    result.text[strncmp(result.text, DOUBT, strlen(DOUBT)) == 0 ? strlen(DOUBT)
                                                                : strlen(result.text)] = '\0';
    ck_assert_str_eq(result.text, launches[_i].expected);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, NULL, clean_up);
    tcase_add_loop_test(tests, tasks_get_even_blocks_beside_their_cores, 0, COUNT_OF(divisions));
    tcase_add_test(tests, a_part_is_divided_by_itself);
    tcase_add_test(tests, a_description_names_a_mismatch);
    tcase_add_loop_test(tests, the_innermost_launcher_gives_the_rank, 0, COUNT_OF(launches));
}
