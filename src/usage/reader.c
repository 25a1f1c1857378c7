/* SPDX-License-Identifier: BSD-3-Clause */
#include "usage/reader.h"

#include <stdlib.h>
#include <string.h>

#include "usage/card_files.h"
#include "usage/fdinfo.h"
#include "usage/nvml_helper.h"
#include "util/file.h"

struct source {
    struct card_files files;
    pid_t opener;       /* in this reading, a process that has the card open */
    uint64_t newest_id; /* in files.clients at the last reading, or ABSENT before the first */
};

struct reader {
    const struct usage_card *cards;
    size_t count;
    struct source *sources;
    bool has_render_nodes;
    struct render_descriptors descriptors;
    struct nvml_helper nvml;
    int timeout_milliseconds;
    sycldev_error nvml_problem;
    struct reading reading;
    size_t former_count;
    struct client former[CLIENTS_MAX]; /* of the last reading */
};

struct usage_card usage_card_of(const struct sycldev_inventory *inventory, size_t card, dev_t file,
                                uint16_t held, bool unit_is_tile)
{
    const struct card *own = &inventory->cards[card];
    struct usage_card result = {
        .vendor_id = own->vendor_id,
        .file = file,
        .tiles = own->tiles,
        .held = held,
        .unit_tiles = unit_is_tile ? 1 : own->tiles,
    };
    unsigned partitions = 0, place = 0;

    TEXT_COPY(result.pci, own->pci);
    for (size_t other = 0; other < inventory->card_count; other++) {
        if (other == card)
            place = partitions;
        if (strcmp(inventory->cards[other].pci, own->pci) == 0)
            partitions++;
    }
    if (own->pci[0] != '\0' && partitions > 1 && partitions <= TILES_MAX) {
        result.is_partition = true;
        result.tiles = partitions;
        result.held = (uint16_t)BIT(place);
    }
    return result;
}

struct reader *reader_new(const struct usage_card *cards, size_t count, const char *library_path,
                          int timeout_milliseconds)
{
    struct reader *reader = calloc(1, sizeof(*reader));

    if (reader == NULL)
        return NULL;
    reader->cards = cards;
    reader->count = count;
    reader->timeout_milliseconds = timeout_milliseconds;
    reader->sources = calloc(count + 1, sizeof(*reader->sources));
    reader->reading.cards = calloc(count + 1, sizeof(*reader->reading.cards));
    if (reader->sources == NULL || reader->reading.cards == NULL) {
        reader_free(reader);
        return NULL;
    }
    for (size_t card = 0; card < count; card++) {
        struct source *source = &reader->sources[card];

        source->newest_id = ABSENT;
        if (cards[card].vendor_id == VENDOR_NVIDIA) {
            TEXT_COPY(reader->nvml.addresses[reader->nvml.count], cards[card].pci);
            reader->nvml.cards[reader->nvml.count++] = card;
            continue;
        }
        reader->has_render_nodes = true;
        card_files_find(&source->files, cards[card].pci);
        if (cards[card].is_partition)
            source->files.busy_percent[0] = '\0';
    }
    if (reader->nvml.count > 0)
        (void)nvml_helper_start(&reader->nvml, library_path, &reader->nvml_problem);
    return reader;
}

void reader_free(struct reader *reader)
{
    if (reader == NULL)
        return;
    nvml_helper_stop(&reader->nvml);
    free(reader->sources);
    free(reader->reading.cards);
    free(reader);
}

static bool has_render_node(const struct usage_card *card)
{
    return card->file != 0 && (card->vendor_id == VENDOR_INTEL || card->vendor_id == VENDOR_AMD);
}

static bool lists_clients(const struct source *source)
{
    return source->files.clients[0] != '\0';
}

static void read_fdinfo(struct reader *reader, size_t card, pid_t pid, int fd)
{
    struct card_reading *reading = &reader->reading.cards[card];
    struct client client = {.card = card, .pid = pid};
    char path[SYSFS_PATH_MAX];

    snprintf(path, sizeof(path), "/proc/%d/fdinfo/%d", (int)pid, fd);
    char *text = file_read(path, FDINFO_MAX, NULL);

    if (text == NULL && errno == ENOENT)
        return;
    if (fdinfo_parse(&client, span_of(text))) {
        /* ROCm submits its work through KFD, which amdgpu's counters do not see. */
        if (reader->cards[card].vendor_id == VENDOR_AMD)
            client.busy = ABSENT;
        reading_add_client(&reader->reading, &client);
    } else {
        reading->is_open = reading->lacks_busy = reading->lacks_memory = true;
    }
    free(text);
}

