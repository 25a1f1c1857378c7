/* SPDX-License-Identifier: BSD-3-Clause */
/* Compiles only if slurmctld.h agrees with Slurm's source. It holds no code. */
#ifdef HAVE_SLURM_SOURCE

#include "slurm/source_check.h"

#include "slurm/slurmctld.h"

#include "src/common/assoc_mgr.h"
#include "src/slurmctld/acct_policy.h"
#include "src/slurmctld/locks.h"
#include "src/slurmctld/reservation.h"
#if SLURM_AT_LEAST(24, 5)
#include "src/stepmgr/gres_stepmgr.h"
SAME_TYPE(gres_stepmgr_set_job_tres_cnt, void(slurm_list, uint32_t, uint64_t *, bool));
#else
#include "src/slurmctld/gres_ctld.h"
SAME_TYPE(gres_ctld_set_job_tres_cnt, void(slurm_list, uint32_t, uint64_t *, bool));
#endif
#if SLURM_AT_LEAST(23, 2)
#include "src/interfaces/accounting_storage.h"
#include "src/interfaces/select.h"
#else
#include "src/common/select.h"
#include "src/common/slurm_accounting_storage.h"
#endif

SAME(JOB_RECORD_MAGIC, JOB_MAGIC);
SAME_MEMBER(job_record_head, job_record_t, magic);
SAME_MEMBER(job_record_head, job_record_t, admin_comment);
SAME_MEMBER(job_record_head, job_record_t, bit_flags);
#define MOVED(name) (offsetof(job_record_t, name) - offsetof(struct job_record_head, name))
SAME(MOVED(gres_list_req), MOVED(job_id));
SAME(MOVED(het_job_id), MOVED(job_id));
SAME(true, MOVED(job_id) <= JOB_RECORD_MOVED_MAX);
#define START_BY(name) (offsetof(job_record_t, name) - offsetof(struct job_record_reason, name))
#define REASON_DISTANCE (START_BY(state_reason) - sizeof(struct job_record_head))
SAME(START_BY(start_protocol_ver), START_BY(state_reason));
SAME(START_BY(state_reason_prev_db), START_BY(state_reason));
SAME(true, REASON_DISTANCE >= JOB_RECORD_REASON_NEAREST);
SAME(true, REASON_DISTANCE <= JOB_RECORD_REASON_FARTHEST);
SAME(true, sizeof(struct job_record_head) + JOB_RECORD_REASON_FARTHEST +
                   sizeof(struct job_record_reason) <=
               sizeof(job_record_t));
SAME(true, SLURM_MIN_PROTOCOL_VERSION >= PROTOCOL_OLDEST);
SAME(true, SLURM_PROTOCOL_VERSION <= PROTOCOL_NEWEST);

SAME(NODE_RECORD_MAGIC, NODE_MAGIC);
SAME_MEMBER(node_record_head, node_record_t, comment);
SAME_MEMBER(node_record_head, node_record_t, features);
SAME_MEMBER(node_record_head, node_record_t, gres);
SAME_MEMBER(node_record_head, node_record_t, gres_list);
SAME_MEMBER(node_record_head, node_record_t, index);
SAME_MEMBER(node_record_head, node_record_t, magic);
SAME_MEMBER(node_record_head, node_record_t, name);
SAME_MEMBER(node_record_head, node_record_t, node_state);
SAME_MEMBER(node_record_head, node_record_t, os);
SAME_MEMBER(node_record_head, node_record_t, part_cnt);
SAME_MEMBER(node_record_head, node_record_t, part_pptr);

SAME_MEMBER(gres_state_head, gres_state_t, plugin_id);
SAME_MEMBER(gres_state_head, gres_state_t, gres_data);
SAME_MEMBER(gres_state_head, gres_state_t, gres_name);

SAME_MEMBER(gres_job_state_head, gres_job_state_t, type_id);
SAME_MEMBER(gres_job_state_head, gres_job_state_t, type_name);
SAME_MEMBER(gres_job_state_head, gres_job_state_t, flags);
#if !SLURM_AT_LEAST(23, 11)
SAME_MEMBER(gres_job_state_head, gres_job_state_t, gres_per_node);
#endif

SAME_MEMBER(gres_node_state_head, gres_node_state_t, gres_cnt_found);
SAME_MEMBER(gres_node_state_head, gres_node_state_t, gres_cnt_avail);
SAME_MEMBER(gres_node_state_head, gres_node_state_t, gres_bit_alloc);
SAME_MEMBER(gres_node_state_head, gres_node_state_t, topo_cnt);
SAME_MEMBER(gres_node_state_head, gres_node_state_t, topo_gres_bitmap);
SAME_MEMBER(gres_node_state_head, gres_node_state_t, topo_gres_cnt_alloc);
SAME_MEMBER(gres_node_state_head, gres_node_state_t, topo_gres_cnt_avail);
SAME_MEMBER(gres_node_state_head, gres_node_state_t, topo_type_id);
SAME_MEMBER(gres_node_state_head, gres_node_state_t, type_cnt);
SAME_MEMBER(gres_node_state_head, gres_node_state_t, type_cnt_alloc);
SAME_MEMBER(gres_node_state_head, gres_node_state_t, type_cnt_avail);
SAME_MEMBER(gres_node_state_head, gres_node_state_t, type_id);
SAME_MEMBER(gres_node_state_head, gres_node_state_t, type_name);

