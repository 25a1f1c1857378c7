/* SPDX-License-Identifier: BSD-3-Clause */
#ifndef SIM_SYSMAN_H
#define SIM_SYSMAN_H

#include "exposure.h"

/* Call it from zeInit, which is when Intel's driver reads ZES_ENABLE_SYSMAN. */
void sim_sysman_attach(const struct sim_exposure *exposure);

#endif
