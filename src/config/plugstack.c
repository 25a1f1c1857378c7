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
    WORDS_MAX = 4 * EXCLUDES_MAX,
};

#define SPACES " \t\r"

struct search {
    struct settings *settings;
    sycldev_error *error;
    unsigned depth;
    unsigned files;
    bool has_named_file; /* in the error */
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

static int read_line(struct search *search, const char *path, char *line)
{
    char *words[WORDS_MAX];
    size_t count = 0;
    char *position = NULL;

    line[strcspn(line, "#")] = '\0';
    for (char *word = strtok_r(line, SPACES, &position); word != NULL;
         word = strtok_r(NULL, SPACES, &position)) {
        if (count == WORDS_MAX)
            return error_set(search->error, "more than %d words", WORDS_MAX);
        words[count++] = word;
    }
    if (count < 2)
        return 0;
    if (span_equals_nocase(span_of(words[0]), "include"))
        return read_include(search, path, words[1]);
    if (!span_equals_nocase(span_of(basename(words[1])), "spank_sycl.so"))
        return 0;
    TEXT_COPY(search->settings->spank_plugin, words[1]);
    return settings_apply_words(search->settings, count - 2, words + 2, search->error);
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
    struct search search = {.settings = settings, .error = error};
    return read_file(&search, path);
}
