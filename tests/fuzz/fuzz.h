/* SPDX-License-Identifier: BSD-3-Clause */
/* Each target defines fuzz_text; main.c gives it libFuzzer's input as a string. */
#ifndef TESTS_FUZZ_FUZZ_H
#define TESTS_FUZZ_FUZZ_H

#include <stdlib.h>
#include <string.h>

#include "request/request.h"

/* It may write to text. */
void fuzz_text(char *text);

void fuzz_require(bool condition);
/* A refusal must say something, in one line. */
void fuzz_require_message(const sycldev_error *error);
/* Matches and explains the request against every card, as a job would. */
void fuzz_match(const struct sycldev_request *request, const struct sycldev_inventory *inventory);
/* Whatever was read must survive being written as JSON and as features, and read again. */
void fuzz_use_inventory(const struct sycldev_inventory *inventory);

#endif
