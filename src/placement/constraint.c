/* SPDX-License-Identifier: BSD-3-Clause */
#include "placement/constraint.h"

#include <string.h>

#include "node/features.h"

enum {
    DEPTH_MAX = 4
};

/* Slurm gives & and | the same precedence, from left to right. */
struct group {
    bool value;
    bool either;
};

static void combine(struct group *group, bool value)
{
    group->value = group->either ? group->value || value : group->value && value;
}

static bool has_feature(const char *features, struct span wanted)
{
    struct span rest = span_of(features), feature;

    /* A snapshot keeps tokens apart from the other features. */
    if (feature_is_token(wanted))
        return true;
    while (span_next(&rest, ',', &feature))
        if (feature.length == wanted.length &&
            strncmp(feature.start, wanted.start, wanted.length) == 0)
            return true;
    return false;
}

bool constraint_allows(const char *constraint, const char *features)
{
    struct group groups[DEPTH_MAX] = {{.value = true}};
    size_t depth = 0;

    if (strpbrk(constraint, "* "))
        return true;
    for (const char *at = constraint; *at;) {
        const size_t length = strcspn(at, "&,|()[]");

        if (length) {
            combine(&groups[depth], has_feature(features, (struct span){at, length}));
        } else if (*at == '(' || *at == '[') {
            if (++depth == DEPTH_MAX)
                return true;
            groups[depth] = (struct group){.value = true};
        } else if (*at == ')' || *at == ']') {
            if (depth-- == 0)
                return true;
            combine(&groups[depth], groups[depth + 1].value);
        } else {
            groups[depth].either = *at == '|';
        }
        at += length ? length : 1;
    }
    return depth > 0 || groups[0].value;
}
