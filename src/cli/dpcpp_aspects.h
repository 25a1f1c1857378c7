/* SPDX-License-Identifier: BSD-3-Clause */
/* The numbers by which a compiled program names aspects. */
#ifndef CLI_DPCPP_ASPECTS_H
#define CLI_DPCPP_ASPECTS_H

#include "inventory/aspect_names.h"

/* Returns a set with that aspect, or the empty set for an unknown number. */
aspect_set dpcpp_aspect(uint32_t number);

#endif
