/* SPDX-License-Identifier: BSD-3-Clause */
#include "usage/frequency_claims.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "usage/frequency_files.h"
#include "util/file.h"

#define NAME_PREFIX "sycl_clocks_"
#define BOOT_ID_FILE "/proc/sys/kernel/random/boot_id"

enum {
    RECORD_MAX = 128,
    RANK_BYTES = MHZ_MAX + 1, /* a claim locks the byte at rank * RANK_BYTES + MHz */
};

static void find_path(const struct frequency_tile *tile, char path[PATH_MAX])
{
    path[0] = '\0';
    text_append(path, PATH_MAX, "%s/" NAME_PREFIX "%s_%u", tile->spool, tile->pci, tile->number);
}

bool frequency_tile_from_name(struct frequency_tile *tile, const char *name)
{
    struct span rest = span_of(name), pci;
    uint64_t number = 0;

    if (strncmp(name, NAME_PREFIX, strlen(NAME_PREFIX)) != 0)
        return false;
    rest = span_skip(rest, strlen(NAME_PREFIX));
    if (!span_next(&rest, '_', &pci) || !pci_normalize(pci, tile->pci) ||
        !span_number(rest, TILES_MAX - 1, &number))
        return false;
    tile->number = (unsigned)number;
    return true;
}

/* Returns the tile's file, or -1. Its flock, which claims do not touch, lets one process act. */
static int open_alone(const char *path, int flags)
{
    for (;;) {
        const int file = open(path, flags | O_CLOEXEC | O_NOFOLLOW, S_IRUSR | S_IWUSR);
        struct stat status = {0};

        if (file < 0)
            return -1;
        const int cause = flock(file, LOCK_EX) < 0 || fstat(file, &status) < 0 ? errno : 0;

        if (cause == 0 && status.st_nlink > 0)
            return file;
        close(file);
        errno = cause;
        if (cause != 0 && cause != EINTR)
            return -1;
    }
}

/* Returns the MHz that another process claims at that rank, or 0. */
static unsigned find_claim(int file, unsigned rank)
{
    struct flock lock = {
        .l_type = F_WRLCK, .l_start = (off_t)rank * RANK_BYTES, .l_len = RANK_BYTES};

    if (fcntl(file, F_GETLK, &lock) < 0 || lock.l_type == F_UNLCK)
        return 0;
    return (unsigned)(lock.l_start % RANK_BYTES);
}

static unsigned find_highest_claim(int file, unsigned least_rank)
{
    unsigned mhz = 0;

    for (unsigned rank = RANK_COUNT; mhz == 0 && rank > least_rank; rank--)
        mhz = find_claim(file, rank - 1);
    return mhz;
}

/* A record is "MIN MAX BOOST BOOT_ID". A boot resets the clocks, so an older one is void. */
static bool read_record(int file, struct frequency_limits *old)
{
    unsigned *const fields[] = {&old->min, &old->max, &old->boost};
    char text[RECORD_MAX] = "";

    if (pread(file, text, sizeof(text) - 1, 0) <= 0)
        return false;
    struct span rest = span_of(text), field;

    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        uint64_t mhz = 0;

        if (!span_next(&rest, ' ', &field) || !span_number(field, MHZ_MAX, &mhz))
            return false;
        *fields[i] = (unsigned)mhz;
    }
    char *boot = file_read(BOOT_ID_FILE, RECORD_MAX, NULL);
    const bool is_of_this_boot = boot == NULL || span_equals_nocase(rest, boot);

    free(boot);
    return is_of_this_boot;
}

static int write_record(int file, const struct frequency_files *files, sycldev_error *error)
{
    struct frequency_limits old;
    char text[RECORD_MAX] = "";

    if (frequency_files_read(files, &old, error) < 0)
        return -1;
    char *boot = file_read(BOOT_ID_FILE, RECORD_MAX, NULL);

    text_append(text, sizeof(text), "%u %u %u %s", old.min, old.max, old.boost,
                text_or_empty(boot));
    free(boot);
    errno = ENOSPC;
    if (ftruncate(file, 0) < 0 || pwrite(file, text, strlen(text), 0) != (ssize_t)strlen(text))
        return error_set(error, "cannot save its clock in slurmd's spool: %s", strerror(errno));
    return 0;
}

