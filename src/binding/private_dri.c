/* SPDX-License-Identifier: BSD-3-Clause */
#include "binding/private_dri.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#define BY_PATH "by-path"
#define OWN_NAMESPACE "/proc/self/ns/mnt"

enum {
    WAIT_SECONDS = 10, /* for another task, after which a task makes a namespace of its own */
};

/* What a task needs to join another's namespace. setns resets the two directories. */
enum {
    FD_NAMESPACE,
    FD_ROOT,
    FD_CWD,
    FD_COPIED_FROM, /* only held, so that no other namespace gets its number */
    FD_COUNT,
};

struct message {
    ino_t copied_from; /* the namespace in which its maker began */
    int fds[FD_COUNT];
};

static const struct message no_namespace = {.fds = {-1, -1, -1, -1}};

/*
 * One message lies in the sockets. Each task takes it out and puts it back, so it is a lock. Once a
 * task has made the namespace, the message carries that task's descriptors.
 */
struct private_dri {
    ino_t node_namespace;
    int sender, receiver; /* -1 if no namespace is passed on */
};

/* The node's /dev/dri. The open directory still reaches it once a tmpfs covers it. */
struct node_dri {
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

/* Returns a number that tells this process's mount namespace from the others that exist now. */
static ino_t mount_namespace(void)
{
#ifdef STATX_MNT_ID
    /* Each namespace has its own mount for /, and this is much quicker than a look into /proc. */
    struct statx root;

    if (statx(AT_FDCWD, "/", AT_STATX_DONT_SYNC, STATX_MNT_ID, &root) == 0 &&
        (root.stx_mask & STATX_MNT_ID) != 0)
        return root.stx_mnt_id;
#endif
    struct stat status;

    return stat(OWN_NAMESPACE, &status) == 0 ? status.st_ino : 0;
}

/* Besides its render node a card has a cardN, which udev links by address, and sysfs lists. */
static bool is_file_of(const struct node_dri *node, const char *name, const char *file,
                       const char *pci)
{
    char path[PATH_MAX];
    char target[PATH_MAX] = "";

    if (dri_name(file) != NULL && strcmp(dri_name(file), name) == 0)
        return true;
    if (pci[0] == '\0' || (dri_name(file) != NULL && strncmp(name, "card", strlen("card")) != 0))
        return false;
    snprintf(path, sizeof(path), BY_PATH "/pci-%s-card", pci);
    if (readlinkat(dirfd(node->directory), path, target, sizeof(target) - 1) > 0 &&
        strcmp(basename(target), name) == 0)
        return true;
    snprintf(path, sizeof(path), "/sys/bus/pci/devices/%s/drm/%s", pci, name);
    return access(path, F_OK) == 0;
}

static bool is_absent(const struct node_dri *node, const char *name)
{
    const struct sycldev_inventory *inventory = node->inventory;

    for (size_t index = 0; index < inventory->card_count; index++) {
        const struct card *card = &inventory->cards[index];

        if (node->confinement->absent[index] && is_file_of(node, name, card->file, card->pci))
            return true;
    }
    for (size_t index = 0; index < inventory->unclaimed_count; index++) {
        const struct unclaimed_card *card = &inventory->unclaimed[index];

        if (node->confinement->unclaimed_absent[index] &&
            is_file_of(node, name, card->file, card->pci))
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

static bool has_absent_files(const struct node_dri *node)
{
    const char *name = next_name(node->directory);

    while (name != NULL && !is_absent(node, name))
        name = next_name(node->directory);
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
static int add_file(const struct node_dri *node, const char *name, const struct stat *status)
{
    char source[PATH_MAX];
    char path[PATH_MAX];

    snprintf(source, sizeof(source), "/proc/self/fd/%d/%s", dirfd(node->directory), name);
    snprintf(path, sizeof(path), DRI_DIRECTORY "/%s", name);
    if (copy_device(source, path, status))
        return 0;
    if ((S_ISDIR(status->st_mode) ? mkdir(path, 0) : mknod(path, S_IFREG, 0)) < 0 &&
        errno != EEXIST)
        return fail(node->error, "making", path);
    if (mount(source, path, NULL, MS_BIND, NULL) < 0)
        return fail(node->error, "binding", path);
    return 0;
}

static int add_files(const struct node_dri *node)
{
    struct stat status;

    rewinddir(node->directory);
    for (const char *name; (name = next_name(node->directory)) != NULL;) {
        if (fstatat(dirfd(node->directory), name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
            !S_ISLNK(status.st_mode) && strcmp(name, BY_PATH) != 0 && !is_absent(node, name) &&
            add_file(node, name, &status) < 0)
            return -1;
    }
    return 0;
}

/* Only links that lead somewhere: MPICH and oneCCL open each one, and fail if they cannot. */
static int copy_links(const struct node_dri *node, DIR *from, const char *to)
{
    rewinddir(from);
    for (const char *name; (name = next_name(from)) != NULL;) {
        char target[PATH_MAX] = "";
        char path[PATH_MAX];

        if (readlinkat(dirfd(from), name, target, sizeof(target) - 1) < 0 ||
            (from == node->directory && is_absent(node, name)))
            continue;
        snprintf(path, sizeof(path), "%s/%s", to, name);
        if (symlink(target, path) < 0 || (access(path, F_OK) < 0 && unlink(path) < 0))
            return fail(node->error, "linking", path);
    }
    return 0;
}

static int copy_by_path(const struct node_dri *node)
{
    static const char path[] = DRI_DIRECTORY "/" BY_PATH;
    static const mode_t mode = 0755;
    char source[PATH_MAX];

    snprintf(source, sizeof(source), "/proc/self/fd/%d/" BY_PATH, dirfd(node->directory));
    DIR *links = opendir(source);
    if (links == NULL)
        return errno == ENOENT ? 0 : fail(node->error, "reading", path);

    /* The umask is the user's. */
    const int result = mkdir(path, mode) < 0 || chmod(path, mode) < 0
                           ? fail(node->error, "making", path)
                           : copy_links(node, links, path);
    closedir(links);
    return result;
}

/*
 * Only the mount that holds the directory stops passing its changes on. What a task mounts
 * elsewhere, such as an image through FUSE, must still reach the other tasks.
 */
static int stop_propagation(void)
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

/* Where root may not mount, as in a container, the variables alone bind a task. */
static int fail_unless_denied(sycldev_error *error, const char *action, const char *path)
{
    return errno == EPERM || errno == EACCES ? 0 : fail(error, action, path);
}

static int cover(struct node_dri *node, bool *is_private)
{
    if (mount("sycl", DRI_DIRECTORY, "tmpfs", MS_NOSUID | MS_NOEXEC, "mode=755") < 0)
        return fail_unless_denied(node->error, "covering", DRI_DIRECTORY);
    if (add_files(node) < 0 || copy_links(node, node->directory, DRI_DIRECTORY) < 0 ||
        copy_by_path(node) < 0)
        return -1;
    *is_private = true;
    return 0;
}

static int make_namespace(const struct private_dri *dri, struct node_dri *node, bool *is_private)
{
    sycldev_error *error = node->error;

    node->directory = opendir(DRI_DIRECTORY);
    if (node->directory == NULL)
        return errno == ENOENT ? 0 : fail(error, "reading", DRI_DIRECTORY);
    const bool is_needed = has_absent_files(node);
    closedir(node->directory);
    if (!is_needed)
        return 0;

    /* job_container's namespace passes on no mounts, so its copies would not see each other's. */
    if (mount_namespace() != dri->node_namespace)
        (void)mount(NULL, "/", NULL, MS_REC | MS_SHARED, NULL);
    if (unshare(CLONE_NEWNS) < 0)
        return fail_unless_denied(error, "making", "a mount namespace");
    if (stop_propagation() < 0)
        return fail_unless_denied(error, "detaching", "/dev");

    /* Only a file of the caller's own namespace can be bound, so the directory is opened again. */
    node->directory = opendir(DRI_DIRECTORY);
    if (node->directory == NULL)
        return fail(error, "reading", DRI_DIRECTORY);
    const int result = cover(node, is_private);
    closedir(node->directory);
    return result;
}

static void message_fini(struct message *message)
{
    for (size_t i = 0; i < FD_COUNT; i++)
        if (message->fds[i] >= 0)
            close(message->fds[i]);
    *message = no_namespace;
}

static bool has_namespace(const struct message *message)
{
    for (size_t i = 0; i < FD_COUNT; i++)
        if (message->fds[i] < 0)
            return false;
    return true;
}

union control {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(no_namespace.fds))];
};

/* Returns whether the message went. */
static bool send_message(int socket, struct message message)
{
    union control control = {0};
    struct iovec data = {&message.copied_from, sizeof(message.copied_from)};
    struct msghdr header = {.msg_iov = &data, .msg_iovlen = 1};

    if (has_namespace(&message)) {
        control.header.cmsg_len = CMSG_LEN(sizeof(message.fds));
        control.header.cmsg_level = SOL_SOCKET;
        control.header.cmsg_type = SCM_RIGHTS;
        memcpy(CMSG_DATA(&control.header), message.fds, sizeof(message.fds));
        header.msg_control = &control;
        header.msg_controllen = sizeof(control);
    }
    return sendmsg(socket, &header, MSG_DONTWAIT | MSG_NOSIGNAL) >= 0;
}

/* Returns the message, for message_fini. It has no namespace if none came in time. */
static struct message receive_message(int socket)
{
    struct message message = no_namespace;
    union control control = {0};
    struct iovec data = {&message.copied_from, sizeof(message.copied_from)};
    struct msghdr header = {
        .msg_iov = &data,
        .msg_iovlen = 1,
        .msg_control = &control,
        .msg_controllen = sizeof(control),
    };

    if (TEMP_FAILURE_RETRY(recvmsg(socket, &header, MSG_CMSG_CLOEXEC)) >= 0 &&
        control.header.cmsg_type == SCM_RIGHTS)
        memcpy(message.fds, CMSG_DATA(&control.header),
               minimum(control.header.cmsg_len - CMSG_LEN(0), sizeof(message.fds)));
    return message;
}

static void close_sockets(struct private_dri *dri)
{
    if (dri->sender >= 0) {
        close(dri->sender);
        close(dri->receiver);
    }
    dri->sender = dri->receiver = -1;
}

static void open_sockets(struct private_dri *dri)
{
    const struct timeval timeout = {.tv_sec = WAIT_SECONDS};
    int sockets[2];

    if (socketpair(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0, sockets) < 0)
        return;
    dri->sender = sockets[0];
    dri->receiver = sockets[1];
    if (setsockopt(dri->receiver, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof(timeout)) < 0 ||
        !send_message(dri->sender, no_namespace))
        close_sockets(dri);
}

struct private_dri *private_dri_new(size_t tasks, sycldev_error *error)
{
    struct private_dri *dri = malloc(sizeof(*dri));

    if (dri == NULL) {
        (void)error_no_memory(error);
        return NULL;
    }
    *dri = (struct private_dri){mount_namespace(), .sender = -1, .receiver = -1};
    if (tasks > 1)
        open_sockets(dri);
    return dri;
}

void private_dri_free(struct private_dri *dri)
{
    if (dri != NULL)
        close_sockets(dri);
    free(dri);
}

/*
 * slurmd may run in a chroot. Root may be denied the working directory, as over NFS, but Slurm's
 * _pre_task_child_privileged enters it again as the user.
 */
static int restore_directories(const int fds[FD_COUNT], sycldev_error *error)
{
    if (fchdir(fds[FD_ROOT]) < 0 || chroot(".") < 0)
        return fail(error, "entering", "/");
    if (fchdir(fds[FD_CWD]) < 0 && chdir("/") < 0)
        return fail(error, "entering", "/");
    return 0;
}

int private_dri_enter(struct private_dri *dri, const struct sycldev_inventory *inventory,
                      const struct confinement *confinement, bool *is_private, sycldev_error *error)
{
    struct node_dri node = {.inventory = inventory, .confinement = confinement, .error = error};
    int result;

    *is_private = false;
    if (dri->sender < 0)
        return make_namespace(dri, &node, is_private);

    /* Another SPANK plugin may have given each task a namespace, which the task must keep. */
    const ino_t current = mount_namespace();
    struct message message = receive_message(dri->receiver);

    if (has_namespace(&message) && message.copied_from == current &&
        setns(message.fds[FD_NAMESPACE], CLONE_NEWNS) == 0) {
        *is_private = true;
        result = restore_directories(message.fds, error);
    } else {
        message_fini(&message);
        message.copied_from = current;
        message.fds[FD_COPIED_FROM] = open(OWN_NAMESPACE, O_RDONLY | O_CLOEXEC);
        result = make_namespace(dri, &node, is_private);
        if (*is_private) {
            message.fds[FD_NAMESPACE] = open(OWN_NAMESPACE, O_RDONLY | O_CLOEXEC);
            message.fds[FD_ROOT] = open("/", O_PATH | O_CLOEXEC);
            message.fds[FD_CWD] = open("/proc/self/cwd", O_PATH | O_CLOEXEC);
        }
    }
    if (!send_message(dri->sender, message))
        (void)send_message(dri->sender, no_namespace);

    /* The task is about to become the user's, and must not reach the others, which are root's. */
    message_fini(&message);
    close_sockets(dri);
    return result;
}
