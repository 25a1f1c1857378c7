/* SPDX-License-Identifier: BSD-3-Clause */
/* sycl-gres list: this node's devices. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/cli.h"
#include "cli/table.h"
#include "inventory/json.h"
#include "node/gres_devices.h"
#include "request/mismatch.h"
#include "request/selection.h"

enum {
    OPTION_VISIBLE = OPTION_OWN,
    LABEL_WIDTH = 12,
    LINE_WIDTH = 100,
};

struct listing {
    const struct sycldev_inventory *inventory;
    const struct sycldev_request *request;
    const struct sycldev_selection *matches;
    struct gres_devices gres_devices;
};

/* A card that has several units shows their range. */
static void add_unit_cell(struct table *table, const struct gres_devices *gres_devices,
                          const struct sycldev_device *device)
{
    size_t last = 0;
    size_t count = 0;

    for (size_t i = 0; i < gres_devices->unit_count; i++) {
        const struct unit *unit = &gres_devices->units[i];

        if (unit->card == device->card && (unit->tile == device->tile || unit->tile == WHOLE_CARD ||
                                           device->tile == WHOLE_CARD)) {
            last = i;
            count++;
        }
    }
    if (count > 1)
        table_cell(table, "%zu-%zu", last + 1 - count, last);
    else if (count == 1)
        table_cell(table, "%zu", last);
    else
        table_cell(table, "%s", gres_devices->excluded[device->card] ? "excluded" : "-");
}

static void add_number_cell(struct table *table, int number)
{
    if (number < 0)
        table_cell(table, "-");
    else
        table_cell(table, "%d", number);
}

/* Unit numbers need the whole node, so --visible shows UUIDs instead. */
static void print_table(const struct listing *listing)
{
    const bool visible_only = listing->inventory->visible_only;
    struct table *table = table_new(
        visible_only ? "UUID\tTYPE\tBACKEND\tPCI\t>TILE\t>NUMA\t>MEMORY\t>CU\tFP64\tNAME"
                     : "UNIT\tGRES\tTYPE\tBACKEND\tPCI\t>TILE\t>NUMA\t>MEMORY\t>CU\tFP64\tNAME");

    for (size_t i = 0; i < listing->matches->count; i++) {
        const struct sycldev_device *device = listing->matches->devices[i];
        const struct card *card = device_card(device);
        char memory[WORD_MAX];

        if (visible_only) {
            table_cell(table, "%s", text_or_dash(device->uuid));
        } else {
            add_unit_cell(table, &listing->gres_devices, device);
            table_cell(table, "%s", text_or_dash(card->model));
        }
        memory_describe(device->memory, memory, sizeof(memory));
        table_cell(table, "%s", type_names[card->type]);
        table_cell(table, "%s", backend_names[device->backend]);
        table_cell(table, "%s", text_or_dash(card->pci));
        add_number_cell(table, device->tile);
        add_number_cell(table, card->numa_node);
        table_cell(table, "%s", memory);
        table_cell(table, "%" PRIu32, device->compute_units);
        table_cell(table, "%s", device->aspects & ASPECT(FP64) ? "yes" : "no");
        table_cell(table, "%s", device->name);
    }
    table_print(table);
    table_free(table);
}

static void print_field(const char *label, const char *value)
{
    if (value[0] != '\0')
        printf("  %-*s%s\n", LABEL_WIDTH, label, value);
}

static void print_aspects(aspect_set aspects)
{
    const char *label = "aspects";
    char line[LINE_WIDTH - LABEL_WIDTH - 1] = "";

    for (size_t i = 0; i < ASPECT_COUNT; i++) {
        if (!(aspects & ASPECT_BIT(i)))
            continue;
        if (strlen(line) + 1 + strlen(aspect_names[i]) >= sizeof(line)) {
            print_field(label, line);
            label = "";
            line[0] = '\0';
        }
        text_append(line, sizeof(line), "%s%s", line[0] != '\0' ? " " : "", aspect_names[i]);
    }
    print_field(label, line);
}

static void print_details(const struct sycldev_device *device, enum hierarchy hierarchy)
{
    const struct card *card = device_card(device);
    const struct sycldev_platform *platform = device_platform(device);
    char subgroups[TEXT_MAX] = "";

    for (uint64_t size = 1; size != 0; size <<= 1)
        if (device->subgroups & size)
            text_append(subgroups, sizeof(subgroups), "%s%" PRIu64, subgroups[0] != '\0' ? " " : "",
                        size);
    printf("\n%s (%s%s%s", device->name, backend_names[device->backend],
           card->pci[0] != '\0' ? ", " : "", card->pci);
    if (device->tile != WHOLE_CARD)
        printf(", tile %d", device->tile);
    printf(")\n  %-*s%s, version %s\n", LABEL_WIDTH, "platform", platform->name, platform->version);
    print_field("vendor", device->vendor);
    print_field("arch", card->arch);
    print_field("version", device->version);
    print_field("driver", device->driver_version);
    print_field("uuid", device->uuid);
    print_field("file", card->file);
    print_field("near CPUs", card->cpus);
    print_field("sub-groups", subgroups);
    print_aspects(device_aspects(device, hierarchy));
}

