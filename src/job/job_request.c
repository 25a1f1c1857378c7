/* SPDX-License-Identifier: BSD-3-Clause */
#include "job/job_request.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "job/gres_option.h"

enum {
    JOINED_TEXT_MAX = 2 * (REQUEST_JOINED_LENGTH_MAX + 1),
};

static const char comment_opening[] = "sycl{";
static const char request_key[] = "request=";
/* These would end the text in AdminComment, or upset sacct's columns, JSON or SQL. */
#define ESCAPED "%{}|\"'\\"

static void append_escaped(char text[JOB_REQUEST_TEXT_MAX], const char *key, const char *terms,
                           const char *escaped)
{
    text_append(text, JOB_REQUEST_TEXT_MAX, " %s", key);
    while (*terms != '\0') {
        const size_t plain = strcspn(terms, escaped);

        text_append(text, JOB_REQUEST_TEXT_MAX, "%.*s", (int)plain, terms);
        terms += plain;
        if (*terms != '\0')
            text_append(text, JOB_REQUEST_TEXT_MAX, "%%%02X", (unsigned char)*terms++);
    }
}

void job_request_format(const struct job_request *request, char text[JOB_REQUEST_TEXT_MAX])
{
    const size_t size = JOB_REQUEST_TEXT_MAX;

    text[0] = '\0';
    text_append(text, size, "count=%u", request->count);
    if (request->count > 0)
        text_append(text, size, " per=%s", scope_names[request->per]);
    if (request->has_bind)
        text_append(text, size, " bind=%s%s%s", bind_grain_name(request->bind.grain),
                    request->bind.mask ? ",mask" : "", request->bind.verbose ? ",verbose" : "");
    if (request->has_hierarchy)
        text_append(text, size, " hierarchy=%s", hierarchy_name(request->hierarchy));
    for (size_t tier = 0; tier < request->preference_count; tier++)
        append_escaped(text, "prefer=", request->preferences[tier], ESCAPED " ");
    if (job_request_has_terms(request))
        append_escaped(text, request_key, request->terms, ESCAPED);
}

/* The character that an escape at the start of text stands for, or 0 if there is no escape. */
static char unescape(struct span text)
{
    char digits[3];

    if (text.length < 3 || text.start[0] != '%' || !isxdigit((unsigned char)text.start[1]) ||
        !isxdigit((unsigned char)text.start[2]))
        return '\0';
    span_copy(digits, sizeof(digits), span_skip(text, 1));
    return (char)strtoul(digits, NULL, 16);
}

/* Returns whether it fits. */
static bool read_escaped(char *terms, size_t size, struct span text)
{
    size_t length = 0;

    while (text.length > 0 && length < size - 1) {
        const char meant = unescape(text);

        terms[length++] = (char)(meant != '\0' ? meant : text.start[0]);
        text = span_skip(text, meant != '\0' ? 3 : 1);
    }
    terms[length] = '\0';
    return text.length == 0;
}

/* Version 1.0 stored view= and grain= in AdminComment. */
static bool read_field(struct job_request *request, struct span key, struct span value)
{
    if (span_equals_nocase(key, "count")) {
        uint64_t count = 0;
        const bool valid = span_number(value, GRES_COUNT_MAX, &count);

        request->count = (unsigned)count;
        return valid;
    }
    if (span_equals_nocase(key, "per")) {
        const int scope = span_find(value, scope_names, COUNT_OF(scope_names));

        request->per = scope < 0 ? COUNT_PER_NODE : (enum count_scope)scope;
        return scope >= 0;
    }
    if (span_equals_nocase(key, "bind") || span_equals_nocase(key, "grain")) {
        char text[WORD_MAX];

        request->has_bind = true;
        return span_copy(text, sizeof(text), value) &&
               bind_option_parse(text, &request->bind, NULL) == 0;
    }
    if (span_equals_nocase(key, "hierarchy") || span_equals_nocase(key, "view")) {
        request->has_hierarchy = true;
        return hierarchy_parse(value, &request->hierarchy, NULL) == 0;
    }
    if (span_equals_nocase(key, "prefer"))
        return request->preference_count < PREFERENCES_MAX &&
               read_escaped(request->preferences[request->preference_count++],
                            sizeof(request->preferences[0]), value);
    return true;
}

