/* SPDX-License-Identifier: BSD-3-Clause */
/* gres/sycl: reports the units to slurmd, hands the inventory to slurmstepd, exports the grant. */
#include "gres_sycl.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "binding/task_allocation.h"
#include "inventory/pack.h"

PLUGIN_IDENTITY("SYCL devices", "gres/" GRES_NAME);

/* Slurm calls one entry point at a time, under its own lock. */
static struct node_state state;
static slurm_list files;
static slurm_list records_being_loaded;

int init(void)
{
    TEXT_COPY(state.stamp, NODE_STAMP);
    state.size = sizeof(state);
    return SLURM_SUCCESS;
}

int fini(void)
{
    if (files != NULL)
        slurm_list_destroy(files);
    files = NULL;
    sycldev_inventory_free(state.inventory);
    SLURM_FREE(state.user_selector);
    SLURM_FREE(state.user_hierarchy);
    state = (struct node_state){0};
    return SLURM_SUCCESS;
}

/* Never an error, which would stop slurmd: a node that lacks units reports so, and is drained. */
int gres_p_node_config_load(slurm_list records, struct gres_load *load)
{
    if (!load->in_slurmd || &slurmd_conf == NULL) {
        records_presume(records);
        return SLURM_SUCCESS;
    }
    survey_node(&state, records);
    records_replace(&state, records, load->cpu_cnt);
    records_being_loaded = records;
    return SLURM_SUCCESS;
}

/* gres/gpu detects and sorts its records in its own turn, which may have come after ours. */
static void match_final_records(void)
{
    const struct gres_map before = state.facts.gres_map;
    sycldev_error error;

    if (records_match(&state, records_being_loaded, &error) < 0 && state.facts.gres == GRES_SYCL) {
        slurm_error("gres/sycl: %s", error.text);
        state.facts.fault = error;
        state.facts.gres_map = before;
    }
}

void gres_p_send_stepd(struct slurm_buffer *buffer)
{
    void *inventory = NULL;
    size_t size = 0;

    if (records_being_loaded != NULL && state.facts.fault.text[0] == '\0')
        match_final_records();
    records_being_loaded = NULL;

    if (state.inventory != NULL)
        inventory = inventory_pack(state.inventory, &size, &state.facts.fault);
    slurm_packmem(&state.facts, sizeof(state.facts), buffer);
    slurm_packmem(inventory, inventory != NULL ? (uint32_t)size : 0, buffer);
    free(inventory);
}

void gres_p_recv_stepd(struct slurm_buffer *buffer)
{
    char *facts = NULL;
    char *inventory = NULL;
    uint32_t facts_size = 0;
    uint32_t inventory_size = 0;

    /* Every release sends these two blocks, so that the next plugin finds its own. */
    if (slurm_unpackmem_ptr(&facts, &facts_size, buffer) != SLURM_SUCCESS ||
        slurm_unpackmem_ptr(&inventory, &inventory_size, buffer) != SLURM_SUCCESS ||
        facts_size != sizeof(state.facts) || memcmp(facts, NODE_STAMP, sizeof(NODE_STAMP)) != 0) {
        error_write(&state.facts.fault, "slurmd runs another build of gres_sycl; restart it");
        return;
    }
    memcpy(&state.facts, facts, sizeof(state.facts));
    if (state.facts.fault.text[0] == '\0')
        state.inventory = inventory_unpack(inventory, inventory_size, &state.facts.fault);
}

static bool hands_out_units(void)
{
    return state.inventory != NULL && state.facts.gres == GRES_SYCL &&
           state.facts.fault.text[0] == '\0';
}

