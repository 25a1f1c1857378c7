/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The private /dev/dri. A forked task, while it is still root, takes a mount namespace of its own
 * and covers the directory with a copy that lacks some cards. Drivers skip what is not there, so no
 * variable leads to those cards.
 */
#include "binding/private_dri.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#define BY_PATH "by-path"

/* The node's /dev/dri, through a descriptor that still reaches it once it is covered. */
struct original {
    DIR *directory;
    const struct sycldev_inventory *inventory;
    const struct confinement *confinement;
    sycldev_error *error;
};

static int fail(sycldev_error *error, const char *action, const char *path)
{
    return error_set(error, "cannot give this task a private " DRI_DIRECTORY ": %s %s: %s", action,
                     path, strerror(errno));
}

ino_t dri_mount_namespace(void)
{
    struct stat status;

    return stat("/proc/self/ns/mnt", &status) == 0 ? status.st_ino : 0;
}

/* Besides its render node a card has a cardN, which udev links by address, and sysfs lists. */
static bool is_file_of(const struct original *original, const char *name, const char *file,
                       const char *pci)
{
    char path[PATH_MAX];
    char target[PATH_MAX] = "";

    if (dri_name(file) != NULL && strcmp(dri_name(file), name) == 0)
        return true;
    if (pci[0] == '\0' || (dri_name(file) != NULL && strncmp(name, "card", strlen("card")) != 0))
        return false;
    snprintf(path, sizeof(path), BY_PATH "/pci-%s-card", pci);
    if (readlinkat(dirfd(original->directory), path, target, sizeof(target) - 1) > 0 &&
        strcmp(basename(target), name) == 0)
        return true;
    snprintf(path, sizeof(path), "/sys/bus/pci/devices/%s/drm/%s", pci, name);
    return access(path, F_OK) == 0;
}

static bool is_absent(const struct original *original, const char *name)
{
    const struct sycldev_inventory *inventory = original->inventory;

    for (size_t index = 0; index < inventory->card_count; index++) {
        const struct card *card = &inventory->cards[index];

        if (original->confinement->absent[index] &&
            is_file_of(original, name, card->file, card->pci))
            return true;
    }
    for (size_t index = 0; index < inventory->unclaimed_count; index++) {
        const struct unclaimed_card *card = &inventory->unclaimed[index];

        if (original->confinement->unclaimed_absent[index] &&
            is_file_of(original, name, card->file, card->pci))
            return true;
    }
    return false;
}

static const char *next_name(DIR *directory)
{
    const struct dirent *entry = readdir(directory);

    while (entry != NULL && entry->d_name[0] == '.')
        entry = readdir(directory);
    return entry != NULL ? entry->d_name : NULL;
}

static bool has_absent_files(const struct original *original)
{
    const char *name = next_name(original->directory);

    while (name != NULL && !is_absent(original, name))
        name = next_name(original->directory);
    return name != NULL;
}

/* Returns whether path now has that attribute of source's, or source has none. */
static bool copy_attribute(const char *source, const char *path, const char *name)
{
    char value[1024];
    const ssize_t size = getxattr(source, name, value, sizeof(value));

    if (size < 0)
        return errno == ENODATA || errno == ENOTSUP;
    return setxattr(path, name, value, (size_t)size, 0) == 0;
}

/* Returns whether path is now a device file that admits the same users as source. */
static bool copy_device(const char *source, const char *path, const struct stat *status)
{
    return S_ISCHR(status->st_mode) && mknod(path, S_IFCHR, status->st_rdev) == 0 &&
           chown(path, status->st_uid, status->st_gid) == 0 &&
           chmod(path, status->st_mode & ACCESSPERMS) == 0 &&
           copy_attribute(source, path, "system.posix_acl_access") &&
           copy_attribute(source, path, "security.selinux");
}

/*
 * A copy is better than a bind mount: an unprivileged container cannot bind a directory alone that
 * has mounts in it, as "apptainer --contain --bind /dev/dri" does. The mount serves where a device
 * cgroup or a user namespace denies mknod.
 */
static int add_file(const struct original *original, const char *name, const struct stat *status)
{
    char source[PATH_MAX];
    char path[PATH_MAX];

    snprintf(source, sizeof(source), "/proc/self/fd/%d/%s", dirfd(original->directory), name);
    snprintf(path, sizeof(path), DRI_DIRECTORY "/%s", name);
    if (copy_device(source, path, status))
        return 0;
    if ((S_ISDIR(status->st_mode) ? mkdir(path, 0) : mknod(path, S_IFREG, 0)) < 0 &&
        errno != EEXIST)
        return fail(original->error, "making", path);
    if (mount(source, path, NULL, MS_BIND, NULL) < 0)
        return fail(original->error, "binding", path);
    return 0;
}

