/* SPDX-License-Identifier: BSD-3-Clause */
#include "fuzz.h"

#include <sys/mman.h>
#include <unistd.h>

#include "config/gres_conf_file.h"
#include "node/gres_devices.h"

static int read_conf_line(struct span line, void *context, sycldev_error *error)
{
    struct span nodes;

    (void)context;
    (void)error;
    (void)conf_value(line, "NodeName", &nodes);
    return 0;
}

void fuzz_text(char *text)
{
    static struct settings settings;
    sycldev_error error = {""};
    char path[32] = "";

    /* An include would have the fuzzer read files that are not its own. */
    if (span_contains_nocase(span_of(text), span_of("include")))
        return;

    const int file = memfd_create("settings", 0);
    fuzz_require(write(file, text, strlen(text)) >= 0);
    text_append(path, sizeof(path), "/proc/self/fd/%d", file);

    settings_init(&settings);
    if (settings_read(&settings, path, &error) < 0 || excludes_check(&settings, &error) < 0)
        fuzz_require_message(&error);
    (void)conf_visit(path, read_conf_line, NULL, NULL);
    close(file);
}
