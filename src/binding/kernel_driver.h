/* SPDX-License-Identifier: BSD-3-Clause */
/* Whether the kernel's driver still serves a card. */
#ifndef BINDING_KERNEL_DRIVER_H
#define BINDING_KERNEL_DRIVER_H

#include <stdatomic.h>

#include "binding/environment.h"

enum card_state {
    CARD_WORKS,
    CARD_SKIPPED,      /* it has failed, and the user-mode driver does not count it */
    CARD_WEDGED,       /* it counts in a mask, and runs nothing */
    CARD_WITHOUT_FILE, /* in this process's /dev */
    CARD_DENIED,       /* to this process */
    CARD_OUT_OF_REACH, /* for lack of memory or descriptors */
};

static inline bool card_has_failed(enum card_state state)
{
    return state == CARD_SKIPPED || state == CARD_WEDGED;
}

/* Needs the card's file, address and vendor. Sets *reason to static text unless the card works. */
enum card_state kernel_driver_ask(const struct card *card, const char **reason);

/*
 * Call in the task. Returns 0, or -1 if a card of its step has failed. Another job's failed Intel
 * card is marked in task->denied, since the driver's mask no longer counts it.
 *
 * Opening a card is slow, so the tasks of a step share known_to_work, a flag for each card. It may
 * be NULL.
 */
int kernel_driver_check(const struct binding *binding, struct task *task,
                        atomic_bool *known_to_work, sycldev_error *error);

#endif
