/* SPDX-License-Identifier: BSD-3-Clause */
#ifndef UTIL_FILE_H
#define UTIL_FILE_H

#include <limits.h>

#include "util/error.h"

/*
 * Returns the text of a file of at most limit bytes, without a byte order mark, for the caller to
 * free. On failure the error names the file, and errno is ENOENT only if it does not exist.
 */
char *file_read(const char *path, size_t limit, sycldev_error *error);
/*
 * As file_read, for one of Slurm's files. It refuses lines that end in a carriage return alone,
 * since Slurm takes them all for one line.
 */
char *file_read_lines(const char *path, size_t limit, sycldev_error *error);
/* Replaces a file in one step, so that a crash leaves the old text or the new. Returns 0 or -1. */
int file_replace(const char *path, struct span text, sycldev_error *error);
/* Resolves a name that file mentions against file's directory. Returns 0, or -1 if too long. */
int path_beside(const char *file, struct span name, char path[PATH_MAX], sycldev_error *error);
/* Takes an open file's flock, and waits about that long for it. Returns 0, or -1 with errno set. */
int file_lock(int file, unsigned seconds);
/* Closes every descriptor with a higher number. */
void file_close_above(int last_kept);

#endif