SAME_MEMBER(slurmctld_resv_head, slurmctld_resv_t, partition);
SAME_MEMBER(slurmctld_resv_head, slurmctld_resv_t, part_ptr);
#if SLURM_AT_LEAST(23, 11)
SAME_MEMBER(resv_exc_head, resv_exc_t, gres_list_exc);
SAME_MEMBER(resv_exc_head, resv_exc_t, gres_list_inc);
#endif
#if SLURM_AT_LEAST(23, 2)
SAME_TYPE(get_job_share_value, uint16_t(job_record_t *));
#else
SAME_MEMBER(job_record_head, job_record_t, details);
SAME_MEMBER(job_details_head, struct job_details, whole_node);
SAME(1, WHOLE_NODE_REQUIRED);
#endif

SAME(SELECT_RUN_NOW, SELECT_MODE_RUN_NOW);
SAME(SELECT_TEST_ONLY, SELECT_MODE_TEST_ONLY);
SAME(SELECT_WILL_RUN, SELECT_MODE_WILL_RUN);
SAME(SELECT_MODE_MASK, SELECT_MODE_BASE);
SAME(ENFORCE_LIMITS, ACCOUNTING_ENFORCE_LIMITS);
SAME((int)TRES_POSITION_OF_NODES, (int)TRES_ARRAY_NODE);

SAME(LIMIT_SET_BY_ADMIN, ADMIN_SET_LIMIT);
SAME(sizeof(struct acct_policy_limit_set), sizeof(acct_policy_limit_set_t));
SAME_MEMBER(acct_policy_limit_set, acct_policy_limit_set_t, tres);

SAME((int)LOCK_TO_READ, (int)READ_LOCK);
SAME(sizeof(struct slurmctld_locks), sizeof(slurmctld_lock_t));
SAME_MEMBER(slurmctld_locks, slurmctld_lock_t, node);
SAME(sizeof(struct assoc_mgr_locks), sizeof(assoc_mgr_lock_t));
SAME_MEMBER(assoc_mgr_locks, assoc_mgr_lock_t, qos);
SAME_MEMBER(assoc_mgr_locks, assoc_mgr_lock_t, tres);

SAME_TYPE(node_record_table_ptr, node_record_t **);
SAME_TYPE(node_record_count, int);
SAME_TYPE(last_node_update, time_t);
SAME_TYPE(default_part_name, char *);
SAME_TYPE(part_list, slurm_list);
SAME_TYPE(accounting_enforce, uint16_t);
SAME_TYPE(g_tres_count, uint32_t);
SAME_TYPE(find_job_record, job_record_t *(uint32_t));
SAME_TYPE(find_node_record2, node_record_t *(char *));
SAME_TYPE(find_part_record, part_record_t *(char *));
SAME_TYPE(find_resv_name, slurmctld_resv_t *(char *));
SAME_TYPE(assoc_mgr_find_tres_pos, int(slurmdb_tres_rec_t *, bool));
SAME_TYPE(acct_db_conn, void *);
SAME_TYPE(assoc_mgr_fill_in_assoc,
          int(void *, slurmdb_assoc_rec_t *, int, slurmdb_assoc_rec_t **, bool));
SAME_TYPE(assoc_mgr_fill_in_qos, int(void *, slurmdb_qos_rec_t *, int, slurmdb_qos_rec_t **, bool));
SAME_TYPE(assoc_mgr_get_default_qos_info, void(slurmdb_assoc_rec_t *, slurmdb_qos_rec_t *));
SAME_TYPE(acct_policy_validate,
          bool(job_desc_msg_t *, part_record_t *, slurm_list, slurmdb_assoc_rec_t *,
               slurmdb_qos_rec_t *, uint32_t *, acct_policy_limit_set_t *, bool));
SAME_TYPE(lock_slurmctld, void(slurmctld_lock_t));
SAME_TYPE(unlock_slurmctld, void(slurmctld_lock_t));
SAME_TYPE(assoc_mgr_lock, void(assoc_mgr_lock_t *));
SAME_TYPE(assoc_mgr_unlock, void(assoc_mgr_lock_t *));
SAME_TYPE(acct_policy_set_qos_order,
          void(job_record_t *, slurmdb_qos_rec_t **, slurmdb_qos_rec_t **));
SAME_TYPE(acct_policy_job_runnable_post_select, bool(job_record_t *, uint64_t *, bool));
SAME_TYPE(list_find_first, void *(slurm_list, int (*)(void *, void *), void *));
SAME_TYPE(list_peek, void *(slurm_list));
SAME_TYPE(bit_clear, void(bitstr_t *, int64_t));
SAME_TYPE(bit_ffs, int64_t(bitstr_t *));
SAME_TYPE(bit_fls, int64_t(bitstr_t *));
SAME_TYPE(bit_set_count, int32_t(bitstr_t *));
SAME_TYPE(bit_copy, bitstr_t *(bitstr_t *));
SAME_TYPE(bit_copybits, void(bitstr_t *, bitstr_t *));
SAME_TYPE(slurm_bit_free, void(bitstr_t **));

SAME_TYPE(select_g_job_begin, int(job_record_t *));
SAME_TYPE(select_g_select_nodeinfo_set, int(job_record_t *));
#define FIRST_PARAMETERS                                                                           \
    job_record_t *, bitstr_t *, uint32_t, uint32_t, uint32_t, uint16_t, slurm_list, slurm_list *
#if SLURM_AT_LEAST(24, 11)
SAME_TYPE(select_g_job_test, int(FIRST_PARAMETERS, resv_exc_t *, will_run_data_t *));
#elif SLURM_AT_LEAST(23, 11)
SAME_TYPE(select_g_job_test, int(FIRST_PARAMETERS, resv_exc_t *));
#else
SAME_TYPE(select_g_job_test, int(FIRST_PARAMETERS, bitstr_t *));
#endif

#endif

/* ISO C wants something in every file. */
extern const int slurmctld_is_checked;
