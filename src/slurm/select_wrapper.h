/* SPDX-License-Identifier: BSD-3-Clause */
/* How job_submit finds the select wrapper in its own process. */
#ifndef SLURM_SELECT_WRAPPER_H
#define SLURM_SELECT_WRAPPER_H

/* With the name of the stock plugin. The file itself must bear the stock plugin's name. */
#define SELECT_WRAPPER_SONAME "libsycl_select_%s.so"

/* Why the wrapper refuses all requests, or NULL if it works. */
const char *select_sycl_fault(void);

#endif
