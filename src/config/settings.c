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
    SETTING_NODES,
};

static const char *const setting_names[] = {
    "gres", "unit", "hierarchy", "bind", "typed", "exclude", "probe_timeout", "confine", "nodes",
};
static const char *const gres_names[] = {"sycl", "gpu", "none"};
/* The grains come first, in the order of their enum. */
static const char *const bind_names[] = {"none", "card", "tile", "mask", "verbose"};
static const char *const unit_names[] = {"card", "tile"};
static const char *const typed_names[] = {"auto", "always"};
static const char *const confine_names[] = {"auto", "off"};

#define HOST_LIST_CHARACTERS "._-,[]"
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

/* A part that cannot be read is left empty, so the exclusion hides more than was meant, never less.
 */
static int add_exclude(struct settings *settings, struct span value, sycldev_error *error)
{
    struct span request = value;
    struct span nodes = {"", 0};
    int result = 0;

    if (settings->exclude_count == EXCLUDES_MAX) {
        settings->doubts.exclude = true;
        return error_set(error, "there can be at most %d exclusions", EXCLUDES_MAX);
    }
    struct exclude *exclude = &settings->excludes[settings->exclude_count++];

    *exclude = (struct exclude){0};
    /* An @ after an equals sign belongs to a name in the request. */
    const char *at = memchr(value.start, '@', value.length);
    if (at != NULL && memchr(value.start, '=', (size_t)(at - value.start)) == NULL) {
        (void)span_next(&request, '@', &nodes);
        if (!span_is_word(nodes, HOST_LIST_CHARACTERS))
            result =
                error_set(error, "the part before @ is not a list of nodes, such as n[01-04],m1");
    }
    request = span_trim(request);
    if (result == 0 && nodes.length < EXCLUDE_TEXT_MAX)
        (void)span_copy(exclude->nodes, sizeof(exclude->nodes), nodes);
    if (request.length < EXCLUDE_TEXT_MAX)
        (void)span_copy(exclude->request, sizeof(exclude->request), request);
    exclude->applies = exclude->nodes[0] == '\0';

    if (nodes.length >= EXCLUDE_TEXT_MAX || request.length >= EXCLUDE_TEXT_MAX)
        return error_set(error, "nodes and request can each have at most %d characters",
                         EXCLUDE_TEXT_MAX - 1);
    if (strspn(exclude->request, "; \t") == strlen(exclude->request)) {
        exclude->request[0] = '\0';
        return error_set(error, "the request is empty; type=all excludes every device");
    }
    return result;
}

