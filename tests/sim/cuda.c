/* SPDX-License-Identifier: BSD-3-Clause */
/* A libcuda.so.1 that enumerates and describes devices. The numbers are those of cuda.h. */
#include <stdio.h>
#include <string.h>

#include "exposure.h"

#define EXPORTED __attribute__((visibility("default")))

enum {
    CUDA_SUCCESS = 0,
    CUDA_ERROR_INVALID_VALUE = 1,
    CUDA_ERROR_NO_DEVICE = 100,
    CUDA_ERROR_SYSTEM_DRIVER_MISMATCH = 803,
    MIG_SLICES = 8,
};

EXPORTED int cuInit(unsigned flags);
EXPORTED int cuGetErrorName(int result, const char **name);
EXPORTED int cuDriverGetVersion(int *version);
EXPORTED int cuDeviceGetCount(int *count);
EXPORTED int cuDeviceGet(int *device, int ordinal);
EXPORTED int cuDeviceGetName(char *name, int size, int device);
EXPORTED int cuDeviceTotalMem_v2(size_t *bytes, int device);
EXPORTED int cuDeviceGetAttribute(int *value, int attribute, int device);
EXPORTED int cuDeviceGetUuid(uint8_t *uuid, int device);
EXPORTED int cuDeviceGetUuid_v2(uint8_t *uuid, int device);

static struct sim_exposure exposure;

int cuInit(unsigned flags)
{
    if (flags != 0)
        return CUDA_ERROR_INVALID_VALUE;
    sim_expose(&exposure, SIM_CUDA);
    if (exposure.broken)
        return CUDA_ERROR_SYSTEM_DRIVER_MISMATCH;
    return exposure.device_count > 0 ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
}

int cuGetErrorName(int result, const char **name)
{
    *name =
        result == CUDA_ERROR_SYSTEM_DRIVER_MISMATCH ? "CUDA_ERROR_SYSTEM_DRIVER_MISMATCH" : NULL;
    return *name != NULL ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

int cuDriverGetVersion(int *version)
{
    *version = 13000;
    return CUDA_SUCCESS;
}

int cuDeviceGetCount(int *count)
{
    *count = (int)exposure.device_count;
    return CUDA_SUCCESS;
}

int cuDeviceGet(int *device, int ordinal)
{
    *device = ordinal;
    return (unsigned)ordinal < exposure.device_count ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

int cuDeviceGetName(char *name, int size, int device)
{
    const struct sim_card *card = exposure.devices[device].card;

    snprintf(name, (size_t)size, "%s%s", card->model->name, card->mig ? " MIG 1g.18gb" : "");
    return CUDA_SUCCESS;
}

int cuDeviceTotalMem_v2(size_t *bytes, int device)
{
    const struct sim_card *card = exposure.devices[device].card;

    *bytes = card->mig ? card->memory / MIG_SLICES : card->memory;
    return CUDA_SUCCESS;
}

int cuDeviceGetAttribute(int *value, int attribute, int device)
{
    const struct sim_card *card = exposure.devices[device].card;
    const unsigned answers[][2] = {
        {10, card->model->subgroups},
        {16, card->mig ? card->model->units / MIG_SLICES : card->model->units},
        {18, 0}, /* integrated */
        {33, card->pci.bus},
        {34, card->pci.device},
        {41, 1}, /* unified addressing */
        {50, card->pci.domain},
        {75, 9}, /* compute capability */
        {76, 0},
        {83, 1},  /* managed memory */
        {88, 0},  /* pageable memory */
        {89, 1},  /* concurrent managed access */
        {125, 1}, /* IPC */
    };

    for (size_t i = 0; i < SIM_COUNT(answers); i++) {
        if (answers[i][0] == (unsigned)attribute) {
            *value = (int)answers[i][1];
            return CUDA_SUCCESS;
        }
    }
    return CUDA_ERROR_INVALID_VALUE;
}

int cuDeviceGetUuid(uint8_t *uuid, int device)
{
    sim_device_uuid(&exposure.devices[device], uuid);
    return CUDA_SUCCESS;
}

int cuDeviceGetUuid_v2(uint8_t *uuid, int device)
{
    struct sim_device instance = exposure.devices[device];

    if (instance.card->mig)
        instance.partition++;
    sim_device_uuid(&instance, uuid);
    return CUDA_SUCCESS;
}
