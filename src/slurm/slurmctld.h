/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * What the controller's plugins use of slurmctld's private structures and functions. A structure
 * here is the start of Slurm's own of that name, up to the last member that we need.
 * slurmctld_check.c holds all this against Slurm's source, and it is checked again at run time.
 */
#ifndef SLURM_SLURMCTLD_H
#define SLURM_SLURMCTLD_H

#include "slurm/compat.h"

#include <slurm/slurmdb.h>

#define JOB_RECORD_MAGIC 0xf0b7392cU
#define NODE_RECORD_MAGIC 0x0de575edU

/* Follows the name of a structure that has failed its check at run time. */
#define LAYOUT_FAULT " of this Slurm is not as slurm-sycl expects"

/* A job that lists more partitions is left to Slurm, so that no list costs much. */
enum {
    PARTITIONS_MAX = 32
};

enum select_mode {
    SELECT_RUN_NOW = 0,
    SELECT_TEST_ONLY = 1, /* could the job ever run? */
    SELECT_WILL_RUN = 2,
    SELECT_MODE_MASK = 0xff,
};

enum {
    ENFORCE_LIMITS = 1 << 1, /* in accounting_enforce */
    /* How far job_id may be from where we expect it. Any further, het_job_id could pass for it. */
    JOB_RECORD_MOVED_MAX = 3 * sizeof(void *),
    /* How far job_record_reason may be behind job_record_head. */
    JOB_RECORD_REASON_NEAREST = 48 * sizeof(void *),
    JOB_RECORD_REASON_FARTHEST = 76 * sizeof(void *),
    STATE_REASON_MAX = 1023,
    /* Slurm's protocol versions are 256 times a number that each release raises by one. */
    PROTOCOL_STEP = 1 << 8,
    PROTOCOL_OLDEST = 36 * PROTOCOL_STEP,
    PROTOCOL_NEWEST = 54 * PROTOCOL_STEP,
    TRES_POSITION_OF_NODES = 3,
    LOCK_TO_READ = 1,
    LIMIT_SET_BY_ADMIN = 0xffff, /* in acct_policy_limit_set: the limit does not apply */
};

struct acct_policy_limit_set {
    uint16_t qos, time, *tres;
};

struct assoc_mgr_locks {
    int assoc, file, qos, res, tres, user, wckey;
};

struct slurmctld_locks {
    int conf, job, node, part, fed;
#if SLURM_AT_LEAST(26, 5)
    int select_node;
#endif
};

struct job_record_head {
#if SLURM_AT_LEAST(25, 11)
    slurm_step_id_t step_id;
#endif
    uint32_t magic;
    char *account, *admin_comment, *alias_list, *alloc_node;
#if SLURM_AT_LEAST(25, 5)
    char *alloc_tls_cert;
#endif
    uint16_t alloc_resp_port;
    uint32_t alloc_sid, array_job_id, array_task_id;
    void *array_recs;
    uint32_t assoc_id;
    void *assoc_ptr;
    char *batch_features;
    uint16_t batch_flag;
    char *batch_host;
    double billable_tres;
    uint64_t bit_flags;
    char *burst_buffer, *burst_buffer_state, *clusters, *comment, *container;
#if SLURM_AT_LEAST(23, 2)
    char *container_id;
#endif
#if SLURM_AT_LEAST(26, 5)
    char *container_type;
#endif
    uint32_t cpu_cnt;
    char *cpus_per_tres;
#if !SLURM_AT_LEAST(23, 11)
    uint16_t cr_enabled;
#endif
    uint32_t db_flags;
    uint64_t db_index;
    time_t deadline;
    uint32_t delay_boot, derived_ec;
    void *details;
    uint16_t direct_set_prio;
    time_t end_time, end_time_exp;
#if SLURM_AT_LEAST(25, 11)
    uint16_t epilog_failed;
#endif
    bool epilog_running;
#if SLURM_AT_LEAST(26, 5)
    char *exclusive;
#endif
    uint32_t exit_code;
#if SLURM_AT_LEAST(23, 2)
    char *extra, *failed_node;
#endif
#if SLURM_AT_LEAST(23, 11)
    void *extra_constraints;
#endif
    void *fed_details;
#if !SLURM_AT_LEAST(25, 5)
    void *front_end_ptr;
#endif
    /* Only job_record.c may read what follows. */
    slurm_list gres_list_req, gres_list_req_accum, gres_list_alloc;
    uint32_t gres_detail_cnt;
    char **gres_detail_str, *gres_used;
    uint32_t group_id;
    void *het_details;
    uint32_t het_job_id;
    char *het_job_id_set;
    uint32_t het_job_offset;
    slurm_list het_job_list;
#if SLURM_AT_LEAST(25, 11)
    void *hres_select;
#endif
    uint32_t job_id;
};

/* Members of job_record_t that lie far behind job_id, at a distance that each release changes. */
struct job_record_reason {
#if !SLURM_AT_LEAST(26, 5)
    uint32_t spank_job_env_size;
#endif
    uint16_t start_protocol_ver, padding; /* Slurm zeroes a new record */
    time_t start_time;
    char *state_desc;
    uint32_t state_reason, state_reason_prev_db;
};

