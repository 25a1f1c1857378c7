/* SPDX-License-Identifier: BSD-3-Clause */
/* For LD_PRELOAD: before it changes a node, a command makes the file "stalled" and pauses. */
#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

int slurm_update_node(void *update);

__attribute__((visibility("default"))) int slurm_update_node(void *update)
{
    int (*next)(void *) = dlsym(RTLD_NEXT, "slurm_update_node");

    close(creat("stalled", 0600));
    sleep(1);
    return next(update);
}
