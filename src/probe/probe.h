/* SPDX-License-Identifier: BSD-3-Clause */
/* What the probes share. Each defines probe_find_devices, which main.c runs in a child process. */
#ifndef PROBE_PROBE_H
#define PROBE_PROBE_H

#include <limits.h>

#include "discovery/probe_output.h"

enum {
    UUID_BYTES = 16
};

/* Adds what the probe finds, which may be nothing. Returns -1 if the driver reports an error. */
int probe_find_devices(struct probe_writer *writer, sycldev_error *error);

/* Writes and returns the place of an absolute path, under the same root as hwloc's files. */
const char *probe_path(char path[PATH_MAX], const char *file);
/* Returns the text of such a file for the caller to free, or NULL. */
char *probe_read_file(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* An impossible address gives the empty text. */
void probe_format_pci(char text[PCI_TEXT_MAX], uint32_t domain, uint32_t bus, uint32_t device,
                      uint32_t function);
/* All zeros give the empty text. */
void probe_format_uuid(char text[UUID_TEXT_MAX], const uint8_t bytes[UUID_BYTES]);
/* Returns a sub-group size for probed_device.subgroups, or 0 if it is not a power of two. */
uint64_t probe_subgroup(uint64_t size);

static inline uint64_t aspects_if(bool condition, uint64_t aspects)
{
    return condition ? aspects : 0;
}

#endif
