/* SPDX-License-Identifier: BSD-3-Clause */
#include "binding/allowlist.h"

#include <inttypes.h>
#include <regex.h>
#include <string.h>

enum {
    PATTERN_MAX = 2048,
};

/* DPC++ reads ECMAScript. These are the parts of it in common use that POSIX spells otherwise. */
static bool translate(struct span pattern, char posix[PATTERN_MAX])
{
    bool in_brackets = false;
    bool fits = true;

    posix[0] = '\0';
    for (const char *at = pattern.start; at < pattern.start + pattern.length; at++) {
        if (strncmp(at, "(?:", strlen("(?:")) == 0) {
            fits &= text_append(posix, PATTERN_MAX, "(");
            at += strlen("?:");
        } else if (at[0] == '\\' && at[1] == 'd') {
            fits &= text_append(posix, PATTERN_MAX, "%s", in_brackets ? "0-9" : "[0-9]");
            at++;
        } else if (at[0] == '\\') {
            fits &= text_append(posix, PATTERN_MAX, "%.2s", at);
            at++;
        } else {
            in_brackets = *at == '[' || (in_brackets && *at != ']');
            fits &= text_append(posix, PATTERN_MAX, "%c", *at);
        }
    }
    return fits;
}

static bool matches(struct span pattern, const char *text)
{
    char posix[PATTERN_MAX];
    regex_t expression;
    regmatch_t match;

    if (!translate(pattern, posix) || regcomp(&expression, posix, REG_EXTENDED) != 0)
        return false;
    const bool whole = regexec(&expression, text, 1, &match, 0) == 0 && match.rm_so == 0 &&
                       text[match.rm_eo] == '\0';
    regfree(&expression);
    return whole;
}

static bool holds(struct span key, struct span value, const struct sycldev_device *device)
{
    const struct card *card = device_card(device);
    char vendor[WORD_MAX] = "";

    text_append(vendor, sizeof(vendor), "0x%" PRIx32, card->vendor_id);
    if (span_equals_nocase(key, "BackendName"))
        return span_equals_nocase(value, backend_names[device->backend]);
    if (span_equals_nocase(key, "DeviceType"))
        return card->type == SYCLDEV_TYPE_ACCELERATOR
                   ? span_equals_nocase(value, "acc") || span_equals_nocase(value, "fpga")
                   : span_equals_nocase(value, type_names[card->type]);
    if (span_equals_nocase(key, "DeviceVendorId"))
        return span_equals_nocase(value, vendor);
    if (span_equals_nocase(key, "DeviceName"))
        return matches(value, device->name);
    if (span_equals_nocase(key, "DriverVersion"))
        return matches(value, device->driver_version);
    if (span_equals_nocase(key, "PlatformName"))
        return matches(value, device_platform(device)->name);
    return span_equals_nocase(key, "PlatformVersion") &&
           matches(value, device_platform(device)->version);
}

/* Reads "Key:value" or "Key:{{expression}}", and returns what follows it. */
static const char *read_condition(const char *text, struct span *key, struct span *value)
{
    *key = (struct span){text, strcspn(text, ":")};
    text += key->length;
    if (*text == ':')
        text++;

    const char *closing = strncmp(text, "{{", 2) == 0 ? strstr(text, "}}") : NULL;
    if (closing != NULL) {
        *value = (struct span){text + 2, (size_t)(closing - text - 2)};
        return closing + 2;
    }
    *value = (struct span){text, strcspn(text, ",|")};
    return text + value->length;
}

bool allowlist_admits(const char *list, const struct sycldev_device *device)
{
    bool entry_holds = true;
    struct span key, value;

    if (list == NULL)
        return true;
    while (*list != '\0') {
        list = read_condition(list, &key, &value);
        entry_holds = entry_holds && holds(key, value, device);
        if (*list == '|') {
            if (entry_holds)
                return true;
            entry_holds = true;
        }
        if (*list != '\0')
            list++;
    }
    return entry_holds;
}

/* A dot stands for every other character, so that none needs escaping. */
void allowlist_append_pattern(char *entry, size_t size, const char *key, struct span text,
                              const char *rest)
{
    text_append(entry, size, ",%s:{{", key);
    for (size_t index = 0; index < text.length; index++)
        text_append(entry, size, "%c", ascii_is_alnum(text.start[index]) ? text.start[index] : '.');
    text_append(entry, size, "%s}}", rest);
}
