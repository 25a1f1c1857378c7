/* SPDX-License-Identifier: BSD-3-Clause */
/* What else a user's job brings into a daemon: its request and its lists. */
#include "fuzz.h"

#include "job/job_env.h"

static void fuzz_comment(const struct job_request *request)
{
    struct job_request checked = {0}, read;

    if (job_request_narrow(&checked, request->terms, NULL) != 0)
        return;
    char *comment = admin_comment_write("note", &checked);

    fuzz_require(!strpbrk(comment, "\n\r\033\"'|") &&
                 admin_comment_read(&read, comment, NULL) == 1);
    fuzz_require(strcmp(read.terms, checked.terms) == 0);
    free(comment);
}

static void fuzz_request(const char *text)
{
    char once[JOB_REQUEST_TEXT_MAX], twice[JOB_REQUEST_TEXT_MAX];
    sycldev_error error = {""};
    struct job_request request;

    if (job_request_parse(&request, span_of(text), &error) != 0) {
        fuzz_require_message(&error);
        return;
    }
    job_request_format(&request, once);
    fuzz_require(job_request_parse(&request, span_of(once), NULL) == 0);
    job_request_format(&request, twice);
    fuzz_require(strcmp(once, twice) == 0);
    fuzz_comment(&request);
}

void fuzz_text(char *text)
{
    struct gres_parts gres;
    struct job_request request;

    fuzz_request(text);
    (void)admin_comment_read(&request, text, NULL);
    if (gres_parts_read(&gres, text, "sycl"))
        free(gres_parts_replace(text, "gres/", "sycl", &gres));
}
