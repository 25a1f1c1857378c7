/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A library to preload, since nothing can be mounted over /proc/PID/fdinfo. Where
 * /run/sim-fdinfo/PID.FD exists, it stands in for that descriptor's file.
 */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
__attribute__((visibility("default"))) FILE *fopen(const char *path, const char *mode)
{
    FILE *(*next)(const char *, const char *) = dlsym(RTLD_NEXT, "fopen");
    char pid[16], fd[16], stand_in[64];

    if (sscanf(path, "/proc/%15[0-9]/fdinfo/%15[0-9]", pid, fd) != 2)
        return next(path, mode);
    snprintf(stand_in, sizeof(stand_in), "/run/sim-fdinfo/%s.%s", pid, fd);
    return next(access(stand_in, F_OK) == 0 ? stand_in : path, mode);
}
