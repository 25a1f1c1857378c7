#!/usr/bin/env bats
# SPDX-License-Identifier: BSD-3-Clause
# sycl-gres exec and env outside Slurm, and what the node's plugins export.
# shellcheck disable=SC2016

load ../harness/bats
load ../cluster/shares

setup() {
    unset SLURM_JOB_ID
}

# exec_sees NODE ARGUMENT...
exec_sees() {
    on-node --node "$1" sycl-gres exec "${@:2}" -- sycl-witness | by_rank
}

@test "exec shows the matching devices, each once" {
    require_dpcpp
    assert_equal "$(exec_sees max)" 3a.0+3a.1+9a.0+9a.1
    assert_equal "$(exec_sees mixed fp64)" 83
    assert_equal "$(exec_sees max 'pci=9a:00.0;hierarchy=composite')" 9a
    assert_equal "$(exec_sees desktop --set exclude=name=UHD)" 03
}

@test "ZE_FLAT_DEVICE_HIERARCHY counts in capitals only, for exec as for the driver" {
    require_dpcpp
    for value in COMPOSITE=3a+9a {composite,Composite,' COMPOSITE'}=3a.0+3a.1+9a.0+9a.1; do
        export ZE_FLAT_DEVICE_HIERARCHY=${value%=*}
        assert_equal "$(ONEAPI_DEVICE_SELECTOR=level_zero:gpu on-node --node max sycl-witness | by_rank)" "${value#*=}"
        assert_equal "$(exec_sees max)" "${value#*=}"
    done
}

@test "a filter string counts as in list, and is never copied into the selector" {
    require_dpcpp
    assert_equal "$(exec_sees max level_zero:gpu:1)" 3a.1
    assert_equal "$(exec_sees desktop gpu:0)" 03
    run -0 on-node --node max sycl-gres exec opencl:gpu:2 -- sycl-witness
    assert_contains "$output" '0 opencl gpu 0000:9a:00.0 0 '
    assert_equal "${#lines[@]}" 1
    run -1 on-node --node max sycl-gres exec level_zero:gpu:4 -- true
    assert_contains "$output" 'no device 4 among the 4'
}

@test "Mesa's OpenCL driver adds no card to a share, and serves one only if it can open no other" {
    require_dpcpp
    cd "$BATS_TEST_TMPDIR"
    export RUSTICL_ENABLE=iris,radeonsi
    printf 'a770 pci=0000:%s:00.0 rusticl\n' 03 83 >both.node
    assert_equal "$(ONEAPI_DEVICE_SELECTOR=opencl:gpu on-node --node both.node sycl-witness | wc -l)" 4
    assert_equal "$(exec_sees both.node 'opencl;pci=83:00.0')" 83

    sed 's/$/ backends=none/' both.node >mesa.node
    assert_equal "$(exec_sees mesa.node)" 03+83
    run -1 on-node --node mesa.node sycl-gres exec pci=83:00.0 -- true
    assert_contains "$output" "at 0000:03:00.0 from Mesa's OpenCL driver"

    printf 'mi250x pci=0000:%s:00.0 rusticl\n' 03 83 >amd.node
    export ONEAPI_DEVICE_SELECTOR=opencl:gpu
    assert_equal "$(on-node --node amd.node sycl-gres exec -- printenv ONEAPI_DEVICE_SELECTOR)" opencl:gpu
    run -1 on-node --node amd.node sycl-gres exec pci=83:00.0 -- true
    assert_contains "$output" "from Mesa's OpenCL driver"
}

@test "the CPU appears through just the drivers that meet the request, whatever DPC++ would allow" {
    require_dpcpp
    platforms() {
        on-node --node host sycl-gres exec "type=cpu${1:-}" -- sycl-witness --json |
            jq -r '.devices[].platform'
    }
    # The program finds Intel's driver by itself, and discovery only with the path below.
    assert_equal "$(platforms)" 'Intel(R) OpenCL'
    assert_equal "$(platforms ';platform=Portable')" 'Portable Computing Language'
    export LD_LIBRARY_PATH=$DPCPP_PREFIX/lib SYCL_CONFIG_FILE_NAME=/dev/null
    assert_equal "$(platforms ';driver>=2021')" 'Intel(R) OpenCL'
    assert_equal "$(platforms ';driver<2021')" 'Portable Computing Language'

    eval "$(on-node --node host sycl-gres env 'type=cpu;platform=Portable')"
    assert_equal "$(exec_sees mixed fp64)" 83
}

# cpu_platforms REQUEST [VARIABLE=VALUE...]: the CPU drivers that DPC++ shows behind exec. Those
# variables are the program's alone, as those of a module that a script loads.
cpu_platforms() {
    sycl-gres exec "$1" -- env "${@:2}" sycl-witness --json | jq -r '.devices[].platform' | sort | paste -sd ,
}

