/* SPDX-License-Identifier: BSD-3-Clause */
#include "match/saved_reports.h"

#include <stdlib.h>
#include <string.h>

#define HEADING "slurm-sycl node reports 1\n"
#define CHECKSUM "checksum %08x\n"

struct shared_report {
    struct shared_report *next;
    size_t users;
    size_t number; /* in the file */
    uint32_t hash;
    char text[];
};

static struct shared_report *share(struct saved_reports *saved, const char *text)
{
    const uint32_t hash = span_hash(span_of(text));
    struct shared_report *report = saved->reports;

    while (report != NULL && (report->hash != hash || strcmp(report->text, text) != 0))
        report = report->next;
    if (report != NULL)
        return report;
    report = malloc(sizeof(*report) + strlen(text) + 1);
    if (report == NULL)
        return NULL;
    *report = (struct shared_report){.next = saved->reports, .hash = hash};
    memcpy(report->text, text, strlen(text) + 1);
    saved->reports = report;
    return report;
}

static void drop_unused(struct saved_reports *saved)
{
    for (struct shared_report **link = &saved->reports; *link != NULL;) {
        struct shared_report *report = *link;

        if (report->users > 0) {
            link = &report->next;
        } else {
            *link = report->next;
            free(report);
        }
    }
}

static void point_at(struct shared_report **pointer, struct shared_report *report)
{
    if (*pointer != NULL)
        (*pointer)->users--;
    if (report != NULL)
        report->users++;
    *pointer = report;
}

static void forget(struct saved_node *node)
{
    point_at(&node->latest, NULL);
    point_at(&node->complete, NULL);
    free(node->name);
    node->name = NULL;
}

static struct saved_node *find(const struct saved_reports *saved, size_t index, const char *name)
{
    struct saved_node *node = index < saved->node_count ? &saved->nodes[index] : NULL;

    return node != NULL && node->name != NULL && strcmp(node->name, name) == 0 ? node : NULL;
}

/* Slurm gives the index of a deleted node to a new one. NULL without memory. */
static struct saved_node *find_or_add(struct saved_reports *saved, size_t index, const char *name)
{
    struct saved_node *node = &saved->nodes[index];

    if (find(saved, index, name) != NULL)
        return node;
    forget(node);
    if (asprintf(&node->name, "%s", name) >= 0)
        return node;
    node->name = NULL;
    return NULL;
}

int saved_reports_index(struct saved_reports *saved, size_t node_count, node_finder *find_node)
{
    struct saved_node *nodes = calloc(node_count + 1, sizeof(*nodes));

    if (nodes == NULL)
        return -1;
    for (size_t former = 0; former < saved->node_count; former++) {
        struct saved_node *node = &saved->nodes[former];
        const size_t index = node->name != NULL ? find_node(node->name) : SIZE_MAX;

        if (index < node_count && nodes[index].name == NULL)
            nodes[index] = *node;
        else
            forget(node);
    }
    free(saved->nodes);
    saved->nodes = nodes;
    saved->node_count = node_count;
    drop_unused(saved);
    return 0;
}

int saved_reports_set(struct saved_reports *saved, size_t index, const char *name,
                      const char *report, bool is_complete)
{
    struct saved_node *node = find(saved, index, name);

    if (index >= saved->node_count || (report == NULL && node == NULL))
        return 0;
    if (report == NULL) {
        forget(node);
        saved->is_changed = true;
        return 0;
    }
    if (node != NULL && node->latest != NULL && strcmp(node->latest->text, report) == 0 &&
        (!is_complete || node->complete == node->latest))
        return 0;
    struct shared_report *shared = share(saved, report);

    node = shared != NULL ? find_or_add(saved, index, name) : NULL;
    if (node == NULL)
        return -1;
    point_at(&node->latest, shared);
    if (is_complete)
        point_at(&node->complete, shared);
    saved->is_changed = true;
    return 0;
}

const char *saved_reports_latest(const struct saved_reports *saved, size_t index, const char *name)
{
    const struct saved_node *node = find(saved, index, name);

    return node != NULL && node->latest != NULL ? node->latest->text : NULL;
}

const char *saved_reports_complete(const struct saved_reports *saved, size_t index,
                                   const char *name)
{
    const struct saved_node *node = find(saved, index, name);

    return node != NULL && node->complete != NULL ? node->complete->text : NULL;
}

