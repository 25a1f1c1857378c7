/* SPDX-License-Identifier: BSD-3-Clause */
#include "cli/elf_symbol.h"

#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <unistd.h>

#include "util/text.h"

enum {
    NAME_SIZE_MAX = 64
};

typedef ElfW(Ehdr) elf_header;
typedef ElfW(Shdr) elf_section;
typedef ElfW(Sym) elf_symbol;

static bool read_at(int file, uint64_t offset, void *bytes, size_t size)
{
    return pread(file, bytes, size, (off_t)offset) == (ssize_t)size;
}

static bool read_section(int file, const elf_header *header, size_t index, elf_section *section)
{
    return index < header->e_shnum &&
           read_at(file, header->e_shoff + index * sizeof(*section), section, sizeof(*section));
}

static bool find_symbol(int file, const elf_header *header, const char *name, elf_symbol *symbol)
{
    elf_section symbols = {0}, names;
    char text[NAME_SIZE_MAX];
    const size_t size = minimum(strlen(name) + 1, sizeof(text));

    for (size_t index = 0; symbols.sh_type != SHT_DYNSYM; index++)
        if (!read_section(file, header, index, &symbols))
            return false;
    if (!read_section(file, header, symbols.sh_link, &names))
        return false;
    for (uint64_t at = 0; at < symbols.sh_size; at += sizeof(*symbol)) {
        if (!read_at(file, symbols.sh_offset + at, symbol, sizeof(*symbol)))
            return false;
        if (symbol->st_shndx != SHN_UNDEF &&
            read_at(file, names.sh_offset + symbol->st_name, text, size) &&
            memcmp(text, name, size) == 0)
            return true;
    }
    return false;
}

bool elf_symbol_read(const char *path, const char *name, void *value, size_t size)
{
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    elf_header header;
    elf_section section;
    elf_symbol symbol;

    if (file < 0)
        return false;
    const bool found = read_at(file, 0, &header, sizeof(header)) &&
                       memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 &&
                       find_symbol(file, &header, name, &symbol) &&
                       read_section(file, &header, symbol.st_shndx, &section) &&
                       read_at(file, section.sh_offset + symbol.st_value - section.sh_addr, value,
                               minimum(size, symbol.st_size));

    close(file);
    return found;
}
