/* SPDX-License-Identifier: BSD-3-Clause */
#include "node_host.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "discovery/discovery.h"
#include "fixture.h"
#include "main.h"

#define CALL(plugin, function) ((__typeof__(function) *)symbol(plugin, #function))

enum {
    TASKS_MAX = 4,
    OUTPUT_MAX = 600,
};

struct buf_t {
    size_t count, next;
    void *blocks[2];
    uint32_t sizes[2];
};

struct host host;

static void *gres;
static buf_t for_stepd;
static char plugstack[PATH_MAX];
static char **environment;
static uint32_t task_count;
static int task_id;
static pid_t task_pids[TASKS_MAX];
static char *output; /* shared with the tasks */

/* What the daemons give their plugins. */
#pragma GCC visibility push(default)

static uint16_t cpu_order[] = {0, 1};
static slurmd_conf_t slurmd = {
    .conf_sockets = 2,
    .conf_cores = 4,
    .block_map_size = 2,
    .block_map_inv = cpu_order,
    .node_name = (char[]){"n1"},
    .hostname = (char[]){"n1"},
};
slurmd_conf_t *slurmd_conf = &slurmd;

#define DEFINE_LOG(name, buffer, size)                                                             \
    __attribute__((format(printf, 1, 2))) void name(const char *format, ...)                       \
    {                                                                                              \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        vsnprintf((buffer) + strlen(buffer), (size)-strlen(buffer), format, arguments);            \
        va_end(arguments);                                                                         \
    }
DEFINE_LOG(slurm_error, host.log, sizeof(host.log))
DEFINE_LOG(slurm_info, host.log, sizeof(host.log))
DEFINE_LOG(slurm_spank_log, output + task_id * OUTPUT_MAX, OUTPUT_MAX)

__typeof__(discover) __wrap_discover;

struct sycldev_inventory *__wrap_discover(const struct discovery_options *options,
                                          sycldev_error *error)
{
    struct sycldev_inventory *inventory =
        fixture_inventory(host.discoveries++ < host.late ? "" : host.models);

    ck_assert_str_eq(options->node, "n1");
    for (size_t card = 0; card < inventory->card_count; card++) {
        snprintf(inventory->cards[card].cpus, CPUS_TEXT_MAX, "%zu", card % 2);
        /* Any two character devices do. */
        if (card < 2)
            TEXT_COPY(inventory->cards[card].file, card == 0 ? "/dev/null" : "/dev/zero");
    }
    if (host.buses != NULL) {
        for (size_t card = 0; card < inventory->card_count; card++) {
            snprintf(inventory->cards[card].pci, PCI_TEXT_MAX, "0000:%c0:00.0", host.buses[card]);
            TEXT_COPY(inventory->cards[card].file, host.buses[card] == '1'   ? "/dev/null"
                                                   : host.buses[card] == '2' ? "/dev/zero"
                                                                             : "/dev/full");
        }
    }
    if (host.hangs)
        sleep(options->timeout);
    host.timeout = options->timeout;
    inventory->incomplete = host.failure != NULL;
    if (host.failure != NULL)
        inventory_add_warning(inventory, host.failure, error);
    return inventory;
}

/* There is no controller: tests/cluster has the tasks that meet a dead card. */
int slurm_load_node_single(node_info_msg_t **answer, char *name, uint16_t flags) /* NOLINT */
{
    (void)name;
    (void)flags;
    *answer = NULL;
    return SLURM_SUCCESS;
}

/* Nor does one answer for a job. The type of the job's id differs between releases. */
int refuse_to_load_job(void) __asm__("slurm_load_job");

int refuse_to_load_job(void)
{
    return SLURM_ERROR;
}

uint32_t gres_build_id(const char *name)
{
    return (uint32_t)strlen(name);
}

bool gres_use_local_device_index(void)
{
    return host.renumbers;
}

void slurm_packmem(void *bytes, uint32_t size, buf_t *buffer)
{
    ck_assert_uint_lt(buffer->count, 2);
    buffer->blocks[buffer->count] = realloc(buffer->blocks[buffer->count], size + 1);
    if (size > 0)
        memcpy(buffer->blocks[buffer->count], bytes, size);
    buffer->sizes[buffer->count++] = size;
}

int slurm_unpackmem_ptr(char **bytes, uint32_t *size, buf_t *buffer)
{
    ck_assert_uint_lt(buffer->next, buffer->count);
    *bytes = buffer->blocks[buffer->next];
    *size = buffer->sizes[buffer->next++] - host.damage;
    return SLURM_SUCCESS;
}

spank_context_t spank_context(void)
{
    return S_CTX_REMOTE;
}

spank_err_t spank_option_register(spank_t spank, struct spank_option *option)
{
    (void)spank;
    return strncmp(option->name, "sycl", 4) == 0 ? ESPANK_SUCCESS : ESPANK_BAD_ARG;
}

