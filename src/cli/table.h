/* SPDX-License-Identifier: BSD-3-Clause */
/* Aligned columns on standard output. */
#ifndef CLI_TABLE_H
#define CLI_TABLE_H

#include <stddef.h>

struct table;

/* headings: "UNIT\tNAME\t>MEMORY", where '>' aligns a column to the right. Exits without memory. */
struct table *table_new(const char *headings);
/* Adds the next cell; rows fill from left to right. */
void table_cell(struct table *table, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Prints the table and frees it. */
void table_print(struct table *table);

#endif
