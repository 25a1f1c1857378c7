/* SPDX-License-Identifier: BSD-3-Clause */
/* Checks what accounting, cloud nodes and the private /dev/dri need of the site. */
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/wait.h>
#include <unistd.h>

#include "binding/confinement.h"
#include "cli/check.h"
#include "node/gres_list.h"
#include "node/gres_mode.h"

static void check_accounting(struct check_report *report, const slurm_conf_t *config)
{
    static const char remedy[] = "add it in slurm.conf, and restart slurmctld";
    const char *tracked = config->accounting_storage_tres;
    struct span rest = span_of(report->line->gres);

    if (rest.length == 0 ||
        strstr(text_or_empty(config->accounting_storage_type), "slurmdbd") == NULL)
        return;
    if (!list_has_nocase(tracked, span_of("gres/sycl")))
        check_report_add(report, SEVERITY_SETUP, remedy,
                         "AccountingStorageTRES does not include gres/sycl, so sacct and limits "
                         "do not see the units");
    if (!report->settings->always_typed)
        return;
    for (struct gres_item item; gres_list_next(&rest, &item);) {
        char tres[TEXT_MAX] = "";

        text_append(tres, sizeof(tres), "gres/%.*s:%.*s", SPAN_ARG(item.name), SPAN_ARG(item.type));
        if (!list_has_nocase(tracked, span_of(tres)))
            check_report_add(
                report, SEVERITY_SETUP, remedy,
                "AccountingStorageTRES does not include %s, so limits on that type do not work",
                tres);
    }
}

/* Until a slurmd has registered, only gres.conf can tell the controller that units have files. */
static void check_cloud(struct check_report *report, const struct cluster_state *cluster,
                        const struct node_record *record)
{
    const bool has_cloud_nodes =
        record->cloud || (cluster != NULL && cluster_state_has_cloud_nodes(cluster));

    if (has_cloud_nodes && gres_mode(report->settings)->defines_gres &&
        !report->client->is_fetched && !report->line->gres_conf_has_sycl_file)
        check_report_add(
            report, SEVERITY_SETUP,
            "add 'Name=sycl File=/dev/null' to gres.conf, and restart slurmctld",
            "Slurm allocates a cloud node's units without saying which, so its jobs fail");
}

/* Tries in a child what slurmstepd will do. */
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

static bool has_units_in_dri(const struct check_report *report)
{
    const struct gres_devices *gres_devices = &report->line->gres_devices;

    for (size_t i = 0; i < gres_devices->unit_count; i++)
        if (dri_name(report->inventory->cards[gres_devices->units[i].card].file) != NULL)
            return true;
    return false;
}

static void check_confinement(struct check_report *report, const slurm_conf_t *config)
{
    const bool slurmd_is_root = config->slurmd_user_id == 0;

    if (report->settings->confine_is_off || !gres_mode(report->settings)->is_scheduled ||
        !has_units_in_dri(report))
        return;
    /* Only root can try what slurmd will be allowed. */
    if (!slurmd_is_root || (geteuid() == 0 && !may_mount()))
        check_report_add(report, SEVERITY_SETUP,
                         "run slurmd as root with CAP_SYS_ADMIN, or set confine=off to accept that",
                         "tasks get no private " DRI_DIRECTORY ", since %s, so one that changes "
                         "its variables can reach other jobs' cards",
                         slurmd_is_root ? "root may not mount here"
                                        : "slurmd does not run as root");
}

void check_setup(struct check_report *report, const slurm_conf_t *config,
                 const struct cluster_state *cluster, const struct node_record *record)
{
    check_accounting(report, config);
    check_cloud(report, cluster, record);
    check_confinement(report, config);
}