use_pocl_alone() {
    mkdir "$BATS_TEST_TMPDIR/vendors"
    cp "$BUILD_DIR/tests/sim/vendors/real/pocl.icd" "$BATS_TEST_TMPDIR/vendors"
    export OCL_ICD_VENDORS=$BATS_TEST_TMPDIR/vendors/
}

@test "type=cpu shows PoCL where it is the only CPU driver, though DPC++ would hide it" {
    require_dpcpp
    use_pocl_alone
    assert_equal "$(sycl-witness)" ''
    assert_equal "$(cpu_platforms type=cpu)" 'Portable Computing Language'
    assert_equal "$(cpu_platforms cpu+fp64)" 'Portable Computing Language'
}

@test "a CPU driver that only the job brings is shown only if it is sure to meet the request" {
    require_dpcpp
    use_pocl_alone
    with_intel=OCL_ICD_VENDORS=$BUILD_DIR/tests/sim/vendors/real/
    for request in 'type=cpu;driver<2021' 'type=cpu;subgroup=1' 'type=cpu;aspect!=ext_intel_matrix'; do
        assert_equal "$request: $(cpu_platforms "$request" "$with_intel")" "$request: Portable Computing Language"
    done
    assert_equal "$(cpu_platforms cpu+fp64 "$with_intel")" 'Intel(R) OpenCL,Portable Computing Language'
}

@test "a list of CPU drivers that env wrote is replaced, and one of the user's must allow the CPU" {
    require_dpcpp
    export LD_LIBRARY_PATH=$DPCPP_PREFIX/lib OCL_ICD_VENDORS=$BUILD_DIR/tests/sim/vendors/real/
    eval "$(sycl-gres env 'type=cpu;platform=Portable')"
    assert_equal "$(cpu_platforms 'type=cpu;platform=Intel')" 'Intel(R) OpenCL'
    SYCL_DEVICE_ALLOWLIST=DeviceType:gpu run -1 sycl-gres exec 'type=cpu;platform=Intel' -- true
    assert_contains "$output" 'SYCL_DEVICE_ALLOWLIST hides the cpu'
}

@test "Mesa's Clover adds no AMD card to a share on OpenCL" {
    require_dpcpp
    cd "$BATS_TEST_TMPDIR"
    # As with DPC++'s runtime alone, which has no default list.
    export SYCL_CONFIG_FILE_NAME=/dev/null
    printf '%s\n' 'a770 pci=0000:03:00.0' 'mi250x pci=0000:83:00.0 clover' >both.node
    assert_equal "$(ONEAPI_DEVICE_SELECTOR=opencl:gpu on-node --node both.node sycl-witness | wc -l)" 2
    run -0 --separate-stderr on-node --node both.node sycl-gres exec 'opencl;vendor=intel' -- sycl-witness
    assert_equal "$(cut -d' ' -f2-4 <<<"$output")" 'opencl gpu 0000:03:00.0'
}

@test "an AMD card that Rusticl serves is shown once, with or without DPC++'s default list" {
    require_dpcpp
    cd "$BATS_TEST_TMPDIR"
    export RUSTICL_ENABLE=radeonsi
    echo 'mi250x pci=0000:83:00.0 backends=none rusticl clover' >mesa.node
    assert_equal "$(ONEAPI_DEVICE_SELECTOR=opencl:gpu on-node --node mesa.node sycl-witness)" ''
    assert_equal "$(on-node --node mesa.node sycl-gres exec -- sycl-witness | cut -d' ' -f2-4)" 'opencl gpu 0000:83:00.0'
    export SYCL_CONFIG_FILE_NAME=/dev/null
    assert_equal "$(on-node --node mesa.node sycl-gres exec -- sycl-witness | cut -d' ' -f2-4)" 'opencl gpu 0000:83:00.0'
}

@test "AMD cards are numbered in ROCm's order, where that is not the order of PCI" {
    cd "$BATS_TEST_TMPDIR"
    printf 'mi250x pci=0000:%s:00.0 kfd=%s\n' 03 3 43 1 83 2 >amd.node
    for bus in 03 43 83; do
        assert_equal "$(on-node --node amd.node sycl-gres exec pci=$bus:00.0 -- cl-witness | by_rank)" $bus
    done
    assert_equal "$(on-node --node amd.node sycl-gres exec gpu:0 -- cl-witness | by_rank)" 03
}

