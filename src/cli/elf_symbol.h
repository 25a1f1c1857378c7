/* SPDX-License-Identifier: BSD-3-Clause */
/* Reads an exported constant from a shared object that cannot be loaded here. */
#ifndef CLI_ELF_SYMBOL_H
#define CLI_ELF_SYMBOL_H

#include <stdbool.h>
#include <stddef.h>

/* Copies at most size bytes of its value. False if the file is unreadable or lacks the symbol. */
bool elf_symbol_read(const char *path, const char *name, void *value, size_t size);

#endif
