/* SPDX-License-Identifier: BSD-3-Clause */
#include "cli/elf_symbol.h"

#include <fcntl.h>
#include <gelf.h>
#include <string.h>
#include <unistd.h>

#include "util/text.h"

static bool find_symbol(Elf *elf, const char *name, GElf_Sym *symbol)
{
    Elf_Scn *section = NULL;
    GElf_Shdr header = {0};

    while (header.sh_type != SHT_DYNSYM) {
        section = elf_nextscn(elf, section);
        if (gelf_getshdr(section, &header) == NULL)
            return false;
    }
    for (int index = 0; gelf_getsym(elf_getdata(section, NULL), index, symbol) != NULL; index++) {
        if (symbol->st_shndx != SHN_UNDEF &&
            strcmp(text_or_empty(elf_strptr(elf, header.sh_link, symbol->st_name)), name) == 0)
            return true;
    }
    return false;
}

bool elf_symbol_read(const char *path, const char *name, void *value, size_t size)
{
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    GElf_Shdr section;
    GElf_Sym symbol;

    if (file < 0)
        return false;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(file, ELF_C_READ, NULL);
    const bool found = find_symbol(elf, name, &symbol) &&
                       gelf_getshdr(elf_getscn(elf, symbol.st_shndx), &section) != NULL &&
                       pread(file, value, minimum(size, symbol.st_size),
                             (off_t)(section.sh_offset + symbol.st_value - section.sh_addr)) ==
                           (ssize_t)minimum(size, symbol.st_size);

    elf_end(elf);
    close(file);
    return found;
}
