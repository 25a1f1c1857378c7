/* SPDX-License-Identifier: BSD-3-Clause */
#include "wrapper_setup.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "config.h"
#include "slurm/compat.h"
#include "util/text.h"

bool wrapper_is_set_up(void)
{
    struct span rest = span_of(slurm_conf.plugindir);

    if (!list_has_nocase(slurm_conf.job_submit_plugins, span_of("sycl")) &&
        !list_has_nocase(slurm_conf.job_submit_plugins, span_of("job_submit/sycl")))
        return false;
    /* Slurm takes the first file of the name. */
    for (struct span directory; span_next(&rest, ':', &directory);) {
        char path[PATH_MAX];

        while (directory.length > 1 && directory.start[directory.length - 1] == '/')
            directory.length--;
        span_copy(path, sizeof(path), directory);
        const bool is_ours = strcmp(basename(path), basename(WRAPPER_DIR)) == 0;

        text_append(path, sizeof(path), "/select_%s.so",
                    basename(text_or_empty(slurm_conf.select_type)));
        if (access(path, F_OK) == 0)
            return is_ours;
    }
    return false;
}
