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

struct table *table_new(const char *headings)
{
    struct table *table = cli_need(calloc(1, sizeof(*table)));
    struct span rest = span_of(headings);

    for (struct span heading; span_next(&rest, '\t', &heading);) {
        const bool to_right = heading.length > 0 && heading.start[0] == '>';

        table->to_right[table->columns++] = to_right;
        table_cell(table, "%.*s", SPAN_ARG(to_right ? span_skip(heading, 1) : heading));
    }
    return table;
}

void table_free(struct table *table)
{
    if (table == NULL)
        return;
    for (size_t i = 0; i < table->count; i++)
        free(table->cells[i]);
    free(table->cells);
    free(table);
}

void table_cell(struct table *table, const char *format, ...)
{
    const size_t column = table->count % table->columns;
    char *cell = NULL;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&cell, format, arguments);
    va_end(arguments);

    text_make_printable(cli_need(length < 0 ? NULL : cell));
    if (length > table->widths[column])
        table->widths[column] = length;
    table->cells = cli_need(reallocarray(table->cells, table->count + 1, sizeof(*table->cells)));
    table->cells[table->count++] = cell;
}

bool table_has_rows(const struct table *table)
{
    return table->count > table->columns;
}

static void print_row(const struct table *table, char *const *cells)
{
    int padding = 0; /* held back until more text follows, so that no line ends in spaces */

    for (size_t column = 0; column < table->columns; column++) {
        const int spare = table->widths[column] - (int)strlen(cells[column]);

        padding += table->to_right[column] ? spare : 0;
        if (cells[column][0] != '\0') {
            printf("%*s%s", padding, "", cells[column]);
            padding = 0;
        }
        padding += GAP + (table->to_right[column] ? 0 : spare);
    }
    putchar('\n');
}

void table_print(const struct table *table)
{
    if (!table_has_rows(table))
        return;
    for (size_t row = 0; row < table->count / table->columns; row++)
        print_row(table, &table->cells[row * table->columns]);
}
