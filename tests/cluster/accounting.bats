# SPDX-License-Identifier: BSD-3-Clause
# A real slurmdbd on a private MariaDB, at a site with typed=always.

load ../harness/bats
load ../harness/submission

start_database() {
    local port mariadb=(--no-defaults "--datadir=$CLUSTER/mariadb" "--user=$(id -un)"
        --innodb-log-file-size=8M --innodb-flush-log-at-trx-commit=0 --debug-no-sync)
    port=$(cluster_port)
    mariadb-install-db "${mariadb[@]}" --skip-test-db >"$CLUSTER/log/mariadb-install-db.out"
    daemon_spawn mariadbd mariadbd "${mariadb[@]}" --skip-grant-tables --bind-address=127.0.0.1 \
        "--port=$port" "--socket=$CLUSTER/mariadb/socket" "--pid-file=$CLUSTER/mariadb/pid"
    await_daemon mariadbd port_is_open "$port"

    (umask 077 && cat >"$CLUSTER/etc/slurmdbd.conf") <<END
AuthInfo=socket=$CLUSTER/munge/socket
CommunicationParameters=NoInAddrAny
DbdHost=localhost
DbdPort=$1
PidFile=$CLUSTER/state/slurmdbd.pid
SlurmUser=$(id -un)
StorageType=accounting_storage/mysql
StorageHost=127.0.0.1
StoragePort=$port
StorageUser=slurm
END
    cluster_start_munge
    daemon_spawn slurmdbd slurmdbd -D
    await_daemon slurmdbd port_is_open "$1" && return
    # As in Debian 13, where it refuses every result that has a column.
    daemon_log slurmdbd | grep -q 'number of columns (=0)'
    lacking 'a libmariadb that works with slurmdbd'
}

setup_file() {
    require_isolation # slurmdbd may listen on every address
    require_command slurmdbd
    require_command mariadbd
    install_cards
    cluster_init

    local port
    port=$(cluster_port)
    cluster_node mixed mixed
    cluster_node max max
    cluster_settings typed=always
    cluster_conf AccountingStorageType=accounting_storage/slurmdbd AccountingStorageHost=127.0.0.1 \
        "AccountingStoragePort=$port" "AccountingStoragePass=$CLUSTER/munge/socket" \
        AccountingStorageEnforce=limits,qos \
        AccountingStorageTRES=gres/sycl,gres/sycl:a770,gres/sycl:b580,gres/sycl:max1550
    start_database "$port"
    cluster_start
    # Only root has an association from the start.
    ((EUID == 0)) || sacctmgr -i add user "$(id -un)" Account=root
    sacctmgr -i modify qos normal set MaxTRESPerJob=gres/sycl:max1550=1 Flags=DenyOnLimit
}

teardown_file() {
    cluster_stop
}

is_accounted() {
    [[ $(sacct -Xn -j "$1" -o State) == *COMPLETED* ]]
}

limit_is_known() {
    scontrol show assoc_mgr flags=qos | grep -q 'MaxTRESPJ=.*gres/sycl:max1550=1'
}

@test "sacct shows the units and the request" {
    local id
    id=$(srun -w mixed --gres='sycl:type=gpu;aspect=fp64:1' printenv SLURM_JOB_ID)
    wait_for is_accounted "$id"
    run -0 sacct -XnP -j "$id" -o AllocTRES,AdminComment
    assert_contains "$output" gres/sycl:b580=1
    assert_contains "$output" gres/sycl=1
    assert_contains "$output" 'request=type=gpu;aspect=fp64'
}

@test "check names each accounting TRES that a node needs and the site lacks" {
    run -0 on_node max sycl-gres check
    echo 'max1100 pci=0000:3a:00.0 render=200' >"$CLUSTER/nodes/max.node"
    run -1 on_node max sycl-gres check
    cluster_node_hardware max max
    assert_contains "$output" 'AccountingStorageTRES lacks gres/sycl:max1100, so no limit'
}

@test "a typed QOS limit holds for a request and for a plain count" {
    local gres
    wait_for limit_is_known
    assert_equal "$(srun -w max --gres=sycl:1 cards)" max1550
    for gres in sycl:2 sycl:aspect=fp64:2; do
        run ! srun -w max --gres="$gres" cards
        assert_contains "$output" QOSMaxGRESPerJob
    done
    assert_equal "$(srun -w mixed --gres=sycl:2 cards)" 'a770 b580'
}
