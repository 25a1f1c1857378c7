/* SPDX-License-Identifier: BSD-3-Clause */
#include "cli/pieces.h"

#include <stdlib.h>
#include <unistd.h>

static struct tile_set matching_share(const struct exec_context *context,
                                      const struct binding *binding)
{
    struct tile_set share;

    binding_divide(binding, &context->usable_gres, NULL, 1, &share);
    for (size_t card = 0; card < context->inventory->card_count; card++) {
        if (context->step.unmanaged[card])
            share.tiles[card] = 0;
    }
    return share;
}

struct tile_set *pieces_find(struct exec_context *context, const struct binding *binding,
                             size_t *count)
{
    const struct tile_set share = matching_share(context, binding);

    *count = binding_count_devices(binding, &share);
    if (*count == 0) {
        error_write(&context->error, "there is no %s to hand out: this process's share has none",
                    bind_grain_name(context->step.bind.grain));
        return NULL;
    }
    struct tile_set *pieces = cli_need(calloc(*count, sizeof(*pieces)));

    binding_divide(binding, &share, NULL, *count, pieces);
    return pieces;
}

static int build(struct environment *changes, struct exec_context *context,
                 const struct binding *binding, const struct tile_set *share)
{
    const struct task task = {.scope = SCOPE_COMMAND, .share = *share, .user_environment = environ};

    return environment_build(changes, binding, &task, &context->error);
}

/* Returns a variable besides the selector that is not as the changes want it, or NULL. */
static const char *find_difference(const struct environment *changes, const char *name_start)
{
    for (size_t index = 0; index < changes->count; index++) {
        const struct variable *wanted = &changes->variables[index];
        const char *value = getenv(wanted->name);

        if (strcmp(wanted->name, SELECTOR_VARIABLE) == 0 ||
            strncmp(wanted->name, name_start, strlen(name_start)) != 0)
            continue;
        if (value == NULL || wanted->value == NULL ? value != wanted->value
                                                   : strcmp(value, wanted->value) != 0)
            return wanted->name;
    }
    return NULL;
}

/* counts has the number of earlier pieces on each backend. */
static int add_piece(struct json_object *array, struct exec_context *context,
                     const struct binding *binding, const struct tile_set *piece, size_t *counts)
{
    struct environment changes;

    if (build(&changes, context, binding, piece) < 0)
        return -1;

    const char *selector = text_or_empty(environment_new_value(&changes, SELECTOR_VARIABLE));
    const int backend = backend_find((struct span){selector, strcspn(selector, ":")});
    char numbered[WORD_MAX] = "";

    if (backend == SYCLDEV_BACKEND_CUDA || backend == SYCLDEV_BACKEND_HIP) {
        /* The vendor's variable leaves just the share, so in any order each index is one piece. */
        text_append(numbered, sizeof(numbered), "%s:%zu", backend_names[backend],
                    counts[backend]++);
        selector = numbered;
    } else {
        const char *variable =
            find_difference(&changes, backend == SYCLDEV_BACKEND_LEVEL_ZERO ? "ZE_" : "");

        if (variable != NULL)
            return error_set(&context->error,
                             "a selector alone cannot show one %s of this share, since %s must "
                             "change too: use exec --slot or env --slot",
                             bind_grain_name(context->step.bind.grain), variable);
    }

    struct json_object *item = json_put_object(array, NULL);

    json_put_number(item, "slot", (int64_t)json_object_array_length(array) - 1);
    json_put_text(item, "selector", selector);
    return 0;
}

int pieces_list(struct exec_context *context, struct json_object *array)
{
    size_t counts[BACKEND_COUNT] = {0};
    struct environment changes;
    struct binding binding;
    size_t count = 0;

    /* The indices count inside the present mask, which then holds the share and not the step. */
    if (context->step.bind.mask)
        context->step.allocation = context->usable_gres;
    context->step.bind.mask = false;
    if (binding_prepare(&binding, &context->step, &context->error) < 0)
        return -1;

    const struct tile_set share = matching_share(context, &binding);
    struct tile_set *pieces = pieces_find(context, &binding, &count);
    int result = pieces != NULL ? build(&changes, context, &binding, &share) : -1;
    const char *variable = result == 0 ? find_difference(&changes, "") : NULL;

    if (variable != NULL)
        result = error_set(&context->error,
                           "the selectors would be wrong with the present %s: first run "
                           "eval \"$(sycl-gres env)\", with the same request if there is one",
                           variable);
    for (size_t slot = 0; slot < count && result == 0; slot++)
        result = add_piece(array, context, &binding, &pieces[slot], counts);
    free(pieces);
    return result;
}
