/* SPDX-License-Identifier: BSD-3-Clause */
/* Discovery in slurmd: waiting for drivers at boot, and outlasting them at a reconfigure. */
#include "gres_sycl.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "discovery/discovery.h"
#include "inventory/json.h"
#include "slurm/site_settings.h"
#include "util/file.h"

#define SAVED_NAME "sycl_inventory.json"

struct survey {
    struct node_state *state;
    slurm_list records;
    struct settings settings;
    sycldev_error error;
    char spool[PATH_MAX];
    char saved[PATH_MAX];
};

static time_t seconds_since_boot(void)
{
    struct timespec now = {0};

    clock_gettime(CLOCK_BOOTTIME, &now);
    return now.tv_sec;
}

/* A failed probe may have cost the cards their files, and a cgroup would then guard nothing. */
static int check_confinement(struct node_state *state, sycldev_error *error)
{
    struct gres_map *gres_map = &state->facts.gres_map;

    if (state->facts.gres != GRES_SYCL || !state->inventory->incomplete || gres_map->count == 0)
        return 0;
    for (size_t bit = 0; bit < gres_map->count; bit++) {
        if (state->facts.files[gres_map->units[bit].card] != 0)
            return 0;
    }
    if (!gres_use_local_device_index())
        return 0;
    gres_map->count = 0;
    return error_set(error, "the units cannot be confined, since their device files are unknown");
}

/* Makes inventory the node's. Returns -1 if there is none, or if it lacks a configured unit. */
static int adopt(struct survey *survey, struct sycldev_inventory *inventory)
{
    struct node_state *state = survey->state;

    sycldev_inventory_free(state->inventory);
    state->inventory = inventory;
    state->facts.gres_map.count = 0;
    if (inventory != NULL)
        site_settings_select_node(&survey->settings, inventory->node);
    if (inventory == NULL || gres_devices_build(&state->facts.gres_devices, inventory,
                                                &survey->settings, &survey->error) < 0) {
        sycldev_inventory_free(inventory);
        state->inventory = NULL;
        return -1;
    }
    for (size_t card = 0; card < inventory->card_count; card++) {
        struct stat status;
        const bool is_device =
            stat(inventory->cards[card].file, &status) == 0 && S_ISCHR(status.st_mode);

        state->facts.files[card] = is_device ? status.st_rdev : 0;
    }
    if (records_match(state, survey->records, &survey->error) < 0)
        return -1;
    return check_confinement(state, &survey->error);
}

static int discover_patiently(struct survey *survey, bool is_start)
{
    const time_t deadline = seconds_since_boot() + survey->settings.probe_timeout;
    struct discovery_options options = {
        .hierarchy = survey->settings.hierarchy,
        .timeout = survey->settings.probe_timeout,
        .node = slurmd_conf->node_name,
    };

    for (bool told = false; adopt(survey, discover(&options, &survey->error)) < 0; told = true) {
        /* A second to pause, at least one to probe, and one that the clock may have rounded off. */
        const time_t left = deadline - seconds_since_boot() - 2;

        if (!is_start || left < 1)
            return -1;
        if (!told)
            slurm_info("gres/sycl: %s; waiting for the drivers", survey->error.text);
        sleep(1);
        options.timeout = (unsigned)left;
    }
    return 0;
}

/* slurmd starts afresh at a reconfigure, so only a file can carry the inventory across one. */
static void save_inventory(const struct survey *survey)
{
    char *json = sycldev_inventory_to_json(survey->state->inventory, NULL);
    FILE *file = json != NULL ? fopen(survey->saved, "we") : NULL;

    if (file != NULL) {
        fputs(json, file);
        fclose(file);
    }
    free(json);
}

/* Each running step has a socket in the spool, named NODE_JOB.STEP. */
static bool steps_are_running(const struct survey *survey)
{
    char pattern[PATH_MAX] = "";
    glob_t sockets = {0};

    text_append(pattern, sizeof(pattern), "%s/%s_[0-9]*", survey->spool, slurmd_conf->node_name);
    const bool any = glob(pattern, GLOB_NOSORT, NULL, &sockets) == 0;
    globfree(&sockets);
    return any;
}

static struct sycldev_inventory *read_saved_inventory(const struct survey *survey)
{
    struct stat status;

    if (stat(survey->saved, &status) < 0 || status.st_mtime < time(NULL) - seconds_since_boot())
        return NULL;
    char *json = file_read(survey->saved, INVENTORY_JSON_MAX, NULL);
    struct sycldev_inventory *inventory =
        json != NULL ? sycldev_inventory_from_json(json, NULL) : NULL;
    free(json);
    return inventory;
}

/*
 * A probe can fail merely because jobs keep the devices busy. Their later steps then go on with the
 * last inventory, unless a driver that did answer shows that a card has gone.
 */
static int keep_last_inventory(struct survey *survey, int result)
{
    const struct node_state *state = survey->state;

    if ((result < 0 && state->facts.gres_map.count > 0) || !steps_are_running(survey))
        return result;
    struct sycldev_inventory *saved = read_saved_inventory(survey);
    if (saved == NULL)
        return result;
    slurm_error("gres/sycl: jobs are running, so the inventory from before the failure stays");
    return adopt(survey, saved);
}

static int find_devices(struct survey *survey)
{
    static bool has_run;
    const struct node_state *state = survey->state;
    char *spool = slurm_conf_expand_slurmd_path(slurm_conf.slurmd_spooldir, slurmd_conf->node_name,
                                                slurmd_conf->hostname);

    TEXT_COPY(survey->spool, spool);
    SLURM_FREE(spool);
    text_append(survey->saved, sizeof(survey->saved), "%s/" SAVED_NAME, survey->spool);

    const int result = discover_patiently(survey, !has_run && getenv("SLURMD_RECONF") == NULL);
    has_run = true;
    if (state->inventory == NULL)
        return keep_last_inventory(survey, result);

    for (size_t index = 0; index < state->inventory->warning_count; index++)
        slurm_error("gres/sycl: %s", state->inventory->warnings[index].text);
    if (state->inventory->incomplete)
        return keep_last_inventory(survey, result);
    if (result == 0 && state->facts.gres_devices.unit_count > 0)
        save_inventory(survey);
    else
        unlink(survey->saved);
    return result;
}

void survey_node(struct node_state *state, slurm_list records)
{
    struct node_facts *facts = &state->facts;
    struct survey survey = {.state = state, .records = records};

    sycldev_inventory_free(state->inventory);
    state->inventory = NULL;
    *facts = (struct node_facts){.stamp = NODE_STAMP};

    int result = site_settings_read(&survey.settings, &survey.error);
    facts->gres = survey.settings.gres;
    facts->unit_is_tile = survey.settings.unit_is_tile;
    facts->hierarchy = survey.settings.hierarchy;
    facts->bind = survey.settings.bind;
    if (result == 0)
        result = find_devices(&survey);
    if (result == 0)
        return;

    slurm_error("gres/sycl: %s", survey.error.text);
    /* Slurm numbers GRES gpu itself, so there a lost card costs only the jobs that get it. */
    if (state->inventory == NULL || facts->gres != GRES_GPU)
        facts->fault = survey.error;
}
