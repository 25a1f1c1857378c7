/* SPDX-License-Identifier: BSD-3-Clause */
#include "slurm/card_health.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "slurm/compat.h"
#include "util/file.h"

enum {
    LOCK_SECONDS = 20
};

void card_faults_add(struct card_faults *faults, size_t index, const char *pci, const char *reason)
{
    for (size_t i = 0; i < faults->count; i++)
        if (faults->drains[i].index == index ||
            (pci[0] != '\0' && strcmp(faults->drains[i].pci, pci) == 0))
            return;
    struct card_drain *drain = &faults->drains[faults->count++];

    *drain = (struct card_drain){.index = index, .resumes_itself = true};
    TEXT_COPY(drain->pci, pci);
    TEXT_COPY(drain->reason, reason);
}

void card_health_init(struct card_health *health, const slurm_conf_t *config, const char *node)
{
    char host[HOST_NAME_MAX + 1] = "";

    gethostname(host, sizeof(host) - 1);
    host[strcspn(host, ".")] = '\0';
    char *spool = slurm_conf_expand_slurmd_path(config->slurmd_spooldir, node, host);

    health->node = node;
    health->lock = -1;
    TEXT_COPY(health->spool, spool);
    health->path[0] = '\0';
    text_append(health->path, sizeof(health->path), "%s/sycl_health", health->spool);
    SLURM_FREE(spool);
    card_history_read(&health->history, health->path);
}

int card_health_lock(struct card_health *health, sycldev_error *error)
{
    char path[PATH_MAX] = "";

    /* A file of its own, since whoever may read a file may lock it. */
    text_append(path, sizeof(path), "%s.lock", health->path);
    const int lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, S_IRUSR | S_IWUSR);

    if (lock < 0)
        return error_set(error, "cannot open %s: %s", path, strerror(errno));
    if (file_lock(lock, LOCK_SECONDS) < 0) {
        error_write(error, "cannot lock %s: %s", path, strerror(errno));
        close(lock);
        return -1;
    }
    health->lock = lock;
    card_history_read(&health->history, health->path);
    return 0;
}

int card_health_unlock(struct card_health *health, sycldev_error *error)
{
    if (health->lock < 0)
        return 0;
    const int result = card_history_write(&health->history, health->path, error);

    close(health->lock);
    health->lock = -1;
    return result;
}

static int drain_node(const char *node, const struct card_drain *drain, sycldev_error *error)
{
    char reason[2 * DRAIN_REASON_MAX] = "";

    text_append(reason, sizeof(reason), "%s%s",
                drain->resumes_itself ? DRAIN_MARK : LASTING_DRAIN_MARK, drain->reason);
    return controller_set_drain(node, reason, error);
}

static int drain_one(struct card_health *health, enum drain_scope scope, struct card_drain drain,
                     void (*log_drain)(const char *message), sycldev_error *error)
{
    struct card_past *past = card_history_find(&health->history, drain.pci, drain.index);
    const time_t now = time(NULL);
    sycldev_error text;

    if (card_past_is_last_failure(past, now)) {
        error_write(&text, "failed %d times in a day: %s", FAILURES_A_DAY, drain.reason);
        TEXT_COPY(drain.reason, text.text);
        drain.resumes_itself = false;
    }
    if (scope == DRAINS_NODE ? drain_node(health->node, &drain, error) < 0
                             : card_state_drain(health->node, &drain, error) < 0)
        return -1;
    card_past_add_failure(past, now);
    if (scope == DRAINS_NODE)
        error_write(&text, "drained node %s: %s", health->node, drain.reason);
    else
        error_write(&text, "drained card %s:%zu: %s", health->node, drain.index, drain.reason);
    log_drain(text.text);
    return 0;
}

static int drain_cards(struct card_health *health, const struct node_record *record,
                       const struct card_faults *faults, void (*log_drain)(const char *message),
                       sycldev_error *error)
{
    struct node_report units;
    const struct node_report *report =
        node_report_parse_units(&units, record->report, NULL) == 0 ? &units : NULL;

    for (size_t i = 0; i < faults->count; i++) {
        struct card_drain earlier;

        if (!card_drains_find(record->comment, report, faults->drains[i].index, &earlier) &&
            drain_one(health, DRAINS_CARDS, faults->drains[i], log_drain, error) < 0)
            return -1;
    }
    return 0;
}

int card_health_drain(struct card_health *health, const struct gres_mode *mode,
                      const struct card_faults *faults, void (*log_drain)(const char *message),
                      sycldev_error *error)
{
    struct node_record record;
    int result = 0;

    if (faults->count == 0)
        return DRAINS_CARDS;
    const int has_wrapper = card_state_has_wrapper(mode, error);

    if (has_wrapper < 0 || node_record_load(&record, health->node, error) < 0)
        return -1;
    if (!record.exists)
        result = error_set(error, "there is no node %s", health->node);
    else if (has_wrapper > 0)
        result = drain_cards(health, &record, faults, log_drain, error);
    /* Another's drain must not become one that the health check would undo. */
    else if (!record.drained && !record.down)
        result = drain_one(health, DRAINS_NODE, faults->drains[0], log_drain, error);
    node_record_fini(&record);
    if (result < 0)
        return -1;
    return has_wrapper > 0 ? DRAINS_CARDS : DRAINS_NODE;
}
