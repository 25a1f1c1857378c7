/* SPDX-License-Identifier: BSD-3-Clause */
/* How job_submit finds the select wrapper in its own process. */
#ifndef SLURM_SELECT_WRAPPER_H
#define SLURM_SELECT_WRAPPER_H

#include "config.h"
#include "util/error.h"

/* With the name of the plugin that it wraps. The file itself must have that plugin's file name. */
#define SELECT_WRAPPER_SONAME "libsycl_select_%s.so"

/* Raise the revision when struct node_records, or anything that it holds, changes. */
#define SELECT_WRAPPER_BUILD PACKAGE_VERSION " revision 1"

struct node_records;

/* The wrapper exports these two. Returns why it refuses all requests, or NULL if it works. */
const char *select_sycl_fault(void);
/* Returns its records, which have the saved reports too, or NULL if it is of another build. */
struct node_records *select_sycl_node_records(const char *build);

enum wrapper_status {
    WRAPPER_WORKS,
    WRAPPER_MISSING, /* Slurm chooses among all devices */
    WRAPPER_FAULTY,  /* no job with a request starts */
};

/* Unless the wrapper works, *error says what is wrong. If it does, *records are its own. */
enum wrapper_status select_wrapper_status(struct node_records **records, sycldev_error *error);

#endif
