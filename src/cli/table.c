/* SPDX-License-Identifier: BSD-3-Clause */
#include "cli/table.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "cli/cli.h"

enum {
    COLUMNS_MAX = 24,
    GAP = 2,
};

struct table {
    size_t columns;
    int widths[COLUMNS_MAX];
    bool to_right[COLUMNS_MAX];
    size_t count;
    char **cells;
};

void table_cell(struct table *table, const char *format, ...)
{
    char *cell = NULL;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&cell, format, arguments);
    va_end(arguments);
    text_make_printable(cli_need(length < 0 ? NULL : cell));

    int *width = &table->widths[table->count % table->columns];
    *width = length > *width ? length : *width;
    table->cells = cli_need(reallocarray(table->cells, table->count + 1, sizeof(*table->cells)));
    table->cells[table->count++] = cell;
}

struct table *table_new(const char *headings)
{
    struct table *table = cli_need(calloc(1, sizeof(*table)));
    struct span rest = span_of(headings);

    for (struct span heading; table->columns < COLUMNS_MAX && span_next(&rest, '\t', &heading);) {
        const bool to_right = heading.length && heading.start[0] == '>';
        table->to_right[table->columns++] = to_right;
        table_cell(table, "%.*s", SPAN_ARG(span_skip(heading, to_right)));
    }
    return table;
}

void table_print(struct table *table)
{
    int padding = 0; /* held back until more text follows, so that no line ends in spaces */

    for (size_t i = 0; i < table->count; i++) {
        const size_t column = i % table->columns;
        const char *cell = table->cells[i];
        const int spare = table->widths[column] - (int)strlen(cell);

        padding += table->to_right[column] ? spare : 0;
        if (cell[0]) {
            printf("%*s%s", padding, "", cell);
            padding = 0;
        }
        padding += GAP + (table->to_right[column] ? 0 : spare);
        if (column + 1 == table->columns || i + 1 == table->count) {
            putchar('\n');
            padding = 0;
        }
        free(table->cells[i]);
    }
    free(table->cells);
    free(table);
}
