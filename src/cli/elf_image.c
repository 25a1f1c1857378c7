/* SPDX-License-Identifier: BSD-3-Clause */
#include "cli/elf_image.h"

#include <ar.h>
#include <stdlib.h>
#include <string.h>

enum {
    RELOCATIONS_MAX = 8 << 20, /* PyTorch has less than a tenth of that */
};

struct relocation {
    uint64_t address, value;
};

static int report_damage(sycldev_error *error)
{
    return error_set(error, "it is a damaged ELF file");
}

/* This comes before libelf, which would allocate for any number of sections that a file claims. */
static int check_header(struct span file, sycldev_error *error)
{
    Elf64_Ehdr header;

    if (file.length >= 2 && memcmp(file.start, "#!", 2) == 0)
        return error_set(error, "it is a script: name the program that it runs");
    if (file.length >= SARMAG && memcmp(file.start, ARMAG, SARMAG) == 0)
        return error_set(error, "it is a static library: name a program that is linked with it");
    if (file.length < sizeof(header) || memcmp(file.start, ELFMAG, SELFMAG) != 0)
        return error_set(error, "it is not a program or a shared library");
    memcpy(&header, file.start, sizeof(header));
    if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_ident[EI_DATA] != ELFDATA2LSB ||
        (header.e_machine != EM_X86_64 && header.e_machine != EM_AARCH64))
        return error_set(error, "it is for neither x86-64 nor AArch64");
    if (header.e_type == ET_REL)
        return error_set(error, "it is an object file: name a program that is linked with it");
    if (header.e_type != ET_EXEC && header.e_type != ET_DYN)
        return error_set(error, "it is not a program or a shared library");
    if (header.e_shnum == 0)
        return error_set(error, "it has no table of sections");
    if (header.e_phnum > SEGMENTS_MAX || header.e_phoff % sizeof(uint64_t) != 0 ||
        header.e_shoff % sizeof(uint64_t) != 0 || header.e_shoff > file.length ||
        header.e_shnum > (file.length - header.e_shoff) / sizeof(Elf64_Shdr))
        return report_damage(error);
    return 0;
}

int elf_image_init(struct elf_image *image, char *bytes, size_t size, sycldev_error *error)
{
    size_t count = 0;

    *image = (struct elf_image){.file = {bytes, size}};
    if (check_header(image->file, error) < 0)
        return -1;
    elf_version(EV_CURRENT);
    image->elf = elf_memory(bytes, size);
    if (elf_getphdrnum(image->elf, &count) < 0)
        return report_damage(error);
    for (size_t index = 0; index < count; index++) {
        GElf_Phdr segment;

        if (gelf_getphdr(image->elf, (int)index, &segment) == NULL)
            return report_damage(error);
        if (segment.p_type != PT_LOAD)
            continue;
        if (segment.p_offset > size || segment.p_filesz > size - segment.p_offset)
            return report_damage(error);
        image->segments[image->segment_count++] = segment;
    }
    return 0;
}

void elf_image_fini(struct elf_image *image)
{
    elf_end(image->elf);
    free(image->relocations);
}

/* Not elf_strptr, which would unpack a table of names that is compressed, to any size. */
static const char *section_name(const struct elf_image *image, const GElf_Shdr *header)
{
    GElf_Shdr names;
    size_t index = 0;

    if (elf_getshdrstrndx(image->elf, &index) < 0 ||
        gelf_getshdr(elf_getscn(image->elf, index), &names) == NULL ||
        names.sh_offset > image->file.length ||
        header->sh_name >= image->file.length - names.sh_offset)
        return "";

    const struct span name = span_skip(image->file, names.sh_offset + header->sh_name);
    return memchr(name.start, '\0', minimum(name.length, QUOTE_MAX)) != NULL ? name.start : "";
}

Elf_Scn *elf_image_next_section(const struct elf_image *image, Elf_Scn *previous, GElf_Shdr *header,
                                const char **name)
{
    Elf_Scn *section = elf_nextscn(image->elf, previous);

    if (gelf_getshdr(section, header) == NULL)
        return NULL;
    *name = section_name(image, header);
    return section;
}

static int compare_relocations(const void *a, const void *b)
{
    return COMPARE(((const struct relocation *)a)->address,
                   ((const struct relocation *)b)->address);
}

static void add_relocations(struct elf_image *image, struct span table)
{
    for (Elf64_Rela entry; table.length >= sizeof(entry); table = span_skip(table, sizeof(entry))) {
        memcpy(&entry, table.start, sizeof(entry));
        if (entry.r_info == R_X86_64_RELATIVE || entry.r_info == R_AARCH64_RELATIVE)
            image->relocations[image->relocation_count++] =
                (struct relocation){entry.r_offset, (uint64_t)entry.r_addend};
    }
}

int elf_image_relocate(struct elf_image *image, sycldev_error *error)
{
    const char *name = NULL;
    size_t room = 0;
    GElf_Shdr header;

    for (Elf_Scn *section = NULL;
         (section = elf_image_next_section(image, section, &header, &name)) != NULL;) {
        if (header.sh_type != SHT_RELA || !(header.sh_flags & SHF_ALLOC))
            continue;
        const struct span table = elf_image_bytes(image, header.sh_addr, header.sh_size);

        room += table.length / sizeof(Elf64_Rela);
        if (room > RELOCATIONS_MAX)
            return error_set(error, "it has more than %d relocations", RELOCATIONS_MAX);

        struct relocation *longer = reallocarray(image->relocations, room + 1, sizeof(*longer));
        if (longer == NULL)
            return error_no_memory(error);
        image->relocations = longer;
        add_relocations(image, table);
    }
    if (image->relocation_count > 0)
        qsort(image->relocations, image->relocation_count, sizeof(*image->relocations),
              compare_relocations);
    return 0;
}

struct span elf_image_bytes(const struct elf_image *image, uint64_t address, uint64_t size)
{
    for (size_t index = 0; index < image->segment_count && address != 0; index++) {
        const GElf_Phdr *segment = &image->segments[index];
        const uint64_t offset = address - segment->p_vaddr;

        if (address >= segment->p_vaddr && offset < segment->p_filesz)
            return (struct span){image->file.start + segment->p_offset + offset,
                                 minimum(size, segment->p_filesz - offset)};
    }
    return span_of("");
}

uint64_t elf_image_number(const struct elf_image *image, uint64_t address, size_t size)
{
    const struct span bytes = elf_image_bytes(image, address, size);
    uint64_t number = 0;

    if (bytes.length == size)
        memcpy(&number, bytes.start, size);
    return number;
}

/* Some linkers leave the value in the relocation alone. A packed relocation has it in place. */
uint64_t elf_image_pointer(const struct elf_image *image, uint64_t address)
{
    const struct relocation key = {.address = address};
    const struct relocation *found =
        image->relocation_count == 0 ? NULL
                                     : bsearch(&key, image->relocations, image->relocation_count,
                                               sizeof(key), compare_relocations);

    return found != NULL ? found->value : elf_image_number(image, address, sizeof(uint64_t));
}

struct span elf_image_text(const struct elf_image *image, uint64_t address, size_t limit)
{
    const struct span bytes = elf_image_bytes(image, elf_image_pointer(image, address), limit);

    return span_cut(bytes, strnlen(bytes.start, bytes.length));
}
