/* SPDX-License-Identifier: BSD-3-Clause */
/* Reads a request as people have it in their scripts: "fp64:2", "sycl:fp64:2", "gpu:pvc:4". */
#include <stdlib.h>
#include <string.h>

#include "cli/explain.h"
#include "node/gres_mode.h"
#include "slurm/controller.h"

static bool starts_with(const char *text, const char *prefix)
{
    return span_equals_nocase(span_cut(span_of(text), strlen(prefix)), prefix);
}

static bool ends_with_count(const char *text)
{
    const char *colon = strrchr(text, ':');
    const struct span count = span_trim(span_of(colon != NULL ? colon + 1 : ""));

    return count.length > 0 && strspn(count.start, "0123456789") == count.length;
}

/* Returns whether the list has an entry of GRES sycl. */
static bool take_entry(struct gres_entry *entry, char *list)
{
    slurm_conf_t *config = NULL;
    struct gres_entry second;
    sycldev_error error;

    /* Only GresTypes tells another GRES from the next value of a term. */
    if (strchr(list, ',') != NULL && (config = controller_load_config(&error)) == NULL)
        cli_exit("%s", error.text);

    const char *gres_types = config != NULL ? config->gres_plugins : NULL;
    const int found = gres_option_take(entry, list, gres_types, &error);

    if (found < 0)
        cli_exit("%s", error.text);
    if (gres_option_take(&second, list, gres_types, &error) != 0)
        cli_exit("explain takes one request, and the list has several");
    if (config != NULL)
        slurm_free_conf(config);
    return found > 0;
}

static void read_entry(struct gres_entry *entry, const char *text)
{
    char *list = cli_need(strdup(text));
    const bool names_sycl = gres_option_may_have(text, "sycl") && take_entry(entry, list);

    free(list);
    if (names_sycl)
        return;
    if (starts_with(text, "gres:") || starts_with(text, "gres/"))
        text += strlen("gres:");
    if (!ends_with_count(text)) {
        entry->count = 1;
        if (!TEXT_COPY(entry->request, text))
            cli_exit("the request is longer than the limit of %d characters", REQUEST_LENGTH_MAX);
        return;
    }
    if (asprintf(&list, "sycl:%s", text) < 0)
        cli_exit("out of memory");
    take_entry(entry, list);
    free(list);
}

void pasted_read(struct pasted *pasted, const char *text, const struct settings *settings)
{
    struct gres_entry entry;

    read_entry(&entry, text);
    *pasted = (struct pasted){.count = entry.count,
                              .has_count = entry.count != 1 || ends_with_count(text)};
    if (entry.count == 0)
        cli_exit("\"%.*s\" asks for no device: the last number is a count, not an index", QUOTE_MAX,
                 text);

    const char *type = starts_with(entry.request, "gpu:") ? entry.request + strlen("gpu:") : "";
    if (!span_is_word(span_of(type), "._+-"))
        TEXT_COPY(pasted->request, entry.request);
    else if (!gres_mode(settings)->uses_gres_gpu)
        TEXT_COPY(pasted->request, type);
    else if (!TEXT_COPY(pasted->type, type))
        cli_exit("the GRES type \"%.*s\" is too long", QUOTE_MAX, type);
}
