/* SPDX-License-Identifier: BSD-3-Clause */
/* How job_submit finds the select wrapper in its own process. */
#ifndef SLURM_SELECT_WRAPPER_H
#define SLURM_SELECT_WRAPPER_H

#include "util/error.h"

/* With the name of the plugin that it wraps. The file itself must have that plugin's file name. */
#define SELECT_WRAPPER_SONAME "libsycl_select_%s.so"

/* The wrapper exports this. Returns why it refuses all requests, or NULL if it works. */
const char *select_sycl_fault(void);

enum wrapper_status {
    WRAPPER_WORKS,
    WRAPPER_MISSING, /* Slurm chooses among all devices */
    WRAPPER_FAULTY,  /* no job with a request starts */
};

/* Unless the wrapper works, *error says what is wrong. */
enum wrapper_status select_wrapper_status(sycldev_error *error);

#endif
