/* SPDX-License-Identifier: BSD-3-Clause */
#include "check.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "node/gres_mode.h"
#include "nodes.h"
#include "slurm/select_wrapper.h"
#include "slurm/submit_limits.h"

/* Slurm passes over a wrapper that is missing, or built for another release, and says little. */
static int check_wrapper(sycldev_error *error)
{
    const char *slash = strchr(slurm_conf.select_type, '/');
    char soname[TEXT_MAX] = "";
    __typeof__(select_sycl_fault) *get_fault = NULL;

    text_append(soname, sizeof(soname), SELECT_WRAPPER_SONAME,
                slash != NULL ? slash + 1 : slurm_conf.select_type);
    void *wrapper = dlopen(soname, RTLD_LAZY | RTLD_NOLOAD);

    if (wrapper != NULL) {
        *(void **)&get_fault = dlsym(wrapper, "select_sycl_fault");
        dlclose(wrapper); /* Slurm still holds it */
    }
    if (get_fault != NULL)
        return get_fault() == NULL ? 0 : error_set(error, "%s", get_fault());
    if (strstr(slurm_conf.plugindir, WRAPPER_DIR) != NULL)
        return error_set(error,
                         "the select wrapper is not loaded: an admin must put %s first in "
                         "PluginDir, with the build for this Slurm, and restart slurmctld",
                         WRAPPER_DIR);
    return error_set(error,
                     "this job needs the select wrapper: an admin must set PluginDir=%s:%s in "
                     "slurm.conf, and restart slurmctld",
                     WRAPPER_DIR, slurm_conf.plugindir);
}

int check_typed_limits(const struct counts *counts, const struct settings *settings,
                       sycldev_error *error)
{
    if (!settings->always_typed || counts_type(counts) != NULL ||
        (!counts_have_units(counts) && !counts->is_implied_by_slurm))
        return 0;
    return check_wrapper(error);
}

bool check_needs_no_gres(struct node_records *records, const job_desc_msg_t *job,
                         const struct job_request *request)
{
    struct sycldev_request *terms = request_parse(request->terms, REQUEST_FOR_JOB, NULL);
    const enum host_device_use use =
        terms != NULL ? request_host_device_use(terms) : HOST_DEVICE_NEVER;
    bool none = use == HOST_DEVICE_ONLY;

    if (use == HOST_DEVICE_POSSIBLE && node_records_read_all(records, NULL) >= 0) {
        struct job_nodes nodes;

        job_nodes_init(&nodes, job);
        job_nodes_keep_listed(&nodes, job);
        none = refusal_leaves_host_devices(
            &records->table, terms,
            job_request_granularity(request, terms, records->table.settings),
            job_nodes_filter(&nodes));
        job_nodes_fini(&nodes);
    }
    sycldev_request_free(terms);
    return none;
}

static struct device_need find_need(const job_desc_msg_t *job, const struct counts *counts,
                                    const struct job_request *request,
                                    const struct sycldev_request *terms,
                                    const struct settings *settings)
{
    const bool has_gres = counts_have_units(counts) || counts->is_implied_by_slurm;
    const struct gres_parts *total = &counts->in[COUNT_PER_JOB];

    return (struct device_need){
        .request = terms,
        .granularity = job_request_granularity(request, terms, settings),
        .type = counts->in[request->per].count == 1 ? counts_type(counts) : NULL,
        .host_device = !has_gres,
        .only_host_device = !has_gres && gres_mode(settings)->is_scheduled,
        .per_node = job_request_least_units(request, 1),
        .total = total->count == 1 ? total->part[0].count : 0,
        .nodes = job->min_nodes != NO_VAL ? job->min_nodes : 0,
    };
}

/* message may be NULL. */
static bool can_serve(const struct node_table *table, const job_desc_msg_t *job,
                      const struct job_nodes *nodes, const struct device_need *need,
                      sycldev_error *message)
{
    return required_nodes_check(job, table, need, message) == 0 &&
           refusal_find(table, need, job_nodes_filter(nodes), message) == 0;
}

