/* SPDX-License-Identifier: BSD-3-Clause */
/* The site's settings: the key=value words on spank_sycl's line in plugstack.conf. */
#ifndef CONFIG_SETTINGS_H
#define CONFIG_SETTINGS_H

#include "inventory/names.h"

/* The values of gres=. Ask node/gres_mode.h what they mean. */
enum gres_setting {
    GRES_SYCL,
    GRES_GPU,
    GRES_NONE,
};

enum bind_grain {
    BIND_NONE,
    BIND_CARD,
    BIND_TILE,
};

/* A value of --sycl-bind. */
struct bind_option {
    enum bind_grain grain;
    bool mask;
    bool verbose;
};

enum {
    EXCLUDES_MAX = 64,
    EXCLUDE_TEXT_MAX = 256,
    PLUGSTACK_LINE_MAX = 4095, /* Slurm takes the rest of a longer line for another line */
};

/* The settings that a mistake has left unknown, and for which no value is safe. */
struct doubts {
    bool gres;
    bool gres_has_guess; /* the word was like one of its values, which the settings now have */
    bool unit;
    bool nodes;
    bool exclude; /* any card of any node may be meant */
};

/* Plain data: copy it freely, and free nothing. */
struct settings {
    enum gres_setting gres;
    bool unit_is_tile;
    enum hierarchy hierarchy;
    struct bind_option bind;
    bool always_typed;
    bool confine_is_off;
    unsigned probe_timeout;              /* seconds */
    char spank_plugin[EXCLUDE_TEXT_MAX]; /* as plugstack.conf names it; empty if it does not */
    char nodes[PLUGSTACK_LINE_MAX];      /* the pilot; empty for every node */
    bool is_outside_pilot;               /* this node, once site_settings_select_node has run */
    size_t exclude_count;
    struct exclude {
        char nodes[EXCLUDE_TEXT_MAX];   /* empty for every node */
        char request[EXCLUDE_TEXT_MAX]; /* empty after a mistake: any card may be meant */
        bool applies; /* to this node, which site_settings_select_node decides if it names nodes */
    } excludes[EXCLUDES_MAX];
    sycldev_error mistake; /* the first, or empty */
    struct doubts doubts;
};

/*
 * Sets the defaults. The functions below change them, and return 0 or -1. They go on after a
 * mistake: they note it, and give the setting a safe value or else put it in doubt.
 */
void settings_init(struct settings *settings);
/* Applies one key=value word. */
int settings_apply(struct settings *settings, const char *word, sycldev_error *error);
/* Applies the words of a line, which may have spaces around an equals sign. */
int settings_apply_words(struct settings *settings, size_t count, char *const *words,
                         sycldev_error *error);
/* Applies the spank_sycl line of a plugstack.conf or of its includes. No file means no change. */
int settings_read(struct settings *settings, const char *path, sycldev_error *error);

/* Notes the mistake unless it has an earlier one, and copies it to *error. Returns -1. */
int settings_note_mistake(struct settings *settings, const sycldev_error *mistake,
                          sycldev_error *error);

static inline bool settings_have_mistake(const struct settings *settings)
{
    return settings->mistake.text[0] != '\0';
}

/* Returns the static word that --sycl-bind has for it. */
const char *bind_grain_name(enum bind_grain grain);
/* Returns 0 or -1. The parts that text does not name become none and false. */
int bind_option_parse(const char *text, struct bind_option *option, sycldev_error *error);

#endif
