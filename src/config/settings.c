/* SPDX-License-Identifier: BSD-3-Clause */
#include "config/settings.h"

#include <string.h>

#include "config/hosts.h"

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
    /* The exclusions are most of the structure, and none is in use yet. */
    memset(settings, 0, offsetof(struct settings, excludes));
    settings->probe_timeout = PROBE_TIMEOUT_DEFAULT;
}

static int parse_bind(struct span text, struct bind_option *option, sycldev_error *error)
{
    enum {
        MASK = BIND_TILE + 1,
        VERBOSE
    };
    struct bind_option parsed = {0};
    int grain = -1;

    for (struct span word; span_next(&text, ',', &word);) {
        const int index = PARSE_WORD(word, "binding", bind_names, error);
        if (index < 0)
            return -1;
        parsed.mask |= index == MASK;
        parsed.verbose |= index == VERBOSE;
        if (index >= MASK)
            continue;
        if (grain >= 0 && grain != index)
            return error_set(error, "a binding cannot be both %s and %s", bind_names[grain],
                             bind_names[index]);
        grain = index;
        parsed.grain = (enum bind_grain)index;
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
    if (at && !memchr(value.start, '=', (size_t)(at - value.start))) {
        (void)span_next(&request, '@', &nodes);
        if (!hosts_are_valid(nodes))
            return error_set(error, "the part before @ is no list of nodes, such as n[01-04],m1");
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
    settings->exclude_count++;
    return 0;
}

static int set_value(struct settings *settings, enum setting setting, struct span value,
                     sycldev_error *error)
{
    uint64_t seconds = 0;
    int index = -1;

    switch (setting) {
    case SETTING_GRES:
        index = PARSE_WORD(value, "value", gres_names, error);
        settings->gres = index < 0 ? settings->gres : (enum gres_setting)index;
        break;
    case SETTING_UNIT:
        index = PARSE_WORD(value, "value", unit_names, error);
        settings->unit_is_tile = index < 0 ? settings->unit_is_tile : index == 1;
        break;
    case SETTING_TYPED:
        index = PARSE_WORD(value, "value", typed_names, error);
        settings->always_typed = index < 0 ? settings->always_typed : index == 1;
        break;
    case SETTING_CONFINE:
        index = PARSE_WORD(value, "value", confine_names, error);
        settings->confine_is_off = index < 0 ? settings->confine_is_off : index == 1;
        break;
    case SETTING_HIERARCHY:
        return hierarchy_parse(value, &settings->hierarchy, error);
    case SETTING_BIND:
        return parse_bind(value, &settings->bind, error);
    case SETTING_EXCLUDE:
        return add_exclude(settings, value, error);
    case SETTING_PROBE_TIMEOUT:
        if (!span_number(value, PROBE_TIMEOUT_MAX, &seconds) || !seconds)
            return error_set(error, "expected whole seconds, from 1 to %d", PROBE_TIMEOUT_MAX);
        settings->probe_timeout = (unsigned)seconds;
        return 0;
    }
    return index < 0 ? -1 : 0;
}

int settings_apply(struct settings *settings, const char *word, sycldev_error *error)
{
    const struct span whole = span_trim(span_of(word));
    struct span value = whole;
    struct span key = whole;

    (void)span_next(&value, '=', &key);
    const int setting = PARSE_WORD(key, "key", setting_names, error);
    if (setting >= 0 && (!value.start || !span_trim(value).length))
        error_write(error, "it needs a value, as in key=value");
    else if (setting >= 0 &&
             set_value(settings, (enum setting)setting, span_trim(value), error) == 0)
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
        if (!word.length && !setting[0])
            continue;
        if (!text_append(setting, sizeof(setting), "%.*s", SPAN_ARG(word)))
            return error_set(error, "setting \"%.*s\": too long", QUOTE_MAX, setting);
        if (i + 1 < count && (setting[strlen(setting) - 1] == '=' || words[i + 1][0] == '='))
            continue;
        if (settings_apply(settings, setting, error) < 0)
            return -1;
        setting[0] = '\0';
    }
    return 0;
}
