/* SPDX-License-Identifier: BSD-3-Clause */
/* What the probes share. Each defines probe_survey; main.c runs it where it can do no harm. */
#ifndef PROBE_PROBE_H
#define PROBE_PROBE_H

#include "discovery/probe_output.h"

enum {
    UUID_BYTES = 16
};

/* Writes down what the probe finds. Finding nothing is a success. */
int probe_find_devices(struct probe_writer *writer, sycldev_error *error);

void probe_format_pci(char text[PCI_TEXT_MAX], uint32_t domain, uint32_t bus, uint32_t device,
                      uint32_t function);
/* All zeros give the empty text. */
void probe_format_uuid(char text[UUID_TEXT_MAX], const uint8_t bytes[UUID_BYTES]);
/* A sub-group size as a member of sighting.subgroups; 0 unless it is a power of two. */
uint64_t probe_subgroup(uint64_t size);

static inline uint64_t aspects_if(bool condition, uint64_t aspects)
{
    return condition ? aspects : 0;
}

#endif