struct node_record_head {
#if SLURM_AT_LEAST(25, 5) && !SLURM_AT_LEAST(26, 5)
    uint16_t alloc_cpus;
    uint64_t alloc_memory;
    char *alloc_tres_fmt_str;
#endif
    char *arch, *bcast_address;
    uint16_t boards;
    time_t boot_req_time, boot_time;
#if SLURM_AT_LEAST(25, 5)
    time_t cert_last_renewal;
#endif
#if SLURM_AT_LEAST(24, 11)
    char *cert_token;
#endif
    char *comm_name, *comment;
    uint16_t comp_job_cnt;
    void *config_ptr;
    uint16_t core_spec_cnt, cores;
    uint32_t cpu_bind, cpu_load;
    time_t cpu_load_time;
    char *cpu_spec_list;
    uint16_t cpus, cpus_efctv;
    void *energy;
#if !SLURM_AT_LEAST(24, 5)
    void *ext_sensors;
#endif
    char *extra;
#if SLURM_AT_LEAST(23, 11)
    void *extra_data;
#endif
    char *features, *features_act;
    uint64_t free_mem;
    time_t free_mem_time;
#if SLURM_AT_LEAST(24, 5)
    char *gpu_spec;
    bitstr_t *gpu_spec_bitmap;
#endif
    char *gres;
    slurm_list gres_list;
    uint32_t index;
#if SLURM_AT_LEAST(23, 11)
    char *instance_id, *instance_type;
#endif
    time_t last_busy, last_response;
    uint32_t magic;
    char *mcs_label;
    uint64_t mem_spec_limit;
    char *name;
    uint32_t next_state;
    uint16_t no_share_job_cnt;
    char *node_hostname;
    void *node_next;
    uint32_t node_rank;
    bitstr_t *node_spec_bitmap;
    uint32_t node_state;
    bool not_responding;
    char *os;
    uint32_t owner;
    uint16_t owner_job_cnt;
#if SLURM_AT_LEAST(25, 11)
    char *parameters;
#endif
    uint16_t part_cnt;
    void **part_pptr;
};

/* An entry of a job's or a node's list of GRES. */
struct gres_state_head {
    uint32_t config_flags, plugin_id;
    void *gres_data;
    char *gres_name;
};

struct gres_job_state_head {
    uint32_t type_id;
    char *type_name;
    uint16_t flags;
#if !SLURM_AT_LEAST(23, 11)
    uint16_t cpus_per_gres;
    uint64_t gres_per_job, gres_per_node;
#endif
};

/* The topo arrays have an entry for each line of gres.conf, once the node has registered. */
struct gres_node_state_head {
    void *alt_gres;
    uint64_t gres_cnt_found, gres_cnt_config;
    bool no_consume, node_feature;
    uint64_t gres_cnt_avail;
    char *gres_used;
    uint64_t gres_cnt_alloc;
    bitstr_t *gres_bit_alloc;
    uint16_t topo_cnt;
    int link_len;
    int **links_cnt;
    bitstr_t **topo_core_bitmap;
#if SLURM_AT_LEAST(24, 5)
    bitstr_t **topo_res_core_bitmap;
#endif
    bitstr_t **topo_gres_bitmap;
    uint64_t *topo_gres_cnt_alloc, *topo_gres_cnt_avail;
    uint32_t *topo_type_id;
    char **topo_type_name;
    uint16_t type_cnt;
    uint64_t *type_cnt_alloc, *type_cnt_avail;
    uint32_t *type_id;
    char **type_name;
};

struct slurmctld_resv_head {
    uint16_t magic;
    char *accounts;
    int account_cnt;
    char **account_list;
#if SLURM_AT_LEAST(25, 11)
    void *allowed_parts, *allowed_parts_list;
#endif
    char *assoc_list;
    uint32_t boot_time;
    char *burst_buffer;
#if SLURM_AT_LEAST(23, 2)
    char *comment;
#endif
    uint32_t ctld_flags;
    bitstr_t *core_bitmap;
    uint32_t core_cnt;
    void *core_resrcs;
    uint32_t duration;
    time_t end_time, idle_start_time;
    char *features;
    uint64_t flags;
#if SLURM_AT_LEAST(23, 11)
    slurm_list gres_list_alloc;
#endif
    char *groups;
    uint32_t job_pend_cnt, job_run_cnt;
    void *license_list, *licenses;
    uint32_t max_start_delay;
    void *name, *node_bitmap;
    uint32_t node_cnt;
    char *node_list, *partition;
    void *part_ptr;
};

/* resv_exc_t: the GRES that reservations keep from the job, and those that its own gives it. */
struct resv_exc_head {
    bitstr_t *core_bitmap;
    void *gres_js_exc, *gres_js_inc;
    slurm_list gres_list_exc, gres_list_inc;
};

/* struct job_details of 22.05, which has no get_job_share_value. */
struct job_details_head {
    char earlier_members[456];
    uint8_t whole_node;
};

