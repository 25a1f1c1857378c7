/* SPDX-License-Identifier: BSD-3-Clause */
/* A libnvidia-ml.so.1 that answers from the files which sim-load keeps. The numbers are nvml.h's.
 */
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))

typedef unsigned long long number;

enum {
    NVML_SUCCESS = 0,
    NVML_ERROR_NOT_SUPPORTED = 3,
    NVML_ERROR_NOT_FOUND = 6,
    SAMPLE_MICROSECONDS = 166667,
    PROCESSES_MAX = 64,
};

struct process_info {
    unsigned pid;
    number memory;
    unsigned instances[2];
};

struct process_sample {
    unsigned pid;
    number time;
    unsigned sm, others[3];
};

struct sample {
    number time;
    number percent;
};

/* A process's file: it is that busy between two times, in microseconds. */
struct process {
    number pid, memory, percent, from, to;
};

struct device {
    char directory[128];
    size_t count; /* when they were last listed */
    struct process processes[PROCESSES_MAX];
};

EXPORTED int nvmlInit_v2(void);
EXPORTED const char *nvmlErrorString(int result);
EXPORTED int nvmlDeviceGetHandleByPciBusId_v2(const char *address, struct device **device);
EXPORTED int nvmlDeviceGetTotalEnergyConsumption(struct device *device, number *millijoules);
EXPORTED int nvmlDeviceGetComputeRunningProcesses_v3(struct device *device, unsigned *count,
                                                     struct process_info *infos);
EXPORTED int nvmlDeviceGetProcessUtilization(struct device *device, struct process_sample *samples,
                                             unsigned *count, number since);
EXPORTED int nvmlDeviceGetSamples(struct device *device, int type, number since, int *value_type,
                                  unsigned *count, struct sample *samples);

static number microseconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_REALTIME, &now);
    return (number)now.tv_sec * 1000000 + (number)now.tv_nsec / 1000;
}

static int read_numbers(const char *path, number *numbers, size_t count)
{
    char text[128] = "", *rest = text;
    FILE *file = fopen(path, "re");

    if (file == NULL)
        return -1;
    const int result = fgets(text, sizeof(text), file) != NULL ? 0 : -1;

    fclose(file);
    for (size_t i = 0; i < count; i++)
        numbers[i] = strtoull(rest, &rest, 10);
    return result;
}

int nvmlInit_v2(void)
{
    return NVML_SUCCESS;
}

const char *nvmlErrorString(int result)
{
    return result == NVML_ERROR_NOT_SUPPORTED ? "Not Supported" : "Not Found";
}

int nvmlDeviceGetHandleByPciBusId_v2(const char *address, struct device **device)
{
    *device = calloc(1, sizeof(**device));
    if (*device == NULL)
        abort();
    snprintf((*device)->directory, sizeof((*device)->directory), "/sys/bus/pci/devices/%s/nvml",
             address);
    return access((*device)->directory, F_OK) == 0 ? NVML_SUCCESS : NVML_ERROR_NOT_FOUND;
}

int nvmlDeviceGetTotalEnergyConsumption(struct device *device, number *millijoules)
{
    char path[256];
    number microjoules = 0;

    snprintf(path, sizeof(path), "%s/energy", device->directory);
    if (read_numbers(path, &microjoules, 1) < 0)
        return NVML_ERROR_NOT_SUPPORTED;
    *millijoules = microjoules / 1000;
    return NVML_SUCCESS;
}

int nvmlDeviceGetComputeRunningProcesses_v3(struct device *device, unsigned *count,
                                            struct process_info *infos)
{
    char pattern[256];
    number numbers[5];
    glob_t files = {0};

    device->count = 0;
    snprintf(pattern, sizeof(pattern), "%s/[0-9]*[0-9]", device->directory);
    glob(pattern, 0, NULL, &files);
    for (size_t i = 0; i < files.gl_pathc && i < *count && i < PROCESSES_MAX; i++) {
        if (read_numbers(files.gl_pathv[i], numbers, 5) < 0)
            continue;
        infos[device->count] = (struct process_info){.pid = (unsigned)numbers[0], numbers[1]};
        device->processes[device->count++] =
            (struct process){numbers[0], numbers[1], numbers[2], numbers[3], numbers[4]};
    }
    globfree(&files);
    *count = (unsigned)device->count;
    return NVML_SUCCESS;
}

static number percent_between(const struct process *process, number from, number to)
{
    const number start = process->from > from ? process->from : from;
    const number end = process->to < to ? process->to : to;

    return end > start ? process->percent * (end - start) / (to - from) : 0;
}

int nvmlDeviceGetProcessUtilization(struct device *device, struct process_sample *samples,
                                    unsigned *count, number since)
{
    const number now = microseconds();

    for (size_t i = 0; i < device->count; i++)
        samples[i] = (struct process_sample){
            .pid = (unsigned)device->processes[i].pid,
            .time = now,
            .sm = (unsigned)percent_between(&device->processes[i], since, now),
        };
    *count = (unsigned)device->count;
    return *count > 0 ? NVML_SUCCESS : NVML_ERROR_NOT_FOUND;
}

int nvmlDeviceGetSamples(struct device *device, int type, number since, int *value_type,
                         unsigned *count, struct sample *samples)
{
    const number now = microseconds();
    const unsigned room = *count;

    (void)type;
    *value_type = 1;
    *count = 0;
    for (number time = (since / SAMPLE_MICROSECONDS + 1) * SAMPLE_MICROSECONDS;
         time <= now && *count < room; time += SAMPLE_MICROSECONDS) {
        number percent = 0;

        for (size_t i = 0; i < device->count; i++)
            percent += percent_between(&device->processes[i], time - SAMPLE_MICROSECONDS, time);
        samples[(*count)++] = (struct sample){time, percent};
    }
    return *count > 0 ? NVML_SUCCESS : NVML_ERROR_NOT_FOUND;
}
