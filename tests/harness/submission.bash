# SPDX-License-Identifier: BSD-3-Clause
# For the tests of the ways in which a request reaches Slurm.

# Puts `cards` on PATH, and its path in $CARDS. It prints the model of each card that a Level Zero
# program sees, sorted and on one line, after its argument if it has one: "label a770 max1550".
install_cards() {
    export CARDS=$BATS_FILE_TMPDIR/bin/cards PATH=$BATS_FILE_TMPDIR/bin:$PATH
    mkdir -p "${CARDS%/*}"
    cat >"$CARDS" <<END
#!/bin/bash
set -e -o pipefail
models=\$("$BUILD_DIR/tests/witness/ze-witness" | awk '!seen[\$4]++' |
    sed -E 's/.*(A770|B580).*/\L\1/; s/.*Max 1550.*/max1550/' | sort)
set -f
echo \$* \${models:-nothing}
END
    chmod +x "$CARDS"
}

job_has_ended() {
    local left
    left=$(squeue --noheader --jobs="$1") && [[ -z $left ]]
}

# batch_output ID: waits for a job whose output is in the current directory, and prints that.
batch_output() {
    wait_for job_has_ended "$1" && cat "slurm-$1"[._]*out
}

# batch OPTION...: runs a batch job and prints its output.
batch() {
    local id
    id=$(sbatch --parsable "$@") && batch_output "$id"
}

# Prints the GRES of a job for each node, without the prefix that differs between releases.
job_gres() {
    job_field "$1" TresPerNode | sed -E 's|gres[:/]||g'
}
