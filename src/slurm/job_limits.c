/* SPDX-License-Identifier: BSD-3-Clause */
#include "slurm/job_limits.h"

#include <pwd.h>
#include <stdlib.h>
#include <string.h>

#include <slurm/slurmdb.h>

/* Whose use of a TRES counts towards a limit. */
enum use {
    USE_JOB,
    USE_GROUP,
    USE_USER,
    USE_ACCOUNT,
    USE_MINUTES, /* of which the job's share is unknown here */
};

static const char *const tres_prefixes[] = {"gres/", "cpu", "mem", "node"};

struct limit_kind {
    const char *name;
    bool of_qos;   /* or else of an association */
    size_t offset; /* of its array by TRES, in the record */
    enum use use;
    bool of_parents;                           /* whether accounts above the job's count too */
    uint32_t reasons[COUNT_OF(tres_prefixes)]; /* 0 where Slurm has none */
};

#define QOS(field) true, offsetof(slurmdb_qos_rec_t, field)
#define ASSOC(field) false, offsetof(slurmdb_assoc_rec_t, field)
#define REASONS(start, end)                                                                        \
    {                                                                                              \
        start##GRES##end, start##CPU##end, start##MEM##end, start##NODE##end                       \
    }

/* clang-format off */
static const struct limit_kind kinds[] = {
    {"GrpTRES", QOS(grp_tres_ctld), USE_GROUP, false, REASONS(WAIT_QOS_GRP_, )},
    {"GrpTRESMins", QOS(grp_tres_mins_ctld), USE_MINUTES, false, REASONS(WAIT_QOS_GRP_, _MIN)},
    {"GrpTRESRunMins", QOS(grp_tres_run_mins_ctld), USE_MINUTES, false,
     REASONS(WAIT_QOS_GRP_, _RUN_MIN)},
    {"MaxTRESPerAccount", QOS(max_tres_pa_ctld), USE_ACCOUNT, false,
     REASONS(WAIT_QOS_MAX_, _PER_ACCT)},
    {"MaxTRESPerUser", QOS(max_tres_pu_ctld), USE_USER, false, REASONS(WAIT_QOS_MAX_, _PER_USER)},
    {"MaxTRESPerJob", QOS(max_tres_pj_ctld), USE_JOB, false, REASONS(WAIT_QOS_MAX_, _PER_JOB)},
    {"MaxTRESPerNode", QOS(max_tres_pn_ctld), USE_JOB, false,
     {WAIT_QOS_MAX_GRES_PER_NODE, WAIT_QOS_MAX_CPU_PER_NODE, WAIT_QOS_MAX_MEM_PER_NODE}},
    {"MaxTRESMinsPerJob", QOS(max_tres_mins_pj_ctld), USE_MINUTES, false,
     REASONS(WAIT_QOS_MAX_, _MINS_PER_JOB)},
    {"GrpTRES", ASSOC(grp_tres_ctld), USE_GROUP, true, REASONS(WAIT_ASSOC_GRP_, )},
    {"GrpTRESMins", ASSOC(grp_tres_mins_ctld), USE_MINUTES, true, REASONS(WAIT_ASSOC_GRP_, _MIN)},
    {"GrpTRESRunMins", ASSOC(grp_tres_run_mins_ctld), USE_MINUTES, true,
     REASONS(WAIT_ASSOC_GRP_, _RUN_MIN)},
    {"MaxTRESPerJob", ASSOC(max_tres_ctld), USE_JOB, false, REASONS(WAIT_ASSOC_MAX_, _PER_JOB)},
    {"MaxTRESPerNode", ASSOC(max_tres_pn_ctld), USE_JOB, false,
     {WAIT_ASSOC_MAX_GRES_PER_NODE, WAIT_ASSOC_MAX_CPU_PER_NODE, WAIT_ASSOC_MAX_MEM_PER_NODE}},
    {"MaxTRESMinsPerJob", ASSOC(max_tres_mins_ctld), USE_MINUTES, false,
     REASONS(WAIT_ASSOC_MAX_, _MINS_PER_JOB)},
};
/* clang-format on */

struct search {
    struct limit_list *list;
    const job_info_t *job;
    const struct limit_kind *kind;
    const char *tres_prefix;
    const assoc_mgr_info_msg_t *msg;
};

static bool find_kind(struct search *search)
{
    if (search->job->state_reason == WAIT_NO_REASON)
        return false;
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++) {
        for (size_t tres = 0; tres < COUNT_OF(tres_prefixes); tres++) {
            if (kinds[kind].reasons[tres] == search->job->state_reason) {
                search->kind = &kinds[kind];
                search->tres_prefix = tres_prefixes[tres];
                return true;
            }
        }
    }
    return false;
}

/* From "cpu=4,mem=2G,gres/sycl=2". Limits count memory in MiB. */
static uint64_t requested(const job_info_t *job, struct span tres)
{
    static const char units[] = "MGTP";
    struct span rest = span_of(job->tres_req_str);

    for (struct span item; span_next(&rest, ',', &item);) {
        if (item.length <= tres.length || strncmp(item.start, tres.start, tres.length) != 0 ||
            item.start[tres.length] != '=')
            continue;
        char *end = NULL;
        const double count = strtod(item.start + tres.length + 1, &end);
        const char *unit = *end != '\0' ? strchr(units, *end) : NULL;
        const uint64_t factor = unit != NULL ? UINT64_C(1) << 10 * (unit - units) : 1;

        return (uint64_t)(count * (double)factor);
    }
    return 0;
}

