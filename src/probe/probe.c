/* SPDX-License-Identifier: BSD-3-Clause */
#include "probe/probe.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util/file.h"

enum {
    FILE_MAX = 1 << 20
};

const char *probe_path(char path[PATH_MAX], const char *file)
{
    path[0] = '\0';
    text_append(path, PATH_MAX, "%s%s", text_or_empty(getenv("HWLOC_FSROOT")), file);
    return path;
}

char *probe_read_file(const char *format, ...)
{
    char file[PATH_MAX];
    char path[PATH_MAX];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(file, sizeof(file), format, arguments);
    va_end(arguments);
    return file_read(probe_path(path, file), FILE_MAX, NULL);
}

void probe_format_pci(char text[PCI_TEXT_MAX], uint32_t domain, uint32_t bus, uint32_t device,
                      uint32_t function)
{
    text[0] = '\0';
    if (bus <= 0xff && device <= 0x1f && function <= 7)
        text_append(text, PCI_TEXT_MAX, "%04x:%02x:%02x.%x", domain, bus, device, function);
}

void probe_format_uuid(char text[UUID_TEXT_MAX], const uint8_t bytes[UUID_BYTES])
{
    static const uint8_t zeros[UUID_BYTES];

    text[0] = '\0';
    if (memcmp(bytes, zeros, UUID_BYTES) == 0)
        return;
    for (size_t i = 0; i < UUID_BYTES; i++) {
        const bool starts_group = i == 4 || i == 6 || i == 8 || i == 10;

        text_append(text, UUID_TEXT_MAX, "%s%02x", starts_group ? "-" : "", bytes[i]);
    }
}

uint64_t probe_subgroup(uint64_t size)
{
    return size <= UINT32_MAX && (size & (size - 1)) == 0 ? size : 0;
}