static int judge(const struct node_table *table, const job_desc_msg_t *job,
                 const struct device_need *need, sycldev_error *message)
{
    static const struct job_nodes cluster;
    struct device_need anywhere = *need;
    struct job_nodes nodes;
    sycldev_error missing;
    int status = SLURM_SUCCESS;

    anywhere.total = 0;
    anywhere.nodes = 0;
    message->text[0] = '\0';
    job_nodes_init(&nodes, job);
    /*
     * Slurm has the last word on all but a job that no node of the cluster can serve. It knows what
     * we do not, such as an alternate partition, and which jobs it lets wait for a change.
     */
    if (!can_serve(table, job, &nodes, need, message) &&
        refusal_find(table, &anywhere, job_nodes_filter(&cluster), NULL) < 0) {
        status = ESLURM_REQUESTED_NODE_CONFIG_UNAVAILABLE;
    } else if (check_wrapper(&missing) < 0 &&
               (strstr(missing.text, LAYOUT_FAULT) != NULL ||
                refusal_needs_wrapper(table, need,
                                      job_nodes_filter(need->host_device ? &nodes : &cluster)))) {
        *message = missing;
        status = ESLURM_NOT_SUPPORTED;
    }
    job_nodes_fini(&nodes);
    return status;
}

int check_request(struct node_records *records, const job_desc_msg_t *job,
                  const struct counts *counts, const struct job_request *request,
                  sycldev_error *message)
{
    struct sycldev_request *terms = request_parse(request->terms, REQUEST_FOR_JOB, message);

    if (terms == NULL)
        return ESLURM_INVALID_GRES;
    struct device_need need = find_need(job, counts, request, terms, records->table.settings);
    int status = ESLURM_NOT_SUPPORTED;
    int again = node_records_read_some(records, message) < 0 ? -1 : 1;

    /* The table may lag behind Slurm's nodes, and nobody is to be told no because of that. */
    while (again > 0) {
        struct class_match *matches = node_table_match(&records->table, terms, need.granularity);

        if (matches == NULL) {
            again = error_no_memory(message);
            break;
        }
        need.matches = matches;
        status = judge(&records->table, job, &need, message);
        free(matches);
        again = message->text[0] != '\0' ? node_records_read_all(records, message) : 0;
    }
    sycldev_request_free(terms);
    return again < 0 ? ESLURM_NOT_SUPPORTED : status;
}

/* Takes out of the matches each type for which Slurm would refuse the job, and lists those. */
static void drop_denied_types(const struct node_table *table, const job_desc_msg_t *job,
                              const struct counts *counts, struct class_match *matches,
                              char denied[TEXT_MAX], uint32_t *reason)
{
    const char *gres_name = gres_mode(table->settings)->gres_name;
    char allowed[TEXT_MAX] = "";

    for (size_t index = 0; index < table->class_count; index++) {
        const struct node_class *class = &table->entries[index].class;

        for (size_t type = 0; type < class->type_count; type++) {
            const char *name = class->types[type].name;

            if ((matches[index].types >> type & 1) == 0 || name[0] == '\0' ||
                list_has_nocase(allowed, span_of(name)))
                continue;
            if (list_has_nocase(denied, span_of(name))) {
                matches[index].types &= ~(1U << type);
            } else if (submit_limits_deny(job, counts, gres_name, name, reason)) {
                matches[index].types &= ~(1U << type);
                text_append(denied, TEXT_MAX, "%s%s", denied[0] != '\0' ? ", " : "", name);
            } else {
                text_append(allowed, sizeof(allowed), "%s,", name);
            }
        }
    }
}

int check_denying_limits(struct node_records *records, const job_desc_msg_t *job,
                         const struct counts *counts, const struct job_request *request,
                         sycldev_error *error)
{
    struct sycldev_request *terms = request_parse(request->terms, REQUEST_FOR_JOB, NULL);
    char denied[TEXT_MAX] = "";
    uint32_t reason = WAIT_NO_REASON;
    int status = 0;

    if (terms != NULL && node_records_read_some(records, NULL) >= 0) {
        struct device_need need = find_need(job, counts, request, terms, records->table.settings);
        struct class_match *matches = node_table_match(&records->table, terms, need.granularity);
        struct job_nodes nodes;

        need.matches = matches;
        job_nodes_init(&nodes, job);
        if (matches != NULL && can_serve(&records->table, job, &nodes, &need, NULL))
            drop_denied_types(&records->table, job, counts, matches, denied, &reason);
        if (denied[0] != '\0' && !can_serve(&records->table, job, &nodes, &need, NULL))
            status =
                error_set(error,
                          "%s: the job is over a limit of its QOS or association on each "
                          "GRES type that could serve it: %s",
                          slurm_job_state_reason_string((enum job_state_reason)reason), denied);
        job_nodes_fini(&nodes);
        free(matches);
    }
    sycldev_request_free(terms);
    return status;
}
