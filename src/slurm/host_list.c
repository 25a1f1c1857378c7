/* SPDX-License-Identifier: BSD-3-Clause */
#include "slurm/host_list.h"

#include <stdlib.h>
#include <string.h>

enum {
    RANGE_MAX = 65536 /* Slurm's MAX_RANGE */
};

/*
 * Returns how many numbers the inside of a bracket, such as "1-4,7", stands for, or 0 if it is
 * malformed. Slurm 22.05's _hostlist_create_bracketed would leak memory on such a one.
 */
static uint64_t count_numbers(struct span ranges)
{
    uint64_t count = 0;

    for (struct span range, start; span_next(&ranges, ',', &range);) {
        uint64_t first = 0, last = 0;

        span_next(&range, '-', &start);
        if (!span_number(start, UINT64_MAX, &first) ||
            !span_number(range.start != NULL ? range : start, UINT64_MAX, &last) || last < first ||
            last - first >= RANGE_MAX)
            return 0;
        count += last - first + 1;
    }
    return count;
}

/*
 * In all releases, _push_range_list limits each bracket of a name but not their product, so that
 * "a[1-9999]b[1-9999]c[1-2]" takes gigabytes. Slurm 22.05 also accepts an unclosed bracket.
 */
static int check_size(const char *text, sycldev_error *error)
{
    uint64_t earlier_names = 0, names = 1;

    if (strnlen(text, HOST_LIST_LENGTH_MAX + 1) > HOST_LIST_LENGTH_MAX)
        return error_set(error, "the list of nodes is longer than %d characters",
                         HOST_LIST_LENGTH_MAX);
    for (const char *at = text; *at != '\0'; at++) {
        if (*at == '[') {
            const char *end = strchr(at, ']');

            names *= end != NULL ? count_numbers((struct span){at + 1, (size_t)(end - at) - 1}) : 0;
            at = end;
        } else if (*at == ',' || ascii_is_space(*at)) {
            earlier_names += names;
            names = 1;
        }
        if (names == 0)
            return error_set(error, "not a list of nodes, such as n[01-04],m1");
        if (earlier_names + names > HOST_LIST_NAMES_MAX)
            return error_set(error, "the list has more than %d nodes", HOST_LIST_NAMES_MAX);
    }
    return 0;
}

struct hostlist *host_list_new(const char *text, sycldev_error *error)
{
    if (check_size(text, error) < 0)
        return NULL;

    struct hostlist *list = slurm_hostlist_create(text);
    if (list == NULL)
        error_write(error, "not a list of nodes, such as n[01-04],m1");
    return list;
}

void host_list_free(struct hostlist *list)
{
    if (list != NULL)
        slurm_hostlist_destroy(list);
}

char *host_list_fold(const char *const *names, size_t count)
{
    struct hostlist *list = slurm_hostlist_create(NULL);

    for (size_t i = 0; i < count; i++)
        slurm_hostlist_push_host(list, names[i]);
    slurm_hostlist_uniq(list);

    char *folded = slurm_hostlist_ranged_string_xmalloc(list);
    char *copy = strdup(folded);

    slurm_xfree((void **)&folded);
    host_list_free(list);
    return copy;
}
