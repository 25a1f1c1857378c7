/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * What a job or a step asks for, and its one text form. Queued jobs keep that text across upgrades,
 * in their environment and, inside "sycl{...}", in AdminComment:
 *
 *     count=2 per=node bind=tile,mask hierarchy=composite prefer=max1550
 * request=type=gpu;aspect=fp64
 *
 * The request comes last and takes the rest. Readers pass over keys that they do not know.
 */
#ifndef JOB_JOB_REQUEST_H
#define JOB_JOB_REQUEST_H

#include "config/settings.h"
#include "job/gres_counts.h"
#include "request/request.h"

enum {
    PREFERENCES_MAX = 4, /* each costs a test by Slurm's select plugin */
    PREFERENCE_LENGTH_MAX = 127,
    /* With the terminator. An escaped character takes three. */
    JOB_REQUEST_TEXT_MAX =
        3 * (REQUEST_JOINED_LENGTH_MAX + PREFERENCES_MAX * PREFERENCE_LENGTH_MAX) + 192,
    TIER_TEXT_MAX = REQUEST_JOINED_LENGTH_MAX + PREFERENCE_LENGTH_MAX + 2,
};

#define STEP_HAS_NO_PREFERENCE                                                                     \
    "only a new job can prefer devices: give a step --sycl to choose among its job's"

/* Plain data; {0} asks for nothing. */
struct job_request {
    /* As submitted, for the node's check and for gres=none. Slurm's own count is the one that is
     * granted, and an update can change that. 0 if none was given. */
    unsigned count;
    enum count_scope per;
    bool has_bind; /* otherwise the site's binding holds */
    struct bind_option bind;
    bool has_hierarchy; /* the submitter's, for a controller that cannot see the environment */
    enum hierarchy hierarchy;
    char terms[REQUEST_JOINED_LENGTH_MAX + 1]; /* may be empty; a user's text, so parse it */
    /* From --sycl-prefer, best first. They are for the select wrapper, and bind no task. */
    size_t preference_count;
    char preferences[PREFERENCES_MAX][PREFERENCE_LENGTH_MAX + 1];
};

static inline bool job_request_has_terms(const struct job_request *request)
{
    return request->terms[0] != '\0';
}

/* Whether some devices serve it better than others. */
static inline bool job_request_chooses_devices(const struct job_request *request)
{
    return job_request_has_terms(request) || request->preference_count > 0;
}

static inline bool job_request_wants_devices(const struct job_request *request)
{
    return request->count > 0 || job_request_chooses_devices(request);
}

static inline bool job_request_is_empty(const struct job_request *request)
{
    return !job_request_wants_devices(request) && !request->has_bind;
}

void job_request_format(const struct job_request *request, char text[JOB_REQUEST_TEXT_MAX]);
/* Reads that text, or the forms that version 1.0 stored. Returns 0 or -1. */
int job_request_parse(struct job_request *request, struct span text, sycldev_error *error);

/* The "sycl{...}" within an AdminComment, which may be NULL, or an empty span. */
struct span admin_comment_find(const char *comment);
/* Returns 1, or 0 with an empty *request if the comment holds none, or -1. */
int admin_comment_read(struct job_request *request, const char *comment, sycldev_error *error);
/* The comment with this request in place of any other. The caller frees it; NULL without memory. */
char *admin_comment_write(const char *comment, const struct job_request *request);
/*
 * What an update must set a job's AdminComment to, so that the job keeps its request unless the new
 * comment holds one. The caller frees it. NULL if that request is not valid, or without memory.
 */
char *admin_comment_update(const char *old_comment, const char *comment, sycldev_error *error);

/* Adds the terms that the request lacks, and checks the whole. Returns 0 or -1. */
int job_request_narrow(struct job_request *request, const char *terms, sycldev_error *error);
/* Adds a job's terms to its step's, and its count if the step adds nothing. Returns 0 or -1. */
int job_request_inherit(struct job_request *step, const struct job_request *job,
                        sycldev_error *error);
/* Applies the values of --sycl and --sycl-bind. Either may be NULL. Returns 0 or -1. */
int job_request_apply_options(struct job_request *request, const char *terms, const char *bind,
                              sycldev_error *error);

/* Adds a preference after the others, unless it is among them. Returns 0 or -1. */
int job_request_prefer(struct job_request *request, const char *terms, sycldev_error *error);
/* What a device of a tier must meet: the terms, and the preference of that index. Parse it. */
void job_request_tier(const struct job_request *request, size_t tier, char text[TIER_TEXT_MAX]);
/* Returns 0 if the terms and each tier are valid, or else -1. */
int job_request_check(const struct job_request *request, sycldev_error *error);

/* How the tasks will see a card. terms is request->terms, parsed. */
struct device_granularity job_request_granularity(const struct job_request *request,
                                                  const struct sycldev_request *terms,
                                                  const struct settings *settings);
/*
 * How many of a step's units on a node that runs local_tasks of its tasks must meet the request.
 * It is 0 if nothing was asked for. A step that holds no unit at all is also served by a host
 * device that meets the request.
 */
unsigned job_request_least_units(const struct job_request *request, unsigned local_tasks);

#endif
