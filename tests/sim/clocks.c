/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * For LD_PRELOAD: makes plain files answer a write as the clock files of i915 and xe do. The rules
 * are those of intel_guc_slpc_set_min_freq and its like. A file "broken" beside them gives EIO.
 */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Returns the number in a file whose path is that prefix and a name, or -1. */
static long read_beside(const char *prefix, const char *name)
{
    char path[2 * PATH_MAX], text[32] = "";

    snprintf(path, sizeof(path), "%s%s", prefix, name);
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return -1;
    const ssize_t length = read(file, text, sizeof(text) - 1);

    close(file);
    return length < 0 ? -1 : strtol(text, NULL, 10);
}

static bool cut_suffix(char *path, const char *suffix)
{
    const size_t length = strlen(path);

    if (length < strlen(suffix) || strcmp(path + length - strlen(suffix), suffix) != 0)
        return false;
    path[length - strlen(suffix)] = '\0';
    return true;
}

/* Whether the path is a clock's. If so, it becomes their prefix, and the range is what it takes. */
static bool find_range(char *path, long *low, long *high)
{
    if (cut_suffix(path, "min_freq") || cut_suffix(path, "max_freq")) {
        *low = read_beside(path, "rpn_freq");
        *high = read_beside(path, "rp0_freq");
        return true;
    }
    const bool is_min = cut_suffix(path, "min_freq_mhz");
    const bool is_max = cut_suffix(path, "max_freq_mhz");

    if (!is_min && !is_max && !cut_suffix(path, "boost_freq_mhz"))
        return false;
    *low = read_beside(path, is_max ? "min_freq_mhz" : "RPn_freq_mhz");
    *high = read_beside(path, is_min ? "max_freq_mhz" : "RP0_freq_mhz");
    return true;
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
__attribute__((visibility("default"))) ssize_t write(int file, const void *bytes, size_t size)
{
    char link[32], path[PATH_MAX] = "", text[32] = "";
    long low = 0, high = 0;

    snprintf(link, sizeof(link), "/proc/self/fd/%d", file);
    if (size >= sizeof(text) || readlink(link, path, sizeof(path) - 1) < 0 ||
        !find_range(path, &low, &high))
        return syscall(SYS_write, file, bytes, size);
    memcpy(text, bytes, size);
    const long mhz = strtol(text, NULL, 10);

    strrchr(path, '/')[1] = '\0';
    if (mhz < low || mhz > high || read_beside(path, "broken") >= 0) {
        errno = mhz < low || mhz > high ? EINVAL : EIO;
        return -1;
    }
    const ssize_t written = syscall(SYS_write, file, bytes, size);

    return ftruncate(file, (off_t)size) == 0 ? written : -1;
}