static int add_files(const struct original *original)
{
    struct stat status;

    rewinddir(original->directory);
    for (const char *name; (name = next_name(original->directory)) != NULL;) {
        if (fstatat(dirfd(original->directory), name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
            !S_ISLNK(status.st_mode) && strcmp(name, BY_PATH) != 0 && !is_absent(original, name) &&
            add_file(original, name, &status) < 0)
            return -1;
    }
    return 0;
}

/* Only links that lead somewhere: MPICH and oneCCL open each one, and fail if they cannot. */
static int copy_links(const struct original *original, DIR *from, const char *to)
{
    rewinddir(from);
    for (const char *name; (name = next_name(from)) != NULL;) {
        char target[PATH_MAX] = "";
        char path[PATH_MAX];

        if (readlinkat(dirfd(from), name, target, sizeof(target) - 1) < 0 ||
            (from == original->directory && is_absent(original, name)))
            continue;
        snprintf(path, sizeof(path), "%s/%s", to, name);
        if (symlink(target, path) < 0 || (access(path, F_OK) < 0 && unlink(path) < 0))
            return fail(original->error, "linking", path);
    }
    return 0;
}

static int copy_by_path(const struct original *original)
{
    static const char path[] = DRI_DIRECTORY "/" BY_PATH;
    static const mode_t mode = 0755;
    char source[PATH_MAX];

    snprintf(source, sizeof(source), "/proc/self/fd/%d/" BY_PATH, dirfd(original->directory));
    DIR *links = opendir(source);
    if (links == NULL)
        return errno == ENOENT ? 0 : fail(original->error, "reading", path);

    /* The umask is the user's. */
    const int result = mkdir(path, mode) < 0 || chmod(path, mode) < 0
                           ? fail(original->error, "making", path)
                           : copy_links(original, links, path);
    closedir(links);
    return result;
}

/*
 * Only the mount that holds the directory stops passing its changes on. What a task mounts
 * elsewhere, such as an image through FUSE, must still reach the other tasks.
 */
static int keep_cover_from_node(void)
{
    static const char *const holders[] = {DRI_DIRECTORY, "/dev", "/"};

    for (size_t index = 0; index < COUNT_OF(holders); index++) {
        if (mount(NULL, holders[index], NULL, MS_SLAVE, NULL) == 0)
            return 0;
        if (errno != EINVAL)
            break;
    }
    return -1;
}

static int fail_unless_denied(sycldev_error *error, const char *action, const char *path)
{
    return errno == EPERM || errno == EACCES ? 0 : fail(error, action, path);
}

static int cover(struct original *original)
{
    sycldev_error *error = original->error;

    /* A mount can be bound only from the caller's own namespace, so the directory is opened anew.
     */
    original->directory = opendir(DRI_DIRECTORY);
    if (original->directory == NULL)
        return fail(error, "reading", DRI_DIRECTORY);

    int result = 1;
    if (mount("sycl", DRI_DIRECTORY, "tmpfs", MS_NOSUID | MS_NOEXEC, "mode=755") < 0)
        result = fail_unless_denied(error, "covering", DRI_DIRECTORY);
    else if (add_files(original) < 0 ||
             copy_links(original, original->directory, DRI_DIRECTORY) < 0 ||
             copy_by_path(original) < 0)
        result = -1;
    closedir(original->directory);
    return result;
}

int dri_make_private(const struct sycldev_inventory *inventory,
                     const struct confinement *confinement, ino_t node_namespace,
                     sycldev_error *error)
{
    struct original original = {opendir(DRI_DIRECTORY), inventory, confinement, error};

    if (original.directory == NULL)
        return errno == ENOENT ? 0 : fail(error, "reading", DRI_DIRECTORY);
    const bool is_needed = has_absent_files(&original);
    closedir(original.directory);
    if (!is_needed)
        return 0;

    /* job_container's namespace passes on no mounts, so its copies would not see each other's. */
    if (dri_mount_namespace() != node_namespace)
        (void)mount(NULL, "/", NULL, MS_REC | MS_SHARED, NULL);
    if (unshare(CLONE_NEWNS) < 0)
        return fail_unless_denied(error, "making", "a mount namespace");
    if (keep_cover_from_node() < 0)
        return fail_unless_denied(error, "detaching", "/dev");
    return cover(&original);
}
