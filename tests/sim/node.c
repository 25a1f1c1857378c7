/* SPDX-License-Identifier: BSD-3-Clause */
#include "node.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sysexits.h>
#include <unistd.h>

static const char *const backend_words[] = {"level_zero", "opencl", "cuda"};
static const char *const fault_words[] = {"none",  "crash", "hang", "rubbish", "flood",
                                          "error", "fork",  "slow", "late"};
static const char *const kernel_words[] = {"working", "wedged", "unplugged", "asleep",
                                           "i915_wedged"};

struct line {
    const char *path;
    unsigned number;
    char *rest;
};

static _Noreturn void refuse(const struct line *line, const char *problem, const char *word)
{
    fprintf(stderr, "%s:%u: %s: %s\n", line->path, line->number, problem, word);
    _exit(EX_DATAERR);
}

/* Empty at the end of the line. */
static const char *next_word(struct line *line)
{
    const char *word = strtok_r(NULL, " \t\r\n", &line->rest);

    return word != NULL ? word : "";
}

static size_t choose(const struct line *line, const char *word, const char *const *words,
                     size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (strcmp(word, words[i]) == 0)
            return i;
    }
    refuse(line, "unknown word", word);
}

/* Reads one more number than there are separators. */
static void read_numbers(const struct line *line, const char *text, const char *separators,
                         int base, unsigned *numbers)
{
    const char *start = text;

    for (size_t i = 0; i <= strlen(separators); i++) {
        char *end;
        unsigned long number = strtoul(start, &end, base);

        if (end == start || *end != separators[i] || number > 1U << 24)
            refuse(line, "bad value", text);
        numbers[i] = (unsigned)number;
        start = end + 1;
    }
}

static unsigned read_number(const struct line *line, const char *text)
{
    unsigned number = 0;

    read_numbers(line, text, "", 10, &number);
    return number;
}

static const char *value_of(const char *word, const char *key)
{
    return strncmp(word, key, strlen(key)) == 0 ? word + strlen(key) : NULL;
}

static void set_driver(struct sim_card *card, enum sim_backend backend, const char *version)
{
    snprintf(card->driver[backend], SIM_VERSION_MAX, "%s", version != NULL ? version : "");
}

static void set_backends(const struct line *line, struct sim_card *card, const char *list)
{
    static const char *const lists[] = {"none", "level_zero", "opencl", "level_zero,opencl",
                                        "cuda"};
    size_t bits = choose(line, list, lists, SIM_COUNT(lists));

    for (size_t backend = 0; backend < SIM_BACKEND_COUNT; backend++)
        card->shown_by[backend] = card->shown_by[backend] && (bits >> backend & 1);
}

static bool set_flag(struct sim_card *card, const char *word)
{
    const struct {
        const char *word;
        bool *flag;
    } flags[] = {{"no_pci", &card->no_pci},
                 {"sysman", &card->sysman},
                 {"unnamed", &card->unnamed},
                 {"zero_uuid", &card->zero_uuid},
                 {"opaque_uuid", &card->opaque_uuid},
                 {"telemetry", &card->telemetry},
                 {"rusticl", &card->rusticl},
                 {"clover", &card->clover},
                 {"gaps", &card->gaps},
                 {"mig", &card->mig},
                 {"no_kfd", &card->no_kfd},
                 {"denied", &card->denied}};

    for (size_t i = 0; i < SIM_COUNT(flags); i++) {
        if (strcmp(word, flags[i].word) == 0) {
            *flags[i].flag = true;
            return true;
        }
    }
    return false;
}

