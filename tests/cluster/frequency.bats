#!/usr/bin/env bats
# SPDX-License-Identifier: BSD-3-Clause
# --gpu-freq and GpuFreqDef. Plain files stand in for the kernel's, under the rules of sim/clocks.c.
# shellcheck disable=SC2016

load ../harness/bats

# As an admin might have left them: not the hardware's whole range.
MAX_BEFORE='3a/0 900-1500+1600 3a/1 900-1500+1600 9a/0 900-1500+1600 9a/1 900-1500+1600'
MIXED_BEFORE='03/0 600-2400+2400 83/0 1200-2850 83/media 400-1500'

# put DIRECTORY NAME=VALUE...
put() {
    local file
    mkdir -p "$1"
    for file in "${@:2}"; do
        echo "${file#*=}" >"$1/${file%=*}"
    done
}

# add_clocks NODE: gives it the files, and "clocks" a line for each GT.
add_clocks() {
    local pci=$CLUSTER/nodes/$1/pci bus tile directory
    mkdir "$pci"
    cluster_node_env "$1" "LD_PRELOAD=$BUILD_DIR/tests/sim/.libs/clocks.so"
    if [[ $1 == max ]]; then
        for bus in 3a 9a; do
            for tile in 0 1; do
                directory=$pci/0000:$bus:00.0/drm/card1/gt/gt$tile
                put "$directory" rps_{RPn_freq_mhz=200,RP0_freq_mhz=1600} \
                    rps_{min_freq_mhz=900,max_freq_mhz=1500,boost_freq_mhz=1600}
                echo "$bus/$tile $directory/rps_ _mhz"
            done
        done
    else
        # An A770 under an i915 that has no gt/, and a B580 under xe.
        put "$pci/0000:03:00.0/drm/card0" gt_{RPn_freq_mhz=300,RP0_freq_mhz=2400} \
            gt_{min_freq_mhz=600,max_freq_mhz=2400,boost_freq_mhz=2400}
        directory=$pci/0000:83:00.0/tile0
        put "$directory/gt0/freq0" rpn_freq=400 rp0_freq=2850 min_freq=1200 max_freq=2850
        put "$directory/gt1/freq0" rpn_freq=400 rp0_freq=1500 min_freq=400 max_freq=1500
        printf '%s\n' "03/0 $pci/0000:03:00.0/drm/card0/gt_ _mhz" "83/0 $directory/gt0/freq0/" \
            "83/media $directory/gt1/freq0/"
    fi >"$CLUSTER/nodes/$1/clocks"
}

# clocks [NODE]: prints MIN-MAX+BOOST for each GT, or one number where they are the same.
write_clocks_program() {
    cat >"$BATS_FILE_TMPDIR/clocks" <<'END'
#!/bin/bash
while read -r name prefix suffix; do
    limits=$(<"${prefix}min_freq$suffix")-$(<"${prefix}max_freq$suffix")
    [[ -z $suffix ]] || limits+=+$(<"${prefix}boost_freq$suffix")
    [[ ! $limits =~ ^(${limits%%-*}[-+]?)+$ ]] || limits=${limits%%-*}
    all+=("$name $limits")
done <"$CLUSTER/nodes/${1:-$SLURMD_NODENAME}/clocks"
echo "${all[*]}"
END
    chmod +x "$BATS_FILE_TMPDIR/clocks"
    export PATH=$BATS_FILE_TMPDIR:$PATH
}

setup_file() {
    require_root
    require_isolation
    write_clocks_program
    cluster_init
    cluster_settings unit=tile
    # Only backfill starts a heterogeneous job.
    cluster_conf "$PROMPT_BACKFILL"
    cluster_node max max
    cluster_node mixed mixed
    cluster_node arc arc
    cluster_node h200 h200
    add_clocks max
    add_clocks mixed
    cluster_start
    export SYCL_SITE=$CLUSTER

    cluster_init
    cluster_settings gres=gpu
    cluster_conf GresTypes=gpu,shard,sycl GpuFreqDef=2000,memory=low
    cluster_gres_conf 'NodeName=max Name=gpu File=/dev/dri/renderD[200-201]' 'NodeName=max Name=shard Count=4' \
        'NodeName=h200 Name=gpu File=/dev/full' 'NodeName=h200 Name=gpu File=/dev/zero'
    cluster_node max max Gres=gpu:2,shard:4
    cluster_node h200 h200 Gres=gpu:2
    add_clocks max
    cluster_start
    export GPU_SITE=$CLUSTER
}

teardown_file() {
    cluster_use "$SYCL_SITE" && cluster_stop
    cluster_use "$GPU_SITE" && cluster_stop
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    cluster_use "$SYCL_SITE"
}

