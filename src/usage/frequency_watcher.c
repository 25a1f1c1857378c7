/* SPDX-License-Identifier: BSD-3-Clause */
#include "usage/frequency_watcher.h"

#include <dirent.h>
#include <limits.h>
#include <pthread.h>
#include <stdalign.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "usage/frequency_claims.h"
#include "util/thread.h"

static struct {
    pid_t owner; /* in 22.05, slurmd loads its GRES before it forks into the background */
    pthread_t thread;
    int events, watch;
    char spool[PATH_MAX];
    void (*log_error)(const char *message);
} watcher;

static void settle(const char *name)
{
    struct frequency_tile tile = {.spool = watcher.spool};
    sycldev_error error;

    if (frequency_tile_from_name(&tile, name) && frequency_tile_settle(&tile, &error) < 0)
        watcher.log_error(error.text);
}

static void settle_all(void)
{
    DIR *directory = opendir(watcher.spool);

    if (directory == NULL)
        return;
    for (const struct dirent *entry; (entry = readdir(directory)) != NULL;)
        settle(entry->d_name);
    closedir(directory);
}

static void *watch(void *unused)
{
    alignas(struct inotify_event) char buffer[sizeof(struct inotify_event) + NAME_MAX + 1];

    for (ssize_t size; (size = read(watcher.events, buffer, sizeof(buffer))) > 0;) {
        for (size_t at = 0; at < (size_t)size;) {
            const struct inotify_event *event = (const struct inotify_event *)(buffer + at);

            if ((event->mask & IN_IGNORED) != 0)
                return unused;
            if (event->len > 0)
                settle(event->name);
            else
                settle_all();
            at += sizeof(*event) + event->len;
        }
    }
    return unused;
}

void frequency_watcher_start(const char *spool, void (*log_error)(const char *message))
{
    if (watcher.owner == getpid())
        return;
    frequency_watcher_stop();
    TEXT_COPY(watcher.spool, spool);
    watcher.log_error = log_error;
    watcher.events = inotify_init1(IN_CLOEXEC);
    watcher.watch = inotify_add_watch(watcher.events, spool, IN_CLOSE_WRITE);
    settle_all();
    if (watcher.watch >= 0 && thread_start(&watcher.thread, watch, NULL) == 0)
        watcher.owner = getpid();
    else if (watcher.events >= 0)
        close(watcher.events);
}

void frequency_watcher_stop(void)
{
    if (watcher.owner == getpid()) {
        inotify_rm_watch(watcher.events, watcher.watch);
        pthread_join(watcher.thread, NULL);
    }
    if (watcher.owner != 0)
        close(watcher.events);
    watcher.owner = 0;
}
