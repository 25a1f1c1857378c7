/* SPDX-License-Identifier: BSD-3-Clause */
#include "config/gres_conf_file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "util/file.h"

enum {
    CONF_SIZE_MAX = 32 << 20,
    INCLUDE_DEPTH_MAX = 8,
};

/* Removes a word from *line and returns it: quoted text, or text up to a space or one of stops. */
static struct span next_word(struct span *line, const char *stops)
{
    struct span word = {"", 0};

    *line = span_trim(*line);
    if (line->length > 0 && line->start[0] == '"') {
        *line = span_skip(*line, 1);
        (void)span_next(line, '"', &word);
        *line = line->start != NULL ? *line : span_of("");
        return word;
    }
    word.start = line->start;
    while (word.length < line->length && !ascii_is_space(word.start[word.length]) &&
           strchr(stops, word.start[word.length]) == NULL)
        word.length++;
    *line = span_trim(span_skip(*line, word.length));
    return word;
}

bool conf_value(struct span line, const char *key, struct span *value)
{
    while (line.length > 0) {
        const struct span name = next_word(&line, "=");
        if (line.length == 0 || line.start[0] != '=')
            continue;
        line = span_skip(line, 1);

        const struct span word = next_word(&line, "");
        if (span_equals_nocase(name, key)) {
            *value = word;
            return true;
        }
    }
    return false;
}

/* Blanks out comments and joins continued lines, in place. */
static void join_lines(char *text)
{
    char *last = NULL; /* the line's last character that is not a space */
    bool in_comment = false;

    for (char *c = text; *c != '\0'; c++) {
        if (*c == '\n') {
            if (last != NULL && *last == '\\') {
                *last = ' ';
                *c = ' ';
            }
            last = NULL;
            in_comment = false;
        } else if (in_comment || (*c == '#' && (c == text || c[-1] != '\\'))) {
            in_comment = true;
            *c = ' ';
        } else if (!ascii_is_space(*c)) {
            last = c;
        }
    }
}

/* Includes nest, to a bounded depth. */
static int visit_file(const char *path, unsigned depth, conf_visitor *visitor, void *context,
                      sycldev_error *error)
{
    if (depth > INCLUDE_DEPTH_MAX)
        return error_set(error, "%s: too many includes; does a file include itself?", path);

    char *text = file_read_lines(path, CONF_SIZE_MAX, error);
    if (text == NULL)
        return errno == ENOENT ? 0 : -1;
    join_lines(text);

    int result = 0;
    struct span rest = span_of(text);
    for (struct span line; span_next(&rest, '\n', &line);) {
        struct span operands = line;
        char included[PATH_MAX];

        if (!span_equals_nocase(next_word(&operands, ""), "include"))
            result = line.length > 0 ? visitor(line, context, error) : 0;
        else if (path_beside(path, next_word(&operands, ""), included, error) < 0)
            result = -1;
        else
            result = visit_file(included, depth + 1, visitor, context, error);
        if (result < 0)
            break;
    }
    free(text);
    return result;
}

int conf_visit(const char *path, conf_visitor *visitor, void *context, sycldev_error *error)
{
    return visit_file(path, 0, visitor, context, error);
}
