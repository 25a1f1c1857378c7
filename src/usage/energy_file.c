/* SPDX-License-Identifier: BSD-3-Clause */
#include "usage/energy_file.h"

#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

enum {
    SLOTS = 256,
    WHOLE_FILE = SLOTS, /* the byte whose lock guards the content; byte N stands for slot N */
};

/* Steps of two releases may run side by side, so another layout needs another file name. */
struct content {
    uint64_t time;
    uint64_t microjoules;
    uint64_t tile_microjoules[TILES_MAX];
    struct slot {
        double microjoules;
        uint32_t claim, held;
    } slots[SLOTS];
};

int energy_file_init(struct energy_file *file, const char *directory, const char *pci,
                     sycldev_error *error)
{
    char path[PATH_MAX] = "";

    text_append(path, sizeof(path), "%s/sycl_energy_%s", directory, pci);
    file->slot = -1;
    file->fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    return file->fd >= 0 ? 0 : error_set(error, "%s: %m", path);
}

void energy_file_fini(struct energy_file *file)
{
    if (file->fd >= 0)
        close(file->fd);
    file->fd = -1;
}

/* Returns the type of lock that fcntl leaves, or -1. */
static int lock(const struct energy_file *file, int command, short type, int byte)
{
    struct flock range = {.l_type = type, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};

    return fcntl(file->fd, command, &range) == 0 ? range.l_type : -1;
}

/* Returns whether any step is left. */
static bool drop_ended_steps(struct content *content, const struct energy_file *file)
{
    bool has_steps = false;

    for (int slot = 0; slot < SLOTS; slot++) {
        if (content->slots[slot].claim == CLAIM_NONE)
            continue;
        if (slot == file->slot || lock(file, F_OFD_GETLK, F_WRLCK, slot) != F_UNLCK)
            has_steps = true;
        else
            content->slots[slot] = (struct slot){0};
    }
    return has_steps;
}

/*
 * Returns how far a counter has come. One that has fallen a little was read before the last, by a
 * step that was then held up. One that has fallen far has wrapped or begun again.
 */
static double advance(uint64_t *last, uint64_t now)
{
    const uint64_t before = *last;

    if (now == ABSENT || (before != ABSENT && now < before && now >= before / 2))
        return 0;
    *last = now;
    return before != ABSENT && now > before ? (double)(now - before) : 0;
}

static void credit_tile(struct content *content, unsigned tile, double microjoules)
{
    uint32_t strongest = CLAIM_JOB;
    unsigned count = 0;

    for (const struct slot *slot = content->slots; slot < content->slots + SLOTS; slot++) {
        if ((slot->held & BIT(tile)) == 0 || slot->claim < strongest)
            continue;
        count = slot->claim == strongest ? count + 1 : 1;
        strongest = slot->claim;
    }
    for (struct slot *slot = content->slots; slot < content->slots + SLOTS; slot++)
        if ((slot->held & BIT(tile)) != 0 && slot->claim == strongest)
            slot->microjoules += microjoules / count;
}

/* Each tile has what its own counter says, if it has one, and an equal part of the rest. */
static void credit(struct content *content, unsigned tiles, const struct energy_reading *energy,
                   uint64_t time)
{
    double rest = advance(&content->microjoules, energy->microjoules);
    double own[TILES_MAX];

    if (time > content->time) {
        if (energy->microwatts != ABSENT)
            rest = (double)energy->microwatts * (double)(time - content->time) / NANOSECONDS;
        content->time = time;
    }
    for (unsigned tile = 0; tile < tiles; tile++) {
        own[tile] = advance(&content->tile_microjoules[tile], energy->tile_microjoules[tile]);
        rest -= own[tile];
    }
    for (unsigned tile = 0; tile < tiles; tile++)
        credit_tile(content, tile, own[tile] + rest / tiles);
}

static void begin_anew(struct content *content, uint64_t time)
{
    content->time = time;
    content->microjoules = ABSENT;
    for (size_t tile = 0; tile < TILES_MAX; tile++)
        content->tile_microjoules[tile] = ABSENT;
}

static int take_slot(const struct energy_file *file, const struct content *content)
{
    for (int slot = 0; slot < SLOTS; slot++)
        if (content->slots[slot].claim == CLAIM_NONE && lock(file, F_OFD_SETLK, F_WRLCK, slot) >= 0)
            return slot;
    return -1;
}

static int settle(struct energy_file *file, const struct usage_card *card,
                  const struct energy_reading *energy, uint64_t time, enum energy_claim claim,
                  struct energy_share *share)
{
    struct content content = {0};

    if (pread(file->fd, &content, sizeof(content), 0) < 0)
        return -1;
    if (!drop_ended_steps(&content, file))
        begin_anew(&content, time);
    if (file->slot >= 0)
        content.slots[file->slot].claim = claim;
    credit(&content, card->tiles, energy, time);
    if (file->slot < 0)
        file->slot = take_slot(file, &content);
    if (file->slot < 0) {
        errno = EUSERS;
        return -1;
    }

    struct slot *own = &content.slots[file->slot];
    /* The counters are not read at one instant, so a slot can be in debt until the next reading. */
    const double microjoules = own->microjoules > 0 ? own->microjoules : 0;

    *own = (struct slot){own->microjoules - microjoules, claim, card->held};
    if (pwrite(file->fd, &content, sizeof(content), 0) != (ssize_t)sizeof(content))
        return -1;
    if (energy->microjoules != ABSENT || energy->microwatts != ABSENT || microjoules > 0)
        share->microjoules = microjoules;
    for (size_t slot = 0; slot < SLOTS; slot++)
        if (content.slots[slot].claim == CLAIM_OPEN)
            share->openers++;
    return 0;
}

int energy_file_settle(struct energy_file *file, const struct usage_card *card,
                       const struct energy_reading *energy, uint64_t time, enum energy_claim claim,
                       struct energy_share *share, sycldev_error *error)
{
    int result = -1;

    *share = (struct energy_share){.microjoules = -1};
    if (lock(file, F_OFD_SETLKW, F_WRLCK, WHOLE_FILE) >= 0)
        result = settle(file, card, energy, time, claim, share);
    if (result < 0)
        error_write(error, "cannot divide the energy of %s in slurmd's spool: %m", card->pci);
    (void)lock(file, F_OFD_SETLK, F_UNLCK, WHOLE_FILE);
    return result;
}
