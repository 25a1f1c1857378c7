/* SPDX-License-Identifier: BSD-3-Clause */
#include "node/fatal_errors.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>

#include "util/file.h"

enum {
    SYSFS_FILE_MAX = 65536
};

/* Returns the number that follows the label in a file, or 0. */
static uint64_t read_count(const char *path, const char *label)
{
    char *text = file_read(path, SYSFS_FILE_MAX, NULL);
    const char *found = text != NULL ? strstr(text, label) : NULL;
    struct span rest = span_of(found != NULL ? found + strlen(label) : NULL), line;
    uint64_t count = 0;

    if (!span_next(&rest, '\n', &line) || !span_number(line, UINT32_MAX, &count))
        count = 0;
    free(text);
    return count;
}

/* The same directory has engine_reset and eu_attention, which a user's hung kernel raises. */
static uint64_t read_ras(const char *pci)
{
    static const char *const names[] = {"fatal_*", "soc_fatal_*", "sgunit_fatal"};
    uint64_t sum = 0;

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        char pattern[PATH_MAX] = "";
        glob_t files = {0};

        text_append(pattern, sizeof(pattern), PCI_DIRECTORY "/%s/drm/card*/gt/gt*/error_counter/%s",
                    pci, names[i]);
        if (glob(pattern, GLOB_NOSORT, NULL, &files) == 0)
            for (size_t file = 0; file < files.gl_pathc; file++)
                sum += read_count(files.gl_pathv[file], "");
        globfree(&files);
    }
    return sum;
}

struct fatal_errors fatal_errors_read(const char *pci)
{
    char aer[PATH_MAX] = "";

    text_append(aer, sizeof(aer), PCI_DIRECTORY "/%s/aer_dev_fatal", pci);
    return (struct fatal_errors){{
        [COUNTER_AER] = read_count(aer, "TOTAL_ERR_FATAL "),
        [COUNTER_RAS] = read_ras(pci),
    }};
}

/* A count that has fallen began again at zero, with a boot or a new load of the driver. */
const char *fatal_errors_risen(const struct fatal_errors *before, const struct fatal_errors *now)
{
    static const char *const names[] = {[COUNTER_AER] = "PCIe", [COUNTER_RAS] = "RAS"};

    for (size_t counter = 0; counter < COUNTER_COUNT; counter++)
        if (now->counts[counter] != before->counts[counter] && now->counts[counter] > 0)
            return names[counter];
    return NULL;
}
