/* SPDX-License-Identifier: BSD-3-Clause */
/* What else a user's job brings into a daemon: its order, its lists and its record. */
#include "fuzz.h"

#include "base/hosts.h"
#include "cluster/record.h"
#include "job/job_env.h"
#include "slurm/tres.h"

static void fuzz_record(const struct job_request *order, const char *text)
{
    struct sycldev_request *request = request_parse(order->terms, REQUEST_FOR_JOB, NULL);
    const struct demand demand = {.request = request, .excluded = text};
    char *comment = request ? record_write("note", &demand, &(struct plan){0}) : NULL;
    struct record record;

    if (comment) {
        fuzz_require(!strpbrk(comment, "\n\r\033\"'|") && record_read(&record, comment, NULL) == 1);
        fuzz_require(strcmp(record.request, request_text(request)) == 0);
        fuzz_require(strcmp(record.excluded ? record.excluded : "", text) == 0);
        record_clear(&record);
    }
    free(comment);
    sycldev_request_free(request);
}

static void fuzz_order(const char *text)
{
    char once[JOB_REQUEST_TEXT_MAX], twice[JOB_REQUEST_TEXT_MAX];
    sycldev_error error = {""};
    struct job_request order;

    if (job_request_parse(&order, text, &error) != 0) {
        fuzz_require_message(&error);
        return;
    }
    job_request_format(&order, once);
    fuzz_require(job_request_parse(&order, once, NULL) == 0);
    job_request_format(&order, twice);
    fuzz_require(strcmp(once, twice) == 0);
    fuzz_record(&order, text);
}

void fuzz_text(char *text)
{
    struct gres_parts gres;
    struct record record;

    fuzz_order(text);
    if (record_read(&record, text, NULL) > 0)
        record_clear(&record);
    if (gres_parts_read(&gres, text, "sycl"))
        free(tres_replace(text, "sycl", &gres));
    (void)hosts_contain(span_of(text), "n07");
}
