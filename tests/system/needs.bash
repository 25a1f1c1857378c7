# SPDX-License-Identifier: BSD-3-Clause
# For the tests of sycl-gres needs.

# shellcheck disable=SC2034
KERNELS=$SOURCE_DIR/tests/witness/kernels.cpp

dpcpp() {
    PATH=$DPCPP_PREFIX/bin:$PATH icpx -fsycl -O1 "$@"
}

# images_of FILE: each image's target, architectures, aspects, sub-group size and function, sorted.
images_of() {
    sycl-gres needs --json "$1" | jq -r '.images[] | [.target, .architectures[], .aspects[], .subgroup // empty,
        (.first_kernel | match("plain|with_fp64|with_sub_group").string)] | join(" ")' | LC_ALL=C sort
}

request_of() {
    sycl-gres needs --json "$1" | jq -r .request
}