clocks_are() {
    [[ $(clocks "$1") == "$2" ]]
}

# slurmd removes the saved limits only after it has restored them.
nothing_is_saved() {
    [[ -z $(find "$CLUSTER/spool" -name 'sycl_clocks*') ]]
}

# Bats goes on after a command of a teardown has failed.
teardown() {
    rm -f "$CLUSTER"/nodes/max/pci/*/drm/card1/gt/*/broken
    cluster_clear
    wait_for clocks_are max "$MAX_BEFORE" || return
    [[ $CLUSTER == "$GPU_SITE" ]] || assert_equal "$(clocks mixed)" "$MIXED_BEFORE" || return
    assert_equal "$(find "$CLUSTER/spool" -name 'sycl_clocks*')" ''
}

# hold NAME OPTION...: starts a step that runs until "release NAME". The file NAME has its
# slurmstepd's process id.
hold() {
    srun "${@:2}" bash -c 'echo $PPID >"$0"; while [[ -e $0 ]]; do sleep 0.1; done' "$PWD/$1" &>"$1.out" 3>&- &
    echo $! >"$1.srun"
    wait_for test -s "$1"
}

release() {
    rm "$1"
    wait "$(<"$1.srun")"
}

allocate() {
    salloc --no-shell "$@" 2>&1 | awk '/Granted/ { print $NF }'
}

@test "each of Slurm's words and a number fix the clock, on each kernel driver" {
    for row in 'low 300 400' 'medium 1350 1600' 'highm1 2350 2800' 'high 2400 2850' '500 500 500'; do
        read -r value a770 b580 <<<"$row"
        wait_for nothing_is_completing
        run -0 srun -w mixed --gres=sycl:2 "--gpu-freq=$value" clocks
        assert_equal "$output" "03/0 $a770 83/0 $b580 83/media 400-1500"
        assert_equal "$(clocks mixed)" "$MIXED_BEFORE"
    done
}

@test "a clock above the old max and one below the old min are both reached" {
    for mhz in 1600 200; do
        wait_for nothing_is_completing
        run -0 srun -w max --gres=sycl:4 -n2 "--gpu-freq=$mhz" "--export=CLUSTER=$CLUSTER" "$(command -v clocks)"
        assert_equal "$(uniq <<<"$output")" "3a/0 $mhz 3a/1 $mhz 9a/0 $mhz 9a/1 $mhz"
        assert_equal "$(clocks max)" "$MAX_BEFORE"
    done
}

@test "a step without the option changes nothing, although it inherits the variable of one with it" {
    run -0 env SLURMD_TRES_FREQ=gpu:low srun -w max --gres=sycl:4 clocks
    assert_equal "$output" "$MAX_BEFORE"
}

# Prints how many sockets of the type SOCK_SEQPACKET the task's slurmstepd has. It may still be closing
# other files.
SOCKETS='ls -l /proc/$PPID/fd 2>/dev/null | grep -cwFf <(echo none; awk "\$5 == 5 { print \$7 }" /proc/net/unix); true'

@test "only a step with the option pays for the thread that sets clocks" {
    assert_equal "$(srun -w max --gres=sycl:1 bash -c "$SOCKETS")" 0
    assert_equal "$(srun -w max --gres=sycl:1 --gpu-freq=low bash -c "$SOCKETS")" 2
    echo "#!/bin/bash"$'\n'"$SOCKETS" | sbatch --wait -w max --gres=sycl:1 -o out
    assert_equal "$(<out)" 0
}

@test "the option reaches each node of a step, and a step that takes an exclusive job's cards" {
    run -0 srun -w max,mixed -N2 --gres=sycl:1 --gpu-freq=700 clocks
    assert_equal "$(grep -cw 700 <<<"$output")" 2
    run -0 srun "--jobid=$(allocate -w max --exclusive)" --gpu-freq=700 clocks
    assert_equal "$output" '3a/0 700 3a/1 700 9a/0 700 9a/1 700'
}

@test "verbose prints each tile's clock once" {
    run -0 srun -w max --gres=sycl:2 -n3 --gpu-freq=700,verbose true
    assert_equal "$(grep -o 'gpu-freq: .*' <<<"$output")" 'gpu-freq: max: tile 0 of the card at 0000:3a:00.0 runs at 700 MHz
gpu-freq: max: tile 1 of the card at 0000:3a:00.0 runs at 700 MHz'
    run -0 srun -w max --gres=sycl:1 --gpu-freq=verbose true
    assert_contains "$output" 'runs at 900 to 1500 MHz'
}