static int parse_nodes(struct span value, struct settings *settings, sycldev_error *error)
{
    if (!span_is_word(value, HOST_LIST_CHARACTERS) || !span_is_word(span_cut(value, 1), "_[") ||
        !span_copy(settings->nodes, sizeof(settings->nodes), value))
        return error_set(error, "not a list of nodes, such as n[01-04],m1");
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

static int set_value(struct settings *settings, enum setting setting, struct span value,
                     sycldev_error *error)
{
    switch (setting) {
    case SETTING_GRES:
        settings->doubts.gres = false;
        return parse_gres(value, &settings->gres, error);
    case SETTING_UNIT:
        settings->doubts.unit = false;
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
    case SETTING_NODES:
        settings->doubts.nodes = false;
        return parse_nodes(value, settings, error);
    }
    return -1;
}

/* For a setting that a wrong word may have been meant to give this value. */
static void play_safe(struct settings *settings, enum setting setting, struct span value)
{
    switch (setting) {
    case SETTING_GRES:
        settings->doubts.gres = true;
        settings->doubts.gres_has_guess =
            parse_gres(span_of(span_nearest(value, gres_names, COUNT_OF(gres_names))),
                       &settings->gres, NULL) == 0;
        break;
    case SETTING_UNIT:
        settings->doubts.unit = true;
        break;
    case SETTING_NODES:
        settings->doubts.nodes = true;
        break;
    case SETTING_TYPED:
        if (span_nearest(value, typed_names, COUNT_OF(typed_names)) != typed_names[0])
            settings->always_typed = true;
        break;
    case SETTING_EXCLUDE:
        (void)add_exclude(settings, value, NULL);
        break;
    case SETTING_CONFINE:
        settings->confine_is_off = false;
        break;
    case SETTING_HIERARCHY:
    case SETTING_BIND:
    case SETTING_PROBE_TIMEOUT:
        break; /* no value gives a task a device that is not its own */
    }
}

/* A missing space joins two settings. */
static void play_safe_for_joined(struct settings *settings, struct span word)
{
    for (size_t setting = 0; setting < COUNT_OF(setting_names); setting++) {
        char key[sizeof("probe_timeout=")] = "";

        text_append(key, sizeof(key), "%s=", setting_names[setting]);
        if (word.length > 0 && span_contains_nocase(span_skip(word, 1), span_of(key)))
            play_safe(settings, (enum setting)setting, span_of(""));
    }
}

/* What a stray space has cut off an exclusion holds on the same nodes, unless it names its own. */
static void add_rest_of_exclude(struct settings *settings, struct span word)
{
    const size_t count = settings->exclude_count;

    (void)add_exclude(settings, word, NULL);
    if (settings->exclude_count > count && memchr(word.start, '@', word.length) == NULL) {
        struct exclude *rest = &settings->excludes[count];

        TEXT_COPY(rest->nodes, rest[-1].nodes);
        rest->applies = rest[-1].applies;
    }
}

/* A word that is like no setting, and that follows no exclusion, has no effect. */
static void play_safe_for_unknown(struct settings *settings, struct span word, bool follows_exclude)
{
    struct span key = {word.start, 0};

    while (key.length < word.length && span_is_word((struct span){key.start + key.length, 1}, "_"))
        key.length++;
    const char *meant = span_nearest(key, setting_names, COUNT_OF(setting_names));
    const struct span value = span_skip(word, minimum(key.length + 1, word.length));

    if (meant != NULL)
        play_safe(settings, span_find(span_of(meant), setting_names, COUNT_OF(setting_names)),
                  value);
    else if (follows_exclude)
        add_rest_of_exclude(settings, word);
    else if (memchr(word.start, '@', word.length) != NULL)
        (void)add_exclude(settings, word, NULL);
}

int settings_note_mistake(struct settings *settings, const sycldev_error *mistake,
                          sycldev_error *error)
{
    if (!settings_have_mistake(settings))
        settings->mistake = *mistake;
    return error_set(error, "%s", mistake->text);
}

static int apply_word(struct settings *settings, const char *text, bool follows_exclude,
                      sycldev_error *error)
{
    const struct span word = span_trim(span_of(text));
    struct span value = word, key = word;
    sycldev_error mistake;

    (void)span_next(&value, '=', &key);
    value = value.start != NULL ? span_trim(value) : span_of("");
    const int setting = PARSE_WORD(key, "key", setting_names, &mistake);

    if (setting < 0) {
        play_safe_for_unknown(settings, word, follows_exclude);
    } else if (value.length == 0) {
        error_write(&mistake, "it needs a value, as in key=value");
        play_safe(settings, (enum setting)setting, value);
    } else if (set_value(settings, (enum setting)setting, value, &mistake) == 0) {
        return 0;
    } else if (setting != SETTING_EXCLUDE) {
        play_safe(settings, (enum setting)setting, value);
    }
    play_safe_for_joined(settings, word);
    error_prefix(&mistake, "setting \"%.*s\"", SPAN_ARG(span_cut(word, QUOTE_MAX)));
    return settings_note_mistake(settings, &mistake, error);
}

int settings_apply(struct settings *settings, const char *word, sycldev_error *error)
{
    return apply_word(settings, word, false, error);
}

int settings_apply_words(struct settings *settings, size_t count, char *const *words,
                         sycldev_error *error)
{
    /* No setting takes a value that fills this, so one that is cut here is still a mistake. */
    char setting[2 * PLUGSTACK_LINE_MAX] = "";
    bool follows_exclude = false;
    int result = 0;

    for (size_t i = 0; i < count; i++) {
        /* Slurm passes on the carriage return of a CRLF file, at times as a word of its own. */
        const struct span word = span_trim(span_of(words[i]));
        const size_t exclude_count = settings->exclude_count;

        if (word.length == 0 && setting[0] == '\0')
            continue;
        (void)text_append(setting, sizeof(setting), "%.*s", SPAN_ARG(word));
        /* "key = value" is three words. */
        if (i + 1 < count && (setting[strlen(setting) - 1] == '=' || words[i + 1][0] == '='))
            continue;
        if (apply_word(settings, setting, follows_exclude, result == 0 ? error : NULL) < 0)
            result = -1;
        follows_exclude = settings->exclude_count > exclude_count;
        setting[0] = '\0';
    }
    return result;
}
