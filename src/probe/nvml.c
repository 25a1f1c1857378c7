/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * usage-nvml: see usage/nvml_helper.h. The library is loaded at run time, and the little that is
 * needed of its interface is declared here, so the build needs nothing of CUDA.
 */
#include <dlfcn.h>
#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#include "probe/probe.h"
#include "util/file.h"

#define ABSENT UINT64_MAX /* NVML_VALUE_NOT_AVAILABLE too */

enum {
    NVML_SUCCESS = 0,
    NVML_ERROR_NOT_FOUND = 6,
    NVML_GPU_UTILIZATION_SAMPLES = 1,
    PROCESSES_MAX = 256,
    SAMPLES_MAX = 1024,
    ANSWER_MAX = 65536,
    SECOND = 1000000,
};

struct process_info {
    unsigned pid;
    unsigned long long memory;
    unsigned gpu_instance, compute_instance;
};

struct process_sample {
    unsigned pid;
    unsigned long long time;
    unsigned sm, memory, encoder, decoder;
};

struct sample {
    unsigned long long time; /* microseconds of the real-time clock */
    union {
        unsigned percent;
        double widest;
    } value;
};

static struct {
    int (*nvmlInit_v2)(void);
    const char *(*nvmlErrorString)(int result);
    int (*nvmlDeviceGetHandleByPciBusId_v2)(const char *address, void **device);
    int (*nvmlDeviceGetTotalEnergyConsumption)(void *device, unsigned long long *millijoules);
    int (*nvmlDeviceGetComputeRunningProcesses_v3)(void *device, unsigned *count,
                                                   struct process_info *processes);
    int (*nvmlDeviceGetProcessUtilization)(void *device, struct process_sample *samples,
                                           unsigned *count, unsigned long long since);
    int (*nvmlDeviceGetSamples)(void *device, int type, unsigned long long since, int *value_type,
                                unsigned *count, struct sample *samples);
} nvml;

struct process {
    unsigned pid;
    uint64_t id;
    uint64_t memory;
    double busy; /* nanoseconds */
    double weight;
};

struct gpu {
    void *device; /* NULL if NVML does not have it */
    unsigned long long last_sample, last_process_sample;
    unsigned percent;         /* of the last sample */
    double sampled, returned; /* nanoseconds, from read_busy */
    bool was_read;            /* the first samples are of the time before this program */
    size_t count;
    struct process processes[PROCESSES_MAX];
};

static char answer[ANSWER_MAX];
static sycldev_error problem;

#define FIND(library, function) ((nvml.function = dlsym(library, #function)) != NULL)
#define CALL(function, ...) check(nvml.function(__VA_ARGS__), #function)

static bool check(int result, const char *call)
{
    if (result != NVML_SUCCESS && problem.text[0] == '\0')
        error_write(&problem, "%s: %s", call, nvml.nvmlErrorString(result));
    return result == NVML_SUCCESS;
}

static bool load(void)
{
    void *library = dlopen("libnvidia-ml.so.1", RTLD_NOW);

    if (library != NULL && FIND(library, nvmlInit_v2) && FIND(library, nvmlErrorString) &&
        FIND(library, nvmlDeviceGetHandleByPciBusId_v2) &&
        FIND(library, nvmlDeviceGetTotalEnergyConsumption) &&
        FIND(library, nvmlDeviceGetComputeRunningProcesses_v3) &&
        FIND(library, nvmlDeviceGetProcessUtilization) && FIND(library, nvmlDeviceGetSamples))
        return check(nvml.nvmlInit_v2(), "nvmlInit_v2");
    error_write(&problem, "%s", dlerror());
    return false;
}

static struct process *find_process(struct process *processes, size_t count, unsigned pid)
{
    for (size_t i = 0; i < count; i++)
        if (processes[i].pid == pid)
            return &processes[i];
    return NULL;
}

static bool read_processes(struct gpu *gpu)
{
    static struct process_info found[PROCESSES_MAX];
    static struct process former[PROCESSES_MAX];
    static uint64_t last_id;
    const size_t former_count = gpu->count;
    unsigned count = PROCESSES_MAX;

    if (!CALL(nvmlDeviceGetComputeRunningProcesses_v3, gpu->device, &count, found))
        return false;
    memcpy(former, gpu->processes, former_count * sizeof(*former));
    gpu->count = minimum(count, PROCESSES_MAX);
    for (size_t i = 0; i < gpu->count; i++) {
        const struct process *known = find_process(former, former_count, found[i].pid);

        gpu->processes[i] =
            known != NULL ? *known : (struct process){.pid = found[i].pid, .id = ++last_id};
        gpu->processes[i].memory = found[i].memory;
    }
    return true;
}

static unsigned long long microseconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_REALTIME, &now);
    return (unsigned long long)now.tv_sec * SECOND + (unsigned long long)now.tv_nsec / 1000;
}

/* A sample covers at most a second, so a longer gap is one in which none was taken. */
static double busy_until(const struct gpu *gpu, unsigned long long time)
{
    if (time <= gpu->last_sample)
        return 0;
    return (double)minimum(time - gpu->last_sample, SECOND) * 1000 * gpu->percent / 100;
}

