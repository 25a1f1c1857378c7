/* SPDX-License-Identifier: BSD-3-Clause */
#include "node/node_config_load.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "discovery/discovery.h"
#include "node/gres_mode.h"
#include "node/spool.h"

enum {
    RECONFIGURE_SECONDS = 2 /* slurmd starts no job while it waits */
};

struct loader {
    struct node_state *state;
    const struct settings *settings;
    const struct slurmd *slurmd;
    sycldev_error error;
};

static double seconds_since_boot(void)
{
    struct timespec now = {0};

    clock_gettime(CLOCK_BOOTTIME, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void reset(struct node_state *state, const struct settings *settings)
{
    sycldev_inventory_free(state->inventory);
    state->inventory = NULL;
    state->config = (struct node_config){
        .stamp = NODE_STAMP,
        .is_outside_pilot = settings->is_outside_pilot,
        .gres = settings->gres,
        .unit_is_tile = settings->unit_is_tile,
        .hierarchy = settings->hierarchy,
        .bind = settings->bind,
    };
}

static int number_units(struct node_state *state, const struct slurmd *slurmd, sycldev_error *error)
{
    const struct gres_mode *mode = gres_mode_for(state->config.gres);

    if (state->config.is_outside_pilot && !mode->defines_gres)
        return 0;
    return mode->number_units(state, slurmd->gres_conf, error);
}

/* A failed probe can leave the cards without their files, and a cgroup would then guard nothing. */
static int check_device_files(struct loader *loader)
{
    struct node_config *config = &loader->state->config;

    if (!gres_mode(loader->settings)->defines_gres || !loader->state->inventory->incomplete ||
        config->available.unit_count == 0 || loader->slurmd->gres_conf->type_count == 0)
        return 0;
    for (size_t index = 0; index < config->available.unit_count; index++)
        if (config->files[config->available.units[index].card] != 0)
            return 0;
    if (!loader->slurmd->constrains_devices())
        return 0;
    config->available.unit_count = 0;
    return error_set(&loader->error,
                     "the units cannot be confined, since their device files are unknown");
}

/* The state owns the inventory from here on. Returns -1 if that is NULL, or lacks a unit. */
static int use_inventory(struct loader *loader, struct sycldev_inventory *inventory)
{
    struct node_state *state = loader->state;
    struct node_config *config = &state->config;

    reset(state, loader->settings);
    if (inventory == NULL ||
        gres_devices_build(&config->available, inventory, loader->settings, &loader->error) < 0) {
        sycldev_inventory_free(inventory);
        return -1;
    }
    state->inventory = inventory;
    for (size_t card = 0; card < inventory->card_count; card++)
        config->files[card] = device_file_number(inventory->cards[card].file);
    if (check_device_files(loader) == 0)
        return number_units(state, loader->slurmd, &loader->error);
    (void)number_units(state, loader->slurmd, NULL);
    return -1;
}

static bool mistake_withholds_cards(const struct node_state *state)
{
    return state->config.available.mistake.text[0] != '\0';
}

/*
 * When slurmd starts, it tries until the time has passed: the drivers may still be loading. The
 * last try has the full time too, since one that is cut short would lose the cards found before.
 */
static int discover_devices(struct loader *loader, unsigned timeout)
{
    const double deadline = seconds_since_boot() + timeout;
    const struct discovery_options options = {
        .hierarchy = loader->settings->hierarchy,
        .timeout = timeout,
        .node = loader->slurmd->node_name,
    };
    sycldev_error notice = {""};

    while (use_inventory(loader, discover(&options, &loader->error)) < 0) {
        const double left_after_pause = deadline - seconds_since_boot() - 1;

        if (!loader->slurmd->is_starting || left_after_pause < 1 ||
            mistake_withholds_cards(loader->state))
            return -1;
        if (notice.text[0] == '\0') {
            error_write(&notice, "%s; waiting for the drivers", loader->error.text);
            loader->slurmd->log_info(notice.text);
        }
        sleep(1);
    }
    return 0;
}

/* It reads the links and follows none, since a user's file may lie on a server that hangs. */
static bool is_open_in_a_process(const char *file)
{
    glob_t links = {0};
    bool is_open = false;

    (void)glob("/proc/[0-9]*/fd/*", GLOB_NOSORT, NULL, &links);
    for (size_t i = 0; i < links.gl_pathc && !is_open; i++) {
        char target[TEXT_MAX] = "";

        is_open = readlink(links.gl_pathv[i], target, sizeof(target) - 1) > 0 &&
                  strcmp(target, file) == 0;
    }
    globfree(&links);
    return is_open;
}

/*
 * A driver skips a card whose memory a job has filled, without a word. Marks the saved cards that
 * are on the bus and in use but that no driver shows, and returns whether there is one.
 */
static bool find_busy_cards(const struct sycldev_inventory *fresh,
                            const struct sycldev_inventory *saved, bool busy[CARDS_MAX])
{
    bool found = false;

    for (size_t i = 0; fresh != NULL && i < fresh->unclaimed_count; i++)
        for (size_t card = 0; card < saved->card_count; card++)
            if (strcmp(fresh->unclaimed[i].pci, saved->cards[card].pci) == 0 &&
                is_open_in_a_process(saved->cards[card].file))
                found = busy[card] = true;
    return found;
}

/* Counts the devices of cards on a backend; if like is not NULL, those of its card and driver. */
static size_t count_devices(const struct sycldev_inventory *inventory, sycldev_backend backend,
                            const struct sycldev_device *like)
{
    size_t count = 0;

    for (size_t i = 0; i < inventory->device_count; i++) {
        const struct sycldev_device *device = &inventory->devices[i];

        if (device->backend == backend && card_is_schedulable(device_card(device)) &&
            (like == NULL || (strcmp(device_card(device)->pci, device_card(like)->pci) == 0 &&
                              strcmp(device->driver_version, like->driver_version) == 0)))
            count++;
    }
    return count;
}

static size_t count_busy_devices(const struct sycldev_inventory *saved, sycldev_backend backend,
                                 const bool busy[CARDS_MAX])
{
    size_t count = 0;

    for (size_t i = 0; i < saved->device_count; i++)
        if (saved->devices[i].backend == backend && busy[saved->devices[i].card])
            count++;
    return count;
}

/* Whether each backend that shows cards now shows what it did before. fresh may be NULL. */
static bool confirms(const struct sycldev_inventory *fresh, const struct sycldev_inventory *saved,
                     const bool busy[CARDS_MAX])
{
    for (size_t i = 0; fresh != NULL && i < fresh->device_count; i++) {
        const struct sycldev_device *device = &fresh->devices[i];
        const sycldev_backend backend = device->backend;
        const size_t count = count_devices(fresh, backend, NULL);

        if (count > 0 &&
            (count + count_busy_devices(saved, backend, busy) !=
                 count_devices(saved, backend, NULL) ||
             count_devices(fresh, backend, device) != count_devices(saved, backend, device)))
            return false;
    }
    return true;
}

/*
 * A probe can fail merely because jobs keep the devices busy, or miss the short time of a
 * reconfigure. The saved inventory then stays, unless a driver that did answer contradicts it.
 */
static int find_devices(struct loader *loader)
{
    const struct slurmd *slurmd = loader->slurmd;
    struct sycldev_inventory *saved = spool_read_inventory(slurmd->spool_directory);
    const bool hurries = !slurmd->is_starting && saved != NULL;
    const unsigned timeout =
        hurries ? (unsigned)minimum(loader->settings->probe_timeout, RECONFIGURE_SECONDS)
                : loader->settings->probe_timeout;
    const double start = seconds_since_boot();
    const int result = discover_devices(loader, timeout);
    const bool was_cut_short = hurries && seconds_since_boot() - start > timeout - 0.1;
    const struct sycldev_inventory *fresh = loader->state->inventory;
    bool busy[CARDS_MAX] = {0};
    sycldev_error error;

    for (size_t i = 0; fresh != NULL && i < fresh->warning_count; i++)
        slurmd->log_error(fresh->warnings[i].text);
    if (saved != NULL && (was_cut_short || loader->state->numbering->steps_are_running) &&
        (find_busy_cards(fresh, saved, busy) || fresh == NULL || fresh->incomplete) &&
        confirms(fresh, saved, busy)) {
        slurmd->log_error("the inventory from before the failure stays");
        return use_inventory(loader, saved);
    }
    sycldev_inventory_free(saved);
    if (fresh != NULL && spool_write_inventory(slurmd->spool_directory, fresh, &error) < 0)
        slurmd->log_error(error.text);
    return result;
}

static bool has_own_exclusion(const struct settings *settings)
{
    for (size_t i = 0; i < settings->exclude_count; i++)
        if (settings->excludes[i].applies && settings->excludes[i].nodes[0] != '\0')
            return true;
    return false;
}

/*
 * Only gres=sycl gives a node GRES sycl. On any other node gres=gpu serves a plain job as each mode
 * would. If the pilot is in doubt, a node is left alone unless the site has set it up.
 */
static void settle_doubts(struct settings *settings, const struct gres_conf *conf)
{
    const bool has_gres_sycl = conf->type_count > 0;

    if (settings->doubts.gres)
        settings->gres = has_gres_sycl ? GRES_SYCL : GRES_GPU;
    if (settings->doubts.nodes)
        settings->is_outside_pilot = !has_gres_sycl && !has_own_exclusion(settings);
    if (settings->doubts.unit && has_gres_sycl)
        settings->doubts.exclude = true;
}

/* Whether a job may hold an index whose card nothing tells any more. */
static bool indices_are_unknown(const struct node_state *state)
{
    return state->numbering->steps_are_running && state->numbering->former.count == 0 &&
           node_lost_unit_count(state) < state->config.gres_devices.unit_count;
}

/* Decides what it means that the node lacks units. Slurm numbers GRES gpu itself. */
static void take_loss(struct node_state *state, const struct slurmd *slurmd,
                      const sycldev_error *loss)
{
    struct node_config *config = &state->config;

    if (!gres_mode_for(config->gres)->defines_gres)
        return;
    state->numbering->keeps_lost_units = slurmd->has_wrapper && !indices_are_unknown(state);
    /* Without a card in the inventory, only the way of a fault hides what a late driver shows. */
    if (!state->numbering->keeps_lost_units ||
        (!mistake_withholds_cards(state) &&
         node_lost_unit_count(state) == config->gres_devices.unit_count))
        config->fault = mistake_withholds_cards(state) ? config->available.mistake : *loss;
}

void node_config_fail(struct node_state *state, const struct slurmd *slurmd,
                      const sycldev_error *error)
{
    sycldev_inventory_free(state->inventory);
    state->inventory = NULL;
    state->config.gres_devices.unit_count = 0;
    state->config.fault = *error;
    TEXT_COPY(state->config.stamp, NODE_STAMP);
    slurmd->log_error(error->text);
}

void node_config_fini(struct node_state *state)
{
    sycldev_inventory_free(state->inventory);
    free(state->numbering);
    state->inventory = NULL;
    state->numbering = NULL;
}

static int start_numbering(struct loader *loader)
{
    const struct slurmd *slurmd = loader->slurmd;
    struct numbering *numbering = calloc(1, sizeof(*numbering));

    if (numbering == NULL)
        return error_no_memory(&loader->error);
    loader->state->numbering = numbering;
    numbering->is_provisional = loader->settings->doubts.gres || loader->settings->doubts.nodes;
    numbering->steps_are_running = spool_has_steps(slurmd->spool_directory, slurmd->node_name);
    spool_read_unit_cards(slurmd->spool_directory, &numbering->former);
    /* The clock may have been set since. */
    if (numbering->steps_are_running)
        numbering->former.is_in_force = true;
    return 0;
}

static void leave_alone(struct loader *loader)
{
    const struct settings *settings = loader->settings;
    const bool has_units = use_inventory(loader, inventory_new(&loader->error)) < 0;

    if (settings->doubts.nodes)
        loader->error = settings->mistake;
    else
        error_write(&loader->error, "the setting nodes= leaves this node out%s",
                    has_units ? ", though it has GRES sycl" : "");
    if (has_units) {
        loader->slurmd->log_error(loader->error.text);
        loader->state->numbering->keeps_lost_units = loader->slurmd->has_wrapper;
    }
    loader->state->config.fault = loader->error;
}

void node_config_load(struct node_state *state, struct settings *settings,
                      const struct slurmd *slurmd)
{
    struct loader loader = {.state = state, .settings = settings, .slurmd = slurmd};

    if (settings_have_mistake(settings))
        slurmd->log_error(settings->mistake.text);
    settle_doubts(settings, slurmd->gres_conf);
    node_config_fini(state);
    reset(state, settings);
    if (start_numbering(&loader) < 0) {
        node_config_fail(state, slurmd, &loader.error);
        return;
    }
    if (settings->is_outside_pilot) {
        leave_alone(&loader);
        return;
    }
    const int result = find_devices(&loader);

    if (state->inventory == NULL ||
        gres_devices_check_models(&state->config.gres_devices, state->inventory, &loader.error) <
            0) {
        node_config_fail(state, slurmd, &loader.error);
    } else if (result < 0) {
        slurmd->log_error(loader.error.text);
        take_loss(state, slurmd, &loader.error);
    }
}

static bool is_file_of_a_card(const struct sycldev_inventory *inventory, const char *file)
{
    for (size_t card = 0; card < inventory->card_count; card++)
        if (strcmp(inventory->cards[card].file, file) == 0)
            return true;
    return false;
}

/*
 * A card may come back before slurmd looks again, and must then be closed to all jobs. As an
 * unclaimed card it is left out of each private /dev/dri.
 */
static int guard_lost_card(struct node_state *state, size_t index, sycldev_error *error)
{
    struct unclaimed_card *card = &state->numbering->now.units[index].on_bus;
    const struct unclaimed_card present = unit_card_find_on_bus(state->inventory, card->pci);

    if (present.file[0] != '\0')
        *card = present;
    else if (!state->numbering->former.is_in_force ||
             is_file_of_a_card(state->inventory, card->file))
        card->file[0] = '\0';
    state->config.lost_files[index] = device_file_number(card->file);
    if (card->pci[0] == '\0' || present.pci[0] != '\0')
        return 0;
    return inventory_add_unclaimed(state->inventory, card, error) < 0 ? -1 : 0;
}

void node_config_finish(struct node_state *state, const struct slurmd *slurmd)
{
    const struct gres_devices *gres_devices = &state->config.gres_devices;
    const size_t lost_before = node_lost_unit_count(state);
    sycldev_error error;

    if (state->inventory == NULL || state->config.is_outside_pilot)
        return;
    if (!node_has_fault(state) && number_units(state, slurmd, &error) < 0 &&
        node_lost_unit_count(state) > lost_before) {
        slurmd->log_error(error.text);
        take_loss(state, slurmd, &error);
    }
    /* Slurm then numbers only the units that it was told of. */
    if (node_has_fault(state) && !state->numbering->keeps_lost_units)
        return;
    for (size_t index = 0; index < gres_devices->unit_count; index++) {
        if (gres_devices->units[index].card == CARD_LOST &&
            guard_lost_card(state, index, &error) < 0) {
            node_config_fail(state, slurmd, &error);
            return;
        }
    }
    if (spool_write_unit_cards(slurmd->spool_directory, &state->numbering->now, &error) < 0)
        slurmd->log_error(error.text);
}