spank_err_t spank_get_item(spank_t spank, spank_item_t item, ...)
{
    va_list arguments;

    (void)spank;
    va_start(arguments, item);
    if (item == S_JOB_ENV)
        *va_arg(arguments, char ***) = environment;
    else if (item == S_TASK_ID || item == S_TASK_GLOBAL_ID)
        *va_arg(arguments, int *) = task_id;
    else if (item == S_TASK_PID)
        *va_arg(arguments, pid_t *) = task_pids[task_id];
    else
        *va_arg(arguments, uint32_t *) = item == S_JOB_LOCAL_TASK_COUNT ? task_count : 0;
    va_end(arguments);
    return ESPANK_SUCCESS;
}

spank_err_t spank_setenv(spank_t spank, const char *var, const char *val, int overwrite)
{
    (void)spank;
    return overwrite && slurm_env_array_overwrite(&environment, var, val) ? ESPANK_SUCCESS
                                                                          : ESPANK_ERROR;
}

spank_err_t spank_unsetenv(spank_t spank, const char *var)
{
    (void)spank;
    slurm_unsetenvp(environment, var);
    return ESPANK_SUCCESS;
}

#pragma GCC visibility pop

/* libslurm's, which no plugin needs. */
void slurm_destroy_gres_slurmd_conf(void *record);
void slurm_env_array_free(char **environment);

static void *symbol(void *plugin, const char *name)
{
    void *address = dlsym(plugin, name);

    ck_assert_msg(address != NULL, "%s", dlerror());
    return address;
}

void *host_gres_symbol(const char *name)
{
    return symbol(gres, name);
}

static void *load(const char *path)
{
    void *plugin = dlopen(path, RTLD_LAZY);

    ck_assert_msg(plugin != NULL, "%s", dlerror());
    return plugin;
}

static void unload_gres(void)
{
    if (gres != NULL) {
        CALL(gres, fini)();
        dlclose(gres);
    }
    gres = NULL;
}

/* A fresh copy, as in a new process. */
static void load_gres(void)
{
    unload_gres();
    gres = load("tests/unit/.libs/gres_sycl.so");
    ck_assert_int_eq(CALL(gres, init)(), SLURM_SUCCESS);
}

void host_set_up(void)
{
    host = (struct host){.models = "max1550 max1550", .spool = "/tmp/spool.XXXXXX"};
    ck_assert_ptr_nonnull(mkdtemp(host.spool));
    snprintf(plugstack, sizeof(plugstack), "%s/plugstack.conf", host.spool);
    slurm_conf.plugstack = plugstack;
    slurm_conf.slurmd_spooldir = host.spool;
    slurm_conf.job_submit_plugins = NULL;
    host.records = slurm_list_create(slurm_destroy_gres_slurmd_conf);
    output = mmap(NULL, TASKS_MAX * OUTPUT_MAX, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
                  -1, 0);
}

void host_tear_down(void)
{
    static const char *const files[] = {"plugstack.conf",
                                        "sycl_inventory.json",
                                        "sycl_units",
                                        "n1_7.0",
                                        "sycl/select_cons_tres.so",
                                        "sycl",
                                        ""};

    unload_gres();
    slurm_list_destroy(host.records);
    for (size_t index = 0; index < COUNT_OF(files); index++) {
        snprintf(plugstack, sizeof(plugstack), "%s/%s", host.spool, files[index]);
        remove(plugstack);
    }
}

static void create_in_spool(const char *name)
{
    char path[PATH_MAX];

    snprintf(path, sizeof(path), "%s/%s", host.spool, name);
    ck_assert_int_eq(mknod(path, S_IFREG | S_IRUSR, 0), 0);
}

void host_add_wrapper(void)
{
    static char directory[PATH_MAX], select[] = "select/cons_tres", submit[] = "lua,sycl";

    snprintf(directory, sizeof(directory), "%s/sycl", host.spool);
    ck_assert_int_eq(mkdir(directory, S_IRWXU), 0);
    create_in_spool("sycl/select_cons_tres.so");
    slurm_conf.plugindir = directory;
    slurm_conf.select_type = select;
    slurm_conf.job_submit_plugins = submit;
}

void host_add_running_step(void)
{
    create_in_spool("n1_7.0");
}

void host_reboot(void)
{
    static const char *const files[] = {"sycl_inventory.json", "sycl_units"};
    static const struct timespec long_ago[2];
    char path[PATH_MAX];

    for (size_t index = 0; index < COUNT_OF(files); index++) {
        snprintf(path, sizeof(path), "%s/%s", host.spool, files[index]);
        ck_assert_int_eq(utimensat(AT_FDCWD, path, long_ago, 0), 0);
    }
}

void host_forget_records(void)
{
    slurm_list_destroy(host.records);
    host.records = slurm_list_create(slurm_destroy_gres_slurmd_conf);
}

