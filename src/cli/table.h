/* SPDX-License-Identifier: BSD-3-Clause */
/* Aligned columns on standard output. Each function exits if memory runs out. */
#ifndef CLI_TABLE_H
#define CLI_TABLE_H

#include <stdbool.h>

struct table;

/* headings: "UNIT\tNAME\t>MEMORY", where '>' aligns a column to the right. */
struct table *table_new(const char *headings);
void table_free(struct table *table);
/* Adds the next cell; rows fill from left to right. */
void table_cell(struct table *table, const char *format, ...) __attribute__((format(printf, 2, 3)));
bool table_has_rows(const struct table *table);
/* Prints nothing, not even the headings, if it has no rows. */
void table_print(const struct table *table);

/* For a cell that must not be blank. */
static inline const char *text_or_dash(const char *text)
{
    return text[0] != '\0' ? text : "-";
}

#endif
