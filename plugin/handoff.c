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

static const char *const grain_names[] = {"none", "card", "tile"};

void order_format(const struct order *order, char text[ORDER_TEXT_MAX])
{
    text[0] = '\0';
    text_append(text, ORDER_TEXT_MAX, "count=%u", order->count);
    if (order->count > 0)
        text_append(text, ORDER_TEXT_MAX, " per=%s", scope_names[order->per]);
    if (order->total > 0)
        text_append(text, ORDER_TEXT_MAX, " total=%u", order->total);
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
    if (span_is(key, "count") || span_is(key, "total")) {
        uint64_t count = 0;
        const bool valid = span_number(value, GRES_COUNT_MAX, &count);
        *(span_is(key, "count") ? &order->count : &order->total) = (unsigned)count;
        return valid;
    }
    if (span_is(key, "per")) {
        const int scope = span_find(value, scope_names, COUNT_OF(scope_names));
        order->per = scope < 0 ? COUNT_PER_NODE : (enum count_scope)scope;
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

static bool has_term(const char *request, struct span wanted)
{
    struct span rest = span_of(request);
    struct span term;

    while (span_next(&rest, ';', &term))
        if (term.length == wanted.length && memcmp(term.start, wanted.start, term.length) == 0)
            return true;
    return false;
}

int order_narrow(struct order *order, const char *terms, sycldev_error *error)
{
    struct order added = {0};
    char both[2 * sizeof(order->request)];
    struct span term;

    /* Alone first, so that an error gives a position in what the user typed. */
    if (set_request(&added, terms, error) != 0)
        return -1;
    if (order->request[0] == '\0') {
        TEXT_COPY(order->request, added.request);
        return 0;
    }
    TEXT_COPY(both, order->request);
    for (struct span rest = span_of(added.request); span_next(&rest, ';', &term);)
        if (term.length > 0 && !has_term(order->request, term))
            text_append(both, sizeof(both), ";%.*s", SPAN_ARG(term));
    return set_request(order, both, error);
}

int order_apply_options(struct order *order, const char *request, const char *bind,
                        sycldev_error *error)
{
    if (request != NULL && order_narrow(order, request, error) != 0)
        return -1;
    if (bind == NULL)
        return 0;
    order->has_bind = true;
    return bind_option_parse(bind, &order->bind, error);
}

struct outlook order_outlook(const struct order *order, const struct settings *settings)
{
    const struct bind_option *bind = order->has_bind ? &order->bind : &settings->bind;

    return (struct outlook){
        .hierarchy = order->has_hierarchy ? order->hierarchy : settings->hierarchy,
        .by_tile = settings->unit_is_tile || bind->grain == BIND_TILE,
    };
}

unsigned order_least_units(const struct order *order, unsigned local_tasks)
{
    if (order->count == 0)
        return order->request[0] != '\0' ? 1 : 0;
    if (order->per == COUNT_PER_JOB)
        return 1;
    if (order->per == COUNT_PER_TASK) {
        const uint64_t units = (uint64_t)order->count * local_tasks;
        return units < GRES_COUNT_MAX ? (unsigned)units : GRES_COUNT_MAX;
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
    return starts_with(entry, HANDOFF_SPANK_REQUEST) ||
           starts_with(entry, "SLURM_SPANK_" HANDOFF_SPANK_REQUEST) ||
           starts_with(entry, "SLURM_SPANK_" HANDOFF_SUBMIT "=");
}

static void drop_variables(bool (*unwanted)(const char *entry))
{
    size_t index = 0;

    while (environ != NULL && environ[index] != NULL)
        index++;
    /* Backwards, since unsetenv moves the later entries down. */
    while (index-- > 0) {
        const char *entry = environ[index];
        char name[NAME_MAX_LENGTH];

        if (entry != NULL && unwanted(entry) &&
            span_copy(name, sizeof(name), (struct span){entry, strcspn(entry, "=")}))
            unsetenv(name);
    }
}

void handoff_drop_copies(void)
{
    drop_variables(is_slurms_copy);
}

void handoff_client_start(bool new_job)
{
    handoff_drop_copies();
    drop_variables(new_job ? handoff_owns : belongs_to_step);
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
    return order_apply_options(order, environment_find(environment, OPTION_REQUEST),
                               environment_find(environment, OPTION_BIND), error);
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
    return order_is_empty(order) ? unsetenv(HANDOFF_JOB) : give(HANDOFF_JOB, order, error);
}

int handoff_give_step(const struct order *order, unsigned component, sycldev_error *error)
{
    char name[NAME_MAX_LENGTH] = "";

    text_append(name, sizeof(name), HANDOFF_JOB "_%u", component);
    return give(name, order, error);
}