/* used is by TRES, and NULL where nothing is in use. */
static void add_limits(const struct search *search, const void *record, const uint64_t *used,
                       const char *owner)
{
    const enum use use = search->kind->use;
    const uint64_t *values = *(uint64_t *const *)((const char *)record + search->kind->offset);

    if (values == NULL)
        return;
    for (size_t index = 0; index < search->msg->tres_cnt; index++) {
        const char *tres = search->msg->tres_names[index];
        struct limit limit = {.name = search->kind->name, .value = values[index]};
        uint64_t wanted = requested(search->job, span_of(tres));

        if (wanted == 0)
            wanted = requested(search->job, span_cut(span_of(tres), strcspn(tres, ":")));
        if (limit.value >= NO_VAL64 || wanted == 0 || search->list->count == LIMITS_MAX ||
            strncmp(tres, search->tres_prefix, strlen(search->tres_prefix)) != 0)
            continue;
        limit.has_use = use != USE_JOB && use != USE_MINUTES;
        limit.in_use = limit.has_use && used != NULL ? used[index] : 0;
        TEXT_COPY(limit.owner, owner);
        TEXT_COPY(limit.tres, tres);
        if (use == USE_MINUTES || limit.in_use + wanted > limit.value)
            search->list->limits[search->list->count++] = limit;
    }
}

/* Lists and their iterators are void pointers here, since their types differ between releases. */
static const void *find_in_list(void *list, ListFindF matches, const void *key)
{
    if (list == NULL)
        return NULL;
    void *iterator = slurm_list_iterator_create(list);
    const void *item = slurm_list_find(iterator, matches, (void *)key);

    slurm_list_iterator_destroy(iterator);
    return item;
}

static int is_use_of_user(void *use, void *job)
{
    return ((slurmdb_used_limits_t *)use)->uid == ((job_info_t *)job)->user_id;
}

static int is_use_of_account(void *use, void *job)
{
    const char *account = ((slurmdb_used_limits_t *)use)->acct;

    return account != NULL && span_equals_nocase(span_of(((job_info_t *)job)->account), account);
}

static int is_qos_named(void *qos, void *name)
{
    return span_equals_nocase(*(struct span *)name, ((slurmdb_qos_rec_t *)qos)->name);
}

static int is_assoc_with_id(void *assoc, void *id)
{
    return ((slurmdb_assoc_rec_t *)assoc)->id == *(uint32_t *)id;
}

static const uint64_t *qos_use(const struct search *search, const slurmdb_qos_usage_t *usage)
{
    const slurmdb_used_limits_t *use = NULL;

    if (search->kind->use == USE_USER)
        use = find_in_list(usage->user_limit_list, is_use_of_user, search->job);
    else if (search->kind->use == USE_ACCOUNT)
        use = find_in_list(usage->acct_limit_list, is_use_of_account, search->job);
    else
        return usage->grp_used_tres;
    return use != NULL ? use->tres : NULL;
}

static void add_qos_limits(const struct search *search, const char *partition_qos)
{
    char names[4 * TEXT_MAX] = "", seen[sizeof(names)] = "";
    struct span name;

    text_append(names, sizeof(names), "%.*s,%.*s", SPAN_ARG(span_of(partition_qos)),
                SPAN_ARG(span_of(search->job->qos)));
    for (struct span rest = span_of(names); span_next(&rest, ',', &name);) {
        const slurmdb_qos_rec_t *qos = find_in_list(search->msg->qos_list, is_qos_named, &name);
        char owner[TEXT_MAX] = "";

        if (qos == NULL || list_has_nocase(seen, name))
            continue;
        text_append(seen, sizeof(seen), "%s,", qos->name);
        text_append(owner, sizeof(owner), "QOS %s", qos->name);
        add_limits(search, qos, qos_use(search, qos->usage), owner);
    }
}

static void add_assoc_limits(const struct search *search)
{
    uint32_t id = search->job->assoc_id;
    const slurmdb_assoc_rec_t *assoc = NULL;

    while ((assoc = find_in_list(search->msg->assoc_list, is_assoc_with_id, &id)) != NULL) {
        char owner[TEXT_MAX] = "";

        if (assoc->user != NULL)
            text_append(owner, sizeof(owner), "user %s in ", assoc->user);
        text_append(owner, sizeof(owner), "account %s", assoc->acct);
        add_limits(search, assoc, assoc->usage->grp_used_tres, owner);
        if (!search->kind->of_parents)
            return;
        id = assoc->parent_id;
    }
}

static int load(assoc_mgr_info_msg_t **msg, const struct search *search, sycldev_error *error)
{
    const struct passwd *user = getpwuid(search->job->user_id);
    assoc_mgr_info_request_msg_t request = {
        .flags = search->kind->of_qos ? ASSOC_MGR_INFO_FLAG_QOS : ASSOC_MGR_INFO_FLAG_ASSOC,
        .user_list = slurm_list_create(NULL),
    };
    int result = 0;

    /* This leaves out the associations of all other users, but not those of accounts. */
    if (user != NULL)
        slurm_list_append(request.user_list, user->pw_name);
    if (slurm_load_assoc_mgr_info(&request, msg) != SLURM_SUCCESS || *msg == NULL)
        result = rpc_failed("read the limits", error);
    slurm_list_destroy(request.user_list);
    return result;
}

int job_limits_read(struct limit_list *list, const job_info_t *job, const char *partition_qos,
                    sycldev_error *error)
{
    struct search search = {.list = list, .job = job};
    assoc_mgr_info_msg_t *msg = NULL;

    list->count = 0;
    if (!find_kind(&search))
        return 0;
    if (load(&msg, &search, error) < 0)
        return -1;
    search.msg = msg;
    if (search.kind->of_qos)
        add_qos_limits(&search, partition_qos);
    else
        add_assoc_limits(&search);
    slurm_free_assoc_mgr_info_msg(msg);
    return 0;
}
