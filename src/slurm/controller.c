/* SPDX-License-Identifier: BSD-3-Clause */
#include "slurm/controller.h"

#include "node/node_report.h"

enum {
    CONTROLLERS_TRIED = 4
};

bool controller_answers(int number)
{
    return slurm_ping(number) == SLURM_SUCCESS;
}

int controller_ping(sycldev_error *error)
{
    /* Any other RPC would retry for MessageTimeout. */
    if (controller_answers(0))
        return 0;
    const int cause = errno;

    for (int backup = 1; backup < CONTROLLERS_TRIED; backup++)
        if (controller_answers(backup))
            return 0;
    return error_set(error, "the Slurm controller does not answer: %s", slurm_strerror(cause));
}

int controller_connect(const struct client_config *config, sycldev_error *error)
{
    if (config->state != CONFIG_READ)
        return error_set(error, "%s", config->problem.text);
    slurm_init(NULL);
    return controller_ping(error);
}

slurm_conf_t *controller_load_config(sycldev_error *error)
{
    slurm_conf_t *config = NULL;

    if (slurm_load_ctl_conf(0, &config) != SLURM_SUCCESS || config == NULL)
        rpc_failed("read the controller's configuration", error);
    return config;
}

int node_record_load(struct node_record *record, const char *name, sycldev_error *error)
{
    node_info_msg_t *msg = NULL;

    *record = (struct node_record){0};
    if (slurm_load_node_single(&msg, (char *)name, SHOW_ALL | SHOW_FUTURE | SHOW_DETAIL) !=
        SLURM_SUCCESS)
        return errno == ESLURM_INVALID_NODE_NAME ? 0 : rpc_failed("read the node", error);
    record->msg = msg;
    if (msg == NULL || msg->record_count == 0 || msg->node_array[0].name == NULL)
        return 0;

    const node_info_t *node = &msg->node_array[0];

    *record = (struct node_record){
        .exists = true,
        .name = node->name,
        .features = text_or_empty(node->features),
        .gres = text_or_empty(node->gres),
        .gres_used = text_or_empty(node->gres_used),
        .reason = text_or_empty(node->reason),
        .comment = text_or_empty(node->comment),
        .report = text_or_empty(node_report_find(node->os)),
        .invalid = node->node_state & NODE_STATE_INVALID_REG,
        .drained = node->node_state & NODE_STATE_DRAIN,
        .down = (node->node_state & NODE_STATE_BASE) == NODE_STATE_DOWN,
        .cloud = node->node_state & NODE_STATE_CLOUD,
        .idle = (node->node_state & (NODE_STATE_BASE | NODE_STATE_COMPLETING)) == NODE_STATE_IDLE,
        .last_busy = node->last_busy,
        .msg = msg,
    };
    return 0;
}

void node_record_fini(struct node_record *record)
{
    slurm_free_node_info_msg(record->msg);
    *record = (struct node_record){0};
}

int controller_set_drain(const char *name, const char *reason, sycldev_error *error)
{
    update_node_msg_t update;

    slurm_init_update_node_msg(&update);
    update.node_names = (char *)name;
    update.reason = (char *)reason;
    update.node_state = reason != NULL ? NODE_STATE_DRAIN : NODE_RESUME;
    if (slurm_update_node(&update) != SLURM_SUCCESS)
        return rpc_failed(reason != NULL ? "drain the node" : "resume the node", error);
    return 0;
}
