# SPDX-License-Identifier: BSD-3-Clause
# Draws the clusters, changes and jobs of differential.bats. What is drawn depends on the seed alone,
# and never on what Slurm answers. No function here may run in a subshell, which would lose its draws.
# shellcheck disable=SC2034 # the results are read by the test

NODES=(n1 n2 n3 n4 n5)

# The models that meet each request, from the vendor's data sheets.
REQUESTS=(
    'arch=pvc               max1550'
    'type=gpu;tiles>=2      max1550'
    'name=A770              a770'
    'name=B580;aspect=fp64  b580'
    'arch=bmg_g21           b580'
    'name=UHD               uhd770'
    'aspect=fp64            b580 max1550'
    'name=Arc               a770 b580'
    'subgroup=8             a770 uhd770'
    'mem>=14GB              a770 max1550 uhd770'
    'type=gpu               a770 b580 max1550 uhd770'
)

# $RANDOM would give a seed another meaning in another release of Bash.
advance_draws() {
    random_state=$(((random_state * 1103515245 + 12345) % 2147483648))
}

# draw VARIABLE CHOICE...
draw() {
    advance_draws
    printf -v "$1" %s "${@:2 + (random_state >> 12) % ($# - 1):1}"
}

seed_draws() {
    random_state=$(cksum <<<"$*" | cut -d' ' -f1)
}

# one_in COUNT
one_in() {
    advance_draws
    (((random_state >> 12) % $1 == 0))
}

# draw_nodes VARIABLE: a list of at least one.
draw_nodes() {
    local first other list
    draw first "${NODES[@]}"
    list=$first
    for other in "${NODES[@]}"; do
        [[ $other == "$first" ]] || ! one_in 2 || list+=,$other
    done
    printf -v "$1" %s "$list"
}

# Sets the array site to the commands that describe a cluster, and present to its models.
draw_site() {
    local node cards weight memory name nodes word
    site=() present='' has_course='' has_tres_per_task=
    ! slurm_at_least 24.11 || has_tres_per_task=yes
    # Slurm 24.11.5 can crash at --spread-job without our plugins too.
    can_spread=yes
    [[ $(slurm_version) != 24.11.* ]] || can_spread=
    for node in "${NODES[@]}"; do
        draw cards 'max1550 max1550' 'max1550 max1550 max1550 max1550' 'a770 a770' 'b580 b580' \
            'a770 b580' 'b580 b580 a770 a770' 'a770 max1550 b580' 'a770 a770 max1550 max1550' \
            'max1550 max1550 max1550 b580' 'uhd770 a770' 'uhd770 b580 b580'
        draw weight 1 1 2 3
        draw memory 8000 16000 32000
        site+=("node_with_cards $node '$cards' Weight=$weight RealMemory=$memory")
        present+=" $cards"
    done
    draw word CR_Core CR_Core_Memory CR_Core_Memory CR_CPU_Memory CR_Core_Memory,CR_LLN
    site+=("cluster_conf SelectTypeParameters=$word DefMemPerCPU=400")
    draw word NO NO ANY ALL
    site+=("cluster_conf EnforcePartLimits=$word 'PartitionName=all Nodes=n[1-5] Default=YES'")
    for name in a b; do
        draw_nodes nodes
        draw word '' MaxNodes=1 MaxTime=100 MaxCPUsPerNode=8 DefMemPerNode=10000 LLN=YES PriorityTier=2
        site+=("cluster_conf 'PartitionName=$name Nodes=$nodes $word'")
    done
}

# Sets change to a command.
draw_change() {
    local kind limit model count node nodes
    draw kind limit limit limit limit denial maintenance reservation drain
    draw node "${NODES[@]}"
    case $kind in
    limit)
        draw limit 'qos MaxTRESPerUser' 'qos GrpTRES' 'qos MaxTRESPerJob' 'qos MaxTRESPerNode' \
            'user GrpTRES' 'user MaxTRESPerJob' 'user MaxTRESPerNode'
        draw model a770 b580 max1550
        draw count 0 1 1 2 2 3 4
        change="replace_limit $limit $model $count"
        ;;
    denial) change='accounting modify qos normal set Flags=DenyOnLimit' ;;
    maintenance)
        draw_nodes nodes
        change="reserve maintenance Nodes=$nodes StartTime=now+2hours Users=bin Flags=MAINT,IGNORE_JOBS"
        ;;
    reservation)
        draw nodes "$node" n1,n2 n4,n5
        has_course=yes
        change="reserve course Nodes=$nodes StartTime=now Users=root Flags=OVERLAP,IGNORE_JOBS"
        ;;
    drain) change="drain_only $node" ;;
    esac
}

# maybe COUNT CHOICE...: adds one of the choices to the options of one in so many jobs.
maybe() {
    local option
    one_in "$1" || return 0
    draw option "${@:2}"
    options+=" $option"
}

# Sets request, matching, options, and count, where @ stands for the type or the request.
draw_job() {
    local row number node spread='' ways=("--gres=$GRES:@")
    # A request that no card meets should be rare.
    for _ in 1 2 3; do
        draw row "${REQUESTS[@]}"
        read -r request matching <<<"$row"
        [[ ! $present =~ ${matching// /|} ]] || break
    done
    if [[ $GRES == gpu ]]; then
        ways+=(--gpus=@ --gpus=@ --gpus-per-node=@ '-n2 --gpus-per-task=@' '-n3 --gpus-per-task=@'
            '--sockets-per-node=1 --gpus-per-socket=@' '--sockets-per-node=2 --gpus-per-socket=@'
            '--ntasks-per-gpu=2 --gpus=@' '--cpus-per-gpu=3 --gpus=@' '--mem-per-gpu=5000 --gpus=@')
    elif [[ -n $has_tres_per_task ]]; then
        ways+=(--gres=sycl:@ '-n2 --tres-per-task=gres/sycl:@')
    fi
    draw count "${ways[@]}"
    draw number 1 1 1 1 1 1 2 2 2 3
    count+=$number

    # Only the longer time reaches into the maintenance.
    draw options -t50 -t50 -t170
    draw node "${NODES[@]}"
    maybe 3 -N1 -N2 -N2 -N2 -N3 -N1-2 -N2-4
    [[ $count == -n* ]] || maybe 4 -n2 -n4 -n20 --ntasks-per-node=2
    [[ $count == --cpus* ]] || maybe 5 -c2 -c4 -c10
    [[ $count == --mem* ]] || maybe 5 --mem=2000 --mem=10000 --mem=20000 --mem-per-cpu=3000
    maybe 6 -Codd -Ceven '-Codd|even' '-C[odd|even]' --prefer=odd
    maybe 5 "-w$node" "-x$node" "-x$node"
    maybe 4 -pa -pb -pa,b -pb,all
    maybe 8 --exclusive
    maybe 8 --gres-flags=enforce-binding
    [[ -z $has_course ]] || maybe 5 --reservation=course
    # With --gpus, Slurm gives a spread job more cards than it asked for, and counts only the latter.
    [[ -z $can_spread || $count == *--gpus=* ]] || spread=--spread-job
    maybe 12 --use-min-nodes --contiguous "$spread"
}
