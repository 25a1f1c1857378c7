/* SPDX-License-Identifier: BSD-3-Clause */
#include "usage/sampler.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#define MILLISECONDS(count) ((count) * (NANOSECONDS / 1000))

enum {
    ANCESTORS_MAX = 64
};

struct published_task {
    pid_t pid;
    struct task_usage usage;
};

struct sampler {
    /* Set before the thread starts. */
    struct usage_card *cards;
    size_t card_count;
    bool is_job;
    char *spool_directory, *library_path;
    uint64_t start;

    pthread_mutex_t host_lock;
    void (*find_processes)(struct pids *pids); /* NULL once stopped */

    pthread_mutex_t lock; /* for the rest; it is never held across a read */
    pthread_cond_t wake;
    bool is_stopped;
    unsigned owners;
    uint64_t due; /* when the next reading is to begin */
    struct published_task *tasks;
    size_t task_count;
    sycldev_error problem;
    bool problem_is_taken;
};

/* What only the thread touches. */
struct work {
    struct reader *reader;
    struct energy_file files[CARDS_MAX];
    struct energy_share shares[CARDS_MAX];
    struct totals totals;
    sycldev_error problem;
};

/*
 * What a process does after the last reading is lost, so a pause is a fiftieth of the step's age.
 * It is longer where that would take over 0.4% of a core, as with very many open files. Intel's
 * drivers lose energy that is not read within about four minutes.
 */
uint64_t sampler_pause(uint64_t age, uint64_t cpu_time, size_t nvidia_cards)
{
    /* NVML takes over 4 ms of CPU time for each card, and keeps its samples only for a while. */
    const uint64_t longest =
        MILLISECONDS(nvidia_cards > 0 ? 1250 * minimum(nvidia_cards, 8) : 1000);
    const uint64_t allowance = MILLISECONDS(55);
    const uint64_t earned_at = cpu_time > allowance ? 250 * (cpu_time - allowance) : 0;
    uint64_t pause = minimum(age / 50, longest);

    if (pause < MILLISECONDS(100))
        pause = MILLISECONDS(100);
    if (earned_at > age + pause)
        pause = minimum(earned_at - age, MILLISECONDS(30000));
    return pause;
}

static void sampler_free(struct sampler *sampler)
{
    pthread_mutex_destroy(&sampler->host_lock);
    pthread_mutex_destroy(&sampler->lock);
    pthread_cond_destroy(&sampler->wake);
    free(sampler->cards);
    free(sampler->spool_directory);
    free(sampler->library_path);
    free(sampler->tasks);
    free(sampler);
}

static void let_go(struct sampler *sampler)
{
    pthread_mutex_lock(&sampler->lock);
    sampler->is_stopped = true;
    pthread_cond_signal(&sampler->wake);
    const bool is_last = --sampler->owners == 0;

    pthread_mutex_unlock(&sampler->lock);
    if (is_last)
        sampler_free(sampler);
}

static void work_free(struct work *work)
{
    if (work == NULL)
        return;
    for (size_t card = 0; card < work->totals.card_count; card++)
        energy_file_fini(&work->files[card]);
    reader_free(work->reader);
    free(work->totals.card_totals);
    free(work->totals.tasks);
    free(work);
}

static sycldev_error *first_problem(struct work *work)
{
    return work->problem.text[0] == '\0' ? &work->problem : NULL;
}

static struct work *work_new(const struct sampler *sampler)
{
    struct work *work = calloc(1, sizeof(*work));

    if (work == NULL)
        return NULL;
    work->totals.start = sampler->start;
    work->totals.cards = sampler->cards;
    work->totals.card_count = sampler->card_count;
    for (size_t card = 0; card < sampler->card_count; card++)
        (void)energy_file_init(&work->files[card], sampler->spool_directory,
                               sampler->cards[card].pci, first_problem(work));
    work->totals.card_totals = calloc(sampler->card_count + 1, sizeof(struct card_totals));
    work->reader = reader_new(sampler->cards, sampler->card_count, sampler->library_path, -1);
    if (work->totals.card_totals != NULL && work->reader != NULL)
        return work;
    work_free(work);
    return NULL;
}

