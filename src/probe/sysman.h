/* SPDX-License-Identifier: BSD-3-Clause */
/* The aspects that DPC++ takes from Sysman, Level Zero's interface for managing cards. */
#ifndef PROBE_SYSMAN_H
#define PROBE_SYSMAN_H

#include <level_zero/ze_api.h>

/* Call it before zeInit. Each device then is its own handle for Sysman. */
void sysman_prepare(void);
/* Battlemage and later have no such handles. Beside one, DPC++ finds every device by its UUID. */
void sysman_start_apart(void);
/* Returns the empty set if Sysman does not answer, which is no failure. */
uint64_t sysman_aspects(ze_device_handle_t device);

#endif
