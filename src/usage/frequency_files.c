/* SPDX-License-Identifier: BSD-3-Clause */
#include "usage/frequency_files.h"

#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "node/fatal_errors.h"
#include "util/file.h"

enum {
    NUMBER_TEXT_MAX = 32
};

struct frequency_names {
    const char *before_tile, *after_tile; /* a pattern below the PCI device; or only for tile 0 */
    const char *lowest, *highest, *min, *max, *boost;
};

/* A tile's media GT has a higher number than the GT that computes. */
static const struct frequency_names drivers[] = {
    {"tile", "/gt*/freq0", "rpn_freq", "rp0_freq", "min_freq", "max_freq", NULL},
    {"drm/card*/gt/gt", "", "rps_RPn_freq_mhz", "rps_RP0_freq_mhz", "rps_min_freq_mhz",
     "rps_max_freq_mhz", "rps_boost_freq_mhz"},
    /* An i915 without gt/ serves no card of several tiles. */
    {"drm/card*", NULL, "gt_RPn_freq_mhz", "gt_RP0_freq_mhz", "gt_min_freq_mhz", "gt_max_freq_mhz",
     "gt_boost_freq_mhz"},
};

static int read_mhz(const struct frequency_files *files, const char *name, unsigned *mhz,
                    sycldev_error *error)
{
    char path[PATH_MAX] = "";
    uint64_t number = 0;

    text_append(path, sizeof(path), "%s/%s", files->directory, name);
    char *text = file_read(path, NUMBER_TEXT_MAX, error);
    if (text == NULL)
        return -1;
    const bool is_number = span_number(span_trim(span_of(text)), MHZ_MAX, &number);

    free(text);
    *mhz = (unsigned)number;
    return is_number ? 0 : error_set(error, "%s holds no frequency", path);
}

static int write_mhz(const struct frequency_files *files, const char *name, unsigned mhz,
                     sycldev_error *error)
{
    char path[PATH_MAX] = "", text[NUMBER_TEXT_MAX] = "";
    int result = 0;

    text_append(path, sizeof(path), "%s/%s", files->directory, name);
    text_append(text, sizeof(text), "%u\n", mhz);
    const int file = open(path, O_WRONLY | O_CLOEXEC);

    if (file < 0 || write(file, text, strlen(text)) < 0)
        result = error_set(error, "cannot write %u to %s: %s", mhz, path, strerror(errno));
    if (file >= 0)
        close(file);
    return result;
}

static bool find_directory(struct frequency_files *files, const char *pci, unsigned tile)
{
    const struct frequency_names *names = files->names;
    char pattern[PATH_MAX] = "";
    glob_t found = {0};

    text_append(pattern, sizeof(pattern), PCI_DIRECTORY "/%s/%s", pci, names->before_tile);
    if (names->after_tile != NULL)
        text_append(pattern, sizeof(pattern), "%u%s", tile, names->after_tile);
    else if (tile > 0)
        return false;
    text_append(pattern, sizeof(pattern), "/%s", names->min);

    const bool exists =
        glob(pattern, 0, NULL, &found) == 0 && TEXT_COPY(files->directory, found.gl_pathv[0]);
    if (exists)
        files->directory[strlen(files->directory) - strlen(names->min) - 1] = '\0';
    globfree(&found);
    return exists;
}

int frequency_files_find(struct frequency_files *files, const char *pci, unsigned tile,
                         sycldev_error *error)
{
    for (size_t i = 0; i < COUNT_OF(drivers); i++) {
        files->names = &drivers[i];
        if (!find_directory(files, pci, tile))
            continue;
        if (read_mhz(files, drivers[i].lowest, &files->lowest, error) < 0 ||
            read_mhz(files, drivers[i].highest, &files->highest, error) < 0)
            return -1;
        if (files->lowest > 0 && files->lowest <= files->highest)
            return 0;
    }
    return error_set(error, "its kernel driver offers no control of the clock");
}

int frequency_files_read(const struct frequency_files *files, struct frequency_limits *limits,
                         sycldev_error *error)
{
    const struct frequency_names *names = files->names;

    limits->boost = 0;
    if (read_mhz(files, names->min, &limits->min, error) < 0 ||
        read_mhz(files, names->max, &limits->max, error) < 0)
        return -1;
    return names->boost != NULL ? read_mhz(files, names->boost, &limits->boost, error) : 0;
}

/* i915 refuses a min above the present max, and a max below the present min. */
int frequency_files_write(const struct frequency_files *files, struct frequency_limits limits,
                          sycldev_error *error)
{
    const struct frequency_names *names = files->names;
    struct frequency_limits now;

    if (frequency_files_read(files, &now, error) < 0)
        return -1;
    if (limits.max < now.min && limits.min != now.min) {
        if (write_mhz(files, names->min, limits.min, error) < 0)
            return -1;
        now.min = limits.min;
    }
    if (limits.max != now.max && write_mhz(files, names->max, limits.max, error) < 0)
        return -1;
    if (limits.min != now.min && write_mhz(files, names->min, limits.min, error) < 0)
        return -1;
    if (names->boost == NULL || limits.boost == 0 || limits.boost == now.boost)
        return 0;
    return write_mhz(files, names->boost, limits.boost, error);
}
