/* SPDX-License-Identifier: BSD-3-Clause */
#include <stdlib.h>

#include "binding/binding.h"
#include "binding/cpus.h"
#include "binding/launcher.h"
#include "fixture.h"
#include "main.h"

/* Two cards of two tiles. Each card and each task is given by its CPUs. */
static const struct division {
    enum bind_grain grain;
    const char *card_cpus[2], *task_cpus[5], *shares[5];
} divisions[] = {
    {BIND_NONE, {"0", "1"}, {"0", "1"}, {"card 0, card 1", "card 0, card 1"}},
    {BIND_CARD, {"0", "1"}, {"0", "1"}, {"card 0", "card 1"}},
    {BIND_CARD, {"1", "0"}, {"0", "1"}, {"card 1", "card 0"}},
    {BIND_TILE, {"0", "1"}, {"0", "1", "0", "1"}, {"tile 0.0", "tile 1.0", "tile 0.1", "tile 1.1"}},
    {BIND_TILE,
     {"0", "1"},
     {"0-1", "0-1", "0-1", "0-1"},
     {"tile 0.0", "tile 0.1", "tile 1.0", "tile 1.1"}},
    /* The remainder of an uneven split goes to the NUMA domain that needs it. */
    {BIND_TILE, {"0", "1"}, {"0", "1", "1"}, {"card 0", "tile 1.0", "tile 1.1"}},
    {BIND_TILE, {"0", "1"}, {"0", "0", "1"}, {"tile 0.0", "tile 0.1", "card 1"}},
    {BIND_CARD, {"0", "1"}, {"0", "1", "1"}, {"card 0", "card 1", "card 1"}},
    {BIND_CARD, {"0", "1"}, {"0", "0", "1"}, {"card 0", "card 0", "card 1"}},
    {BIND_CARD,
     {"0", "1"},
     {"0-1", "0-1", "0-1", "0-1", "0-1"},
     {"card 0", "card 0", "card 0", "card 1", "card 1"}},
    /* An even split comes before locality. */
    {BIND_CARD, {"0", "1"}, {"1", "1"}, {"card 1", "card 0"}},
    /* A task with one choice goes before a task with two. */
    {BIND_CARD, {"0-3", "4-7"}, {"3-4", "0,9"}, {"card 1", "card 0"}},
    /* Where the cards' CPUs are unknown, the order of the ranks decides. */
    {BIND_CARD, {"?", "?"}, {"1", "0"}, {"card 0", "card 1"}},
};

static struct sycldev_inventory *inventory;
static struct sycldev_request *everything;
static struct gres_devices gres_devices;
static struct step step;
static struct binding binding;

static void prepare(enum bind_grain grain, const char *first_cpus, const char *second_cpus)
{
    inventory = fixture_inventory("max1550 max1550");
    everything = fixture_request("");
    step = (struct step){inventory, &gres_devices, {{3, 3}}, everything, .bind.grain = grain};
    TEXT_COPY(inventory->cards[0].cpus, first_cpus);
    TEXT_COPY(inventory->cards[1].cpus, second_cpus);
    ck_assert_int_eq(binding_prepare(&binding, &step, NULL), 0);
}

static void clean_up(void)
{
    sycldev_inventory_free(inventory);
    sycldev_request_free(everything);
    inventory = NULL;
    everything = NULL;
}

static const char *describe(const struct tile_set *share)
{
    static char text[64];

    text[0] = '\0';
    for (size_t card = 0; card < inventory->card_count; card++) {
        const char *comma = text[0] != '\0' ? ", " : "";

        if (tile_count(share->tiles[card]) == 2)
            text_append(text, sizeof(text), "%scard %zu", comma, card);
        else if (share->tiles[card] != 0)
            text_append(text, sizeof(text), "%stile %zu.%d", comma, card,
                        share->tiles[card] == BIT(0) ? 0 : 1);
    }
    return text;
}

START_TEST(tasks_get_even_shares_near_their_cpus)
{
    const struct division *division = &divisions[_i];
    struct tile_set shares[COUNT_OF(division->shares)];
    cpu_set_t cpus[COUNT_OF(shares)];
    size_t tasks = 0;

    prepare(division->grain, division->card_cpus[0], division->card_cpus[1]);
    for (; tasks < COUNT_OF(cpus) && division->task_cpus[tasks] != NULL; tasks++)
        cpus_parse(division->task_cpus[tasks], &cpus[tasks]);
    binding_divide(&binding, NULL, cpus, tasks, shares);
    for (size_t task = 0; task < tasks; task++)
        ck_assert_str_eq(describe(&shares[task]), division->shares[task]);
}
END_TEST

START_TEST(only_the_usable_gres_is_divided)
{
    const struct tile_set second_card = {{0, BIT(0) | BIT(1)}};
    struct tile_set shares[2];

    prepare(BIND_TILE, "0", "1");
    binding_divide(&binding, &second_card, NULL, 2, shares);
    ck_assert_str_eq(describe(&shares[0]), "tile 1.0");
    ck_assert_str_eq(describe(&shares[1]), "tile 1.1");
}
END_TEST

START_TEST(a_description_names_a_mismatch)
{
    char text[DESCRIPTION_MAX];
    cpu_set_t cpus;

    prepare(BIND_TILE, "0-3", "4-7");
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
    tcase_add_loop_test(tests, tasks_get_even_shares_near_their_cpus, 0, COUNT_OF(divisions));
    tcase_add_test(tests, only_the_usable_gres_is_divided);
    tcase_add_test(tests, a_description_names_a_mismatch);
    tcase_add_loop_test(tests, the_innermost_launcher_gives_the_rank, 0, COUNT_OF(launches));
}
