/* SPDX-License-Identifier: BSD-3-Clause */
#include "slurm/card_state.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "slurm/wrapper_query.h"

enum {
    ATTEMPTS = 8,
    PAUSE_NANOSECONDS = 100 * 1000 * 1000,
};

enum change {
    CHANGE_DRAIN,
    CHANGE_RESUME,
    CHANGE_RESUME_OWN,
};

/* Without an answer from job_submit, the controller's configuration is all that there is to go by.
 */
static int check_plugin_dir(sycldev_error *error)
{
    slurm_conf_t *config = controller_load_config(error);
    struct span first = {0};

    if (config == NULL)
        return -1;
    struct span directories = span_of(config->plugindir);

    span_next(&directories, ':', &first);
    while (first.length > 1 && first.start[first.length - 1] == '/')
        first.length--;
    const bool is_set_up = span_equals_nocase(first, WRAPPER_DIR) &&
                           strstr(text_or_empty(config->job_submit_plugins), "sycl") != NULL;

    slurm_free_conf(config);
    if (is_set_up)
        return 1;
    error_write(error,
                "no select wrapper is known to keep jobs off the card: put %s first in "
                "PluginDir, add sycl to JobSubmitPlugins, and restart slurmctld",
                WRAPPER_DIR);
    return 0;
}

static bool is_lost_message(int cause)
{
    return (cause >= SLURMCTLD_COMMUNICATIONS_CONNECTION_ERROR &&
            cause <= SLURMCTLD_COMMUNICATIONS_SHUTDOWN_ERROR) ||
           cause == SLURM_PROTOCOL_SOCKET_IMPL_TIMEOUT ||
           cause == SLURM_PROTOCOL_SOCKET_ZERO_BYTES_SENT || cause == ESLURM_IN_STANDBY_MODE ||
           cause == ECONNRESET || cause == ENOTCONN || cause == EPIPE;
}

int card_state_has_wrapper(const struct gres_mode *mode, sycldev_error *error)
{
    will_run_response_msg_t *response = NULL;
    job_desc_msg_t query;

    if (!mode->is_scheduled) {
        error_write(error, "under gres=none a job gets all cards of its nodes: drain the node");
        return 0;
    }
    slurm_init_job_desc_msg(&query);
    query.name = (char *)WRAPPER_QUERY_NAME;
    const int answer = slurm_job_will_run2(&query, &response) == SLURM_SUCCESS ? 0 : errno;

    slurm_free_will_run_response_msg(response);
    if (answer == WRAPPER_QUERY_YES)
        return 1;
    if (answer == WRAPPER_QUERY_NO) {
        error_write(error, "no select wrapper would keep jobs off the card, since slurmctld has "
                           "none that works: run 'sycl-gres check' on the controller");
        return 0;
    }
    if (is_lost_message(answer))
        return error_set(error, "cannot ask for the select wrapper: %s", slurm_strerror(answer));
    /* Another job_submit plugin may have refused the query before ours saw it. */
    return check_plugin_dir(error);
}

int card_state_check_wrapper(const struct settings *settings, sycldev_error *error)
{
    return card_state_has_wrapper(gres_mode(settings), error) > 0 ? 0 : -1;
}

static int set_comment(const char *node, const char *comment, sycldev_error *error)
{
    update_node_msg_t update;

    slurm_init_update_node_msg(&update);
    update.node_names = (char *)node;
    update.comment = (char *)comment;
    if (slurm_update_node(&update) == SLURM_SUCCESS)
        return 0;
    if (errno == ESLURM_USER_ID_MISSING || errno == ESLURM_ACCESS_DENIED)
        return error_set(error, "Slurm lets only its administrators change node %s", node);
    return rpc_failed("change the node's Comment", error);
}

static bool needs_no_drain(const struct card_drain *earlier, const struct card_drain *drain)
{
    if (earlier->resumes_itself != drain->resumes_itself)
        return drain->resumes_itself;
    return strcmp(earlier->reason, drain->reason) == 0;
}

/* Returns 1 if it has changed the Comment, 0 if that was as it should be, or -1. */
static int update_once(const struct node_record *record, const struct card_drain *drain,
                       enum change change, sycldev_error *error)
{
    const bool is_drained = change == CHANGE_DRAIN;
    struct node_report units;
    struct card_drain earlier;
    const struct node_report *report =
        node_report_parse_units(&units, record->report, NULL) == 0 ? &units : NULL;

    const bool has_earlier = card_drains_find(record->comment, report, drain->index, &earlier);

    if (has_earlier && is_drained && needs_no_drain(&earlier, drain))
        return 0;
    if (has_earlier && change == CHANGE_RESUME_OWN && !earlier.resumes_itself &&
        strcmp(earlier.pci, drain->pci) == 0)
        return 0;
    char *comment = is_drained ? card_drains_add(record->comment, report, drain)
                               : card_drains_remove(record->comment, report, drain);
    int result = 0;

    if (comment == NULL)
        return error_no_memory(error);
    if (strcmp(comment, record->comment) != 0)
        result = set_comment(record->name, comment, error) < 0 ? -1 : 1;
    free(comment);
    return result;
}

/* Slurm can only replace a whole Comment, so this looks again in case another has just done so. */
static int update(const char *node, const struct card_drain *drain, enum change change,
                  sycldev_error *error)
{
    for (unsigned attempt = 0; attempt < ATTEMPTS; attempt++) {
        struct node_record record;

        if (node_record_load(&record, node, error) < 0)
            return -1;
        const int result = record.exists ? update_once(&record, drain, change, error)
                                         : error_set(error, "there is no node %s", node);

        node_record_fini(&record);
        if (result <= 0)
            return result;
        /* The pause differs by card, so that two writers do not stay in step. */
        nanosleep(&(struct timespec){.tv_nsec = PAUSE_NANOSECONDS +
                                                (long)(drain->index % 8) * (PAUSE_NANOSECONDS / 8)},
                  NULL);
    }
    return error_set(error, "something else keeps changing the Comment of node %s", node);
}

int card_state_drain(const char *node, const struct card_drain *drain, sycldev_error *error)
{
    return update(node, drain, CHANGE_DRAIN, error);
}

int card_state_resume(const char *node, const struct card_drain *drain, sycldev_error *error)
{
    return update(node, drain, CHANGE_RESUME, error);
}

int card_state_resume_own(const char *node, const struct card_drain *drain, sycldev_error *error)
{
    return update(node, drain, CHANGE_RESUME_OWN, error);
}