static void set_option(const struct line *line, struct sim_card *card, const char *word)
{
    unsigned parts[4] = {0};
    const char *value;

    if ((value = value_of(word, "pci=")) != NULL) {
        read_numbers(line, value, "::.", 16, parts);
        card->pci = (struct sim_pci){parts[0], parts[1], parts[2], parts[3]};
        card->on_bus = true;
    } else if ((value = value_of(word, "ip=")) != NULL) {
        read_numbers(line, value, "..", 10, parts);
        card->ip_version = SIM_IP(parts[0], parts[1], parts[2]);
    } else if ((value = value_of(word, "render=")) != NULL) {
        card->render = read_number(line, value);
    } else if ((value = value_of(word, "kfd=")) != NULL) {
        card->kfd = read_number(line, value);
    } else if ((value = value_of(word, "vfs=")) != NULL) {
        card->virtual_functions = read_number(line, value);
    } else if ((value = value_of(word, "numa=")) != NULL) {
        card->numa = read_number(line, value);
    } else if ((value = value_of(word, "memory=")) != NULL) {
        card->memory = SIM_MIB(read_number(line, value));
    } else if ((value = value_of(word, "partitions=")) != NULL) {
        card->partitions = read_number(line, value);
        if (card->partitions < 1 || card->partitions > SIM_PARTITIONS_MAX)
            refuse(line, "bad value", word);
    } else if ((value = value_of(word, "driver=")) != NULL) {
        set_driver(card, card->model->driver != NULL ? SIM_LEVEL_ZERO : SIM_OPENCL, value);
    } else if ((value = value_of(word, "opencl_driver=")) != NULL) {
        set_driver(card, SIM_OPENCL, value);
    } else if ((value = value_of(word, "backends=")) != NULL) {
        set_backends(line, card, value);
    } else if ((value = value_of(word, "kernel=")) != NULL) {
        card->kernel = choose(line, value, kernel_words, SIM_COUNT(kernel_words));
    } else if (!set_flag(card, word)) {
        refuse(line, "unknown option", word);
    }
}

static void read_card(struct line *line, struct sim_node *node, const char *word)
{
    const struct sim_model *model = sim_model_find(word);

    if (model == NULL)
        refuse(line, "unknown model", word);
    if (node->card_count == SIM_CARDS_MAX)
        refuse(line, "too many cards", word);

    struct sim_card *card = &node->cards[node->card_count++];

    *card =
        (struct sim_card){.model = model,
                          .memory = model->memory,
                          .partitions = 1,
                          .ip_version = model->ip_version,
                          .shown_by = {model->driver != NULL, true, model->stack == STACK_NVIDIA}};
    set_driver(card, SIM_LEVEL_ZERO, model->driver);
    set_driver(card, SIM_OPENCL, model->opencl_driver);
    while (*(word = next_word(line)))
        set_option(line, card, word);
    if (!card->on_bus && model->stack != STACK_FPGA_EMULATOR)
        refuse(line, "no pci= for", model->word);
    /* KFD has no GPU without one. */
    if (model->stack == STACK_AMD && card->render == 0)
        card->render = 300 + SIM_PARTITIONS_MAX * (unsigned)node->card_count;
}

static void read_fault(struct line *line, struct sim_node *node)
{
    struct sim_fault *fault =
        &node->faults[choose(line, next_word(line), backend_words, SIM_COUNT(backend_words))];

    fault->kind = choose(line, next_word(line), fault_words, SIM_COUNT(fault_words));
    if (fault->kind == FAULT_SLOW || fault->kind == FAULT_LATE) {
        const char *word = next_word(line);
        char *end;

        fault->seconds = strtod(word, &end);
        if (end == word || *end)
            refuse(line, "expected seconds", word);
    }
}

static void read_line(struct line *line, struct sim_node *node)
{
    const char *word = next_word(line);

    if (strcmp(word, "fault") == 0)
        read_fault(line, node);
    else if (strcmp(word, "cpus") == 0)
        node->cpus = read_number(line, next_word(line));
    else if (*word && strcmp(word, "real") != 0 && strcmp(word, "xe") != 0) /* for on-node */
        read_card(line, node, word);
    if (*(word = next_word(line)))
        refuse(line, "unexpected word", word);
}

void sim_node_read(struct sim_node *node, const char *path)
{
    struct line line = {.path = path};
    FILE *file = fopen(path, "re");
    struct stat status;
    char text[512];

    if (file == NULL || fstat(fileno(file), &status) != 0)
        refuse(&line, "cannot read", strerror(errno));
    *node = (struct sim_node){.written = status.st_mtim};
    while (fgets(text, sizeof(text), file) != NULL) {
        text[strcspn(text, "#")] = '\0';
        line.number++;
        line.rest = text;
        read_line(&line, node);
    }
    fclose(file);
}

uint64_t sim_pci_order(const struct sim_pci *pci)
{
    return (uint64_t)pci->domain << 24 | pci->bus << 16 | pci->device << 8 | pci->function;
}

int sim_compare_in_kfd(const struct sim_card *a, const struct sim_card *b)
{
    const uint64_t left = a->kfd != b->kfd ? a->kfd : sim_pci_order(&a->pci);
    const uint64_t right = a->kfd != b->kfd ? b->kfd : sim_pci_order(&b->pci);

    return (left > right) - (left < right);
}