/* After a fault the list is empty: rules by wrong numbers would take files from running jobs. */
slurm_list gres_p_get_devices(void)
{
    if (files != NULL)
        return files;
    files = slurm_list_create(slurm_destroy_gres_device);
    for (size_t bit = 0; hands_out_units() && bit < state.facts.gres_map.count; bit++) {
        const size_t card = state.facts.gres_map.units[bit].card;
        const dev_t device = state.facts.files[card];

        if (device == 0 || state.added.set[bit])
            continue;
        struct gres_file *file = SLURM_ALLOCATE(sizeof(*file));
        *file = (struct gres_file){
            .index = (int)bit,
            .dev_desc = {major(device), minor(device), GRES_FILE_CHARACTER},
            .dev_num = (int)bit,
            .path = slurm_xstrdup(state.inventory->cards[card].file),
        };
        slurm_list_append(files, file);
    }
    return files;
}

static void read_bits(bitstr_t *from, struct gres_bitmap *bits)
{
    const int64_t size = from != NULL ? slurm_bit_size(from) : 0;

    *bits = (struct gres_bitmap){0};
    for (int64_t bit = 0; bit < size && bit < UNITS_MAX; bit++)
        bits->set[bit] = slurm_bit_test(from, bit);
}

/* The step's cgroup does not exist yet when its hook runs. */
static void predict_denied(const struct tile_set *allocation, bool denied[CARDS_MAX])
{
    for (size_t bit = 0; gres_use_local_device_index() && bit < state.facts.gres_map.count; bit++) {
        const size_t card = state.facts.gres_map.units[bit].card;
        denied[card] = state.facts.files[card] != 0 && allocation->tiles[card] == 0;
    }
}

/* The grant as it is, for a site that runs this plugin alone: no request and no --sycl-bind. */
static int build_environment(struct environment *changes, const struct sycldev_request *everything,
                             sycldev_error *error)
{
    struct origin origin;
    struct task task = {.scope = state.scope, .origin = &origin};
    struct step step;
    struct binding binding;
    struct tile_set part;

    if (node_describe_step(&state, &state.granted, &step, error) < 0)
        return -1;
    step.request = everything;
    step.bind = (struct bind_option){.grain = BIND_NONE};
    if (state.task_is_bound) {
        node_find_denied(&state, task.denied);
        if (node_find_part(&state, &state.granted, &state.task, task.denied, &part, error) < 0)
            return -1;
        task.usable_gres = &part;
    } else {
        predict_denied(&step.allocation, task.denied);
    }
    if (binding_prepare(&binding, &step, error) < 0)
        return -1;
    binding_divide(&binding, task.usable_gres, NULL, 1, &task.share);
    /* Of the hooks, only the task's runs in a child. Slurm has yet to set the step's ids. */
    origin_find(&origin, NULL, state.task_is_bound ? getppid() : getpid());
    return environment_build(changes, &binding, &task, error);
}

/* These hooks cannot fail a task, so on an error they show it nothing. */
static void export_allocation(char ***environment)
{
    struct environment changes;
    sycldev_error error = state.facts.fault;

    if (state.facts.gres != GRES_SYCL || state.spank_is_loaded)
        return;
    struct sycldev_request *everything =
        hands_out_units() ? request_parse(NULL, REQUEST_FOR_JOB, &error) : NULL;
    if (everything == NULL || build_environment(&changes, everything, &error) < 0) {
        if (state.has_units)
            slurm_error("gres/sycl: %s", error.text);
        environment_build_without_inventory(&changes);
    }
    sycldev_request_free(everything);

    for (size_t index = 0; index < changes.count; index++) {
        const struct variable *variable = &changes.variables[index];

        if (variable->value != NULL)
            slurm_env_array_overwrite(environment, variable->name, variable->value);
        else
            slurm_unsetenvp(*environment, variable->name);
    }
}

