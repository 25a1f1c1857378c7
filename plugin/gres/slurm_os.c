/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Slurm's _fill_registration_msg (all releases) sends SLURM_OS, if it is set, in place of what
 * uname says. No task gets the variable.
 */
#include "slurm_os.h"

#include <stdlib.h>
#include <sys/utsname.h>

#include "node/gres_mode.h"
#include "node/node_report.h"

static char *format_report(const struct node_state *state, const struct gres_conf *gres_conf,
                           sycldev_error *error)
{
    const struct gres_devices *gres_devices = &state->config.gres_devices;
    struct site_types types = {0};
    struct node_report report;
    struct gpu_cards gpus;

    gres_conf_find_gpus(gres_conf, state->inventory, true, &gpus);
    for (size_t card = 0; card < state->inventory->card_count; card++)
        TEXT_COPY(types.of_card[card], gpus.types[card]);
    node_report_init(&report, state->inventory, gres_devices);
    if (state->numbering->is_provisional || gres_devices->mistake.text[0] != '\0')
        report.is_incomplete = true;
    for (size_t index = 0; index < report.unit_count; index++) {
        if (report.units[index].state != UNIT_WORKING)
            TEXT_COPY(report.units[index].pci, state->numbering->now.units[index].on_bus.pci);
        if (report.units[index].state == UNIT_LOST && gres_devices->follows_any_mistake)
            report.is_incomplete = true;
    }
    return node_report_format(&report, state->inventory, gres_devices->excluded,
                              gres_mode_for(state->config.gres)->uses_gres_gpu ? &types : NULL,
                              error);
}

/* From 23.11 slurmd executes itself again at a reconfigure, with the report that it had. */
static int put_after_os(const char *report)
{
    const char *os = getenv("SLURM_OS"), *former = node_report_find(os);
    struct utsname system = {0};
    char *text = NULL;
    int length = 0;

    if (os != NULL) {
        const struct span own =
            former != NULL ? (struct span){os, (size_t)(former - os)} : span_of(os);

        length = asprintf(&text, "%.*s %s", SPAN_ARG(span_trim(own)), report);
    } else {
        uname(&system);
        length =
            asprintf(&text, "%s %s %s %s", system.sysname, system.release, system.version, report);
    }
    if (length < 0)
        return -1;
    const int result = setenv("SLURM_OS", text, 1);

    free(text);
    return result;
}

int slurm_os_set_report(const struct node_state *state, const struct gres_conf *gres_conf,
                        sycldev_error *error)
{
    static const struct node_report nothing = {.is_incomplete = true};
    char *report = state->inventory == NULL ? NULL : format_report(state, gres_conf, error);
    int result = report != NULL || state->inventory == NULL ? 0 : -1;

    if (report == NULL)
        report = node_report_format(&nothing, NULL, NULL, NULL, NULL);
    if (report == NULL || put_after_os(report) < 0)
        result = error_no_memory(error);
    free(report);
    return result;
}
