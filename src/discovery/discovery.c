/* SPDX-License-Identifier: BSD-3-Clause */
#include "discovery/discovery.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "config.h"
#include "discovery/merge.h"
#include "discovery/selector.h"
#include "discovery/spawn.h"

enum probe {
    PROBE_OPENCL, /* the slowest starts first */
    PROBE_CUDA,
    PROBE_LEVEL_ZERO,
    PROBE_TOPOLOGY,
};

static const struct {
    const char *name;
    const char *path;
} probes[PROBES_MAX] = {
    [PROBE_OPENCL] = {"opencl", PROBE_DIR "/probe-opencl"},
    [PROBE_CUDA] = {"cuda", PROBE_DIR "/probe-cuda"},
    [PROBE_LEVEL_ZERO] = {"level_zero", PROBE_DIR "/probe-level-zero"},
    [PROBE_TOPOLOGY] = {"topology", PROBE_DIR "/probe-topology"},
};

/* The variables with which drivers hide, reorder or fake devices. */
static const char *const filter_variables[] = {
    "CUDA_DEVICE_ORDER",
    "CUDA_VISIBLE_DEVICES",
    "GPU_DEVICE_ORDINAL",
    "HIP_VISIBLE_DEVICES",
    "HSA_OVERRIDE_GFX_VERSION",
    "IGC_EnableDPEmulation",
    "NEO_FP64_EMULATION",
    "ONEAPI_DEVICE_SELECTOR",
    "OverrideDefaultFP64Settings",
    "ROCR_VISIBLE_DEVICES",
    "ZEL_DRIVERS_ORDER",
    "ZEX_NUMBER_OF_CCS",
    "ZE_AFFINITY_MASK",
    "ZE_ENABLE_PCI_ID_DEVICE_ORDER",
    "ZE_FLAT_DEVICE_HIERARCHY",
};

static bool is_filter_variable(const char *variable)
{
    /* Intel's driver also reads its variables with these prefixes. */
    static const char *const prefixes[] = {"", "NEO_", "NEO_L0_", "NEO_OCL_"};

    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        const size_t skipped = strlen(prefixes[i]);

        if (strncmp(variable, prefixes[i], skipped) != 0)
            continue;

        const struct span name = {variable + skipped, strcspn(variable + skipped, "=")};
        if (span_find(name, filter_variables, COUNT_OF(filter_variables)) >= 0)
            return true;
    }
    return false;
}

/* Under the composite hierarchy a driver shows each card and each of its tiles. */
static char **whole_node_environment(void)
{
    size_t count = 0;
    size_t kept = 0;

    while (environ != NULL && environ[count] != NULL)
        count++;

    char **environment = calloc(count + 3, sizeof(*environment));
    if (environment == NULL)
        return NULL;
    environment[kept++] = (char *)"ZE_FLAT_DEVICE_HIERARCHY=COMPOSITE";
    environment[kept++] = (char *)"ZE_ENABLE_PCI_ID_DEVICE_ORDER=1";
    for (size_t i = 0; i < count; i++)
        if (!is_filter_variable(environ[i]))
            environment[kept++] = environ[i];
    return environment;
}

static void name_node(struct sycldev_inventory *inventory, const char *node)
{
    const char *name = node != NULL ? node : getenv("SLURMD_NODENAME");

    if (name != NULL && name[0] != '\0')
        TEXT_COPY(inventory->node, name);
    else if (gethostname(inventory->node, sizeof(inventory->node) - 1) == 0)
        inventory->node[strcspn(inventory->node, ".")] = '\0';
    text_make_printable(inventory->node);
}

static bool may_have_nvidia_gpu(const struct probe_run *topology)
{
    for (size_t i = 0; i < topology->output.pci_card_count; i++)
        if (topology->output.pci_cards[i].vendor_id == VENDOR_NVIDIA)
            return true;
    return topology->failed;
}

static int note_failures(struct sycldev_inventory *inventory, struct probe_run *runs,
                         sycldev_error *error)
{
    /* One image often serves all kinds of nodes, and libcuda may fail where it has no GPU. */
    if (!may_have_nvidia_gpu(&runs[PROBE_TOPOLOGY]))
        runs[PROBE_CUDA].failed = false;
    for (size_t i = 0; i < PROBES_MAX; i++) {
        if (!runs[i].failed)
            continue;
        inventory->incomplete = true;
        error_prefix(&runs[i].error, "the %s probe failed", probes[i].name);
        if (inventory_add_warning(inventory, runs[i].error.text, error) < 0)
            return -1;
    }
    return 0;
}

static int probe_node(struct sycldev_inventory *inventory, unsigned timeout, sycldev_error *error)
{
    struct probe_run runs[PROBES_MAX] = {0};
    const struct probe_results results = {
        .level_zero = &runs[PROBE_LEVEL_ZERO].output,
        .cuda = &runs[PROBE_CUDA].output,
        .opencl = &runs[PROBE_OPENCL].output,
        .topology = &runs[PROBE_TOPOLOGY].output,
        .selector = inventory->visible_only ? getenv("ONEAPI_DEVICE_SELECTOR") : NULL,
    };

    if (selector_check(results.selector, error) < 0)
        return -1;

    char **cleaned = inventory->visible_only ? NULL : whole_node_environment();
    if (cleaned == NULL && !inventory->visible_only)
        return error_no_memory(error);
    for (size_t i = 0; i < PROBES_MAX; i++)
        runs[i].path = probes[i].path;
    probes_run(runs, PROBES_MAX, cleaned != NULL ? cleaned : environ, timeout);
    free(cleaned);

    int result = note_failures(inventory, runs, error);
    if (result == 0)
        result = probe_results_merge(inventory, &results, error);
    for (size_t i = 0; i < PROBES_MAX; i++)
        probe_output_fini(&runs[i].output);
    return result;
}

struct sycldev_inventory *discover(const struct discovery_options *options, sycldev_error *error)
{
#ifdef MISSING_PROBES
    error_write(error, "this build of slurm-sycl cannot find devices (" MISSING_PROBES
                       "): install a full build on compute nodes");
    return NULL;
#endif
    struct sycldev_inventory *inventory = inventory_new(error);

    if (inventory == NULL)
        return NULL;
    name_node(inventory, options->node);
    inventory->visible_only = options->visible_only;
    inventory->hierarchy = options->visible_only ? HIERARCHY_FLAT : options->hierarchy;
    if (options->visible_only)
        hierarchy_from_variable(span_of(getenv(HIERARCHY_VARIABLE)), &inventory->hierarchy);
    if (probe_node(inventory, options->timeout, error) < 0) {
        sycldev_inventory_free(inventory);
        return NULL;
    }
    return inventory;
}
