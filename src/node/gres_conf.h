/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * What Slurm's configuration says of one node's GRES gpu and GRES sycl, and which cards that means.
 * slurmd and sycl-gres both fill it through slurm/gres_lines.h.
 */
#ifndef NODE_GRES_CONF_H
#define NODE_GRES_CONF_H

#include <sys/types.h>

#include "node/gres_devices.h"

#define ANY_VENDOR UINT32_MAX

/* Start from {0}, and release with gres_conf_fini. */
struct gres_conf {
    /* GRES gpu */
    size_t gpu_count;
    size_t file_count;
    struct gpu_file {
        size_t index; /* its GRES index, which the files of one MultipleFiles= share */
        char *path;
        char *type; /* may be empty */
    } * files;
    bool gpu_indices_are_global; /* Slurm does not renumber a task's GPUs under a cgroup */
    uint32_t detected_vendor;    /* whose GPUs AutoDetect has yet to find, ANY_VENDOR, or 0 */

    /* GRES sycl, in the order of the node's Gres */
    bool sycl_has_file; /* on some line of gres.conf, for any node */
    size_t type_count;
    struct gres_count {
        char type[WORD_MAX]; /* empty for any type */
        size_t count;
    } counts[UNITS_MAX];
};

/* Adds a file of the GPU with that index. type may be NULL. Returns 0, or -1 without memory. */
int gres_conf_add_gpu_file(struct gres_conf *conf, size_t index, const char *path, const char *type,
                           sycldev_error *error);
/* Adds to the count of GRES sycl. type may be NULL. */
void gres_conf_add_count(struct gres_conf *conf, const char *type, size_t count);
void gres_conf_fini(struct gres_conf *conf);

/* Returns the number of the character device at path, or 0 if there is none. */
dev_t device_file_number(const char *path);

/*
 * Returns the card that a device file belongs to, or CARD_LOST, or CARD_UNKNOWN. If the inventory
 * is this machine's (is_local), the file may also be a link or a /dev/dri/cardN.
 */
size_t device_file_find_card(const char *path, const struct sycldev_inventory *inventory,
                             bool is_local);

/*
 * Returns the file by which conf names a card of this machine, such as /dev/dri/card1, if it does
 * not also name the file that the card's driver opens. Otherwise NULL.
 */
const char *gres_conf_find_unguarded(const struct gres_conf *conf,
                                     const struct sycldev_inventory *inventory, size_t card);

/* The cards that are GRES gpu. It points into the gres_conf. */
struct gpu_cards {
    size_t by_index[UNITS_MAX];   /* as device_file_find_card returns them */
    const char *types[CARDS_MAX]; /* NULL for a card that is no GRES gpu */
    const char *unknown_file;     /* a file of a GPU that is no known card, or NULL */
};

void gres_conf_find_gpus(const struct gres_conf *conf, const struct sycldev_inventory *inventory,
                         bool is_local, struct gpu_cards *gpus);

#endif