/* Returns the nanoseconds that the GPU has been busy since the last call, or -1. */
static double read_busy(struct gpu *gpu)
{
    static struct sample samples[SAMPLES_MAX];
    unsigned count = SAMPLES_MAX;
    int type = 0;
    const int result = nvml.nvmlDeviceGetSamples(gpu->device, NVML_GPU_UTILIZATION_SAMPLES,
                                                 gpu->last_sample, &type, &count, samples);

    if (result == NVML_ERROR_NOT_FOUND)
        count = 0;
    else if (!check(result, "nvmlDeviceGetSamples"))
        return -1;
    for (size_t i = 0; i < count && i < SAMPLES_MAX; i++) {
        if (samples[i].time <= gpu->last_sample)
            continue;
        gpu->percent = samples[i].value.percent;
        gpu->sampled += busy_until(gpu, samples[i].time);
        gpu->last_sample = samples[i].time;
    }

    /* The last sample stands in for the one that is still being taken. */
    const double busy = gpu->sampled + busy_until(gpu, microseconds()) - gpu->returned;

    if (busy <= 0)
        return 0;
    gpu->returned += busy;
    return busy;
}

/* NVML's figures for single processes have gaps, so they only say how to divide the GPU's. */
static void weigh_processes(struct gpu *gpu)
{
    static struct process_sample samples[SAMPLES_MAX];
    unsigned count = SAMPLES_MAX;

    if (nvml.nvmlDeviceGetProcessUtilization(gpu->device, samples, &count,
                                             gpu->last_process_sample) != NVML_SUCCESS)
        return;
    for (size_t i = 0; i < gpu->count; i++)
        gpu->processes[i].weight = 0;
    for (size_t i = 0; i < count && i < SAMPLES_MAX; i++) {
        struct process *process = find_process(gpu->processes, gpu->count, samples[i].pid);

        if (process != NULL)
            process->weight += samples[i].sm;
        if (samples[i].time > gpu->last_process_sample)
            gpu->last_process_sample = samples[i].time;
    }
}

static void divide_busy(struct gpu *gpu, double busy)
{
    double sum = 0;

    if (gpu->count > 1)
        weigh_processes(gpu);
    for (size_t i = 0; i < gpu->count; i++)
        sum += gpu->processes[i].weight;
    for (size_t i = 0; i < gpu->count; i++)
        gpu->processes[i].busy +=
            sum > 0 ? busy * gpu->processes[i].weight / sum : busy / (double)gpu->count;
}

static void describe(struct gpu *gpu, size_t place)
{
    unsigned long long millijoules = 0;
    const bool has_energy = CALL(nvmlDeviceGetTotalEnergyConsumption, gpu->device, &millijoules);
    const bool has_clients = read_processes(gpu);
    const double busy = read_busy(gpu);

    if (busy > 0 && gpu->was_read)
        divide_busy(gpu, busy);
    gpu->was_read = true;
    text_append(answer, sizeof(answer), "card %zu %" PRIu64 " %d\n", place,
                has_energy ? (uint64_t)millijoules * 1000 : ABSENT, has_clients);
    if (!has_clients)
        return;
    for (const struct process *process = gpu->processes; process < gpu->processes + gpu->count;
         process++)
        text_append(answer, sizeof(answer), "client %zu %" PRIu64 " %u %" PRIu64 " %" PRIu64 "\n",
                    place, process->id, process->pid, busy >= 0 ? (uint64_t)process->busy : ABSENT,
                    process->memory);
}

static void open_gpu(struct gpu *gpu, const char *address)
{
    gpu->last_sample = gpu->last_process_sample = microseconds() - SECOND;
    if (!CALL(nvmlDeviceGetHandleByPciBusId_v2, address, &gpu->device))
        gpu->device = NULL;
}

int main(int argc, char **argv)
{
    static struct gpu gpus[CARDS_MAX];
    const size_t count = minimum((size_t)argc - 1, CARDS_MAX);
    char question = 0;

    prctl(PR_SET_PDEATHSIG, SIGKILL);
    /* A driver that is stuck in the kernel must not hold the caller's sockets. */
    file_close_above(STDERR_FILENO);
    if (recv(STDIN_FILENO, &question, 1, 0) != 1) {
        fprintf(stderr, "%s: this is a helper of sycl-gres\n", program_invocation_short_name);
        return EXIT_FAILURE;
    }
    if (load())
        for (size_t i = 0; i < count; i++)
            open_gpu(&gpus[i], argv[i + 1]);
    do {
        answer[0] = '\0';
        for (size_t i = 0; i < count; i++)
            if (gpus[i].device != NULL)
                describe(&gpus[i], i);
        if (problem.text[0] != '\0')
            text_append(answer, sizeof(answer), "error %s\n", problem.text);
    } while (send(STDIN_FILENO, answer, strlen(answer), MSG_NOSIGNAL) > 0 &&
             recv(STDIN_FILENO, &question, 1, 0) == 1);
    /* Drivers' destructors take time. */
    _exit(EXIT_SUCCESS);
}
