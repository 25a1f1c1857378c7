/* SPDX-License-Identifier: BSD-3-Clause */
#include "fixture.h"
#include "main.h"
#include "node/gres_conf.h"

START_TEST(a_mig_instance_is_not_the_card_whose_file_it_has)
{
    struct sycldev_inventory *inventory = fixture_inventory("h200 h200");
    struct gres_conf conf = {0};
    struct gpu_cards gpus;

    TEXT_COPY(inventory->cards[0].file, "/dev/nvidia0");
    TEXT_COPY(inventory->cards[1].file, "/dev/nvidia1");
    ck_assert_int_eq(gres_conf_add_gpu_file(&conf, 0, "/dev/nvidia0", "1g.18gb", NULL), 0);
    ck_assert_int_eq(
        gres_conf_add_gpu_file(&conf, 0, "/dev/nvidia-caps/nvidia-cap12", "1g.18gb", NULL), 0);
    ck_assert_int_eq(gres_conf_add_gpu_file(&conf, 1, "/dev/nvidia1", "h200", NULL), 0);
    gres_conf_find_gpus(&conf, inventory, false, &gpus);
    ck_assert_uint_eq(gpus.by_index[0], CARD_UNKNOWN);
    ck_assert_uint_eq(gpus.by_index[1], 1);
    gres_conf_fini(&conf);
    sycldev_inventory_free(inventory);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_mig_instance_is_not_the_card_whose_file_it_has);
}
