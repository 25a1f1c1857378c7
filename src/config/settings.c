/* SPDX-License-Identifier: BSD-3-Clause */
#include "config/settings.h"

#include <string.h>

enum {
    PROBE_TIMEOUT_DEFAULT = 30,
    PROBE_TIMEOUT_MAX = 3600,
};

enum setting {
    SETTING_GRES,
    SETTING_UNIT,
    SETTING_HIERARCHY,
    SETTING_BIND,
    SETTING_TYPED,
    SETTING_EXCLUDE,
    SETTING_PROBE_TIMEOUT,
    SETTING_CONFINE,
};

static const char *const setting_names[] = {
    "gres", "unit", "hierarchy", "bind", "typed", "exclude", "probe_timeout", "confine",
};
static const char *const gres_names[] = {"sycl", "gpu", "none"};
/* The grains come first, in the order of their enum. */
static const char *const bind_names[] = {"none", "card", "tile", "mask", "verbose"};
static const char *const unit_names[] = {"card", "tile"};
static const char *const typed_names[] = {"auto", "always"};
static const char *const confine_names[] = {"auto", "off"};

#define PARSE_WORD(word, kind, words, error) word_parse(word, kind, words, COUNT_OF(words), error)

void settings_init(struct settings *settings)
{
    *settings = (struct settings){.probe_timeout = PROBE_TIMEOUT_DEFAULT};
}

static int parse_bind(struct span text, struct bind_option *option, sycldev_error *error)
{
    enum {
        MASK = BIND_TILE + 1,
        VERBOSE
    };
    struct bind_option parsed = {0};
    bool has_grain = false;

    for (struct span word; span_next(&text, ',', &word);) {
        const int index = PARSE_WORD(word, "binding", bind_names, error);
        if (index < 0)
            return -1;
        if (index == MASK) {
            parsed.mask = true;
        } else if (index == VERBOSE) {
            parsed.verbose = true;
        } else if (has_grain && parsed.grain != (enum bind_grain)index) {
            return error_set(error, "a binding cannot be both %s and %s", bind_names[parsed.grain],
                             bind_names[index]);
        } else {
            parsed.grain = (enum bind_grain)index;
            has_grain = true;
        }
    }
    *option = parsed;
    return 0;
}

const char *bind_grain_name(enum bind_grain grain)
{
    return bind_names[grain];
}

int bind_option_parse(const char *text, struct bind_option *option, sycldev_error *error)
{
    return parse_bind(span_of(text), option, error);
}

static int add_exclude(struct settings *settings, struct span value, sycldev_error *error)
{
    struct span request = value;
    struct span nodes = {"", 0};

    /* An @ after an equals sign belongs to a name in the request. */
    const char *at = memchr(value.start, '@', value.length);
    if (at != NULL && memchr(value.start, '=', (size_t)(at - value.start)) == NULL) {
        (void)span_next(&request, '@', &nodes);
        if (!span_is_word(nodes, "._-,[]"))
            return error_set(error,
                             "the part before @ is not a list of nodes, such as n[01-04],m1");
    }
    if (settings->exclude_count == EXCLUDES_MAX)
        return error_set(error, "there can be at most %d exclusions", EXCLUDES_MAX);

    struct exclude *exclude = &settings->excludes[settings->exclude_count];
    if (!span_copy(exclude->nodes, sizeof(exclude->nodes), nodes) ||
        !span_copy(exclude->request, sizeof(exclude->request), span_trim(request)))
        return error_set(error, "nodes and request can each have at most %d characters",
                         EXCLUDE_TEXT_MAX - 1);
    if (strspn(exclude->request, "; \t") == strlen(exclude->request))
        return error_set(error, "the request is empty; type=all excludes every device");
    exclude->applies = nodes.length == 0;
    settings->exclude_count++;
    return 0;
}

/* For a setting of two words, of which the second means true. */
static int parse_flag(struct span value, const char *const words[2], bool *flag,
                      sycldev_error *error)
{
    const int index = word_parse(value, "value", words, 2, error);

    if (index < 0)
        return -1;
    *flag = index == 1;
    return 0;
}

static int parse_gres(struct span value, enum gres_setting *gres, sycldev_error *error)
{
    const int index = PARSE_WORD(value, "value", gres_names, error);

    if (index < 0)
        return -1;
    *gres = (enum gres_setting)index;
    return 0;
}

static int parse_timeout(struct span value, unsigned *timeout, sycldev_error *error)
{
    uint64_t seconds = 0;

    if (!span_number(value, PROBE_TIMEOUT_MAX, &seconds) || seconds == 0)
        return error_set(error, "expected whole seconds, from 1 to %d", PROBE_TIMEOUT_MAX);
    *timeout = (unsigned)seconds;
    return 0;
}

static int set_value(struct settings *settings, struct span key, struct span value,
                     sycldev_error *error)
{
    const int setting = PARSE_WORD(key, "key", setting_names, error);

    if (setting < 0)
        return -1;
    if (value.length == 0)
        return error_set(error, "it needs a value, as in key=value");
    switch ((enum setting)setting) {
    case SETTING_GRES:
        return parse_gres(value, &settings->gres, error);
    case SETTING_UNIT:
        return parse_flag(value, unit_names, &settings->unit_is_tile, error);
    case SETTING_HIERARCHY:
        return hierarchy_parse(value, &settings->hierarchy, error);
    case SETTING_BIND:
        return parse_bind(value, &settings->bind, error);
    case SETTING_TYPED:
        return parse_flag(value, typed_names, &settings->always_typed, error);
    case SETTING_EXCLUDE:
        return add_exclude(settings, value, error);
    case SETTING_PROBE_TIMEOUT:
        return parse_timeout(value, &settings->probe_timeout, error);
    case SETTING_CONFINE:
        return parse_flag(value, confine_names, &settings->confine_is_off, error);
    }
    return -1;
}

int settings_apply(struct settings *settings, const char *word, sycldev_error *error)
{
    const struct span whole = span_trim(span_of(word));
    struct span value = whole, key = whole;

    (void)span_next(&value, '=', &key);
    if (set_value(settings, key, span_trim(value), error) == 0)
        return 0;
    error_prefix(error, "setting \"%.*s\"", SPAN_ARG(span_cut(whole, QUOTE_MAX)));
    return -1;
}

int settings_apply_words(struct settings *settings, size_t count, char *const *words,
                         sycldev_error *error)
{
    char setting[4 * EXCLUDE_TEXT_MAX] = "";

    for (size_t i = 0; i < count; i++) {
        /* Slurm passes on the carriage return of a CRLF file, at times as a word of its own. */
        const struct span word = span_trim(span_of(words[i]));
        if (word.length == 0 && setting[0] == '\0')
            continue;
        if (!text_append(setting, sizeof(setting), "%.*s", SPAN_ARG(word)))
            return error_set(error, "setting \"%.*s\": too long", QUOTE_MAX, setting);
        /* "key = value" is three words. */
        if (i + 1 < count && (setting[strlen(setting) - 1] == '=' || words[i + 1][0] == '='))
            continue;
        if (settings_apply(settings, setting, error) < 0)
            return -1;
        setting[0] = '\0';
    }
    return 0;
}
