/* SPDX-License-Identifier: BSD-3-Clause */
#include "slurm/controller.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "config/slurm_conf.h"
#include "slurm/libslurm.h"

enum {
    CONTROLLERS_TRIED = 4
};

bool controller_answers(int number)
{
    return slurm_ping(number) == SLURM_SUCCESS;
}

int controller_connect(sycldev_error *error)
{
    const char *path = slurm_conf_path();
    const bool fetches = !getenv("SLURM_CONF") && getenv("SLURM_CONF_SERVER");

    /* libslurm would wait a minute for the file to appear, and then exit. */
    if (!fetches && access(path, R_OK) != 0)
        return error_set(error,
                         "no Slurm configuration: %s: %s; set SLURM_CONF or SLURM_CONF_SERVER",
                         path, strerror(errno));
    slurm_init(NULL);
    /* Any other RPC would retry for MessageTimeout. */
    if (controller_answers(0))
        return 0;
    const int fault = errno;

    for (int backup = 1; backup < CONTROLLERS_TRIED; backup++)
        if (controller_answers(backup))
            return 0;
    return error_set(error, "the Slurm controller does not answer: %s", slurm_strerror(fault));
}

static char *copy(const char *text)
{
    return strdup(text ? text : "");
}

static int fill_record(struct node_record *record, const node_info_t *node, sycldev_error *error)
{
    char *state = slurm_node_state_string_complete(node->node_state);

    *record = (struct node_record){
        .name = copy(node->name),
        .features = copy(node->features),
        .gres = copy(node->gres),
        .state = copy(state),
        .reason = copy(node->reason),
        .cpus = node->cpus,
        .drained = node->node_state & NODE_STATE_DRAIN,
        .down = (node->node_state & NODE_STATE_BASE) == NODE_STATE_DOWN,
        .cloud = node->node_state & NODE_STATE_CLOUD,
    };
    slurm_xfree((void **)&state);
    if (!record->name || !record->features || !record->gres || !record->state || !record->reason) {
        node_record_fini(record);
        return error_no_memory(error);
    }
    for (char *at = record->state; *at; at++)
        *at = ascii_lower(*at);
    return 1;
}

int controller_read_node(struct node_record *record, const char *name, sycldev_error *error)
{
    node_info_msg_t *answer = NULL;
    char *wanted = strdup(name);
    int result = 0;

    if (!wanted)
        return error_no_memory(error);
    if (slurm_load_node_single(&answer, wanted, SHOW_ALL | SHOW_FUTURE | SHOW_MIXED) !=
        SLURM_SUCCESS)
        result = errno == ESLURM_INVALID_NODE_NAME ? 0 : rpc_failed("read the node", error);
    else if (answer && answer->record_count && answer->node_array[0].name)
        result = fill_record(record, &answer->node_array[0], error);
    if (answer)
        slurm_free_node_info_msg(answer);
    free(wanted);
    return result;
}

void node_record_fini(struct node_record *record)
{
    free(record->name);
    free(record->features);
    free(record->gres);
    free(record->state);
    free(record->reason);
    *record = (struct node_record){0};
}

int controller_set_drain(const char *name, const char *reason, sycldev_error *error)
{
    update_node_msg_t update;
    int result = 0;

    slurm_init_update_node_msg(&update);
    update.node_names = strdup(name);
    update.reason = reason ? strdup(reason) : NULL;
    update.node_state = reason ? NODE_STATE_DRAIN : NODE_RESUME;
    if (!update.node_names || (reason && !update.reason))
        result = error_no_memory(error);
    else if (slurm_update_node(&update) != SLURM_SUCCESS)
        result = rpc_failed(reason ? "drain the node" : "resume the node", error);
    free(update.node_names);
    free(update.reason);
    return result;
}

/* What `scontrol show config` prints, with each line ended by a NUL. */
struct controller_config {
    char *text;
    size_t size;
};

struct controller_config *controller_read_config(sycldev_error *error)
{
    slurm_conf_t *answer = NULL;

    if (slurm_load_ctl_conf(0, &answer) != SLURM_SUCCESS || !answer) {
        rpc_failed("read the controller's configuration", error);
        return NULL;
    }
    struct controller_config *config = calloc(1, sizeof(*config));
    FILE *stream = config ? open_memstream(&config->text, &config->size) : NULL;

    if (stream)
        slurm_print_ctl_conf(stream, answer);
    slurm_free_conf(answer);
    if (!stream || !stream_finish(stream, &config->text)) {
        free(config);
        error_no_memory(error);
        return NULL;
    }
    for (size_t i = 0; i < config->size; i++)
        if (config->text[i] == '\n')
            config->text[i] = '\0';
    return config;
}

const char *controller_config_value(const struct controller_config *config, const char *key)
{
    for (const char *line = config->text; line < config->text + config->size;
         line += strlen(line) + 1) {
        const char *equals = strstr(line, " = ");

        if (equals &&
            span_equals_nocase(span_trim((struct span){line, (size_t)(equals - line)}), key)) {
            const char *value = equals + strlen(" = ");

            return value[0] && strcmp(value, "(null)") != 0 ? value : NULL;
        }
    }
    return NULL;
}

void controller_config_free(struct controller_config *config)
{
    if (config)
        free(config->text);
    free(config);
}
