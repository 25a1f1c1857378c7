/* SPDX-License-Identifier: BSD-3-Clause */
/* Whether slurmstepd will be allowed to give tasks a private /dev/dri. */
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/wait.h>
#include <unistd.h>

#include "binding/confinement.h"
#include "cli/check.h"
#include "node/gres_mode.h"

static bool may_mount(void)
{
    const pid_t child = fork();
    int status = 0;

    if (child == 0) {
        const bool may = unshare(CLONE_NEWNS) == 0 &&
                         (mount(NULL, "/dev", NULL, MS_SLAVE, NULL) == 0 ||
                          mount(NULL, "/", NULL, MS_SLAVE, NULL) == 0) &&
                         mount("sycl", "/dev", "tmpfs", 0, NULL) == 0;
        _exit(may ? EXIT_SUCCESS : EXIT_FAILURE);
    }
    return child < 0 || waitpid(child, &status, 0) < 0 || status == 0;
}

void check_confinement(struct check_report *check_report, const struct controller_config *config)
{
    const struct gres_devices *gres_devices = &check_report->line->gres_devices;
    const char *user = controller_config_value(config, "SlurmdUser");
    bool uses_dri = false;

    for (size_t unit = 0; unit < gres_devices->unit_count; unit++)
        uses_dri |=
            dri_name(check_report->inventory->cards[gres_devices->units[unit].card].file) != NULL;
    if (!uses_dri || check_report->settings->confine_is_off ||
        !gres_mode(check_report->settings)->is_scheduled)
        return;

    /* Only root can try what slurmd will be allowed. */
    const bool slurmd_is_root = user == NULL || strstr(user, "(0)") != NULL;
    if (!slurmd_is_root || (geteuid() == 0 && !may_mount()))
        check_report_add(
            check_report, SEVERITY_SETUP,
            "run slurmd as root with CAP_SYS_ADMIN, or set confine=off to accept that",
            "tasks get no private " DRI_DIRECTORY ", since %s, so one that changes its "
            "variables can reach other jobs' cards",
            slurmd_is_root ? "root may not mount here" : "slurmd does not run as root");
}
