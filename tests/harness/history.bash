# SPDX-License-Identifier: BSD-3-Clause
# Writes past jobs straight into the database of accounting.bash, for what would take days to run.

# sql: runs standard input. A column that is not named is empty or 0.
sql() {
    mariadb --no-defaults "--socket=$CLUSTER/mariadb/socket" --batch --skip-column-names \
        --default-character-set=utf8mb4 --init-command="SET sql_mode = ''" slurm_acct_db
}

# tres NAME=COUNT...: prints such GRES as the database has them, by their ids.
tres() {
    local item list=1=1 id
    [[ -s $CLUSTER/tres ]] || sql <<<"SELECT name, id FROM tres_table WHERE type = 'gres'" >"$CLUSTER/tres"
    for item; do
        id=$(awk -v name="${item%=*}" '$1 == name { print $2 }' "$CLUSTER/tres")
        list+=,${id:?no TRES $item}=${item#*=}
    done
    echo "$list"
}

# shellcheck disable=SC2034
{
    JOB_COLUMNS='job_db_inx, id_job, job_name, nodelist, state, time_submit, time_eligible, time_start, time_end, tres_alloc'
    STEP_COLUMNS='job_db_inx, id_step, state, time_start, time_end, tres_alloc, tres_usage_in_tot, tres_usage_out_tot, tres_usage_out_max'
}
