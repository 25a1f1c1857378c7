/* SPDX-License-Identifier: BSD-3-Clause */
#include "handoff.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define OPTION_PREFIX "SLURM_SYCL_OPTION_"
#define OPTION_REQUEST OPTION_PREFIX "REQUEST"
#define OPTION_BIND OPTION_PREFIX "BIND"

enum {
    NAME_MAX_LENGTH = 64,
    BIND_TEXT_MAX = 32,
};

static const char *const scope_names[] = {"node", "task", "socket", "job"};
static const char *const grain_names[] = {"none", "card", "tile"};

void order_format(const struct order *order, char text[ORDER_TEXT_MAX])
{
    text[0] = '\0';
    text_append(text, ORDER_TEXT_MAX, "count=%u", order->count);
    if (order->count > 0)
        text_append(text, ORDER_TEXT_MAX, " per=%s", scope_names[order->per]);
    if (order->has_bind)
        text_append(text, ORDER_TEXT_MAX, " bind=%s%s%s", grain_names[order->bind.grain],
                    order->bind.mask ? ",mask" : "", order->bind.verbose ? ",verbose" : "");
    if (order->has_hierarchy)
        text_append(text, ORDER_TEXT_MAX, " hierarchy=%s", hierarchy_name(order->hierarchy));
    if (order->request[0] != '\0')
        text_append(text, ORDER_TEXT_MAX, " request=%s", order->request);
}

static bool read_field(struct order *order, struct span key, struct span value)
{
    if (span_is(key, "count")) {
        uint64_t count = 0;
        const bool valid = span_number(value, ORDER_COUNT_MAX, &count);
        order->count = (unsigned)count;
        return valid;
    }
    if (span_is(key, "per")) {
        const int scope = span_find(value, scope_names, COUNT_OF(scope_names));
        order->per = scope < 0 ? ORDER_PER_NODE : (enum order_scope)scope;
        return scope >= 0;
    }
    if (span_is(key, "bind")) {
        char text[BIND_TEXT_MAX];
        order->has_bind = true;
        return span_copy(text, sizeof(text), value) &&
               bind_option_parse(text, &order->bind, NULL) == 0;
    }
    if (span_is(key, "hierarchy")) {
        order->has_hierarchy = true;
        return hierarchy_parse(value, &order->hierarchy, NULL) == 0;
    }
    return false;
}

int order_parse(struct order *order, const char *text, sycldev_error *error)
{
    static const char request_key[] = "request=";

    *order = (struct order){0};
    if (strnlen(text, ORDER_TEXT_MAX) == ORDER_TEXT_MAX)
        return error_set(error, "the order is longer than %d characters", ORDER_TEXT_MAX - 1);
    for (text += strspn(text, " "); *text != '\0'; text += strspn(text, " ")) {
        if (strncmp(text, request_key, strlen(request_key)) == 0) {
            if (!TEXT_COPY(order->request, text + strlen(request_key)))
                return error_set(error, "the request is longer than %d characters",
                                 REQUEST_LENGTH_MAX);
            break;
        }
        const struct span word = {text, strcspn(text, " ")};
        const struct span key = {text, strcspn(text, " =")};
        if (key.length == word.length ||
            !read_field(order, key,
                        (struct span){text + key.length + 1, word.length - key.length - 1}))
            return error_set(error, "cannot read \"%.*s\" in the order", SPAN_ARG(word));
        text += word.length;
    }
    return 0;
}

static int set_request(struct order *order, const char *text, sycldev_error *error)
{
    struct sycldev_request *request = request_parse(text, REQUEST_FOR_JOB, error);

    if (request == NULL)
        return -1;
    const bool fits = TEXT_COPY(order->request, request_text(request));
    sycldev_request_free(request);
    if (!fits)
        return error_set(error, "the request is longer than %d characters", REQUEST_LENGTH_MAX);
    return 0;
}

int order_narrow(struct order *order, const char *terms, sycldev_error *error)
{
    struct order added = {0};
    char both[2 * sizeof(order->request)] = "";

    /* Alone first, so that an error gives a position in what the user typed. */
    if (set_request(&added, terms, error) != 0)
        return -1;
    text_append(both, sizeof(both), "%s", order->request);
    if (strcmp(added.request, order->request) != 0)
        text_append(both, sizeof(both), "%s%s", both[0] != '\0' ? ";" : "", added.request);
    return set_request(order, both, error);
}

unsigned order_least_units(const struct order *order, unsigned local_tasks)
{
    if (order->count == 0)
        return order->request[0] != '\0' ? 1 : 0;
    if (order->per == ORDER_PER_JOB)
        return 1;
    if (order->per == ORDER_PER_TASK) {
        const uint64_t units = (uint64_t)order->count * local_tasks;
        return units < ORDER_COUNT_MAX ? (unsigned)units : ORDER_COUNT_MAX;
    }
    return order->count;
}