@test "two jobs on the tiles of one card each have their own clock" {
    hold first -w max --gres=sycl:3 --gpu-freq=400
    hold second -w max --gres=sycl:1 --gpu-freq=high
    assert_equal "$(clocks max)" '3a/0 400 3a/1 400 9a/0 400 9a/1 1600'
    release first
    assert_equal "$(clocks max)" "${MAX_BEFORE% *} 1600"
    release second
}

@test "overlapping steps keep the clock until the last ends, and may not disagree" {
    step=("--jobid=$(allocate -w max --gres=sycl:1)" --overlap --gres=sycl:1)
    hold first "${step[@]}" --gpu-freq=400
    hold second "${step[@]}" --gpu-freq=400
    release first
    run -1 srun "${step[@]}" --gpu-freq=800 true
    assert_contains "$output" 'tile 0 of the card at 0000:3a:00.0: another step of this job keeps it at 400 MHz'
    assert_contains "$(clocks max)" '3a/0 400 '
    release second
    assert_contains "$(srun "${step[@]}" --gpu-freq=800 clocks)" '3a/0 800 '
}

@test "a batch script has its job's clock, before and after a step with another" {
    sbatch --wait -w max --gres=sycl:1 --gpu-freq=500 -o out \
        --wrap 'clocks; srun clocks; srun --quiet --gpu-freq=high clocks; clocks'
    assert_equal "$(cut -d' ' -f2 out | xargs)" '500 500 1600 500'
}

@test "each component of a heterogeneous job has its own clock" {
    run -0 srun -w max --gres=sycl:1 --gpu-freq=300 clocks : -w mixed --gres=sycl:b580:1 --gpu-freq=700 clocks
    assert_contains "$output" '3a/0 300 3a/1 900-1500+1600'
    assert_contains "$output" '03/0 600-2400+2400 83/0 700 '
}

@test "the clock comes back after scancel, and after a program that does not exist" {
    run ! srun -w max --gres=sycl:1 --gpu-freq=low /no/such/program
    assert_equal "$(clocks max)" "$MAX_BEFORE"
    hold step -w max --gres=sycl:4 --gpu-freq=low
    scancel --signal=KILL --me
}

@test "the clock outlasts a reconfigure, and comes back at once when slurmstepd is killed" {
    hold step -w max --gres=sycl:2 --gpu-freq=low
    cluster_reconfigure
    assert_contains "$(srun -w max clocks)" '3a/0 200 3a/1 200 '
    kill -KILL "$(<step)"
    wait_for clocks_are max "$MAX_BEFORE"
    wait_for nothing_is_saved
    rm step
}

@test "the clock comes back when slurmd starts, if slurmstepd was killed without it" {
    hold step -w max --gres=sycl:2 --gpu-freq=low
    daemon_stop max
    kill -KILL "$(<step)"
    wait_for process_is_gone "$(<step)"
    rm step
    assert_contains "$(clocks max)" '3a/0 200 3a/1 200 '
    daemon_restart max
    assert_equal "$(clocks max)" "$MAX_BEFORE"
}

@test "a clock that could not be restored is logged, and restored for the next step" {
    broken=$CLUSTER/nodes/max/pci/0000:3a:00.0/drm/card1/gt/gt0/broken
    hold step -w max --gres=sycl:1 --gpu-freq=low
    touch "$broken"
    release step
    cluster_clear
    assert_contains "$(daemon_log max)" 'cannot restore the clock of tile 0 of the card at 0000:3a:00.0'
    rm "$broken"
    assert_equal "$(srun -w max --gres=sycl:1 clocks)" "$MAX_BEFORE"
}

@test "limits that release 1.1 has saved are restored" {
    name=sycl_clocks_0000:3a:00.0_1
    put "$CLUSTER/nodes/max/pci/0000:3a:00.0/drm/card1/gt/gt1" rps_{min,max,boost}_freq_mhz=200
    # The sample is of another boot.
    sed -E "s/[0-9a-f-]{36}/$(</proc/sys/kernel/random/boot_id)/" "$SOURCE_DIR/tests/stored/1.1/$name" \
        >"$CLUSTER/spool/max/$name"
    wait_for clocks_are max "$MAX_BEFORE"
    wait_for nothing_is_saved
}

@test "limits that were saved before a boot are dropped" {
    echo '300 400 400 an-earlier-boot' >"$CLUSTER/spool/max/sycl_clocks_0000:3a:00.0_0"
    assert_equal "$(srun -w max --gres=sycl:1 clocks)" "$MAX_BEFORE"
}

