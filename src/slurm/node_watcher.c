/* SPDX-License-Identifier: BSD-3-Clause */
#include "slurm/node_watcher.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#include "util/file.h"

enum {
    INTERVAL_SECONDS = 2
};

/* The records' lock guards all but the last three members, which only the thread uses. */
static struct {
    struct node_records *records; /* NULL unless the thread runs */
    pthread_t thread;
    pthread_cond_t wake;
    bool must_read, must_stop;
    char path[PATH_MAX];
    struct stat known; /* the file as this controller last read or wrote it */
    bool has_failed;   /* to write it, which is logged once */
    uint64_t changes;  /* of the node table, when Slurm was last told */
} watcher = {.wake = PTHREAD_COND_INITIALIZER};

static const struct slurmctld_locks node_read_lock = {.node = LOCK_TO_READ};

static void lock_nodes(void)
{
    lock_slurmctld(node_read_lock);
    pthread_mutex_lock(&watcher.records->lock);
}

static void unlock_nodes(void)
{
    pthread_mutex_unlock(&watcher.records->lock);
    unlock_slurmctld(node_read_lock);
}

static bool is_known(const struct stat *status)
{
    return status->st_ino == watcher.known.st_ino && status->st_size == watcher.known.st_size &&
           status->st_mtim.tv_sec == watcher.known.st_mtim.tv_sec &&
           status->st_mtim.tv_nsec == watcher.known.st_mtim.tv_nsec;
}

static void read_file(const char *path)
{
    struct node_records *records = watcher.records;
    struct stat status;
    sycldev_error error = {""};
    const bool exists = stat(path, &status) == 0;
    const bool is_new = exists && !is_known(&status);
    char *text = is_new ? file_read(path, SAVED_REPORTS_MAX, &error) : NULL;

    lock_nodes();
    if (text != NULL && saved_reports_parse(&records->saved, text, node_record_index, &error) < 0)
        error_prefix(&error, "%s", path);
    if ((!exists || error.text[0] != '\0') && records->saved.reports != NULL)
        records->saved.is_changed = true;
    /* The wrapper meets any failure again, and reports it. */
    if (is_new)
        (void)node_records_read_anew(records, NULL);
    records->awaits_saved = false;
    unlock_nodes();

    if (error.text[0] != '\0')
        slurm_error("sycl: waiting for the nodes to report again: %s", error.text);
    if (exists)
        watcher.known = status;
    free(text);
}

/*
 * Backfill sleeps until something is updated. For validate_node_specs (22.05 to 26.05), a new
 * report is no update unless the node's load or free memory differs too.
 */
static void tell_slurm_of_changes(void)
{
    if (watcher.changes != watcher.records->current.changes)
        last_node_update = time(NULL);
    watcher.changes = watcher.records->current.changes;
}

/* A few nodes at a time, so that the scheduler never waits long. */
static void read_nodes(void)
{
    for (bool has_more = true; has_more;) {
        lock_nodes();
        has_more = node_records_read_some(watcher.records, NULL) == 0 && watcher.records->next != 0;
        tell_slurm_of_changes();
        unlock_nodes();
    }
}

/* Only a node's registration changes the reports, so a controller on standby writes nothing. */
static void write_file(const char *path)
{
    struct node_records *records = watcher.records;
    sycldev_error error;
    struct stat status;
    char *text = NULL;

    /* Another controller has taken over since this one failed to write. */
    if (watcher.has_failed && stat(path, &status) == 0 && !is_known(&status))
        watcher.has_failed = false;
    pthread_mutex_lock(&records->lock);
    if (records->saved.is_changed || watcher.has_failed)
        text = saved_reports_format(&records->saved);
    if (text != NULL)
        records->saved.is_changed = false;
    pthread_mutex_unlock(&records->lock);
    if (text == NULL)
        return;
    const bool has_failed = file_replace(path, span_of(text), &error) < 0;

    if (has_failed && !watcher.has_failed)
        slurm_error("sycl: cannot save the nodes' reports: %s", error.text);
    if (!has_failed)
        (void)stat(path, &watcher.known);
    watcher.has_failed = has_failed;
    free(text);
}

static void *watch(void *unused)
{
    pthread_mutex_t *lock = &watcher.records->lock;

    pthread_mutex_lock(lock);
    while (!watcher.must_stop) {
        const bool must_read = watcher.must_read;
        char path[PATH_MAX];
        struct timespec deadline;

        watcher.must_read = false;
        TEXT_COPY(path, watcher.path);
        pthread_mutex_unlock(lock);
        if (must_read)
            read_file(path);
        read_nodes();
        write_file(path);

        clock_gettime(CLOCK_REALTIME, &deadline);
        deadline.tv_sec += INTERVAL_SECONDS;
        pthread_mutex_lock(lock);
        if (!watcher.must_stop && !watcher.must_read)
            pthread_cond_timedwait(&watcher.wake, lock, &deadline);
    }
    pthread_mutex_unlock(lock);
    return unused;
}

int node_watcher_start(struct node_records *records, sycldev_error *error)
{
    watcher.path[0] = '\0';
    text_append(watcher.path, sizeof(watcher.path), "%s/sycl_node_reports",
                slurm_conf.state_save_location);
    watcher.must_read = true;
    if (watcher.records == NULL) {
        watcher.records = records;
        watcher.must_stop = false;
        const int cause = pthread_create(&watcher.thread, NULL, watch, NULL);

        if (cause != 0) {
            watcher.records = NULL;
            return error_set(error, "cannot start a thread: %s", strerror(cause));
        }
    }
    records->awaits_saved = true;
    pthread_cond_signal(&watcher.wake);
    return 0;
}

void node_watcher_stop(void)
{
    if (watcher.records == NULL)
        return;
    pthread_mutex_lock(&watcher.records->lock);
    watcher.must_stop = true;
    pthread_cond_signal(&watcher.wake);
    pthread_mutex_unlock(&watcher.records->lock);
    pthread_join(watcher.thread, NULL);
    watcher.records = NULL;
}
