/* SPDX-License-Identifier: BSD-3-Clause */
/* What to write in place of a term that nothing meets. */
#ifndef REQUEST_HINTS_H
#define REQUEST_HINTS_H

#include "request/mismatch.h"
#include "request/terms.h"

/* Appends '; did you mean "..."?' if the closest device suggests something for that term. */
void hint_append(const struct sycldev_request *request, size_t index,
                 const struct mismatch *mismatch, char *buffer, size_t size);
/* Whether there is a hint for the closest device's first failed term that it would meet. */
bool hint_would_match(const struct sycldev_request *request, const struct mismatch *mismatch);

#endif
