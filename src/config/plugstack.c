/* SPDX-License-Identifier: BSD-3-Clause */
/* Finds the settings in plugstack.conf, which it reads by the rules of spank(8). */
#include <errno.h>
#include <glob.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "config/settings.h"
#include "util/file.h"

enum {
    PLUGSTACK_SIZE_MAX = 64 << 10,
    INCLUDE_DEPTH_MAX = 8,
    FILES_MAX = 1024,
};

#define SPACES " \t\r"

struct search {
    struct settings *settings;
    sycldev_error *error; /* why a file cannot be read */
    unsigned depth;
    unsigned files;
    bool has_named_file; /* in the error */
    bool has_placed_mistake;
};

/* Includes nest, to a bounded depth. */
static int read_file(struct search *search, const char *path);

static int read_include(struct search *search, const char *path, const char *pattern)
{
    char absolute[PATH_MAX];
    if (path_beside(path, span_of(pattern), absolute, search->error) < 0)
        return -1;

    glob_t found = {0};
    int result = 0;

    if (glob(absolute, 0, NULL, &found) == GLOB_NOSPACE)
        return error_no_memory(search->error);
    search->depth++;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        result = read_file(search, found.gl_pathv[i]);
        if (result < 0)
            break;
    }
    search->depth--;
    globfree(&found);
    return result;
}

/* Returns 0, also after a mistake in the settings, or -1 without memory. */
static int read_settings(struct search *search, char *text, size_t line_length)
{
    char **words = calloc(strlen(text) / 2 + 1, sizeof(*words));
    char *position = NULL;
    size_t count = 0;
    sycldev_error mistake;

    if (words == NULL)
        return error_no_memory(search->error);
    if (line_length > PLUGSTACK_LINE_MAX) {
        error_write(&mistake, "the line has %zu bytes, and Slurm cuts it after %d", line_length,
                    PLUGSTACK_LINE_MAX);
        (void)settings_note_mistake(search->settings, &mistake, NULL);
    }
    for (char *word = strtok_r(text, SPACES, &position); word != NULL;
         word = strtok_r(NULL, SPACES, &position))
        words[count++] = word;
    (void)settings_apply_words(search->settings, count, words, NULL);
    free(words);
    return 0;
}

static int read_line(struct search *search, const char *path, char *line)
{
    const size_t length = strlen(line);
    char *rest = NULL;

    line[strcspn(line, "#")] = '\0';
    const char *first = strtok_r(line, SPACES, &rest);
    const char *file = first != NULL ? strtok_r(NULL, SPACES, &rest) : NULL;

    if (file == NULL)
        return 0;
    if (span_equals_nocase(span_of(first), "include"))
        return read_include(search, path, file);
    if (!span_equals_nocase(span_of(basename(file)), "spank_sycl.so"))
        return 0;
    if (strcmp(first, "required") != 0 && strcmp(first, "optional") != 0) {
        sycldev_error mistake;

        error_write(&mistake, "Slurm ignores the line: \"%.*s\" must be required or optional",
                    QUOTE_MAX, first);
        (void)settings_note_mistake(search->settings, &mistake, NULL);
    }
    if (rest != NULL && read_settings(search, rest, length) < 0)
        return -1;
    TEXT_COPY(search->settings->spank_plugin, file);
    return 0;
}

static int read_file(struct search *search, const char *path)
{
    if (search->depth > INCLUDE_DEPTH_MAX || ++search->files > FILES_MAX)
        return error_set(search->error, "too many includes; does a file include itself?");

    char *text = file_read_lines(path, PLUGSTACK_SIZE_MAX, search->error);
    if (text == NULL)
        return errno == ENOENT ? 0 : -1;

    int result = 0;
    size_t number = 0;
    char *rest = text;

    while (rest != NULL && result == 0) {
        result = read_line(search, path, strsep(&rest, "\n"));
        number++;
        if (settings_have_mistake(search->settings) && !search->has_placed_mistake) {
            error_prefix(&search->settings->mistake, "%s:%zu", path, number);
            search->has_placed_mistake = true;
        }
    }
    free(text);
    /* Only the file at fault is named: a chain of includes would crowd out the cause. */
    if (result < 0 && !search->has_named_file) {
        error_prefix(search->error, "%s:%zu", path, number);
        search->has_named_file = true;
    }
    return result;
}

int settings_read(struct settings *settings, const char *path, sycldev_error *error)
{
    sycldev_error failure;
    struct search search = {
        .settings = settings,
        .error = &failure,
        .has_placed_mistake = settings_have_mistake(settings),
    };

    if (read_file(&search, path) < 0) {
        if (settings->spank_plugin[0] == '\0')
            settings->doubts =
                (struct doubts){.gres = true, .unit = true, .nodes = true, .exclude = true};
        (void)settings_note_mistake(settings, &failure, NULL);
    }
    return settings_have_mistake(settings) ? error_set(error, "%s", settings->mistake.text) : 0;
}
