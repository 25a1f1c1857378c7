/* SPDX-License-Identifier: BSD-3-Clause */
#include "fuzz.h"

#include "job/gres_option.h"

void fuzz_text(char *text)
{
    char *before = strdup(text);
    struct gres_entry entry;
    sycldev_error error = {""};

    const int result = gres_option_take(&entry, text, "gpu,nic", &error);
    if (result < 0)
        fuzz_require_message(&error);
    if (result == 1) {
        fuzz_require(strlen(text) < strlen(before) && entry.count <= GRES_COUNT_MAX);
        sycldev_request_free(request_parse(entry.request, REQUEST_FOR_JOB, NULL));
    } else {
        fuzz_require(strcmp(text, before) == 0);
    }
    free(before);
}
