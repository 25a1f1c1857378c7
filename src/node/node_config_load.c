/* SPDX-License-Identifier: BSD-3-Clause */
#include "node/node_config_load.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "discovery/discovery.h"
#include "inventory/json.h"
#include "node/gres_mode.h"
#include "util/file.h"

struct loader {
    struct node_state *state;
    const struct settings *settings;
    const struct slurmd *slurmd;
    char saved_inventory[PATH_MAX];
    sycldev_error error;
};

static time_t seconds_since_boot(void)
{
    struct timespec now = {0};

    clock_gettime(CLOCK_BOOTTIME, &now);
    return now.tv_sec;
}

static bool knows_a_device_file(const struct node_config *config)
{
    for (size_t index = 0; index < config->gres_devices.unit_count; index++)
        if (config->files[config->gres_devices.units[index].card] != 0)
            return true;
    return false;
}

/* A failed probe can leave the cards without their files, and a cgroup would then guard nothing. */
static int check_device_files(struct loader *loader)
{
    struct node_config *config = &loader->state->config;

    if (!gres_mode(loader->settings)->defines_gres || !loader->state->inventory->incomplete ||
        config->gres_devices.unit_count == 0 || knows_a_device_file(config) ||
        !loader->slurmd->constrains_devices())
        return 0;
    config->gres_devices.unit_count = 0;
    return error_set(&loader->error,
                     "the units cannot be confined, since their device files are unknown");
}

/* The state owns the inventory from here on. Returns -1 if that is NULL, or lacks a unit. */
static int use_inventory(struct loader *loader, struct sycldev_inventory *inventory)
{
    struct node_state *state = loader->state;
    struct node_config *config = &state->config;

    node_config_reset(state, loader->settings);
    if (inventory == NULL ||
        gres_devices_build(&config->available, inventory, loader->settings, &loader->error) < 0) {
        sycldev_inventory_free(inventory);
        return -1;
    }
    state->inventory = inventory;
    for (size_t card = 0; card < inventory->card_count; card++)
        config->files[card] = device_file_number(inventory->cards[card].file);
    if (gres_mode(loader->settings)
            ->number_units(state, loader->slurmd->gres_conf, &loader->error) < 0)
        return -1;
    return check_device_files(loader);
}

/* When slurmd starts, it tries until probe_timeout has passed: the drivers may still be loading. */
static int discover_devices(struct loader *loader)
{
    const time_t deadline = seconds_since_boot() + loader->settings->probe_timeout;
    struct discovery_options options = {
        .hierarchy = loader->settings->hierarchy,
        .timeout = loader->settings->probe_timeout,
        .node = loader->slurmd->node_name,
    };
    sycldev_error notice = {""};

    while (use_inventory(loader, discover(&options, &loader->error)) < 0) {
        /* One second is for the pause, and the clock may have rounded another off. */
        const time_t seconds_left = deadline - seconds_since_boot() - 2;

        if (!loader->slurmd->is_starting || seconds_left < 1)
            return -1;
        if (notice.text[0] == '\0') {
            error_write(&notice, "%s; waiting for the drivers", loader->error.text);
            loader->slurmd->log_info(notice.text);
        }
        sleep(1);
        options.timeout = (unsigned)seconds_left;
    }
    return 0;
}

/* From 23.11 slurmd executes itself again at a reconfigure, so only a file outlasts one. */
static void save_inventory(const struct loader *loader)
{
    char *json = sycldev_inventory_to_json(loader->state->inventory, NULL);
    FILE *file = json != NULL ? fopen(loader->saved_inventory, "we") : NULL;

    if (file != NULL) {
        fputs(json, file);
        fclose(file);
    }
    free(json);
}

/* Returns NULL unless the file was saved since the node booted. */
static struct sycldev_inventory *read_saved_inventory(const char *path)
{
    struct stat status;

    if (stat(path, &status) < 0 || status.st_mtime < time(NULL) - seconds_since_boot())
        return NULL;
    char *json = file_read(path, INVENTORY_JSON_MAX, NULL);
    struct sycldev_inventory *inventory =
        json != NULL ? sycldev_inventory_from_json(json, NULL) : NULL;

    free(json);
    return inventory;
}

/* Each running step has a socket in the spool directory, named NODE_JOB.STEP. */
static bool steps_are_running(const struct slurmd *slurmd)
{
    char pattern[PATH_MAX] = "";
    glob_t sockets = {0};

    text_append(pattern, sizeof(pattern), "%s/%s_[0-9]*", slurmd->spool_directory,
                slurmd->node_name);
    const bool found = glob(pattern, GLOB_NOSORT, NULL, &sockets) == 0;

    globfree(&sockets);
    return found;
}

/*
 * A probe can fail merely because jobs keep the devices busy. Their later steps then go on with the
 * saved inventory, unless a driver that did answer shows that a card has gone.
 */
static int fall_back_on_saved_inventory(struct loader *loader, int result)
{
    const bool card_has_gone = result < 0 && loader->state->config.gres_devices.unit_count > 0;

    if (card_has_gone || !steps_are_running(loader->slurmd))
        return result;
    struct sycldev_inventory *saved = read_saved_inventory(loader->saved_inventory);
    if (saved == NULL)
        return result;
    loader->slurmd->log_error("jobs are running, so the inventory from before the failure stays");
    return use_inventory(loader, saved);
}

static int find_devices(struct loader *loader)
{
    const int result = discover_devices(loader);
    const struct sycldev_inventory *inventory = loader->state->inventory;

    if (inventory == NULL)
        return fall_back_on_saved_inventory(loader, result);
    for (size_t i = 0; i < inventory->warning_count; i++)
        loader->slurmd->log_error(inventory->warnings[i].text);
    if (inventory->incomplete)
        return fall_back_on_saved_inventory(loader, result);

    if (result == 0 && loader->state->config.available.unit_count > 0)
        save_inventory(loader);
    else
        unlink(loader->saved_inventory);
    return result;
}

/* Slurm numbers GRES gpu itself, so there a missing card harms only the jobs that get it. */
static bool missing_unit_is_fault(const struct node_state *state)
{
    return !gres_mode_for(state->config.gres)->uses_gres_gpu;
}

void node_config_reset(struct node_state *state, const struct settings *settings)
{
    sycldev_inventory_free(state->inventory);
    state->inventory = NULL;
    state->config = (struct node_config){
        .stamp = NODE_STAMP,
        .gres = settings->gres,
        .unit_is_tile = settings->unit_is_tile,
        .hierarchy = settings->hierarchy,
        .bind = settings->bind,
    };
}

void node_config_load(struct node_state *state, const struct settings *settings,
                      const struct slurmd *slurmd)
{
    struct loader loader = {.state = state, .settings = settings, .slurmd = slurmd};

    text_append(loader.saved_inventory, sizeof(loader.saved_inventory), "%s/sycl_inventory.json",
                slurmd->spool_directory);
    if (find_devices(&loader) == 0)
        return;
    slurmd->log_error(loader.error.text);
    if (state->inventory == NULL || missing_unit_is_fault(state))
        state->config.fault = loader.error;
}

int node_config_renumber(struct node_state *state, const struct gres_conf *gres_conf)
{
    const struct gres_devices before = state->config.gres_devices;
    sycldev_error error;

    if (gres_mode_for(state->config.gres)->number_units(state, gres_conf, &error) == 0 ||
        !missing_unit_is_fault(state))
        return 0;
    state->config.gres_devices = before;
    state->config.fault = error;
    return -1;
}
