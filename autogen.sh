#!/bin/sh
# SPDX-License-Identifier: BSD-3-Clause
# Generates configure in a git clone. A tarball has it already.
set -eu

for program in autoreconf automake libtoolize; do
    if ! command -v "$program" >/dev/null; then
        echo "autogen.sh: $program not found: install autoconf, automake and libtool" >&2
        exit 1
    fi
done
exec autoreconf --install "$(dirname "$0")"
