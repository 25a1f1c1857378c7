/* SPDX-License-Identifier: BSD-3-Clause */
/* Kernels with different needs, for sycl-gres needs to read. It is never run. */
#include <sycl/detail/core.hpp>
#include <sycl/ext/oneapi/bfloat16.hpp>

/* bfloat16 brings in images of the device library, which are not the program's kernels. */
void plain(sycl::queue &queue, float *value)
{
    queue.single_task([=] { *value = sycl::ext::oneapi::bfloat16(*value); });
}

void with_fp64(sycl::queue &queue, double *value)
{
    queue.single_task([=] { *value *= 3; });
}

void with_sub_group(sycl::queue &queue, float *values)
{
    queue.parallel_for(sycl::nd_range<1>(16, 16),
                       [=](sycl::nd_item<1> item) [[sycl::reqd_sub_group_size(16)]] {
                           values[item.get_global_id(0)] *= 3;
                       });
}

int main()
{
}
