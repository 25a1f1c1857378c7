#!/usr/bin/env bats
# SPDX-License-Identifier: BSD-3-Clause
# sycl-gres conf, and what all subcommands share, without a Slurm.

load ../harness/bats

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    export SLURM_CONF=$PWD/slurm.conf SLURMD_NODENAME=n1
    touch slurm.conf
}

# write_slurm_conf LINE...: one that libslurm accepts.
write_slurm_conf() {
    printf '%s\n' ClusterName=test SlurmctldHost=localhost "$@" >slurm.conf
}

# without_slurm COMMAND...: as on a machine with no configuration, whose DNS server is itself.
without_slurm() {
    echo 'nameserver 127.0.0.1' >resolv.conf
    env -u SLURM_CONF unshare --mount --map-root-user \
        sh -ec 'mount -n --bind resolv.conf /etc/resolv.conf && exec "$@"' - "$@"
}

# save NAME DESCRIPTION
save() {
    SLURMD_NODENAME=$1 on-node --node "$2" sycl-gres list --json >"$1.json" || (($? == 1))
}

# Leaves each line's names and Gres.
brief() {
    sed 's/ *Features=.*//' < <(echo "$output")
}

@test "one card on two backends is one unit, and the line is one line" {
    run -0 --separate-stderr on-node --node single sycl-gres conf
    assert_equal "$stderr" ''
    assert_equal "${#lines[@]}" 1
    assert_equal "$(brief)" 'Gres=sycl:a770:1'
    assert_contains "$output" ' Features=sycl_gpu,'
    assert_lacks "$output" sycl_fp64
}

@test "settings come from the file that PlugStackConfig names" {
    write_slurm_conf "PlugStackConfig=$PWD/stack.conf"
    printf 'required spank_sycl.so unit=tile\r\n' >stack.conf
    run -0 on-node --node max sycl-gres conf
    assert_equal "$(brief)" 'Gres=sycl:max1550:4'
}

@test "--set overrides plugstack.conf" {
    echo 'required spank_sycl.so unit=tile' >plugstack.conf
    run -0 on-node --node max sycl-gres conf --set unit=card --set exclude=n1@pci=3a:00.0
    assert_equal "$(brief)" 'Gres=sycl:max1550:1'
}

@test "a wrong setting is named with its file and line" {
    write_slurm_conf
    echo 'required spank_sycl.so unti=tile' >plugstack.conf
    run -2 on-node --node max sycl-gres conf
    assert_contains "$output" 'plugstack.conf:1: setting "unti=tile": unknown key "unti"; did you mean "unit"?'
}

@test "the settings are found where Slurm was built to look, without SLURM_CONF" {
    require_isolation
    write_slurm_conf
    echo 'required spank_sycl.so unit=tile' >plugstack.conf
    run -0 on-node --node max env -u SLURM_CONF "$(move_default_conf "$PWD")" sycl-gres conf
    assert_equal "$(brief)" 'Gres=sycl:max1550:4'
}

@test "on a machine without Slurm, list, conf, env and exec use the defaults and say so" {
    require_isolation
    # shellcheck disable=SC2086
    for words in list conf env 'exec -- echo ran'; do
        run -0 --separate-stderr without_slurm on-node --node max sycl-gres $words
        assert_equal "$(grep -v RECEIPT <<<"$output")" "$(on-node --node max sycl-gres $words | grep -v RECEIPT)"
        [[ $stderr == 'sycl-gres: no Slurm configuration: '*'; using the default settings' ]]
    done
}

@test "a slurm.conf that Slurm refuses is named with Slurm's reason" {
    write_slurm_conf PluginDir=/no/such/directory
    echo 'required spank_sycl.so unit=tile' >plugstack.conf
    run -0 --separate-stderr on-node --node max sycl-gres conf
    assert_equal "$(brief)" 'Gres=sycl:max1550:4'
    assert_contains "$stderr" "Slurm cannot read its configuration $PWD/slurm.conf: PluginDir: /no/such/directory"
    assert_contains "$stderr" 'using the plugstack.conf in that directory'
}

@test "an exclusion applies to just the saved nodes that it names" {
    for node in n1 n2 n3; do
        save $node max
    done
    run -0 sycl-gres conf --set 'exclude=n[2,5-9]@pci=3a:00.0' n1.json n2.json n3.json
    assert_equal "$(brief)" 'NodeName=n[1,3] Gres=sycl:max1550:2
NodeName=n2 Gres=sycl:max1550:1'
}

@test "a line has tokens only with --tokens, so a new driver does not change it" {
    echo 'max1550 pci=0000:3a:00.0 driver=1.3.28454' >old.node
    echo 'max1550 pci=0000:9a:00.0 memory=65519' >new.node
    assert_equal "$(on-node --node ./old.node sycl-gres conf)" "$(on-node --node ./new.node sycl-gres conf)"
    run -0 --separate-stderr on-node --node ./old.node sycl-gres conf --tokens
    assert_contains "$output" ',sycl_v1:max1550:x1:gpu:intel:pvc:2t/level_zero:1.3.28454:'
}