static struct frequency_limits fixed_at(unsigned mhz)
{
    return (struct frequency_limits){mhz, mhz, mhz};
}

static int claim_alone(struct frequency_claim *claim, const struct frequency_files *files,
                       unsigned mhz, enum frequency_rank rank, sycldev_error *error)
{
    const struct flock lock = {
        .l_type = F_RDLCK, .l_start = (off_t)rank * RANK_BYTES + mhz, .l_len = 1};
    const unsigned rival = find_claim(claim->file, rank);
    const unsigned higher = find_highest_claim(claim->file, rank + 1);
    struct frequency_limits old;

    if (rank == RANK_STEP && rival != 0 && rival != mhz)
        return error_set(error, "another step of this job keeps it at %u MHz", rival);
    if (!read_record(claim->file, &old) && write_record(claim->file, files, error) < 0)
        return -1;
    if (fcntl(claim->file, F_SETLK, &lock) < 0)
        return error_set(error, "cannot lock a file in slurmd's spool: %s", strerror(errno));
    return frequency_files_write(files, fixed_at(higher != 0 ? higher : mhz), error);
}

int frequency_claim_make(struct frequency_claim *claim, struct frequency frequency,
                         enum frequency_rank rank, sycldev_error *error)
{
    struct frequency_files files;
    char path[PATH_MAX];

    claim->file = -1;
    if (frequency_files_find(&files, claim->tile.pci, claim->tile.number, error) < 0)
        return -1;
    const unsigned wanted = frequency_in_range(frequency, files.lowest, files.highest);
    const unsigned mhz =
        wanted < files.lowest ? files.lowest : (unsigned)minimum(wanted, files.highest);

    if (mhz != wanted && rank != RANK_DEFAULT)
        return error_set(error, "it runs at %u to %u MHz, not at %u", files.lowest, files.highest,
                         wanted);
    find_path(&claim->tile, path);
    claim->file = open_alone(path, O_RDWR | O_CREAT);
    if (claim->file < 0)
        return error_set(error, "%s: %s", path, strerror(errno));
    const int result = claim_alone(claim, &files, mhz, rank, error);

    flock(claim->file, LOCK_UN);
    return result;
}

int frequency_claim_release(struct frequency_claim *claim, sycldev_error *error)
{
    if (claim->file < 0)
        return 0;
    close(claim->file);
    claim->file = -1;
    return frequency_tile_settle(&claim->tile, error);
}

/* The file stays until the old limits are back, so that a failure is tried again. */
static int settle_alone(const struct frequency_tile *tile, int file, const char *path,
                        sycldev_error *error)
{
    const unsigned mhz = find_highest_claim(file, RANK_DEFAULT);
    struct frequency_limits limits = fixed_at(mhz);
    struct frequency_files files;

    if ((mhz != 0 || read_record(file, &limits)) &&
        (frequency_files_find(&files, tile->pci, tile->number, error) < 0 ||
         frequency_files_write(&files, limits, error) < 0))
        return -1;
    if (mhz == 0)
        unlink(path);
    return 0;
}

int frequency_tile_settle(const struct frequency_tile *tile, sycldev_error *error)
{
    char path[PATH_MAX];
    int result = 0;

    find_path(tile, path);
    /* Not for writing, since slurmd settles a tile whenever a writer closes its file. */
    const int file = open_alone(path, O_RDONLY);

    if (file >= 0) {
        result = settle_alone(tile, file, path, error);
        flock(file, LOCK_UN); /* a child that was forked meanwhile would keep it */
        close(file);
    } else if (errno != ENOENT) {
        result = error_set(error, "%s: %s", path, strerror(errno));
    }
    if (result < 0)
        error_prefix(error, "cannot restore the clock of tile %u of the card at %s", tile->number,
                     tile->pci);
    return result;
}