/* Returns whether it could look at every process. */
static bool read_descriptors(struct reader *reader, const struct pids *pids)
{
    struct render_descriptors *descriptors = &reader->descriptors;

    render_descriptors_update(descriptors, pids, nanoseconds_of(CLOCK_MONOTONIC));
    for (size_t i = 0; i < descriptors->count; i++) {
        const struct render_descriptor *open = &descriptors->list[i];

        for (size_t card = 0; card < reader->count; card++) {
            if (reader->cards[card].file != open->file || !has_render_node(&reader->cards[card]))
                continue;
            reader->sources[card].opener = open->pid;
            if (!lists_clients(&reader->sources[card]))
                read_fdinfo(reader, card, open->pid, open->fd);
        }
    }
    return descriptors->has_all;
}

/* Returns the process among pids that a listed client belongs to, or 0. */
static pid_t find_owner(const struct reader *reader, const struct client *client, pid_t thread,
                        struct pids pids)
{
    const struct source *source = &reader->sources[client->card];

    for (size_t i = 0; i < reader->former_count; i++)
        if (reader->former[i].id == client->id && reader->former[i].card == client->card)
            return reader->former[i].pid;
    if (pids_have(pids, thread))
        return thread;

    const pid_t process = thread_process(thread);

    /* The thread has ended since the last reading, and nothing says whose it was. */
    if (process == 0 && source->newest_id != ABSENT && client->id > source->newest_id)
        return source->opener;
    return pids_have(pids, process) ? process : 0;
}

static void read_listed_clients(struct reader *reader, size_t card, const struct pids *pids)
{
    struct source *source = &reader->sources[card];
    struct card_reading *reading = &reader->reading.cards[card];
    DIR *directory = opendir(source->files.clients);
    struct client client = {.card = card};
    uint64_t newest_id = 0;
    bool is_closed = false;

    while (directory != NULL && directory_next_number(directory, &client.id)) {
        const pid_t thread = card_files_client_thread(&source->files, client.id, &is_closed);

        if (thread == 0)
            continue;
        if (client.id > newest_id)
            newest_id = client.id;
        client.pid = pids != NULL ? find_owner(reader, &client, thread, *pids) : thread;
        if (client.pid == 0)
            continue;
        card_files_read_client(&source->files, &client);
        if (is_closed)
            client.memory = 0;
        reading_add_client(&reader->reading, &client);
    }
    source->newest_id = newest_id;
    if (directory == NULL || (source->opener != 0 && !reading->is_open))
        reading->lacks_busy = reading->lacks_memory = true;
    if (source->opener != 0)
        reading->is_open = true;
    if (directory != NULL)
        closedir(directory);
}

static void explain(const struct reader *reader, size_t card, bool saw_all, sycldev_error *problem)
{
    const struct card_reading *reading = &reader->reading.cards[card];
    const char *pci = reader->cards[card].pci;

    if (problem->text[0] != '\0')
        return;
    if (reader->cards[card].vendor_id == VENDOR_NVIDIA && reader->nvml_problem.text[0] != '\0')
        *problem = reader->nvml_problem;
    else if ((reading->lacks_busy || reading->lacks_memory) && !saw_all)
        error_write(problem, "only root can see all processes that use %s", pci);
    else if (reading->lacks_busy || reading->lacks_memory)
        error_write(problem, "the driver of %s does not tell a process's %s", pci,
                    reading->lacks_busy ? "busy time" : "memory");
    else if (reading->energy.microjoules == ABSENT && reading->energy.microwatts == ABSENT)
        error_write(problem, "the driver of %s does not tell its energy in hwmon", pci);
}

const struct reading *reader_read(struct reader *reader, const struct pids *pids,
                                  sycldev_error *problem)
{
    struct reading *reading = &reader->reading;

    reader->former_count = reading->client_count;
    memcpy(reader->former, reading->clients, reading->client_count * sizeof(*reader->former));
    reading->client_count = 0;
    for (size_t card = 0; card < reader->count; card++) {
        const bool is_unknown = !has_render_node(&reader->cards[card]);

        reading->cards[card] =
            (struct card_reading){.lacks_busy = is_unknown, .lacks_memory = is_unknown};
        reader->sources[card].opener = 0;
        card_files_read(&reader->sources[card].files, &reading->cards[card]);
    }
    (void)nvml_helper_read(&reader->nvml, pids, reader->timeout_milliseconds, reading,
                           reader->nvml_problem.text[0] == '\0' ? &reader->nvml_problem : NULL);

    const bool saw_all = !reader->has_render_nodes || read_descriptors(reader, pids);

    for (size_t card = 0; card < reader->count; card++) {
        if (lists_clients(&reader->sources[card]))
            read_listed_clients(reader, card, pids);
        else if (!saw_all && has_render_node(&reader->cards[card]))
            reading->cards[card].lacks_busy = reading->cards[card].lacks_memory = true;
        explain(reader, card, saw_all, problem);
    }
    reading->time = nanoseconds_of(CLOCK_MONOTONIC);
    return reading;
}