int job_request_parse(struct job_request *request, struct span text, sycldev_error *error)
{
    const char *const end = text.start + text.length;
    struct span word;

    *request = (struct job_request){0};
    for (struct span rest = text; span_next(&rest, ' ', &word);) {
        const char *equals = memchr(word.start, '=', word.length);
        const size_t key_length = equals != NULL ? (size_t)(equals - word.start) : 0;

        if (span_equals_nocase(span_cut(word, key_length + 1), request_key)) {
            /* Version 1.0 put the request first in AdminComment, with its spaces escaped. */
            const bool is_first = word.start == text.start;
            const struct span all = {word.start, (size_t)(end - word.start)};

            if (!read_escaped(request->terms, sizeof(request->terms),
                              span_skip(is_first ? word : all, key_length + 1)))
                return error_set(error, "the request is longer than %d characters",
                                 REQUEST_JOINED_LENGTH_MAX);
            if (!is_first)
                break;
        } else if (word.length > 0 &&
                   (equals == NULL || !read_field(request, span_cut(word, key_length),
                                                  span_skip(word, key_length + 1)))) {
            return error_set(error, "cannot read \"%.*s\" in the job's request",
                             SPAN_ARG(span_cut(word, QUOTE_MAX)));
        }
    }
    return 0;
}

struct span admin_comment_find(const char *comment)
{
    const char *start = strstr(text_or_empty(comment), comment_opening);
    const char *end = start != NULL ? strchr(start, '}') : NULL;

    return end != NULL ? (struct span){start, (size_t)(end + 1 - start)} : span_of("");
}

int admin_comment_read(struct job_request *request, const char *comment, sycldev_error *error)
{
    const struct span found = admin_comment_find(comment);

    *request = (struct job_request){0};
    if (found.length == 0)
        return 0;
    const struct span text = span_skip(span_cut(found, found.length - 1), strlen(comment_opening));

    if (job_request_parse(request, text, error) == 0)
        return 1;
    error_prefix(error, "AdminComment");
    return -1;
}

char *admin_comment_write(const char *comment, const struct job_request *request)
{
    const struct span old = admin_comment_find(comment);
    const struct span before = old.length > 0
                                   ? span_cut(span_of(comment), (size_t)(old.start - comment))
                                   : span_of(comment);
    char text[JOB_REQUEST_TEXT_MAX];
    char *result = NULL;

    job_request_format(request, text);
    if (asprintf(&result, "%.*s%s%s%s}%s", SPAN_ARG(before),
                 old.length == 0 && before.length > 0 ? " " : "", comment_opening, text,
                 old.start + old.length) < 0)
        return NULL;
    return result;
}

char *admin_comment_update(const char *old_comment, const char *comment, sycldev_error *error)
{
    struct job_request request;
    const int found = admin_comment_read(&request, comment, error);
    /* Slurm appends a comment that starts with "+=" to the old one. */
    const bool replaces = found == 0 && strncmp(comment, "+=", 2) != 0;
    const struct span kept = admin_comment_find(replaces ? old_comment : NULL);
    char *result = NULL;

    if (found < 0 || job_request_check(&request, error) < 0)
        return NULL;
    if (asprintf(&result, "%s%s%.*s", comment, comment[0] != '\0' && kept.length > 0 ? " " : "",
                 SPAN_ARG(kept)) >= 0)
        return result;
    (void)error_no_memory(error);
    return NULL;
}

static int set_joined_terms(struct job_request *request, const char *text, sycldev_error *error)
{
    struct sycldev_request *parsed = request_parse(text, REQUEST_FOR_JOB, error);

    if (parsed == NULL)
        return -1;
    TEXT_COPY(request->terms, request_text(parsed));
    sycldev_request_free(parsed);
    return 0;
}

/* Within the limits of one request, which leaves room for a step's terms or a preference. */
static int set_terms(struct job_request *request, const char *text, sycldev_error *error)
{
    struct sycldev_request *alone = request_parse(text, REQUEST_FOR_NODE, error);

    if (alone == NULL)
        return -1;
    sycldev_request_free(alone);
    return set_joined_terms(request, text, error);
}

static bool has_term(const char *terms, struct span wanted)
{
    struct span term;

    for (struct span rest = span_of(terms); span_next(&rest, ';', &term);)
        if (term.length == wanted.length && strncasecmp(term.start, wanted.start, term.length) == 0)
            return true;
    return false;
}

static void join_terms(char both[JOINED_TEXT_MAX], const char *terms, const char *added)
{
    struct span term;

    both[0] = '\0';
    text_append(both, JOINED_TEXT_MAX, "%s", terms);
    for (struct span rest = span_of(added); span_next(&rest, ';', &term);)
        if (term.length > 0 && !has_term(terms, term))
            text_append(both, JOINED_TEXT_MAX, ";%.*s", SPAN_ARG(term));
}

