/* SPDX-License-Identifier: BSD-3-Clause */
#include "usage/card_files.h"

#include <glob.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "node/fatal_errors.h"
#include "util/file.h"

enum {
    NUMBER_FILE_MAX = 64,
    ENGINE_CLASSES = 5, /* render, copy, video, video enhancement and compute */
};

static uint64_t read_number(const char *path)
{
    char *text = path[0] != '\0' ? file_read(path, NUMBER_FILE_MAX, NULL) : NULL;
    uint64_t number = 0;
    const bool is_number = span_number(span_trim(span_of(text)), ABSENT - 1, &number);

    free(text);
    return is_number ? number : ABSENT;
}

/* Sets path, unless it is set already or the file does not exist. */
static void find_file(char path[SYSFS_PATH_MAX], const char *directory, const char *name)
{
    if (path[0] == '\0' &&
        (!text_append(path, SYSFS_PATH_MAX, "%s/%s", directory, name) || access(path, F_OK) < 0))
        path[0] = '\0';
}

static void add_hwmon(struct card_files *files, const char *directory)
{
    char path[SYSFS_PATH_MAX] = "";
    uint64_t tile = 0;

    find_file(path, directory, "name");
    char *name = file_read(path, NUMBER_FILE_MAX, NULL);
    const char *suffix = strstr(text_or_empty(name), "_gt");

    if (suffix == NULL) {
        /* On xe the first is the whole card, and the second only its chip. */
        find_file(files->energy, directory, "energy1_input");
        find_file(files->energy, directory, "energy2_input");
        find_file(files->power, directory, "power1_average");
        find_file(files->power, directory, "power1_input");
    } else if (span_number(span_trim(span_of(suffix + strlen("_gt"))), TILES_MAX - 1, &tile)) {
        find_file(files->tile_energy[tile], directory, "energy1_input");
    }
    free(name);
}

static void add_drm(struct card_files *files, const char *directory)
{
    find_file(files->clients, directory, "clients");
}

static void add_each(struct card_files *files, const char *device, const char *names,
                     void (*add)(struct card_files *files, const char *directory))
{
    char pattern[SYSFS_PATH_MAX] = "";
    glob_t found = {0};

    text_append(pattern, sizeof(pattern), "%s/%s", device, names);
    if (glob(pattern, 0, NULL, &found) == 0)
        for (size_t i = 0; i < found.gl_pathc; i++)
            add(files, found.gl_pathv[i]);
    globfree(&found);
}

void card_files_find(struct card_files *files, const char *pci)
{
    char device[SYSFS_PATH_MAX] = "";

    *files = (struct card_files){0};
    if (pci[0] == '\0')
        return;
    text_append(device, sizeof(device), PCI_DIRECTORY "/%s", pci);
    add_each(files, device, "hwmon/hwmon*", add_hwmon);
    add_each(files, device, "drm/card*", add_drm);
    find_file(files->busy_percent, device, "gpu_busy_percent");
}

void card_files_read(const struct card_files *files, struct card_reading *card)
{
    card->energy.microjoules = read_number(files->energy);
    card->energy.microwatts = files->energy[0] == '\0' ? read_number(files->power) : ABSENT;
    for (size_t tile = 0; tile < TILES_MAX; tile++)
        card->energy.tile_microjoules[tile] = read_number(files->tile_energy[tile]);
    card->busy_percent = read_number(files->busy_percent);
    if (card->busy_percent > 100)
        card->busy_percent = ABSENT;
}

pid_t card_files_client_thread(const struct card_files *files, uint64_t id, bool *is_closed)
{
    char path[PATH_MAX] = "";
    uint64_t thread = 0;

    text_append(path, sizeof(path), "%s/%" PRIu64 "/pid", files->clients, id);
    char *text = file_read(path, NUMBER_FILE_MAX, NULL);
    struct span digits = span_trim(span_of(text));

    *is_closed = digits.length > 2 && digits.start[0] == '<';
    if (*is_closed)
        digits = span_skip(span_cut(digits, digits.length - 1), 1);
    if (!span_number(digits, INT_MAX, &thread))
        thread = 0;
    free(text);
    return (pid_t)thread;
}

void card_files_read_client(const struct card_files *files, struct client *client)
{
    char path[PATH_MAX];

    client->busy = client->clock = ABSENT;
    for (unsigned class = 0; class < ENGINE_CLASSES; class ++) {
        snprintf(path, sizeof(path), "%s/%" PRIu64 "/busy/%u", files->clients, client->id, class);
        const uint64_t busy = read_number(path);

        if (busy != ABSENT && (client->busy == ABSENT || busy > client->busy))
            client->busy = busy;
    }
    /* imported_bytes would count again what MPI's ranks share. */
    snprintf(path, sizeof(path), "%s/%" PRIu64 "/total_device_memory_buffer_objects/created_bytes",
             files->clients, client->id);
    client->memory = read_number(path);
}
