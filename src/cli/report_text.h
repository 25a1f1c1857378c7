/* SPDX-License-Identifier: BSD-3-Clause */
#ifndef CLI_REPORT_TEXT_H
#define CLI_REPORT_TEXT_H

#include "util/json.h"

/* Prints the result of sycl-gres report as a table. */
void report_print_text(struct json_object *result);

#endif
