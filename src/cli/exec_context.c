/* SPDX-License-Identifier: BSD-3-Clause */
#include "cli/exec_context.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "discovery/discovery.h"
#include "job/job_env.h"

static const char *receipt_in(char *const *environment)
{
    const char *text = environment_find(environment, STEP_RECEIPT_VARIABLE);

    return text != NULL ? text : environment_find(environment, JOB_RECEIPT_VARIABLE);
}

static bool differ(uint32_t a, uint32_t b)
{
    return a != 0 && b != 0 && a != b;
}

static int check_origin(const struct origin *origin, const struct ancestry *ancestry,
                        char *const *environment, sycldev_error *error)
{
    struct origin here;

    origin_find(&here, environment, ancestry->is_in_step ? ancestry->parent : 0);
    const bool knows_stepd = origin->stepd != 0 && origin->pid_namespace == here.pid_namespace;

    if (origin->host != here.host)
        return error_set(error, "this environment holds the grant of another node: start remote "
                                "processes through srun, or an mpirun that uses it");
    if (knows_stepd && here.stepd != 0
            ? origin->stepd != here.stepd
            : differ(origin->job, here.job) || differ(origin->step, here.step))
        return error_set(error, "this environment holds the grant of another job or step: do not "
                                "copy the variables that start with SLURM");
    if (knows_stepd && kill((pid_t)origin->stepd, 0) < 0 && errno == ESRCH)
        return error_set(error, "this environment holds the grant of a job or step that has ended");
    return 0;
}

int claim_find_receipt(struct claim *claim)
{
    struct ancestry *ancestry = &claim->ancestry;
    struct receipt *receipt = &claim->receipt;

    ancestry_read(ancestry);
    char *const *environment = ancestry->environments[ancestry->count - 1];
    /* Where /proc hides the processes of other users, only the receipt knows the slurmstepd. */
    if (!ancestry->is_in_step && receipt_parse(receipt, receipt_in(environment), NULL) == 0 &&
        receipt->origin.stepd != 0 && receipt->origin.stepd == (uint32_t)ancestry->parent)
        ancestry->is_in_step = ancestry->ends_at_task = true;
    /* The task has what the plugins wrote. Below it, a launcher may have copied another node's. */
    if (!ancestry->is_in_step || receipt_in(environment) == NULL)
        environment = environ;

    claim->has_receipt = receipt_in(environment) != NULL;
    if (claim->has_receipt)
        return receipt_parse(receipt, receipt_in(environment), &claim->error) < 0
                   ? -1
                   : check_origin(&receipt->origin, ancestry, environment, &claim->error);
    if ((ancestry->is_in_step || getenv("SLURM_JOB_ID") != NULL) &&
        claim->settings->gres != GRES_NONE)
        return error_set(&claim->error,
                         "cannot tell which devices this job holds here, since no plugin recorded "
                         "them; if it holds the whole node, add --set gres=none");
    return 0;
}

void claim_follow_command(struct claim *claim)
{
    struct receipt receipt;

    if (receipt_parse(&receipt, getenv(COMMAND_RECEIPT_VARIABLE), NULL) < 0)
        return;
    if (claim->has_receipt
            ? memcmp(&receipt.origin, &claim->receipt.origin, sizeof(receipt.origin)) == 0
            : check_origin(&receipt.origin, &claim->ancestry, environ, NULL) == 0) {
        claim->receipt = receipt;
        claim->has_receipt = true;
    }
}

int claim_discover(struct claim *claim, const struct sycldev_request *request)
{
    const struct settings *settings = claim->settings;
    const struct discovery_options options = {
        .hierarchy = settings->hierarchy,
        .timeout = settings->probe_timeout,
    };

    claim->inventory = discover(&options, &claim->error);
    if (claim->inventory == NULL ||
        offer_build(&claim->offer, claim->inventory, settings, &claim->error) < 0)
        return -1;
    for (size_t warning = 0; warning < claim->inventory->warning_count; warning++)
        cli_warn("%s", claim->inventory->warnings[warning].text);

    claim->step = (struct step){
        .inventory = claim->inventory,
        .offer = &claim->offer,
        .request = request,
        .bind = settings->bind,
        .unit_is_tile = settings->unit_is_tile,
        .site_hierarchy = settings->hierarchy,
        .user_hierarchy = receipt_user_value(environ, WRITTEN_HIERARCHY, claim->user_hierarchy),
        .user_selector = receipt_user_value(environ, WRITTEN_SELECTOR, claim->user_selector),
    };
    return 0;
}

int claim_read_grant(struct claim *claim)
{
    struct step *step = &claim->step;

    if (claim->has_receipt)
        return receipt_read(&claim->receipt, step, &claim->part, &claim->error);
    for (size_t unit = 0; unit < claim->offer.unit_count; unit++)
        silicon_add(&step->grant, claim->inventory, claim->offer.units[unit]);
    claim->part = step->grant;
    return 0;
}

void claim_clear(struct claim *claim)
{
    ancestry_clear(&claim->ancestry);
    sycldev_inventory_free(claim->inventory);
}