/* The last arguments of select_p_job_test. */
/* NOLINTBEGIN(bugprone-macro-parentheses): these are lists */
#if SLURM_AT_LEAST(24, 11)
#define JOB_TEST_LAST_PARAMETERS void *resv_exc, void *will_run
#define JOB_TEST_LAST_ARGUMENTS resv_exc, will_run
#define JOB_TEST_LAST_OF(array) (array)[0], (array)[1]
#else
#define JOB_TEST_LAST_PARAMETERS void *resv_exc
#define JOB_TEST_LAST_ARGUMENTS resv_exc
#define JOB_TEST_LAST_OF(array) (array)[0]
#endif
/* NOLINTEND(bugprone-macro-parentheses) */

#ifndef SLURM_COMPAT_LAYOUTS_ONLY

/* Weak, since slurmd and some commands load a select plugin too. */
extern struct node_record_head **node_record_table_ptr __attribute__((weak));
extern int node_record_count __attribute__((weak));
extern time_t last_node_update __attribute__((weak));
extern char *default_part_name __attribute__((weak));
extern slurm_list part_list __attribute__((weak));
extern uint16_t accounting_enforce __attribute__((weak));
extern void *acct_db_conn __attribute__((weak));
extern uint32_t g_tres_count __attribute__((weak));

struct job_record_head *find_job_record(uint32_t job_id) __attribute__((weak));
struct node_record_head *find_node_record2(char *name) __attribute__((weak));
uint16_t get_job_share_value(const struct job_record_head *job) __attribute__((weak));
void *find_part_record(char *name) __attribute__((weak));
struct slurmctld_resv_head *find_resv_name(char *name) __attribute__((weak));
int assoc_mgr_find_tres_pos(slurmdb_tres_rec_t *tres, bool locked) __attribute__((weak));
int assoc_mgr_fill_in_assoc(void *db_conn, slurmdb_assoc_rec_t *wanted, int enforce,
                            slurmdb_assoc_rec_t **found, bool locked) __attribute__((weak));
int assoc_mgr_fill_in_qos(void *db_conn, slurmdb_qos_rec_t *wanted, int enforce,
                          slurmdb_qos_rec_t **found, bool locked) __attribute__((weak));
void assoc_mgr_get_default_qos_info(slurmdb_assoc_rec_t *assoc, slurmdb_qos_rec_t *qos)
    __attribute__((weak));
#if SLURM_AT_LEAST(24, 5)
#define gres_set_job_tres_cnt gres_stepmgr_set_job_tres_cnt
#else
#define gres_set_job_tres_cnt gres_ctld_set_job_tres_cnt
#endif
void gres_set_job_tres_cnt(slurm_list gres_list, uint32_t node_cnt, uint64_t *tres_cnt, bool locked)
    __attribute__((weak));
bool acct_policy_validate(job_desc_msg_t *job, void *partition, slurm_list partitions,
                          slurmdb_assoc_rec_t *assoc, slurmdb_qos_rec_t *qos, uint32_t *reason,
                          struct acct_policy_limit_set *set_by_admin, bool is_update)
    __attribute__((weak));
void lock_slurmctld(struct slurmctld_locks locks) __attribute__((weak));
void unlock_slurmctld(struct slurmctld_locks locks) __attribute__((weak));
void assoc_mgr_lock(struct assoc_mgr_locks *locks) __attribute__((weak));
void assoc_mgr_unlock(struct assoc_mgr_locks *locks) __attribute__((weak));
void acct_policy_set_qos_order(struct job_record_head *job, slurmdb_qos_rec_t **first,
                               slurmdb_qos_rec_t **second) __attribute__((weak));
bool acct_policy_job_runnable_post_select(struct job_record_head *job, uint64_t *tres_req_cnt,
                                          bool assoc_mgr_locked) __attribute__((weak));

static inline bool in_slurmctld(void)
{
    return find_part_record != NULL;
}

void *slurm_list_find_first(slurm_list list, int (*matches)(void *item, void *key), void *key);
void *slurm_list_peek(slurm_list list);
int64_t slurm_bit_ffs(bitstr_t *bits);
int64_t slurm_bit_fls(bitstr_t *bits);
int32_t slurm_bit_set_count(bitstr_t *bits);
void slurm_bit_clear(bitstr_t *bits, int64_t bit);
bitstr_t *slurm_bit_copy(bitstr_t *bits);
void slurm_bit_copybits(bitstr_t *to, bitstr_t *from);
void slurm_bit_free(bitstr_t **bits);

PLUGIN_EXPORT int select_p_job_test(struct job_record_head *job, bitstr_t *nodes,
                                    uint32_t min_nodes, uint32_t max_nodes, uint32_t req_nodes,
                                    uint16_t mode, slurm_list preemptee_candidates,
                                    slurm_list *preemptees, JOB_TEST_LAST_PARAMETERS);
PLUGIN_EXPORT int select_p_reconfigure(void);
PLUGIN_EXPORT int select_p_job_begin(struct job_record_head *job);
PLUGIN_EXPORT int select_p_select_nodeinfo_set(struct job_record_head *job);

#endif
#endif
