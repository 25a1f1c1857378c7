/* SPDX-License-Identifier: BSD-3-Clause */
/* For LD_PRELOAD: a node whose load and free memory never change, as on one that is idle. */
#include <string.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <unistd.h>

__attribute__((visibility("default"))) int sysinfo(struct sysinfo *info)
{
    const int status = (int)syscall(SYS_sysinfo, info);

    memset(info->loads, 0, sizeof(info->loads));
    info->freeram = info->totalram;
    return status;
}
