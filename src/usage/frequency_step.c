/* SPDX-License-Identifier: BSD-3-Clause */
#include "usage/frequency_step.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "usage/frequency_files.h"
#include "util/thread.h"

enum {
    SERVER_END,
    TASK_END,
};

struct frequency_step {
    void (*log_error)(const char *message);
    bool is_listening;
    int sockets[2];
    pthread_t thread;
    size_t count;
    struct frequency_claim claims[];
};

static void release_claims(struct frequency_step *step)
{
    sycldev_error error;

    for (size_t i = 0; i < step->count; i++)
        if (frequency_claim_release(&step->claims[i], &error) < 0)
            step->log_error(error.text);
}

static int describe_tile(const struct frequency_tile *tile, struct frequency_reply *reply)
{
    struct frequency_files files;
    struct frequency_limits now;

    if (frequency_files_find(&files, tile->pci, tile->number, &reply->failure) < 0 ||
        frequency_files_read(&files, &now, &reply->failure) < 0)
        return -1;
    text_append(reply->clocks, sizeof(reply->clocks), "tile %u of the card at %s runs at %u",
                tile->number, tile->pci, now.min);
    if (now.max != now.min)
        text_append(reply->clocks, sizeof(reply->clocks), " to %u", now.max);
    text_append(reply->clocks, sizeof(reply->clocks), " MHz\n");
    return 0;
}

static void set_clocks(struct frequency_step *step, struct frequency_request request,
                       struct frequency_reply *reply)
{
    for (size_t i = 0; i < step->count; i++) {
        struct frequency_claim *claim = &step->claims[i];

        if ((request.frequency.kind != FREQUENCY_UNSET &&
             frequency_claim_make(claim, request.frequency, request.rank, &reply->failure) < 0) ||
            describe_tile(&claim->tile, reply) < 0) {
            error_prefix(&reply->failure, "tile %u of the card at %s", claim->tile.number,
                         claim->tile.pci);
            release_claims(step);
            return;
        }
    }
}

static void *serve(void *argument)
{
    struct frequency_step *step = argument;
    const int socket = step->sockets[SERVER_END];
    struct frequency_request request;
    struct frequency_reply reply = {0};
    bool has_reply = false;

    while (TEMP_FAILURE_RETRY(recv(socket, &request, sizeof(request), 0)) == sizeof(request)) {
        if (!has_reply)
            set_clocks(step, request, &reply);
        has_reply = true;
        (void)TEMP_FAILURE_RETRY(send(socket, &reply, sizeof(reply), MSG_NOSIGNAL));
    }
    return NULL;
}

void frequency_step_listen(struct frequency_step *step, sycldev_error *error)
{
    if (step == NULL)
        return;
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, step->sockets) < 0) {
        error_write(error, "cannot open a socket: %s", strerror(errno));
        return;
    }
    const int cause = thread_start(&step->thread, serve, step);

    step->is_listening = cause == 0;
    if (cause != 0) {
        error_write(error, "cannot start a thread: %s", strerror(cause));
        close(step->sockets[SERVER_END]);
        close(step->sockets[TASK_END]);
    }
}

static void add_tile(struct frequency_step *step, const char *spool, const struct card *card,
                     unsigned number)
{
    struct frequency_claim *claim = &step->claims[step->count++];
    sycldev_error error;

    *claim = (struct frequency_claim){.tile = {.spool = spool, .number = number}, .file = -1};
    TEXT_COPY(claim->tile.pci, card->pci);
    if (frequency_tile_settle(&claim->tile, &error) < 0)
        step->log_error(error.text);
}

struct frequency_step *frequency_step_new(const struct sycldev_inventory *inventory,
                                          const struct tile_set *tiles, const char *spool,
                                          void (*log_error)(const char *message),
                                          sycldev_error *error)
{
    size_t count = 0;

    for (size_t card = 0; card < inventory->card_count; card++)
        count += tile_count(tiles->tiles[card]);
    struct frequency_step *step = calloc(1, sizeof(*step) + count * sizeof(step->claims[0]));

    if (step == NULL) {
        error_no_memory(error);
        return NULL;
    }
    step->log_error = log_error;
    for (size_t card = 0; card < inventory->card_count; card++)
        for (unsigned tile = 0; tile < TILES_MAX; tile++)
            if ((tiles->tiles[card] & BIT(tile)) != 0)
                add_tile(step, spool, &inventory->cards[card], tile);
    return step;
}

void frequency_step_ask(const struct frequency_step *step, struct frequency_request request,
                        struct frequency_reply *reply)
{
    const int socket = step->sockets[TASK_END];

    if (!step->is_listening) {
        error_write(&reply->failure, "the step's environment must have SLURM_GPU_FREQ too");
        return;
    }
    close(step->sockets[SERVER_END]); /* or the task would wait for a dead slurmstepd */
    if (TEMP_FAILURE_RETRY(send(socket, &request, sizeof(request), MSG_NOSIGNAL)) < 0 ||
        TEMP_FAILURE_RETRY(recv(socket, reply, sizeof(*reply), 0)) != sizeof(*reply))
        error_write(&reply->failure, "slurmstepd does not answer");
}

void frequency_step_free(struct frequency_step *step)
{
    if (step == NULL)
        return;
    if (step->is_listening) {
        shutdown(step->sockets[SERVER_END], SHUT_RDWR);
        pthread_join(step->thread, NULL);
        close(step->sockets[SERVER_END]);
        close(step->sockets[TASK_END]);
    }
    release_claims(step);
    free(step);
}
