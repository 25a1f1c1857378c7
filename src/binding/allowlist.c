/* SPDX-License-Identifier: BSD-3-Clause */
/* A list looks like "BackendName:level_zero,DeviceName:{{.*Max.*}}|DeviceType:cpu". */
#include "binding/allowlist.h"

#include <inttypes.h>
#include <regex.h>
#include <string.h>

#include "binding/visibility.h"
#include "job/job_env.h"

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

bool allowlist_admits(const char *list, const struct sycldev_device *device)
{
    bool all_hold = true;

    for (const char *at = list; at != NULL && *at != '\0';) {
        const struct span key = {at, strcspn(at, ":")};

        at += key.length + (at[key.length] == ':');
        const char *closing = strncmp(at, "{{", 2) == 0 ? strstr(at, "}}") : NULL;
        const struct span value = closing != NULL
                                      ? (struct span){at + 2, (size_t)(closing - at - 2)}
                                      : (struct span){at, strcspn(at, ",|")};

        all_hold = all_hold && holds(key, value, device);
        at = closing != NULL ? closing + 2 : at + value.length;
        if (*at == '|' && all_hold)
            return true;
        all_hold |= *at == '|';
        at += *at != '\0';
    }
    return all_hold;
}

int allowlist_check(char *const *environment, const struct binding *binding,
                    const struct task *task, sycldev_error *error)
{
    const struct sycldev_inventory *inventory = binding->step->inventory;
    const char *list = environment_find(environment, ALLOWLIST_VARIABLE);
    bool has_host_device = binding->host_device == SYCLDEV_TYPE_ALL;
    struct visibility visibility;

    if (list == NULL)
        return 0;
    if (visibility_build(&visibility, binding, task, error) < 0)
        return -1;
    for (size_t index = 0; index < inventory->device_count; index++) {
        const struct sycldev_device *device = &inventory->devices[index];
        const struct card *card = device_card(device);

        if (!card_is_schedulable(card))
            has_host_device |=
                binding->backends[device->card] != 0 && allowlist_admits(list, device);
        else if ((visibility.chosen[device->card] & BIT(device->backend)) &&
                 !allowlist_admits(list, device))
            return error_set(error,
                             ALLOWLIST_VARIABLE " hides the granted %s at %s on %s: unset it, or "
                                                "ask for the devices that it allows",
                             card->model, card->pci, backend_names[device->backend]);
    }
    return has_host_device ? 0
                           : error_set(error, ALLOWLIST_VARIABLE " hides the %s that was asked for",
                                       type_names[binding->host_device]);
}