@test "a card is a gpu or a sycl, never both" {
    printf '%s\n' 'NodeName=n[1-2] Name=gpu Type=Big File=/dev/dri/renderD205' \
        'NodeName=n3 Name=gpu File=/dev/dri/renderD204' >gres.conf
    run -0 --separate-stderr on-node --node mixed sycl-gres conf
    assert_equal "$(brief)" 'Gres=sycl:a770:1'
    assert_contains "$stderr" '/dev/dri/renderD205 is left out'

    run -0 on-node --node mixed sycl-gres conf --tokens --set gres=gpu
    assert_equal "$(brief)" ''
    assert_contains "$output" 'sycl_v1:b580:x1:gpu:intel:bmg_g21:1t:as-Big/'
    assert_lacks "$output" a770
}

@test "saved files fold into ranges and give each node's own line" {
    save n01 max
    save n02 max
    save n04 max
    save n03 arc
    save login empty
    run -0 sycl-gres conf n04.json n03.json n02.json n01.json login.json n01.json
    assert_equal "$(brief)" 'NodeName=login
NodeName=n[01-02,04] Gres=sycl:max1550:2
NodeName=n03 Gres=sycl:a770:2'
    assert_equal "${lines[2]}" "NodeName=n03 $(on-node --node arc sycl-gres conf)"

    run -0 sycl-gres conf --json - n02.json <n01.json
    assert_equal "$(jq -r '.lines[] | "\(.nodes) \(.gres) \(.features[0])"' <<<"$output")" \
        'n[01-02] sycl:max1550:2 sycl_gpu'
}

@test "equal nodes fold even where their addresses differ" {
    echo 'a770 pci=0000:03:00.0' >a.node
    echo 'a770 pci=0000:04:00.0' >b.node
    save n1 ./a.node
    save n2 ./b.node
    run -0 sycl-gres conf n1.json n2.json
    assert_equal "$(brief)" 'NodeName=n[1-2] Gres=sycl:a770:1'
}

@test "a file saved with a byte order mark and CRLF reads like a clean one" {
    save n1 mixed
    { printf '\xef\xbb\xbf\r\n' && sed 's/$/\r/' n1.json && echo; } >saved.json
    run -0 sycl-gres conf saved.json
    assert_equal "$output" "$(sycl-gres conf n1.json)"
}

@test "every bad file is named, and no line is printed" {
    save n1 max
    head -c 999 n1.json >cut.json
    jq '.format = 7' n1.json >newer.json
    jq '.node = "n1 Weight=9"' n1.json >name.json
    on-node --node max sycl-gres list --visible --json >visible.json
    run -2 --separate-stderr sycl-gres conf n1.json cut.json newer.json name.json visible.json none.json
    assert_equal "$output" ''
    assert_contains "$stderr" 'cut.json: the JSON is truncated'
    assert_contains "$stderr" 'newer.json: the inventory has format 7'
    assert_contains "$stderr" 'name.json: "n1 Weight=9" is not a valid node name'
    assert_contains "$stderr" 'visible.json: saved with --visible'
    assert_contains "$stderr" 'none.json: No such file or directory'
}

@test "two files that differ about one node are refused" {
    save n1 max
    on-node --node arc sycl-gres list --json >other.json
    run -2 sycl-gres conf n1.json other.json
    assert_contains "$output" 'both describe node n1, and they differ'
}

@test "a failed probe shows in the status" {
    printf 'a770 pci=0000:03:00.0\nfault level_zero crash\n' >faulty.node
    run -1 --separate-stderr on-node --node ./faulty.node sycl-gres conf
    assert_equal "$(brief)" 'Gres=sycl:a770:1'
    assert_contains "$stderr" level_zero
}

capped() (
    ulimit -v 200000 -t 5
    exec "$@"
)

@test "input past the limits is refused within 200 MB and 5 s of CPU" {
    run -2 capped sycl-gres conf /dev/zero
    assert_contains "$output" 'larger than the limit of 8388608 bytes'
    head -c 7000000 < <(printf '[' && yes '{},') >many.json
    run -2 capped sycl-gres conf many.json
    assert_contains "$output" 'more values than an inventory'
    run -2 capped sycl-gres list "name=$(head -c 100000 /dev/zero | tr '\0' x)"
    assert_contains "$output" 'longer than the limit of 1024 characters'
    ln -s /dev/zero plugstack.conf
    run -2 capped sycl-gres conf
    assert_contains "$output" 'larger than the limit of 65536 bytes'
}

@test "help and version are results; bad usage is a diagnostic" {
    run -0 sycl-gres --version
    [[ $output =~ ^sycl-gres\ .*\ [0-9]+\.[0-9]+ ]]
    for subcommand in list conf nodes explain exec env verify check cards drain resume jobs; do
        assert_contains "$(sycl-gres --help)" "  $subcommand "
        run -0 sycl-gres "$subcommand" --help
        assert_contains "$output" "Usage: sycl-gres $subcommand"
        while read -r option; do
            assert_contains "$(tr -d '\134' <"$SOURCE_DIR/doc/man/sycl-gres.1")" "$option"
        done < <(grep -oE -- '--[a-z]+' <<<"$output")
        run -2 --separate-stderr sycl-gres "$subcommand" --no-such
        assert_equal "$output" ''
        assert_contains "$stderr" --no-such
    done
    run -2 sycl-gres lsit
    assert_contains "$output" 'did you mean "list"?'
    run -2 sycl-gres
}

@test "output that cannot be written is an error" {
    run -2 bash -c 'on-node --node max sycl-gres conf >/dev/full'
    assert_contains "$output" 'cannot write the output'
}