void host_configure(const char *name, const char *type, unsigned count, const char *file)
{
    gres_slurmd_conf_t *record = SLURM_ALLOCATE(sizeof(*record));

    record->name = slurm_xstrdup(name);
    record->type_name = slurm_xstrdup(type);
    record->count = count;
    record->file = slurm_xstrdup(file);
    slurm_list_append(host.records, record);
}

void host_load_node(const char *settings)
{
    FILE *file = fopen(plugstack, "w");

    ck_assert_ptr_nonnull(file);
    fprintf(file, "required /somewhere/spank_sycl.so %s\n", settings);
    fclose(file);

    load_gres();
    node_config_load_t request = {.cpu_cnt = 8, .in_slurmd = true};
    ck_assert_int_eq(CALL(gres, gres_p_node_config_load)(host.records, &request), SLURM_SUCCESS);
    for_stepd.count = 0;
    CALL(gres, gres_p_send_stepd)(&for_stepd);
}

/* Slurm's bitmaps come from its allocator. */
static bitstr_t *bitmap(unsigned mask)
{
    bitstr_t *bits = mask != 0 ? slurm_bit_alloc(8) : NULL;

    for (unsigned bit = 0; bit < 8; bit++) {
        if (mask & BIT(bit))
            slurm_bit_set(bits, bit);
    }
    return bits;
}

static void run_task(const struct launch *launch, void *spank, bitstr_t *granted,
                     const char *variable)
{
    if (launch->usable[0] != 0 || launch->task_hook) {
        bitstr_t *usable = bitmap(launch->usable[task_id]);
        bitstr_t *moved = launch->task_granted != 0 ? bitmap(launch->task_granted) : granted;
        CALL(gres, gres_p_task_set_env)(&environment, moved, 0, usable, 0);
    }
    if (launch->task_gpus[task_id] != NULL)
        slurm_env_array_overwrite(&environment, "SLURM_STEP_GPUS", launch->task_gpus[task_id]);
    if (spank != NULL && CALL(spank, slurm_spank_task_init)(NULL, 0, NULL) != 0)
        _exit(2);

    const char *value = slurm_getenvp(environment, variable);
    slurm_spank_log("%s", value != NULL ? value : "-");
    _exit(0);
}

/* As slurmstepd: forks all, tells the plugin of each, then lets them go. */
static void run_tasks(const struct launch *launch, void *spank, bitstr_t *granted,
                      const char *variable)
{
    int gate[2];
    char byte = 0;

    ck_assert_int_eq(pipe(gate), 0);
    for (task_id = 0; task_id < (int)task_count; task_id++) {
        task_pids[task_id] = fork();
        if (task_pids[task_id] == 0 && close(gate[1]) == 0 && read(gate[0], &byte, 1) == 0)
            run_task(launch, spank, granted, variable);
    }
    for (task_id = 0; spank != NULL && task_id < (int)task_count; task_id++)
        ck_assert_int_eq(CALL(spank, slurm_spank_task_post_fork)(NULL, 0, NULL), 0);
    close(gate[0]);
    close(gate[1]);
}

const char *host_launch(const struct launch *launch, const char *variable)
{
    static char result[TASKS_MAX * (OUTPUT_MAX + 16)];
    bitstr_t *granted = bitmap(launch->granted);
    void *spank = launch->without_spank ? NULL : load(".libs/spank_sycl.so");

    memset(output, 0, TASKS_MAX * OUTPUT_MAX);
    task_count = launch->tasks > 0 ? launch->tasks : 1;
    environment = SLURM_ALLOCATE(sizeof(launch->variables) + sizeof(char *));
    for (size_t index = 0; index < COUNT_OF(launch->variables); index++)
        environment[index] = slurm_xstrdup(launch->variables[index]);

    unload_gres();
    if (!launch->without_gres) {
        load_gres();
        for_stepd.next = 0;
        CALL(gres, gres_p_recv_stepd)(&for_stepd);
        CALL(gres, gres_p_step_set_env)
        (&environment, granted, (uint64_t)__builtin_popcount(launch->granted), 0);
    }
    if (spank != NULL)
        ck_assert_int_eq(CALL(spank, slurm_spank_init)(NULL, 0, NULL), 0);
    run_tasks(launch, spank, granted, variable);

    result[0] = '\0';
    for (size_t task = 0; task < task_count; task++) {
        int status = 0;

        ck_assert_int_eq(waitpid(task_pids[task], &status, 0), task_pids[task]);
        ck_assert(WIFEXITED(status) && WEXITSTATUS(status) < 2);
        text_append(result, sizeof(result), "%s%s%s", task > 0 ? " " : "",
                    status != 0 ? "FAILED " : "", output + task * OUTPUT_MAX);
    }
    if (spank != NULL) {
        CALL(spank, slurm_spank_exit)(NULL, 0, NULL);
        dlclose(spank);
    }
    slurm_env_array_free(environment);
    SLURM_FREE(granted);
    return result;
}