/* A job or a step inherits the variables of the task that submitted it, which are not its own. */
static void restore_user_variables(char ***environment)
{
    /* gres/gpu may just have written a mask of the same text. */
    const bool has_gpus =
        slurm_getenvp(*environment,
                      state.scope == SCOPE_JOB ? "SLURM_JOB_GPUS" : "SLURM_STEP_GPUS") != NULL;

    for (enum written variable = 0; variable < WRITTEN_COUNT; variable++) {
        char buffer[TEXT_MAX];
        const char *value = task_allocation_user_value(*environment, variable, buffer);

        if (value == buffer)
            slurm_env_array_overwrite(environment, written_names[variable], value);
        else if (value == NULL && !(variable == WRITTEN_MASK && has_gpus))
            slurm_unsetenvp(*environment, written_names[variable]);
    }
    slurm_unsetenvp(*environment, COMMAND_RECEIPT_VARIABLE);
}

static void note_user_variables(char **environment)
{
    const char *selector = slurm_getenvp(environment, SELECTOR_VARIABLE);

    SLURM_FREE(state.user_selector);
    SLURM_FREE(state.user_hierarchy);
    state.user_selector = slurm_xstrdup(selector);
    state.user_hierarchy = slurm_xstrdup(slurm_getenvp(environment, HIERARCHY_VARIABLE));
    state.selector_is_stale =
        task_allocation_gave_selector(slurm_getenvp(environment, JOB_RECEIPT_VARIABLE), selector) ||
        task_allocation_gave_selector(slurm_getenvp(environment, STEP_RECEIPT_VARIABLE), selector);
}

static void take_allocation(enum scope scope, char ***environment, bitstr_t *granted,
                            uint64_t count)
{
    state.scope = scope;
    read_bits(granted, &state.granted);
    state.has_units = count > 0 || gres_bitmap_count(&state.granted) > 0;
    state.granted_count = (size_t)count;
    restore_user_variables(environment);
    note_user_variables(*environment);
    export_allocation(environment);
}

void gres_p_job_set_env(char ***environment, bitstr_t *granted, uint64_t count, unsigned flags)
{
    (void)flags;
    take_allocation(SCOPE_JOB, environment, granted, count);
}

void gres_p_step_set_env(char ***environment, bitstr_t *granted, uint64_t count, unsigned flags)
{
    (void)flags;
    take_allocation(SCOPE_STEP, environment, granted, count);
}

void gres_p_task_set_env(char ***environment, bitstr_t *granted, uint64_t count, bitstr_t *usable,
                         unsigned flags)
{
    struct gres_bitmap numbering;

    (void)count;
    state.task_hook_ran = true;
    if (granted == NULL || usable == NULL)
        return;
    state.task_is_bound = true;
    state.task_is_verbose = flags & GRES_HOOK_VERBOSE;
    state.task.by_cgroup = gres_use_local_device_index();
    read_bits(usable, &state.task.bits);

    /* Under allow-task-sharing, Slurm has moved the step's bits to the front. */
    read_bits(granted, &numbering);
    if (!state.task.by_cgroup && memcmp(&numbering, &state.granted, sizeof(numbering)) != 0)
        gres_bitmap_spread(&state.task.bits, &state.granted);
    export_allocation(environment);
}

void gres_p_step_hardware_init(bitstr_t *granted, char *frequencies)
{
    (void)granted;
    (void)frequencies;
}

void gres_p_step_hardware_fini(void)
{
}

/* Prologs get no variables. Slurm always passes a job; spank_sycl passes none, to get the state. */
void *gres_p_prep_build_env(void *job_state)
{
    return job_state == NULL ? &state : NULL;
}

void gres_p_prep_set_env(char ***environment, void *prepared, int node_index)
{
    (void)environment;
    (void)prepared;
    (void)node_index;
}

#if !SLURM_AT_LEAST(24, 11)
int gres_p_get_job_info(void *job_state, uint32_t node_index, int kind, void *data)
{
    (void)job_state;
    (void)node_index;
    (void)kind;
    (void)data;
    return EINVAL;
}

int gres_p_get_step_info(void *step_state, uint32_t node_index, int kind, void *data)
{
    return gres_p_get_job_info(step_state, node_index, kind, data);
}
#endif
