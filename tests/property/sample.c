/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * property-sample simulator|intel SEED COUNT writes tasks that keep the promise in the model, for a
 * real runtime to replay. Each leaves three files in the current directory: SEED.node, its node;
 * SEED.env, its variables; and SEED.want, the GPUs that DPC++ must show it.
 *
 * For the simulator a wanted line is "BACKEND PCI TILE". Intel's driver without hardware tells
 * less: "BACKEND CARD TILE", counting only cards within the mask, and naming only sub-devices.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sysexits.h>

#include "launch.h"
#include "oracle.h"
#include "runtime.h"

static FILE *create(uint64_t seed, const char *suffix)
{
    char name[64];

    snprintf(name, sizeof(name), "%" PRIu64 ".%s", seed, suffix);

    FILE *file = fopen(name, "we");

    if (file == NULL) {
        perror(name);
        exit(EX_CANTCREAT);
    }
    return file;
}

static void print_device(FILE *file, const struct scenario *scenario,
                         const struct seen_device *seen_device, bool intel)
{
    const struct sim_card *card = &scenario->node.cards[seen_device->card];
    bool is_tile = intel ? seen_device->is_sub_device : seen_device->tiles != all_tiles(card);

    /* DPC++ from conda-forge has no adapter for CUDA or HIP. */
    if (seen_device->type != SYCLDEV_TYPE_GPU || card->model->stack != STACK_INTEL_GPU)
        return;
    fprintf(file, "%s ", backend_names[seen_device->backend]);
    if (intel)
        fprintf(file, "%zu ", seen_device->position);
    else
        fprintf(file, "%04x:%02x:00.0 ", card->pci.domain, card->pci.bus);
    fprintf(file, "%c\n", is_tile ? '0' + __builtin_ctz(seen_device->tiles) : '-');
}

static void write_files(const struct scenario *scenario, const struct device_list *seen, bool intel)
{
    FILE *file = create(scenario->seed, "node");

    scenario_print(scenario, file);
    fclose(file);

    file = create(scenario->seed, "env");
    for (size_t i = 0; i < VARIABLE_COUNT; i++) {
        const char *value = getenv(variable_names[i]);

        if (value != NULL)
            fprintf(file, "%s=%s\n", variable_names[i], value);
    }
    fclose(file);

    file = create(scenario->seed, "want");
    for (size_t i = 0; i < seen->count; i++)
        print_device(file, scenario, &seen->items[i], intel);
    fclose(file);
}

/* False if the scenario gives a real runtime nothing to witness. */
static bool write_case(const struct scenario *scenario, bool intel)
{
    static struct launch launch;
    const struct outcome outcome = oracle_check(scenario);
    struct device_list listed;
    struct device_list seen;
    bool has_intel_gpu = false;

    if (outcome.broken != NULL) {
        outcome_print(&outcome, scenario, stderr);
        exit(EXIT_FAILURE);
    }
    if (outcome.refused)
        return false;
    launch_init(&launch, scenario);
    launch_set_variables(&launch, scenario->seed % scenario->task_count);
    launch_fini(&launch);
    runtime_list_devices(&listed, scenario);
    runtime_select(&seen, &listed);
    for (size_t i = 0; i < scenario->card_count; i++) {
        const struct sim_card *card = &scenario->node.cards[i];

        has_intel_gpu |= card->model->stack == STACK_INTEL_GPU && !card->denied;
    }
    /* Without hardware, Intel's driver does not survive a mask that leaves it nothing. */
    if (!has_intel_gpu || (intel && scenario->least_units == 0))
        return false;
    write_files(scenario, &seen, intel);
    return true;
}

int main(int argc, char **argv)
{
    static struct scenario scenario;

    if (argc != 4) {
        fputs("usage: property-sample simulator|intel SEED COUNT\n", stderr);
        return EX_USAGE;
    }

    const bool intel = strcmp(argv[1], "intel") == 0;
    uint64_t seed = strtoull(argv[2], NULL, 10);

    for (uint64_t left = strtoull(argv[3], NULL, 10); left > 0; seed++) {
        scenario_draw(&scenario, seed, intel);
        left -= write_case(&scenario, intel);
    }
    return EXIT_SUCCESS;
}
