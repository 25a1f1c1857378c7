/* SPDX-License-Identifier: BSD-3-Clause */
#include "node/spool.h"

#include <glob.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "inventory/json.h"
#include "util/file.h"

#define INVENTORY_FILE "sycl_inventory.json"
#define UNIT_CARDS_FILE "sycl_units"

/* Each running step has a socket there, named NODE_JOB.STEP. */
bool spool_has_steps(const char *directory, const char *node)
{
    char pattern[PATH_MAX] = "";
    glob_t sockets = {0};

    text_append(pattern, sizeof(pattern), "%s/%s_[0-9]*", directory, node);
    const bool found = glob(pattern, GLOB_NOSORT, NULL, &sockets) == 0;

    globfree(&sockets);
    return found;
}

static char *read_file(const char *directory, const char *name, bool *is_of_this_boot)
{
    char path[PATH_MAX] = "";
    struct timespec uptime = {0};
    struct stat status;

    text_append(path, sizeof(path), "%s/%s", directory, name);
    clock_gettime(CLOCK_BOOTTIME, &uptime);
    *is_of_this_boot = stat(path, &status) == 0 && status.st_mtime >= time(NULL) - uptime.tv_sec;
    return file_read(path, INVENTORY_JSON_MAX, NULL);
}

/* Frees text, which is NULL if memory has failed. A file that is out of date is worse than none. */
static int write_file(const char *directory, const char *name, char *text, sycldev_error *error)
{
    char path[PATH_MAX] = "";

    text_append(path, sizeof(path), "%s/%s", directory, name);
    const int result =
        text != NULL ? file_replace(path, span_of(text), error) : error_no_memory(error);

    if (result < 0)
        unlink(path);
    free(text);
    return result;
}

struct sycldev_inventory *spool_read_inventory(const char *directory)
{
    bool is_of_this_boot = false;
    char *json = read_file(directory, INVENTORY_FILE, &is_of_this_boot);
    struct sycldev_inventory *inventory =
        json != NULL && is_of_this_boot ? sycldev_inventory_from_json(json, NULL) : NULL;

    free(json);
    return inventory;
}

void spool_read_unit_cards(const char *directory, struct unit_cards *cards)
{
    char *text = read_file(directory, UNIT_CARDS_FILE, &cards->is_in_force);

    unit_cards_parse(cards, text);
    free(text);
}

int spool_write_inventory(const char *directory, const struct sycldev_inventory *inventory,
                          sycldev_error *error)
{
    return write_file(directory, INVENTORY_FILE, sycldev_inventory_to_json(inventory, NULL), error);
}

int spool_write_unit_cards(const char *directory, const struct unit_cards *cards,
                           sycldev_error *error)
{
    return write_file(directory, UNIT_CARDS_FILE, unit_cards_format(cards), error);
}