/* Returns false once the sampler has stopped. */
static bool wait_until_due(struct sampler *sampler)
{
    pthread_mutex_lock(&sampler->lock);
    const struct timespec due = {(time_t)(sampler->due / NANOSECONDS),
                                 (long)(sampler->due % NANOSECONDS)};

    while (!sampler->is_stopped &&
           pthread_cond_timedwait(&sampler->wake, &sampler->lock, &due) == 0)
        continue;
    const bool goes_on = !sampler->is_stopped;

    pthread_mutex_unlock(&sampler->lock);
    return goes_on;
}

static void learn_tasks(struct sampler *sampler, struct totals *totals)
{
    pthread_mutex_lock(&sampler->lock);
    struct task_totals *tasks =
        sampler->task_count > totals->task_count
            ? reallocarray(totals->tasks, sampler->task_count, sizeof(*tasks))
            : NULL;

    if (tasks != NULL) {
        for (size_t i = totals->task_count; i < sampler->task_count; i++)
            tasks[i] = (struct task_totals){.pid = sampler->tasks[i].pid};
        totals->tasks = tasks;
        totals->task_count = sampler->task_count;
    }
    pthread_mutex_unlock(&sampler->lock);
}

static void find_processes(struct sampler *sampler, struct pids *pids)
{
    pthread_mutex_lock(&sampler->host_lock);
    if (sampler->find_processes != NULL)
        sampler->find_processes(pids);
    pthread_mutex_unlock(&sampler->host_lock);
}

/* A process that has left its task's family goes to the first task that lives. */
static size_t find_task(const struct totals *totals, pid_t pid)
{
    for (size_t depth = 0; depth < ANCESTORS_MAX && pid > 1; depth++) {
        for (size_t task = 0; task < totals->task_count; task++)
            if (totals->tasks[task].pid == pid && totals->tasks[task].is_alive)
                return task;
        pid = process_parent(pid);
    }
    for (size_t task = 0; task < totals->task_count; task++)
        if (totals->tasks[task].is_alive)
            return task;
    return 0;
}

static void take_reading(struct sampler *sampler, struct work *work)
{
    struct totals *totals = &work->totals;
    struct pids pids = {0};

    find_processes(sampler, &pids);
    const struct reading *reading = reader_read(work->reader, &pids, &work->problem);

    for (size_t task = 0; task < totals->task_count; task++)
        totals->tasks[task].is_alive = pids_have(pids, totals->tasks[task].pid);
    free(pids.pids);
    for (size_t card = 0; card < sampler->card_count; card++) {
        enum energy_claim claim = sampler->is_job ? CLAIM_JOB : CLAIM_STEP;

        if (reading->cards[card].is_open)
            claim = CLAIM_OPEN;
        (void)energy_file_settle(&work->files[card], &sampler->cards[card],
                                 &reading->cards[card].energy, reading->time, claim,
                                 &work->shares[card], first_problem(work));
    }
    totals_add(totals, reading, work->shares, find_task);
}

static void publish(struct sampler *sampler, const struct work *work)
{
    const uint64_t now = nanoseconds_of(CLOCK_MONOTONIC);
    size_t nvidia_cards = 0;

    for (size_t card = 0; card < sampler->card_count; card++)
        if (sampler->cards[card].vendor_id == VENDOR_NVIDIA)
            nvidia_cards++;
    pthread_mutex_lock(&sampler->lock);
    for (size_t task = 0; task < work->totals.task_count; task++)
        sampler->tasks[task].usage = totals_task_usage(&work->totals, task);
    sampler->problem = work->problem;
    sampler->due = now + sampler_pause(now - sampler->start,
                                       nanoseconds_of(CLOCK_THREAD_CPUTIME_ID), nvidia_cards);
    pthread_mutex_unlock(&sampler->lock);
}