# refused REASON OPTION...
refused() {
    run -1 srun "${@:2}" echo ran
    assert_contains "$output" "$1"
    assert_lacks "$output" $'\nran'
}

@test "what a card cannot do fails the step with the reason, and changes no other card" {
    refused 'mixed: --gpu-freq=350: tile 0 of the card at 0000:83:00.0: it runs at 400 to 2850 MHz, not at 350' \
        -w mixed --gres=sycl:2 --gpu-freq=350
    refused 'not at 0' -w max --gres=sycl:1 --gpu-freq=0
    refused '"99999999999" is no frequency' -w max --gres=sycl:1 --gpu-freq=99999999999
    refused 'the memory clock of an Intel card cannot be set' -w max --gres=sycl:1 --gpu-freq=high,memory=low
    refused 'its kernel driver offers no control of the clock' -w arc --gres=sycl:1 --gpu-freq=low
    refused 'the h200 is no Intel GPU' -w h200 --gres=sycl:1 --gpu-freq=low
    touch "$CLUSTER/nodes/max/pci/0000:9a:00.0/drm/card1/gt/gt1/broken"
    refused 'rps_min_freq_mhz: Input/output error' -w max --gres=sycl:4 --gpu-freq=low
    wait_for node_is max idle
}

@test "what has no effect gets a warning" {
    run -0 srun -w max --gpu-freq=low clocks
    assert_contains "$output" '--gpu-freq has no effect on a step that holds no card'
    assert_contains "$output" "$MAX_BEFORE"
    run -0 srun -w max --gres=sycl:1 --gpu-freq=low,memory=high clocks
    assert_contains "$output" "leaves an Intel card's memory clock as it is"
    assert_contains "$output" '3a/0 200 '
}

@test "under gres=gpu the option sets the step's card, for any user" {
    cluster_use "$GPU_SITE"
    open_build_to_all_users
    cd /
    run -0 setpriv --reuid=nobody --regid=nogroup --clear-groups srun -w max --gpus=1 --gpu-freq=800 \
        cat /sys/bus/pci/devices/0000:{3a,9a}:00.0/drm/card1/gt/gt{0,1}/rps_max_freq_mhz
    assert_equal "$(grep -x '[0-9]*' <<<"$output" | xargs)" '800 800 1500 1500'
}

@test "GpuFreqDef is moved into the card's range, and yields to the option" {
    cluster_use "$GPU_SITE"
    sbatch --wait -w max --gpus=1 -o out --wrap 'clocks; srun clocks; srun --gpu-freq=low clocks; clocks'
    assert_equal "$(awk '$1 == "3a/0" { print $2, $4, $6 }' out | xargs -d '\n')" \
        '1600 1600 900-1500+1600 1600 1600 900-1500+1600 200 200 900-1500+1600 1600 1600 900-1500+1600'
}

@test "a shard never changes its card" {
    cluster_use "$GPU_SITE"
    assert_contains "$(srun -w max --gres=shard:1 clocks)" "$MAX_BEFORE"
    run ! env SLURM_GPU_FREQ=low sbatch --wait -w max --gres=shard:1 -o out --wrap clocks
    assert_contains "$(<out)" 'other jobs may use the card at 0000:3a:00.0 too'
}

@test "under gres=gpu another vendor's card is left to Slurm" {
    cluster_use "$GPU_SITE"
    run -0 srun -w h200 --gpus=1 --gpu-freq=low,memory=low true
    assert_equal "$output" GpuFreq=control_disabled
}

@test "a mistake in GpuFreqDef gets a warning, and fails no job" {
    cluster_use "$GPU_SITE"
    cluster_conf GpuFreqDef=fast
    cluster_restart
    run -0 srun -w max --gpus=1 clocks
    assert_contains "$output" 'GpuFreqDef: "fast" is no frequency'
    assert_contains "$output" "$MAX_BEFORE"
}

@test "under gres=gpu the option holds without GpuFreqDef, with or without the cli_filter, whatever srun exports" {
    cluster_use "$GPU_SITE"
    sed -i /^GpuFreqDef=/d "$CLUSTER/wanted/slurm.conf"
    for missing in cli_filter ''; do
        cluster_without "$missing"
        cluster_restart
        run -0 srun -w max --gpus=1 --gpu-freq=800 "--export=CLUSTER=$CLUSTER" "$(command -v clocks)"
        assert_contains "$output" '3a/0 800 3a/1 800 '
    done
}

@test "under gres=none no job may change a card" {
    cluster_use "$GPU_SITE"
    cluster_settings gres=none
    cluster_restart
    refused 'other jobs may use the card' -w max --gpu-freq=low
}
