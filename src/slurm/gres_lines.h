/* SPDX-License-Identifier: BSD-3-Clause */
/* Fills a struct gres_conf from the lines of gres.conf: those that slurmd parsed, or the file's. */
#ifndef SLURM_GRES_LINES_H
#define SLURM_GRES_LINES_H

#include "node/gres_conf.h"

/* Each of the strings may be NULL. */
struct gres_line {
    const char *name;
    const char *type;
    const char *files; /* in the notation of host lists: /dev/dri/renderD[128-131] */
    size_t count;
    bool is_multiple_files; /* all the files belong to one device */
    bool is_count_only;
};

/* Returns 0, or -1 without memory. */
int gres_conf_add_line(struct gres_conf *conf, const struct gres_line *line, sycldev_error *error);

/*
 * Adds a node's lines from the gres.conf beside slurm_conf. It leaves out the counts of GRES sycl,
 * which are slurm.conf's. Returns 0, also if there is no such file, or -1.
 */
int gres_conf_read(struct gres_conf *conf, const char *slurm_conf, const char *node,
                   sycldev_error *error);

#endif