static void *run(void *argument)
{
    struct sampler *sampler = argument;
    struct work *work = NULL;

    pthread_setname_np(pthread_self(), "sycl-sampler");
    while (wait_until_due(sampler)) {
        if (work == NULL)
            work = work_new(sampler);
        if (work == NULL)
            break;
        learn_tasks(sampler, &work->totals);
        if (work->totals.task_count > 0)
            take_reading(sampler, work);
        publish(sampler, work);
    }
    work_free(work);
    let_go(sampler);
    return NULL;
}

/* Returns an errno value. The thread takes none of the daemon's signals. */
static int start_thread(struct sampler *sampler)
{
    sigset_t all, former;
    pthread_t thread;

    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &former);
    const int failure = pthread_create(&thread, NULL, run, sampler);

    pthread_sigmask(SIG_SETMASK, &former, NULL);
    if (failure == 0)
        pthread_detach(thread);
    return failure;
}

struct sampler *sampler_start(const struct sampler_setup *setup, sycldev_error *error)
{
    const char *library_path = getenv("LD_LIBRARY_PATH");
    const uint64_t now = nanoseconds_of(CLOCK_MONOTONIC);
    struct sampler *sampler = malloc(sizeof(*sampler));
    pthread_condattr_t attributes;
    int failure = ENOMEM;

    if (sampler == NULL) {
        (void)error_no_memory(error);
        return NULL;
    }
    *sampler = (struct sampler){
        .cards = calloc(setup->card_count + 1, sizeof(*setup->cards)),
        .card_count = setup->card_count,
        .is_job = setup->is_job,
        .spool_directory = strdup(setup->spool_directory),
        .library_path = library_path != NULL ? strdup(library_path) : NULL,
        .start = now,
        .host_lock = PTHREAD_MUTEX_INITIALIZER,
        .find_processes = setup->find_processes,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .owners = 2,
        .due = now + MILLISECONDS(50), /* once the launch is over */
    };
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&sampler->wake, &attributes);
    pthread_condattr_destroy(&attributes);
    if (sampler->cards != NULL && sampler->spool_directory != NULL) {
        memcpy(sampler->cards, setup->cards, setup->card_count * sizeof(*setup->cards));
        failure = start_thread(sampler);
    }
    if (failure == 0)
        return sampler;
    sampler_free(sampler);
    errno = failure;
    error_write(error, "cannot start a thread: %m");
    return NULL;
}

void sampler_stop(struct sampler *sampler)
{
    if (sampler == NULL)
        return;
    pthread_mutex_lock(&sampler->host_lock);
    sampler->find_processes = NULL;
    pthread_mutex_unlock(&sampler->host_lock);
    let_go(sampler);
}

static bool is_stuck(const struct sampler *sampler)
{
    const uint64_t now = nanoseconds_of(CLOCK_MONOTONIC);

    return now > sampler->due && totals_gap_is_too_long(now - sampler->due, now - sampler->start);
}

struct task_usage sampler_task_usage(struct sampler *sampler, pid_t task)
{
    struct task_usage usage = TASK_USAGE_ABSENT;
    size_t index = 0;

    pthread_mutex_lock(&sampler->lock);
    while (index < sampler->task_count && sampler->tasks[index].pid != task)
        index++;
    if (index == sampler->task_count) {
        struct published_task *tasks = reallocarray(sampler->tasks, index + 1, sizeof(*tasks));

        if (tasks != NULL) {
            tasks[sampler->task_count++] = (struct published_task){task, usage};
            sampler->tasks = tasks;
        }
    } else if (!is_stuck(sampler)) {
        usage = sampler->tasks[index].usage;
    }
    pthread_mutex_unlock(&sampler->lock);
    return usage;
}

bool sampler_take_problem(struct sampler *sampler, sycldev_error *problem)
{
    pthread_mutex_lock(&sampler->lock);
    *problem = sampler->problem;
    if (problem->text[0] == '\0' && is_stuck(sampler))
        error_write(problem, "a driver does not answer");

    const bool is_new = problem->text[0] != '\0' && !sampler->problem_is_taken;

    if (is_new)
        sampler->problem_is_taken = true;
    pthread_mutex_unlock(&sampler->lock);
    return is_new;
}