void saved_reports_fini(struct saved_reports *saved)
{
    for (size_t index = 0; index < saved->node_count; index++)
        forget(&saved->nodes[index]);
    drop_unused(saved);
    free(saved->nodes);
    *saved = (struct saved_reports){0};
}

static size_t number_of(const struct shared_report *report)
{
    return report != NULL ? report->number : 0;
}

char *saved_reports_format(struct saved_reports *saved)
{
    size_t size = 0, count = 0;
    char *text = NULL;
    FILE *out = open_memstream(&text, &size);

    if (out == NULL)
        return NULL;
    drop_unused(saved);
    (void)fputs(HEADING, out);
    for (struct shared_report *report = saved->reports; report != NULL; report = report->next) {
        report->number = ++count;
        (void)fprintf(out, "report %s\n", report->text);
    }
    for (size_t index = 0; index < saved->node_count; index++) {
        const struct saved_node *node = &saved->nodes[index];

        if (node->name != NULL)
            (void)fprintf(out, "node %zu %zu %s\n", number_of(node->latest),
                          number_of(node->complete), node->name);
    }
    if (fflush(out) == 0)
        (void)fprintf(out, CHECKSUM, span_hash((struct span){text, size}));
    return stream_finish(out, &text);
}

/* Cuts the checksum off, if it is right. */
static bool is_whole(char *text)
{
    char expected[sizeof("checksum 12345678\n")] = "";
    const size_t length = strlen(text), tail = sizeof(expected) - 1;

    if (length < strlen(HEADING) + tail)
        return false;
    text_append(expected, sizeof(expected), CHECKSUM,
                span_hash((struct span){text, length - tail}));
    if (strcmp(text + length - tail, expected) != 0)
        return false;
    text[length - tail] = '\0';
    return true;
}

struct file_reports {
    size_t count;
    struct shared_report **by_number; /* number 0 is NULL */
};

static int read_node(struct saved_reports *saved, const struct file_reports *reports,
                     const char *line, node_finder *find_node)
{
    struct span rest = span_of(line), word;
    uint64_t latest = 0, complete = 0;

    if (!span_next(&rest, ' ', &word) || !span_number(word, reports->count, &latest) ||
        !span_next(&rest, ' ', &word) || !span_number(word, reports->count, &complete) ||
        rest.start == NULL)
        return -1;
    const size_t index = find_node(rest.start);

    if (index >= saved->node_count)
        return 0;
    struct saved_node *node = find_or_add(saved, index, rest.start);

    if (node == NULL)
        return -1;
    point_at(&node->latest, reports->by_number[latest]);
    point_at(&node->complete, reports->by_number[complete]);
    return 0;
}

static int read_line(struct saved_reports *saved, struct file_reports *reports, const char *line,
                     node_finder *find_node)
{
    if (strncmp(line, "node ", strlen("node ")) == 0)
        return read_node(saved, reports, line + strlen("node "), find_node);
    if (strncmp(line, "report ", strlen("report ")) != 0)
        return -1;
    reports->by_number[++reports->count] = share(saved, line + strlen("report "));
    return reports->by_number[reports->count] != NULL ? 0 : -1;
}

int saved_reports_parse(struct saved_reports *saved, char *text, node_finder *find_node,
                        sycldev_error *error)
{
    size_t line_count = 1;
    char *rest = NULL;
    int result = 0;

    if (strncmp(text, HEADING, strlen(HEADING)) != 0)
        return error_set(error, "it is from a newer release of slurm-sycl, or damaged");
    if (!is_whole(text))
        return error_set(error, "its checksum is wrong");
    for (const char *end = text; (end = strchr(end, '\n')) != NULL; end++)
        line_count++;

    struct file_reports reports = {.by_number = calloc(line_count, sizeof(struct shared_report *))};

    if (reports.by_number == NULL)
        return error_no_memory(error);
    for (char *line = strtok_r(text + strlen(HEADING), "\n", &rest); line != NULL && result == 0;
         line = strtok_r(NULL, "\n", &rest))
        if (read_line(saved, &reports, line, find_node) < 0)
            result = error_set(error, "cannot take its line \"%.*s\"", QUOTE_MAX, line);
    free(reports.by_number);
    drop_unused(saved);
    return result;
}
