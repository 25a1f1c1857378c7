/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A worker holds a read lock on one byte for each of its tiles, in an empty file that only its user
 * can open. The kernel drops the lock, so no crash leaves a slot taken. The byte stands for the job
 * and the hardware, not for a number in a share, so steps that share cards meet and jobs do not.
 *
 * The file is in /dev/shm, which is on the node, is the same for all steps of a job even under
 * job_container, and does not depend on a variable such as TMPDIR.
 */
#include "cli/slots.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "binding/task_allocation.h"
#include "util/file.h"

#define DIRECTORY "/dev/shm"
#define NAME_START "sycl-slots."

enum {
    FILES_MAX = 512,
    CARD_KEY_BITS = 26,
    POLL_MICROSECONDS = 100 * 1000,
};

struct lock_files {
    size_t count;
    int fds[FILES_MAX]; /* in rising order */
};

static int fail(sycldev_error *error)
{
    return error_set(error, "cannot keep the slots in " DIRECTORY ": %s", strerror(errno));
}

static void close_files(struct lock_files *files)
{
    while (files->count > 0)
        close(files->fds[--files->count]);
}

/* The directory is sticky, so no other user can replace a file that has passed this test. */
static bool is_own_file(DIR *directory, const char *name)
{
    struct stat status;

    return strncmp(name, NAME_START, strlen(NAME_START)) == 0 &&
           fstatat(dirfd(directory), name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
           S_ISREG(status.st_mode) && status.st_uid == geteuid() && status.st_nlink == 1 &&
           (status.st_mode & (S_IRWXG | S_IRWXO)) == 0;
}

static int open_own_files(struct lock_files *files)
{
    DIR *directory = opendir(DIRECTORY);
    int result = 0;

    if (directory == NULL)
        return -1;
    for (const struct dirent *entry; result == 0 && (entry = readdir(directory)) != NULL;) {
        if (!is_own_file(directory, entry->d_name))
            continue;
        errno = EMFILE;
        const int fd = files->count < FILES_MAX
                           ? openat(dirfd(directory), entry->d_name, O_RDWR | O_CLOEXEC)
                           : -1;

        if (fd >= 0)
            files->fds[files->count++] = fd;
        else
            result = -1;
    }
    closedir(directory);
    return result;
}

/*
 * Another user could take a fixed name first, so the name is random. The first workers may then
 * each make a file. All lock every file that they find in a second look, and so the oldest.
 */
static int open_files(struct lock_files *files)
{
    char path[] = DIRECTORY "/" NAME_START "XXXXXX";

    if (open_own_files(files) < 0)
        return -1;
    if (files->count == 0) {
        const mode_t mask = umask(S_IRWXG | S_IRWXO);
        const int fd = mkstemp(path);

        umask(mask);
        if (fd < 0)
            return -1;
        close(fd);
    }
    close_files(files);
    if (open_own_files(files) < 0)
        return -1;
    errno = ENOENT;
    return files->count > 0 ? 0 : -1;
}

static off_t byte_of(const struct slots *slots, size_t card, unsigned tile)
{
    const uint64_t owner = slots->job ^ (slots->depth * UINT32_C(0x9e3779b9));
    const uint64_t key = card_key(slots->inventory, card) % BIT(CARD_KEY_BITS);

    return (off_t)((owner << CARD_KEY_BITS | key) * TILES_MAX + tile);
}

/* A write lock only tests that a piece is free, so a read lock waits for no more than a moment. */
static int lock_piece(const struct lock_files *files, const struct slots *slots, size_t slot,
                      short type)
{
    for (size_t card = 0; card < slots->inventory->card_count; card++) {
        for (unsigned tile = 0; tile < TILES_MAX; tile++) {
            if (!(slots->pieces[slot].tiles[card] & BIT(tile)))
                continue;
            struct flock lock = {.l_type = type, .l_start = byte_of(slots, card, tile), .l_len = 1};

            for (size_t file = 0; file < files->count; file++) {
                if (fcntl(files->fds[file], type == F_RDLCK ? F_OFD_SETLKW : F_OFD_SETLK, &lock) <
                    0)
                    return -1;
            }
        }
    }
    return 0;
}

static void __attribute__((noreturn)) keep_locks(const struct lock_files *files, pid_t worker)
{
    sigset_t wake;

    /* Whoever reads a pipe that the worker has closed must see its end. */
    for (size_t file = 0; file < files->count; file++)
        dup2(files->fds[file], (int)file);
    file_close_above((int)files->count - 1);
    sigemptyset(&wake);
    sigaddset(&wake, SIGHUP);
    prctl(PR_SET_PDEATHSIG, SIGHUP);
    /* The signal also comes when only the worker's first thread ends. */
    while (getppid() == worker)
        sigwaitinfo(&wake, NULL);
    _exit(0);
}

/*
 * The command could close the files, or leave them open in a daemon. So a child keeps them, and
 * ends with its parent. It has no exit signal, which hides it from the command's wait().
 */
static int hold(const struct lock_files *files, const struct slots *slots, size_t slot)
{
    const pid_t worker = getpid();
    sigset_t all, before;

    if (lock_piece(files, slots, slot, F_RDLCK) < 0)
        return -1;
    /* A worker may survive a signal to its process group, and then keeps its slot. */
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);
    const long child = syscall(SYS_clone, 0L, NULL, NULL, NULL, 0L);

    if (child == 0)
        keep_locks(files, worker);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return child < 0 ? -1 : 0;
}

static int wait_for_free(const struct lock_files *files, const struct slots *slots, size_t *slot)
{
    for (;;) {
        for (*slot = 0; *slot < slots->count; ++*slot) {
            if (lock_piece(files, slots, *slot, F_WRLCK) == 0)
                return 0;
            if (errno != EAGAIN || lock_piece(files, slots, *slot, F_UNLCK) < 0)
                return -1;
        }
        /* The kernel can wait for one lock, but not for any of several. */
        usleep(POLL_MICROSECONDS);
    }
}

int slots_take(const struct slots *slots, size_t slot, sycldev_error *error)
{
    struct lock_files files = {0};
    const int result = open_files(&files) < 0 || hold(&files, slots, slot) < 0 ? fail(error) : 0;

    close_files(&files);
    return result;
}

int slots_take_free(const struct slots *slots, size_t *slot, sycldev_error *error)
{
    struct lock_files files = {0};
    int result = 0;

    if (open_files(&files) < 0 || wait_for_free(&files, slots, slot) < 0 ||
        hold(&files, slots, *slot) < 0)
        result = fail(error);
    close_files(&files);
    return result;
}
