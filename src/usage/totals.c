/* SPDX-License-Identifier: BSD-3-Clause */
#include "usage/totals.h"

#include "node/tile_set.h"

/* A client that is missing from one reading may be in the next, so the oldest is forgotten. */
static struct known_client *find_known(struct totals *totals, const struct client *client)
{
    struct known_client *oldest = totals->known;

    for (struct known_client *known = totals->known; known < totals->known + totals->known_count;
         known++) {
        if (known->last.id == client->id && known->last.card == client->card)
            return known;
        if (known->time < oldest->time)
            oldest = known;
    }
    if (totals->known_count < CLIENTS_MAX)
        oldest = &totals->known[totals->known_count++];
    *oldest = (struct known_client){
        .last = {.card = client->card, .id = client->id, .clock = ABSENT},
        .task = SIZE_MAX,
    };
    if (totals->starts_at_first_reading && totals->time == 0 && client->busy != ABSENT)
        oldest->last.busy = client->busy;
    return oldest;
}

/* Returns the nanoseconds that the client has been busy since it was last read. */
static double advance(struct known_client *known, const struct client *client,
                      struct card_totals *card, uint64_t time)
{
    /* Unsigned, so right across a wrap. Linux lets a counter fall back for a while. */
    uint64_t busy = client->busy - known->last.busy;

    if (client->busy == ABSENT || busy > INT64_MAX)
        busy = 0;
    known->last.busy += busy;
    if (client->clock != ABSENT && client->clock > known->last.clock) {
        card->clock_cycles += (double)(client->clock - known->last.clock);
        card->clock_nanoseconds += (double)(time - known->time);
    }
    known->last.clock = client->clock;
    known->time = time;
    if (client->clock == ABSENT)
        return (double)busy;
    known->cycles += (double)busy;
    if (card->clock_cycles == 0)
        return 0;

    const double nanoseconds = known->cycles * card->clock_nanoseconds / card->clock_cycles;

    known->cycles = 0;
    return nanoseconds;
}

static void add_clients(struct totals *totals, size_t card, const struct reading *reading,
                        size_t (*find_task)(const struct totals *totals, pid_t pid))
{
    struct card_totals *card_totals = &totals->card_totals[card];

    card_totals->memory = 0;
    for (const struct client *client = reading->clients;
         client < reading->clients + reading->client_count; client++) {
        if (client->card != card)
            continue;
        struct known_client *known = find_known(totals, client);

        if (known->task == SIZE_MAX || !totals->tasks[known->task].is_alive)
            known->task = find_task != NULL ? find_task(totals, client->pid) : 0;

        struct task_totals *task = &totals->tasks[known->task];

        task->has_card_open = true;
        task->new_busy += advance(known, client, card_totals, reading->time);
        if (client->memory != ABSENT) {
            task->memory += client->memory;
            card_totals->memory += client->memory;
        }
    }
    if (card_totals->memory > totals->card_peak_memory)
        totals->card_peak_memory = card_totals->memory;
}

/* What only the whole card tells goes to the tasks that have it open, or else to all. */
static void divide_among_tasks(struct totals *totals, struct card_totals *card, double busy)
{
    size_t openers = 0, living = 0;

    for (size_t i = 0; i < totals->task_count; i++) {
        if (totals->tasks[i].is_alive)
            living++;
        if (totals->tasks[i].is_alive && totals->tasks[i].has_card_open)
            openers++;
    }
    if (living == 0)
        return;

    const double parts = (double)(openers > 0 ? openers : living);

    for (struct task_totals *task = totals->tasks; task < totals->tasks + totals->task_count;
         task++) {
        if (task->is_alive && (task->has_card_open || openers == 0)) {
            task->microjoules += card->microjoules / parts;
            task->new_busy += busy / parts;
        }
    }
    card->microjoules = 0;
}

/*
 * A tile has several engines, and is busy while any of them is. So the clients get no more than the
 * time that has passed. Some drivers count a kernel only when it ends, so unused time is kept until
 * they next count something.
 */