int job_request_narrow(struct job_request *request, const char *terms, sycldev_error *error)
{
    struct job_request added;
    char both[JOINED_TEXT_MAX];

    if (terms[0] == '\0')
        return 0;
    /* Alone first, so that an error gives a position in what the user typed. */
    if (set_terms(&added, terms, error) < 0)
        return -1;
    if (!job_request_has_terms(request)) {
        TEXT_COPY(request->terms, added.terms);
        return 0;
    }
    join_terms(both, request->terms, added.terms);
    return set_terms(request, both, error);
}

int job_request_inherit(struct job_request *step, const struct job_request *job,
                        sycldev_error *error)
{
    char both[JOINED_TEXT_MAX];

    if (job_request_has_terms(step)) {
        join_terms(both, job->terms, step->terms);
        if (set_joined_terms(step, both, error) < 0)
            return -1;
    } else {
        TEXT_COPY(step->terms, job->terms);
    }
    if (step->count == 0 && strcmp(step->terms, job->terms) == 0) {
        step->count = job->count;
        step->per = job->per;
    }
    return 0;
}

int job_request_apply_options(struct job_request *request, const char *terms, const char *bind,
                              sycldev_error *error)
{
    if (terms != NULL && job_request_narrow(request, terms, error) < 0)
        return -1;
    if (bind == NULL)
        return 0;
    request->has_bind = true;
    return bind_option_parse(bind, &request->bind, error);
}

int job_request_prefer(struct job_request *request, const char *terms, sycldev_error *error)
{
    struct job_request added = {0};

    if (set_terms(&added, terms, error) < 0)
        return -1;
    if (!job_request_has_terms(&added))
        return error_set(error, "a preference needs a term");
    if (strlen(added.terms) > PREFERENCE_LENGTH_MAX)
        return error_set(error, "a preference may have %d characters", PREFERENCE_LENGTH_MAX);
    for (size_t tier = 0; tier < request->preference_count; tier++)
        if (strcasecmp(request->preferences[tier], added.terms) == 0)
            return 0;
    if (request->preference_count == PREFERENCES_MAX)
        return error_set(error, "a job may have %d preferences", PREFERENCES_MAX);
    TEXT_COPY(request->preferences[request->preference_count], added.terms);
    request->preference_count++;
    return 0;
}

void job_request_tier(const struct job_request *request, size_t tier, char text[TIER_TEXT_MAX])
{
    text[0] = '\0';
    text_append(text, TIER_TEXT_MAX, "%s%s%s", request->terms,
                job_request_has_terms(request) ? ";" : "", request->preferences[tier]);
}

static int check_tier(const struct job_request *request, size_t tier, sycldev_error *error)
{
    struct sycldev_request *terms =
        request_parse(request->preferences[tier], REQUEST_FOR_JOB, error);
    struct job_request both;
    char text[TIER_TEXT_MAX];

    if (terms == NULL)
        return -1;
    /* It would change the meaning of the request's terms, for the scheduler but not the task. */
    const bool has_hierarchy =
        request_hierarchy(terms, HIERARCHY_FLAT) == request_hierarchy(terms, HIERARCHY_COMPOSITE);

    sycldev_request_free(terms);
    if (has_hierarchy)
        return error_set(error, "the hierarchy belongs in the request");
    job_request_tier(request, tier, text);
    return set_joined_terms(&both, text, error);
}

int job_request_check(const struct job_request *request, sycldev_error *error)
{
    struct job_request checked;

    if (set_terms(&checked, request->terms, error) < 0)
        return -1;
    for (size_t tier = 0; tier < request->preference_count; tier++) {
        if (check_tier(request, tier, error) < 0) {
            error_prefix(error, "--sycl-prefer=%.*s", QUOTE_MAX, request->preferences[tier]);
            return -1;
        }
    }
    return 0;
}

struct device_granularity job_request_granularity(const struct job_request *request,
                                                  const struct sycldev_request *terms,
                                                  const struct settings *settings)
{
    const struct bind_option *bind = request->has_bind ? &request->bind : &settings->bind;

    return (struct device_granularity){
        .hierarchy = request_hierarchy(terms, request->has_hierarchy ? request->hierarchy
                                                                     : settings->hierarchy),
        .by_tile = settings->unit_is_tile || bind->grain == BIND_TILE,
    };
}

unsigned job_request_least_units(const struct job_request *request, unsigned local_tasks)
{
    if (request->count == 0)
        return job_request_has_terms(request) ? 1 : 0;
    if (request->per == COUNT_PER_JOB)
        return 1;
    if (request->per == COUNT_PER_TASK)
        return (unsigned)minimum((uint64_t)request->count * local_tasks, GRES_COUNT_MAX);
    return request->count;
}
