# SPDX-License-Identifier: BSD-3-Clause
# A real slurmdbd on a private MariaDB, for a Bats file's private cluster.

start_mariadb() {
    local port=$1 options=(--no-defaults "--datadir=$CLUSTER/mariadb" "--user=$(id -un)"
        "--tmpdir=$CLUSTER" --innodb-log-file-size=8M --innodb-flush-log-at-trx-commit=0 --debug-no-sync)
    mariadb-install-db "${options[@]}" --skip-test-db &>"$CLUSTER/log/mariadb-install-db.out" || return
    # slurmdbd would create its database and connect again with the same handle, on which the
    # libmariadb of Debian 13 then refuses every result. A directory is an empty database.
    mkdir "$CLUSTER/mariadb/slurm_acct_db"
    daemon_spawn mariadbd mariadbd "${options[@]}" --skip-grant-tables --bind-address=127.0.0.1 \
        "--port=$port" "--socket=$CLUSTER/mariadb/socket" "--pid-file=$CLUSTER/mariadb/pid"
    await_daemon mariadbd port_is_open "$port"
}

# start_slurmdbd PORT DATABASE_PORT
start_slurmdbd() {
    (umask 077 && cat >"$CLUSTER/etc/slurmdbd.conf") <<END
AuthInfo=socket=$CLUSTER/munge/socket
CommunicationParameters=NoInAddrAny
DbdHost=localhost
DbdPort=$1
PidFile=$CLUSTER/state/slurmdbd.pid
SlurmUser=$(id -un)
StorageType=accounting_storage/mysql
StorageHost=127.0.0.1
StoragePort=$2
StorageUser=slurm
END
    cluster_start_munge || return
    daemon_spawn slurmdbd slurmdbd -D
    await_daemon slurmdbd port_is_open "$1"
}

require_accounting() {
    require_isolation # slurmdbd may listen on every address
    require_command slurmdbd
    require_command mariadbd
}

# cluster_start_with_accounting TRES: cluster_start, with that AccountingStorageTRES and with limits
# enforced. The caller has an association in the account root.
cluster_start_with_accounting() {
    local port database_port
    port=$(cluster_port) database_port=$(cluster_port)
    cluster_conf AccountingStorageType=accounting_storage/slurmdbd AccountingStorageHost=127.0.0.1 \
        "AccountingStoragePort=$port" "AccountingStoragePass=$CLUSTER/munge/socket" \
        AccountingStorageEnforce=limits,qos "AccountingStorageTRES=$1"
    start_mariadb "$database_port" && start_slurmdbd "$port" "$database_port" && cluster_start || return
    # Only root has an association from the start.
    ((EUID == 0)) || sacctmgr -i add user "$(id -un)" Account=root
}

controller_knows() {
    [[ $(scontrol show assoc_mgr flags=qos) == *"$1"* ]]
}

# accounting WORD...: runs sacctmgr, and returns once the controller has the change. Changes arrive
# in order, so a mark that limits nothing shows when the change is there.
accounting() {
    local mark=GrpSubmitJobs=$((1000000 + SRANDOM % 1000000))
    if [[ $* == 'modify qos normal set '* ]]; then
        sacctmgr -iQ "$@" "$mark"
    else
        sacctmgr -iQ "$@" && sacctmgr -iQ modify qos normal set "$mark"
    fi >/dev/null && wait_for controller_knows "$mark"
}