static bool starts_with(const char *text, const char *prefix)
{
    return text[0] == prefix[0] && strncmp(text, prefix, strlen(prefix)) == 0;
}

const char *environment_find(char *const *environment, const char *name)
{
    const size_t length = strlen(name);

    for (; environment != NULL && *environment != NULL; environment++)
        if (starts_with(*environment, name) && (*environment)[length] == '=')
            return *environment + length + 1;
    return NULL;
}

static bool belongs_to_step(const char *entry)
{
    return starts_with(entry, HANDOFF_JOB "_") || starts_with(entry, HANDOFF_COMPONENT "=");
}

bool handoff_owns(const char *entry)
{
    return belongs_to_step(entry) || starts_with(entry, HANDOFF_JOB "=") ||
           starts_with(entry, OPTION_PREFIX);
}

/* Slurm's own copies of our options and of our SPANK variable, which it would apply again. */
static bool is_slurms_copy(const char *entry)
{
    return starts_with(entry, "_SLURM_SPANK_OPTION_sycl_sycl") ||
           starts_with(entry, "SLURM_SPANK__SLURM_SPANK_OPTION_sycl_sycl") ||
           starts_with(entry, "SLURM_SPANK_" HANDOFF_SUBMIT "=");
}

void handoff_client_start(bool new_job)
{
    /* Backwards, since unsetenv moves the later entries down. */
    size_t index = 0;

    while (environ != NULL && environ[index] != NULL)
        index++;
    while (index-- > 0) {
        const char *entry = environ[index];
        char name[NAME_MAX_LENGTH];

        if (entry != NULL &&
            (is_slurms_copy(entry) || (new_job ? handoff_owns(entry) : belongs_to_step(entry))) &&
            span_copy(name, sizeof(name), (struct span){entry, strcspn(entry, "=")}))
            unsetenv(name);
    }
}

static int set_variable(const char *name, const char *value, sycldev_error *error)
{
    return setenv(name, value, 1) == 0 ? 0 : error_no_memory(error);
}

int handoff_note_request(const char *text, sycldev_error *error)
{
    struct order order = {0};

    if (set_request(&order, text, error) != 0)
        return -1;
    return set_variable(OPTION_REQUEST, order.request, error);
}

int handoff_note_bind(const char *text, sycldev_error *error)
{
    struct bind_option bind;

    if (bind_option_parse(text, &bind, error) != 0)
        return -1;
    return set_variable(OPTION_BIND, text, error);
}

static int apply_options(struct order *order, char *const *environment, sycldev_error *error)
{
    const char *request = environment_find(environment, OPTION_REQUEST);
    const char *bind = environment_find(environment, OPTION_BIND);

    if (request != NULL && order_narrow(order, request, error) != 0)
        return -1;
    if (bind == NULL)
        return 0;
    order->has_bind = true;
    return bind_option_parse(bind, &order->bind, error);
}

int handoff_take_options(struct order *order, sycldev_error *error)
{
    const int status = apply_options(order, environ, error);

    unsetenv(OPTION_REQUEST);
    unsetenv(OPTION_BIND);
    return status;
}

int handoff_read(struct order *order, char *const *environment, sycldev_error *error)
{
    const char *component = environment_find(environment, HANDOFF_COMPONENT);
    char name[NAME_MAX_LENGTH] = HANDOFF_JOB "_";

    *order = (struct order){0};
    text_append(name, sizeof(name), "%s", component != NULL ? component : "0");
    const char *text = environment_find(environment, name);
    if (text == NULL && component != NULL)
        return error_set(error, "%s is missing from the task's environment", name);
    if (text == NULL) {
        TEXT_COPY(name, HANDOFF_JOB);
        text = environment_find(environment, name);
    }
    if (text != NULL && order_parse(order, text, error) != 0) {
        error_prefix(error, "%s", name);
        return -1;
    }
    return apply_options(order, environment, error);
}

static int give(const char *name, const struct order *order, sycldev_error *error)
{
    char text[ORDER_TEXT_MAX];

    order_format(order, text);
    return set_variable(name, text, error);
}

int handoff_give_job(const struct order *order, sycldev_error *error)
{
    return give(HANDOFF_JOB, order, error);
}

int handoff_give_step(const struct order *order, unsigned component, sycldev_error *error)
{
    char name[NAME_MAX_LENGTH] = "";

    text_append(name, sizeof(name), HANDOFF_JOB "_%u", component);
    return give(name, order, error);
}
