/* SPDX-License-Identifier: BSD-3-Clause */
#ifndef SIM_FAULT_H
#define SIM_FAULT_H

#include "node.h"

/* Misbehaves as the description asks. Returns whether the driver goes on to find its cards. */
bool sim_fault_act(const struct sim_node *node, enum sim_backend backend);

#endif