static struct json_object *listing_to_json(const struct listing *listing)
{
    struct json_object *document = inventory_to_object(listing->inventory);
    struct json_object *matches = json_put_array(document, "matches");

    for (size_t i = 0; i < listing->matches->count; i++)
        json_put_number(matches, NULL, listing->matches->devices[i] - listing->inventory->devices);
    return document;
}

static void warn(const struct sycldev_inventory *inventory)
{
    for (size_t i = 0; i < inventory->warning_count; i++)
        cli_warn("%s", inventory->warnings[i].text);
    for (size_t i = 0; i < inventory->unclaimed_count; i++) {
        const struct unclaimed_card *card = &inventory->unclaimed[i];
        const int denial = card->file[0] != '\0' && access(card->file, R_OK | W_OK) < 0 ? errno : 0;

        /* In a job, the cards of other jobs are closed on purpose. */
        if (denial != 0 && getenv("SLURM_JOB_ID") != NULL)
            continue;
        if (denial == EACCES || denial == EPERM)
            cli_warn("cannot open %s, the device file of the %s GPU at %s: %s", card->file,
                     vendor_word(card->vendor_id), card->pci, strerror(denial));
        else if (card->has_mig)
            cli_warn("the %s GPU at %s is in MIG mode, and its instances are no units",
                     vendor_word(card->vendor_id), card->pci);
        else
            cli_warn("no driver shows the %s GPU at %s (%04x:%04x)", vendor_word(card->vendor_id),
                     card->pci, card->vendor_id, card->device_id);
    }
}

static enum status explain_no_match(const struct listing *listing)
{
    const struct sycldev_inventory *inventory = listing->inventory;
    const enum hierarchy hierarchy = request_hierarchy(listing->request, inventory->hierarchy);
    struct mismatch mismatch = {0};
    sycldev_error error;
    size_t holding = 0;
    size_t index = 0;

    if (inventory->device_count == 0)
        return cli_fail(STATUS_UNMET, "%s",
                        inventory->visible_only ? "this environment shows no SYCL device"
                                                : "no driver shows a SYCL device on this node");
    for (size_t i = 0; i < inventory->device_count; i++) {
        const struct sycldev_device *device = &inventory->devices[i];

        if (!selection_considers(listing->request, device))
            continue;
        if (request_holds(listing->request, device, hierarchy))
            holding++;
        mismatch_consider(&mismatch, listing->request, device, hierarchy);
    }
    if (holding > 0 && request_index(listing->request, &index))
        return cli_fail(STATUS_UNMET, "there is no match number %zu: the last is number %zu", index,
                        holding - 1);
    mismatch_report(&mismatch, listing->request, &error);
    return cli_fail(STATUS_UNMET, "%s", error.text);
}

static enum status report(const struct invocation *invocation, const struct listing *listing,
                          bool verbose)
{
    const struct sycldev_selection *matches = listing->matches;
    const enum hierarchy hierarchy =
        request_hierarchy(listing->request, listing->inventory->hierarchy);

    warn(listing->inventory);
    if (invocation->json) {
        cli_print_result(invocation, listing_to_json(listing), NULL);
    } else if (matches->count > 0) {
        print_table(listing);
    }
    if (verbose && !invocation->json)
        for (size_t i = 0; i < matches->count; i++)
            print_details(matches->devices[i], hierarchy);
    return matches->count > 0 ? STATUS_GOOD : explain_no_match(listing);
}

static enum status run(struct invocation *invocation)
{
    static const struct option options[] = {
        {"verbose", no_argument, NULL, 'v'},
        {"visible", no_argument, NULL, OPTION_VISIBLE},
        JSON_OPTION,
        COMMON_OPTIONS,
    };
    bool verbose = false;
    bool visible_only = false;
    sycldev_error error;

    for (int option; (option = cli_next_option(invocation, "v", options)) != -1;) {
        if (option == 'v')
            verbose = true;
        else
            visible_only = true;
    }
    struct sycldev_request *request = cli_read_request(invocation, REQUEST_FOR_NODE);
    struct sycldev_inventory *inventory = cli_discover(&invocation->settings, visible_only, &error);

    if (inventory == NULL)
        cli_exit("%s", error.text);
    struct sycldev_selection *matches = sycldev_inventory_select(inventory, request, &error);
    struct listing listing = {.inventory = inventory, .request = request, .matches = matches};

    if (matches == NULL)
        cli_exit("%s", error.text);
    if (!visible_only &&
        gres_devices_build(&listing.gres_devices, inventory, &invocation->settings, &error) < 0)
        cli_exit("%s", error.text);

    const enum status status = report(invocation, &listing, verbose);

    sycldev_selection_free(matches);
    sycldev_inventory_free(inventory);
    sycldev_request_free(request);
    return status;
}

const struct command list_command = {
    .name = "list",
    .synopsis = "[REQUEST] [-v] [--visible] [--json]",
    .summary = "show this node's devices, best match first",
    .help = "  -v, --verbose        add platforms, versions and aspects\n"
            "      --visible        show what a SYCL program would see in this environment\n",
    .run = run,
};
