/* SPDX-License-Identifier: BSD-3-Clause */
#include "main.h"
#include "usage/fdinfo.h"

#define HEAD "pos:\t0\nflags:\t0100002\ndrm-client-id:\t42\ndrm-pdev:\t0000:03:00.0\n"

static const struct {
    const char *text;
    uint64_t busy, clock, memory;
} rows[] = {
    /* i915 */
    {HEAD "drm-total-system0:\t312 KiB\ndrm-total-local0:\t5396348 KiB\ndrm-shared-local0:\t1 MiB\n"
          "drm-total-stolen-local0:\t8 MiB\ndrm-engine-render:\t900 ns\ndrm-engine-copy:\t200 ns\n"
          "drm-engine-capacity-compute:\t4000\ndrm-engine-compute:\t42 ns\n",
     900, ABSENT, UINT64_C(5396348) * 1024},
    /* An integrated GPU, and a kernel that does not tell the memory. */
    {HEAD "drm-total-system0:\t312 KiB\ndrm-engine-render:\t0 ns\n", 0, ABSENT, 319488},
    {HEAD "drm-engine-render:\t5 ns\n", 5, ABSENT, ABSENT},
    /* xe with two tiles, and on a virtual function. */
    {HEAD "drm-total-gtt:\t192 KiB\ndrm-total-vram0:\t3 MiB\ndrm-total-vram1:\t100\n"
          "drm-cycles-rcs:\t7\ndrm-total-cycles-rcs:\t7655183225\ndrm-cycles-ccs:\t28257900\n"
          "drm-total-cycles-ccs:\t7655183225\n",
     28257900, 7655183225, 3145828},
    {HEAD "drm-total-gtt:\t192 KiB\ndrm-total-vram0:\t0\n", ABSENT, ABSENT, 0},
    /* amdgpu with both names for its memory, and with the old one alone. */
    {HEAD "drm-total-vram:\t64 MiB\ndrm-memory-vram:\t65536 KiB\n", ABSENT, ABSENT, 67108864},
    {HEAD "drm-memory-vram:\t65536 KiB\ndrm-memory-gtt: \t2048 KiB\n", ABSENT, ABSENT, 67108864},
    /* A process chooses its client's name. */
    {HEAD "drm-client-name:\tdrm-engine-compute:9 ns\n", ABSENT, ABSENT, ABSENT},
    {HEAD "drm-total-vram0:\t18446744073709551 MiB\ndrm-engine-compute:\t-1 ns\n"
          "drm-engine-copy:\t99999999999999999999 ns\ndrm-total-vram1:\t1 GB\ndrm-engine-x\n:\n",
     ABSENT, ABSENT, ABSENT},
};

START_TEST(each_driver_s_text_is_read)
{
    struct client client;

    ck_assert(fdinfo_parse(&client, span_of(rows[_i].text)));
    ck_assert_uint_eq(client.id, 42);
    ck_assert_uint_eq(client.busy, rows[_i].busy);
    ck_assert_uint_eq(client.clock, rows[_i].clock);
    ck_assert_uint_eq(client.memory, rows[_i].memory);
}
END_TEST

START_TEST(another_file_is_no_client)
{
    struct client client;

    ck_assert(!fdinfo_parse(&client, span_of("pos:\t0\nflags:\t02\n")));
    ck_assert(!fdinfo_parse(&client, span_of(NULL)));
}
END_TEST

void add_tests(TCase *tests)
{
    ADD_TABLE_TEST(tests, each_driver_s_text_is_read, rows);
    tcase_add_test(tests, another_file_is_no_client);
}
