/* SPDX-License-Identifier: BSD-3-Clause */
#include "util/file.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

enum {
    FIRST_READ = 4096
};

static int read_text(FILE *stream, char **result, size_t limit, sycldev_error *error)
{
    char *text = NULL;
    size_t length = 0, room = 0;

    do {
        room = 2 * room + FIRST_READ;
        text = realloc(*result, room + 1);
        if (text == NULL)
            return error_no_memory(error);
        *result = text;
        length += fread(text + length, 1, room - length, stream);
    } while (length == room && length <= limit);
    if (ferror(stream))
        return error_set(error, "%s", strerror(errno));
    if (length > limit)
        return error_set(error, "larger than the limit of %zu bytes", limit);
    if (memchr(text, '\0', length) != NULL)
        return error_set(error, "holds NUL bytes; it must be ASCII or UTF-8 text");
    text[length] = '\0';

    const char *start = text_without_bom(text);
    memmove(text, start, strlen(start) + 1);
    return 0;
}

char *file_read(const char *path, size_t limit, sycldev_error *error)
{
    FILE *stream = fopen(path, "re");
    if (stream == NULL) {
        const int cause = errno;
        error_write(error, "%s: %s", path, strerror(cause));
        errno = cause;
        return NULL;
    }

    char *text = NULL;
    const int result = read_text(stream, &text, limit, error);
    (void)fclose(stream);
    if (result == 0)
        return text;
    error_prefix(error, "%s", path);
    free(text);
    errno = EINVAL;
    return NULL;
}

char *file_read_lines(const char *path, size_t limit, sycldev_error *error)
{
    char *text = file_read(path, limit, error);

    if (text == NULL)
        return NULL;
    struct span rest = span_of(text);

    for (struct span line; span_next(&rest, '\n', &line);) {
        if (memchr(line.start, '\r', line.length) != NULL) {
            error_write(error,
                        "%s: a line ends in CR alone, which Slurm does not accept; save the "
                        "file with LF or CRLF",
                        path);
            free(text);
            errno = EINVAL;
            return NULL;
        }
    }
    return text;
}

int file_replace(const char *path, struct span text, sycldev_error *error)
{
    char new_path[PATH_MAX] = "";

    if (!text_append(new_path, sizeof(new_path), "%s.new", path))
        return error_set(error, "%.*s: the name is too long", QUOTE_MAX, path);
    FILE *stream = fopen(new_path, "we");

    if (stream == NULL)
        return error_set(error, "%s: %s", new_path, strerror(errno));
    const bool is_written = fwrite(text.start, 1, text.length, stream) == text.length &&
                            fflush(stream) == 0 && fsync(fileno(stream)) == 0;

    if (fclose(stream) == 0 && is_written && rename(new_path, path) == 0)
        return 0;
    error_write(error, "%s: %s", path, strerror(errno));
    unlink(new_path);
    return -1;
}

int path_beside(const char *file, struct span name, char path[PATH_MAX], sycldev_error *error)
{
    const bool is_absolute = name.length > 0 && name.start[0] == '/';
    const int directory = is_absolute ? 0 : (int)(basename(file) - file);

    path[0] = '\0';
    if (!text_append(path, PATH_MAX, "%.*s%.*s", directory, file, SPAN_ARG(name)))
        return error_set(error, "the path of %.*s is too long",
                         SPAN_ARG(span_cut(name, QUOTE_MAX)));
    return 0;
}

int file_lock(int file, unsigned seconds)
{
    const unsigned attempts_a_second = 20;

    for (unsigned left = seconds * attempts_a_second; flock(file, LOCK_EX | LOCK_NB) < 0; left--) {
        if (errno != EWOULDBLOCK || left == 0)
            return -1;
        usleep(1000000 / attempts_a_second);
    }
    return 0;
}

/* closefrom would do, but it needs glibc 2.34. */
void file_close_above(int last_kept)
{
    DIR *descriptors = opendir("/proc/self/fd");
    uint64_t fd = 0;

    if (descriptors == NULL)
        return;
    for (const struct dirent *entry = readdir(descriptors); entry != NULL;
         entry = readdir(descriptors))
        if (span_number(span_of(entry->d_name), INT_MAX, &fd) && (int)fd > last_kept &&
            (int)fd != dirfd(descriptors))
            close((int)fd);
    closedir(descriptors);
}