static void add_busy(struct totals *totals, size_t card, double elapsed)
{
    const double tiles = tile_count(totals->cards[card].held);
    struct card_totals *card_totals = &totals->card_totals[card];
    double sum = 0;

    card_totals->room += tiles * elapsed;
    for (size_t i = 0; i < totals->task_count; i++)
        sum += totals->tasks[i].new_busy;
    if (sum == 0)
        return;

    const double busy = sum < card_totals->room ? sum : card_totals->room;

    for (struct task_totals *task = totals->tasks; task < totals->tasks + totals->task_count;
         task++)
        task->busy += task->new_busy * busy / sum / totals->cards[card].unit_tiles;
    card_totals->busy += busy;
    card_totals->room -= busy;
    if (card_totals->room > tiles * NANOSECONDS / 4)
        card_totals->room = tiles * NANOSECONDS / 4;
}

static void note(struct card_totals *card, enum figure figure, bool is_lacking, bool is_proof,
                 uint64_t elapsed)
{
    if (is_lacking)
        card->missed[figure] += elapsed;
    else if (is_proof)
        card->was_read[figure] = true;
}

void totals_add(struct totals *totals, const struct reading *reading,
                const struct energy_share *shares,
                size_t (*find_task)(const struct totals *totals, pid_t pid))
{
    const uint64_t elapsed = reading->time - (totals->time != 0 ? totals->time : totals->start);

    for (size_t i = 0; i < totals->task_count; i++)
        totals->tasks[i].memory = 0;
    for (size_t card = 0; card < totals->card_count; card++) {
        const struct card_reading *now = &reading->cards[card];
        const struct energy_share share =
            shares != NULL ? shares[card] : (struct energy_share){.microjoules = -1};
        /* A card that is not open reads as idle, whether or not its driver could tell otherwise. */
        const bool is_proof = now->is_open || totals->cards[card].vendor_id == VENDOR_NVIDIA;
        struct card_totals *card_totals = &totals->card_totals[card];
        double busy = 0;

        for (size_t i = 0; i < totals->task_count; i++) {
            totals->tasks[i].new_busy = 0;
            totals->tasks[i].has_card_open = false;
        }
        add_clients(totals, card, reading, find_task);
        if (now->is_open && now->busy_percent != ABSENT)
            busy = (double)elapsed * (double)now->busy_percent / 100 /
                   (share.openers > 1 ? share.openers : 1);
        if (share.microjoules > 0)
            card_totals->microjoules += share.microjoules;
        divide_among_tasks(totals, card_totals, busy);
        add_busy(totals, card, (double)elapsed);
        note(card_totals, FIGURE_BUSY, now->lacks_busy, is_proof, elapsed);
        note(card_totals, FIGURE_MEMORY, now->lacks_memory, is_proof, elapsed);
        note(card_totals, FIGURE_ENERGY, share.microjoules < 0, true, elapsed);
    }
    for (struct task_totals *task = totals->tasks; task < totals->tasks + totals->task_count;
         task++) {
        if (task->is_alive)
            task->last_seen = reading->time;
        if (task->memory > task->peak_memory)
            task->peak_memory = task->memory;
    }
    totals->time = reading->time;
}

bool totals_gap_is_too_long(uint64_t gap, uint64_t elapsed)
{
    return gap > 3 * NANOSECONDS + elapsed / 20;
}

bool totals_know(const struct totals *totals, size_t card, enum figure figure)
{
    const struct card_totals *card_totals = &totals->card_totals[card];

    return card_totals->missed[figure] == 0 ||
           (card_totals->was_read[figure] &&
            !totals_gap_is_too_long(card_totals->missed[figure], totals->time - totals->start));
}

static bool all_know(const struct totals *totals, enum figure figure)
{
    for (size_t card = 0; card < totals->card_count; card++)
        if (!totals_know(totals, card, figure))
            return false;
    return true;
}

static uint64_t rounded(double number)
{
    return number < (double)INT64_MAX ? (uint64_t)(number + 0.5) : ABSENT;
}

struct task_usage totals_task_usage(const struct totals *totals, size_t task)
{
    const struct task_totals *own = &totals->tasks[task];
    struct task_usage usage = TASK_USAGE_ABSENT;

    if (own->last_seen <= totals->start)
        return usage;
    if (all_know(totals, FIGURE_BUSY)) {
        usage.busy_percent = rounded(100 * own->busy / (double)(own->last_seen - totals->start));
        usage.busy_milliseconds = rounded(own->busy / 1e6);
    }
    if (all_know(totals, FIGURE_MEMORY)) {
        usage.peak_memory = own->peak_memory;
        usage.card_peak_memory = totals->card_peak_memory;
    }
    if (all_know(totals, FIGURE_ENERGY))
        usage.joules = rounded(own->microjoules / 1e6);
    return usage;
}
