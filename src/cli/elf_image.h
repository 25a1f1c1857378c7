/* SPDX-License-Identifier: BSD-3-Clause */
/* A program or shared library by address, as if it were loaded. The file may hold anything. */
#ifndef CLI_ELF_IMAGE_H
#define CLI_ELF_IMAGE_H

#include <gelf.h>

#include "util/error.h"

enum {
    SEGMENTS_MAX = 64
};

struct elf_image {
    Elf *elf;
    struct span file;
    size_t segment_count, relocation_count;
    GElf_Phdr segments[SEGMENTS_MAX];
    struct relocation *relocations;
};

/* Borrows the file's bytes. Returns 0 or -1; either way, call elf_image_fini. */
int elf_image_init(struct elf_image *image, char *bytes, size_t size, sycldev_error *error);
void elf_image_fini(struct elf_image *image);

/* Returns the section after previous, or the first for NULL, and sets *header and *name. */
Elf_Scn *elf_image_next_section(const struct elf_image *image, Elf_Scn *previous, GElf_Shdr *header,
                                const char **name);
/* Call it before elf_image_pointer. Returns 0 or -1. */
int elf_image_relocate(struct elf_image *image, sycldev_error *error);

/* Returns at most size bytes from an address: fewer, or none, where the file has no more. */
struct span elf_image_bytes(const struct elf_image *image, uint64_t address, uint64_t size);
/* Returns a number of at most 8 bytes, or 0 where the file has none. */
uint64_t elf_image_number(const struct elf_image *image, uint64_t address, size_t size);
uint64_t elf_image_pointer(const struct elf_image *image, uint64_t address);
/* Returns at most limit bytes of the string that the pointer at an address points to. */
struct span elf_image_text(const struct elf_image *image, uint64_t address, size_t limit);

#endif