@test "exec follows the launcher's local rank" {
    require_dpcpp
    assert_equal "$(PALS_LOCAL_RANKID=2 PALS_LOCAL_SIZE=4 exec_sees max --bind=tile)" 9a.0
    assert_equal "$(LOCAL_RANK=1 LOCAL_WORLD_SIZE=2 exec_sees max --set bind=card)" 9a.0+9a.1
    LOCAL_RANK=1 LOCAL_WORLD_SIZE=4 run -0 on-node --node max sycl-gres exec --bind=tile,verbose -- true
    assert_contains "$output" 'max1550 0000:3a:00.0 tile 1'
}

@test "exec gives each rank of Open MPI's mpirun its own tile" {
    require_dpcpp
    require_command mpirun.openmpi
    allow_mpi_on_loopback
    run -0 --separate-stderr on-node --node max "${OPEN_MPI[@]}" -n 4 sycl-gres exec --bind=tile -- sycl-witness
    assert_equal "$(by_rank <<<"$output")" '3a.0 3a.1 9a.0 9a.1'
}

@test "exec divides the matching cards among the ranks of MPICH's mpiexec" {
    require_dpcpp
    require_command mpiexec.mpich
    run -0 --separate-stderr on-node --node families mpiexec.mpich -n 2 sycl-gres exec --bind=card fp64 -- sycl-witness
    assert_equal "$(by_rank <<<"$output")" '3a.0+3a.1 9a'
}

@test "exec passes on its command's arguments and status" {
    run -7 on-node --node max sycl-gres exec -- sh -c 'echo "$1 $2"; exit 7' sh --help --
    assert_equal "$output" '--help --'
}

@test "exec adds no SLURM_CONF to its command's environment" {
    require_isolation
    printf '%s\n' ClusterName=test SlurmctldHost=localhost >"$BATS_TEST_TMPDIR/slurm.conf"
    run -0 on-node --node max env -u SLURM_CONF "$(move_default_conf "$BATS_TEST_TMPDIR")" \
        sycl-gres exec -- sh -c 'echo "${SLURM_CONF-unset}"'
    assert_equal "$output" unset
}

@test "env prints what exec sets, for a shell or as JSON" {
    export ZE_AFFINITY_MASK="'; touch $BATS_TEST_TMPDIR/injected; '"
    export ONEAPI_DEVICE_SELECTOR=$ZE_AFFINITY_MASK ZE_FLAT_DEVICE_HIERARCHY=$ZE_AFFINITY_MASK
    eval "$(on-node --node max sycl-gres env)"
    assert_equal "$ONEAPI_DEVICE_SELECTOR ${ZE_AFFINITY_MASK-unset} $ZE_FLAT_DEVICE_HIERARCHY" \
        'level_zero:gpu unset FLAT'
    [[ ! -e $BATS_TEST_TMPDIR/injected ]]
    assert_equal "$(on-node --node max sycl-gres env --json | jq -c '[.ONEAPI_DEVICE_SELECTOR, .ZE_AFFINITY_MASK]')" \
        '["level_zero:gpu",null]'
}

@test "an unmet request exits 1, and does not run the command" {
    run -1 on-node --node arc sycl-gres exec fp64 -- echo ran
    assert_contains "$output" 'lacks fp64'
    assert_lacks "$output" ran
}

@test "bad input exits 2" {
    run -2 on-node --node arc sycl-gres exec aspect=fp46 -- true
    run -2 on-node --node arc sycl-gres exec --bind=socket -- true
    run -2 on-node --node arc sycl-gres exec ls -l
    assert_contains "$output" 'needs a command after'
    run -2 on-node --node arc sycl-gres exec -- /no/such/program
    MPI_LOCALRANKID=x MPI_LOCALNRANKS=2 run -2 on-node --node arc sycl-gres env --bind=card
    assert_contains "$output" MPI_LOCALRANKID
}

@test "in a job whose allocation is not known, exec refuses unless jobs own their nodes" {
    SLURM_JOB_ID=7 run -1 on-node --node max sycl-gres exec -- true
    SLURM_JOB_ID=7 run -0 on-node --node max sycl-gres exec --set gres=none -- true
    SLURM_STEP_SYCL_RECEIPT=2/new run -1 on-node --node max sycl-gres env
    assert_contains "$output" 'newer release'
}

@test "the node's plugins export only what Slurm asks for, and link no loader" {
    exports() {
        nm -D --defined-only "$PLUGIN_DIR/$1_sycl.so" | awk '{ print $3 }'
    }
    assert_equal "$(exports gres | grep -v '^gres_p_' | paste -sd ' ')" \
        'fini gres_sycl_get_state init plugin_name plugin_type plugin_version'
    assert_equal "$(exports spank | grep -v '^slurm_spank_' | paste -sd ' ')" \
        'plugin_name plugin_type plugin_version spank_plugin_version'
    run -0 ldd "$PLUGIN_DIR"/{gres,spank}_sycl.so
    run ! grep -E 'libze|libOpenCL|libhwloc' <<<"$output"
}
