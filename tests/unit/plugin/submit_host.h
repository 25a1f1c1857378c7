/* SPDX-License-Identifier: BSD-3-Clause */
/* Stands in for the part of Slurm that both submission plugins call: memory, log, settings and
 * host lists, which hold one name here. */
#ifndef TESTS_UNIT_PLUGIN_SUBMIT_HOST_H
#define TESTS_UNIT_PLUGIN_SUBMIT_HOST_H

#include "slurm/compat.h"

/* What this release of Slurm puts before a GRES. */
#if SLURM_AT_LEAST(23, 11)
#define GRES "gres/"
#else
#define GRES "gres:"
#endif

extern char host_log[4096];          /* a line for each message */
extern unsigned host_settings_reads; /* how often a plugin has looked for plugstack.conf */

extern unsigned host_lists_parsed;

/* Sets the words on the plugstack.conf line. */
void host_set_settings(const char *words);

#endif
