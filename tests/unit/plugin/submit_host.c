/* SPDX-License-Identifier: BSD-3-Clause */
#include "submit_host.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "main.h"
#include "util/text.h"

slurm_conf_t slurm_conf;
char host_log[4096];
unsigned host_settings_reads, host_lists_parsed;

static char plugstack[PATH_MAX] = "/nonexistent/plugstack.conf";

void host_set_settings(const char *words)
{
    FILE *file = tmpfile();

    ck_assert_ptr_nonnull(file);
    ck_assert_int_gt(fprintf(file, "required spank_sycl.so %s\n", words), 0);
    ck_assert_int_eq(fflush(file), 0);
    plugstack[0] = '\0';
    text_append(plugstack, sizeof(plugstack), "/proc/self/fd/%d", fileno(file));
}

char *slurm_get_extra_conf_path(const char *name)
{
    ck_assert_str_eq(name, "plugstack.conf");
    host_settings_reads++;
    return strdup(plugstack);
}

char *slurm_xstrdup(const char *text)
{
    return text != NULL ? strdup(text) : NULL;
}

void slurm_xfree(void **block)
{
    free(*block);
    *block = NULL;
}

void *slurm_xcalloc(size_t count, size_t size, bool clear, bool try, const char *file, int line,
                    const char *function)
{
    (void)clear, (void)try, (void)file, (void)line, (void)function;
    return calloc(count, size);
}

void *slurm_xrecalloc(void **block, size_t count, size_t size, bool clear, bool try,
                      const char *file, int line, const char *function)
{
    (void)clear, (void)try, (void)file, (void)line, (void)function;
    void *grown = reallocarray(*block, count, size);

    ck_assert_ptr_nonnull(grown);
    return *block = grown;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,misc-misplaced-const) */
typedef __typeof__(slurm_hostlist_create("")) hostlist; /* it differs by release */

hostlist slurm_hostlist_create(const char *name)
{
    host_lists_parsed++;
    return (hostlist)strdup(name);
}

int slurm_hostlist_count(hostlist hosts)
{
    return *(char *)hosts != '\0' ? 1 : 0;
}

int slurm_hostlist_find(hostlist hosts, const char *name)
{
    return strcmp((char *)hosts, name) == 0 ? 0 : -1;
}

char *slurm_hostlist_shift(hostlist hosts)
{
    char *name = slurm_hostlist_count(hosts) > 0 ? strdup((char *)hosts) : NULL;

    *(char *)hosts = '\0';
    return name;
}

void slurm_hostlist_destroy(hostlist hosts)
{
    free(hosts);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name,misc-misplaced-const) */

#define LOGGER(name)                                                                               \
    void name(const char *format, ...)                                                             \
    {                                                                                              \
        const size_t used = strlen(host_log);                                                      \
        va_list arguments;                                                                         \
                                                                                                   \
        va_start(arguments, format);                                                               \
        (void)vsnprintf(host_log + used, sizeof(host_log) - used, format, arguments);              \
        va_end(arguments);                                                                         \
        text_append(host_log, sizeof(host_log), "\n");                                             \
    }

LOGGER(slurm_error)
LOGGER(slurm_info)
LOGGER(slurm_verbose)
LOGGER(slurm_debug)
