/* SPDX-License-Identifier: BSD-3-Clause */
#include "binding/cpu_drivers.h"

#include <glob.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "binding/allowlist.h"
#include "job/job_env.h"
#include "util/file.h"

#define INTEL_LIBRARY "libintelocl"
/* Its versions start with the year. */
#define ANY_INTEL_RELEASE "DeviceType:cpu,DriverVersion:{{20..[.].*}}"
/* What all of its releases have. */
#define INTEL_ASPECTS                                                                              \
    (ASPECT(CPU) | ASPECT(FP64) | ASPECT(ATOMIC64) | ASPECT(ONLINE_COMPILER) |                     \
     ASPECT(ONLINE_LINKER) | ASPECT(QUEUE_PROFILING) | ASPECT(USM_DEVICE_ALLOCATIONS) |            \
     ASPECT(USM_HOST_ALLOCATIONS) | ASPECT(USM_SHARED_ALLOCATIONS))

static bool icd_file_names_intel(const char *path)
{
    char *text = file_read(path, PATH_MAX, NULL);
    char library[PATH_MAX];

    span_copy(library, sizeof(library), span_trim(span_of(text)));
    free(text);
    return strstr(library, INTEL_LIBRARY) != NULL &&
           (library[0] != '/' || access(library, R_OK) == 0);
}

/* Whether the task's OpenCL loader is told of Intel's driver. slurmd's may be told otherwise. */
static bool job_has_intel_driver(char *const *environment)
{
    const char *libraries = environment_find(environment, "OCL_ICD_FILENAMES");
    const char *directory = environment_find(environment, "OCL_ICD_VENDORS");
    char pattern[PATH_MAX] = "";
    bool found = false;
    glob_t files;

    if (libraries != NULL && strstr(libraries, INTEL_LIBRARY) != NULL)
        return true;
    text_append(pattern, sizeof(pattern), "%s/*.icd",
                directory != NULL ? directory : "/etc/OpenCL/vendors");
    if (glob(pattern, GLOB_NOSORT, NULL, &files) != 0)
        return false;
    for (size_t index = 0; index < files.gl_pathc; index++)
        found |= icd_file_names_intel(files.gl_pathv[index]);
    globfree(&files);
    return found;
}

static bool is_intels(const struct sycldev_device *device)
{
    return strstr(device_platform(device)->name, "Intel") != NULL;
}

/* A task that asked for no CPU device may see any that the site has not excluded. */
static bool may_show(const struct binding *binding, const struct sycldev_device *device)
{
    if (binding->host_device == SYCLDEV_TYPE_CPU)
        return binding->backends[device->card] != 0;
    return !binding->step->gres_devices->excluded[device->card];
}

void cpu_drivers_choose(struct cpu_drivers *drivers, const struct visibility *visibility)
{
    const struct binding *binding = visibility->binding;
    const struct sycldev_request *request = binding->step->request;
    bool intel_passes = false, intel_fails = false, other_passes = false, any_fails = false;

    for (size_t index = 0; index < visibility->inventory->device_count; index++) {
        const struct sycldev_device *device = &visibility->inventory->devices[index];

        if (device_card(device)->type != SYCLDEV_TYPE_CPU)
            continue;
        const bool passes = may_show(binding, device);
        other_passes |= passes && !is_intels(device);
        any_fails |= !passes;
        intel_passes |= passes && is_intels(device);
        intel_fails |= !passes && is_intels(device);
    }
    if (binding->host_device != SYCLDEV_TYPE_CPU) {
        *drivers = (struct cpu_drivers){
            .need_allowlist =
                (intel_passes || other_passes) && any_fails && visibility->in_share == 0,
            .any_intel_release = !intel_fails,
            .other_vendors = !intel_passes,
        };
        return;
    }

    /* One release of Intel's driver speaks for the others on facts such as memory and name. */
    const struct request_subjects asked = request_subjects(request);
    drivers->any_intel_release = !intel_fails && !asked.driver &&
                                 (asked.aspects & ~INTEL_ASPECTS) == 0 &&
                                 (intel_passes || !(asked.platform || asked.device));

    /*
     * DPC++ gives its default queue to the first driver, and many cannot run its kernels. So the
     * others are shown only to a task that lacks Intel's, or that asks for a platform.
     */
    char *const *environment = visibility->task->user_environment;
    bool has_intel = intel_passes;

    if (environment != NULL)
        has_intel =
            (intel_passes || drivers->any_intel_release) && job_has_intel_driver(environment);
    drivers->other_vendors = !has_intel || asked.platform;
    drivers->need_allowlist = (other_passes && !has_intel) || any_fails || asked.driver ||
                              asked.platform || asked.device || (asked.aspects & ~ASPECT(CPU)) != 0;
}

/* By version, since DPC++ prints a warning for a platform's name. */
void cpu_drivers_allow(struct environment *changes, const struct cpu_drivers *drivers,
                       const struct visibility *visibility)
{
    if (drivers->any_intel_release)
        environment_append_item(changes, '|', ANY_INTEL_RELEASE);
    for (size_t index = 0; index < visibility->inventory->device_count; index++) {
        const struct sycldev_device *device = &visibility->inventory->devices[index];
        char entry[2 * TEXT_MAX] = "DeviceType:cpu";

        if (device_card(device)->type != SYCLDEV_TYPE_CPU || !may_show(visibility->binding, device))
            continue;
        if (is_intels(device) ? drivers->any_intel_release : !drivers->other_vendors)
            continue;
        allowlist_append_pattern(entry, sizeof(entry), "DriverVersion",
                                 span_of(device->driver_version), "");
        environment_append_item(changes, '|', "%s", entry);
    }
}
