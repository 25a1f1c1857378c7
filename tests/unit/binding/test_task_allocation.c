/* SPDX-License-Identifier: BSD-3-Clause */
#include <stdlib.h>

#include "binding/allowlist.h"
#include "binding/task_allocation.h"
#include "main.h"
#include "step_fixture.h"
#include "util/file.h"

static const struct origin origin = {
    .host = 1, .job = 2, .step = 3, .stepd = 4, .pid_namespace = 5};

static const char *launch(const struct step_spec *step)
{
    fixture.task = (struct task){.scope = SCOPE_STEP, .origin = &origin};
    ck_assert_int_eq(fixture_launch_task(step), 0);
    return fixture_variable(STEP_RECEIPT_VARIABLE);
}

/* The task's share is the second tile of the third card. */
static const char *launch_last_of_four_tasks(void)
{
    return launch(&(struct step_spec){"max1550 max1550 max1550", .granted = "1 2",
                                      .request = "backend=opencl;hierarchy=composite",
                                      .bind = "tile,mask", .rank = 3, .tasks = 4});
}

static int read_text(const char *text, struct step *step, struct tile_set *share)
{
    struct task_allocation task_allocation;

    if (task_allocation_parse(&task_allocation, text, &fixture.error) < 0)
        return -1;
    return task_allocation_read(&task_allocation, step, share, &fixture.error);
}

/* As discovery finds it in a task that can open no other card. */
static struct sycldev_inventory inventory_of_one(size_t card)
{
    struct sycldev_inventory inventory = *fixture.inventory;

    inventory.cards += card;
    inventory.card_count = 1;
    return inventory;
}

START_TEST(the_share_is_found_where_the_other_cards_are_hidden)
{
    const char *text = launch_last_of_four_tasks();
    const struct sycldev_inventory third_card = inventory_of_one(2);
    struct step step = {.inventory = &third_card, .user_hierarchy = "FLAT"};
    struct tile_set share = {0};

    ck_assert_int_eq(read_text(text, &step, &share), 0);
    ck_assert_int_eq(step.allocation.tiles[0], BIT(0) | BIT(1));
    ck_assert_int_eq(share.tiles[0], BIT(1));
    ck_assert_int_eq((uint8_t)~step.denied_backends[0], BIT(SYCLDEV_BACKEND_OPENCL));
    ck_assert(step.bind.grain == BIND_TILE && step.bind.mask);
    ck_assert(step.site_hierarchy == HIERARCHY_COMPOSITE && step.user_hierarchy == NULL);
}
END_TEST

START_TEST(a_missing_card_of_the_share_is_an_error)
{
    const char *text = launch_last_of_four_tasks();
    const struct sycldev_inventory second_card = inventory_of_one(1);
    struct step step = {.inventory = &second_card};
    struct tile_set share;

    ck_assert_int_eq(read_text(text, &step, &share), -1);
    ck_assert_contains(fixture.error.text, "no driver here shows");
}
END_TEST

START_TEST(the_selector_that_was_written_is_recognised)
{
    const char *text = launch_last_of_four_tasks();

    ck_assert(task_allocation_gave_selector(text, "opencl:gpu"));
    ck_assert(!task_allocation_gave_selector(text, "opencl:cpu"));
}
END_TEST

START_TEST(an_allowlist_that_was_written_is_not_the_users)
{
    char text[TEXT_MAX] = "", list[TEXT_MAX] = "", buffer[TEXT_MAX];
    char *const environment[] = {text, list, NULL};

    text_append(text, sizeof(text), STEP_RECEIPT_VARIABLE "=%s",
                launch(&(struct step_spec){"cpu", .request = "cpu+fp64"}));
    text_append(list, sizeof(list), ALLOWLIST_VARIABLE "=%s", fixture_variable(ALLOWLIST_VARIABLE));
    ck_assert_ptr_null(task_allocation_user_value(environment, WRITTEN_ALLOWLIST, buffer));
    text_append(list, sizeof(list), "|DeviceType:cpu");
    ck_assert_ptr_nonnull(task_allocation_user_value(environment, WRITTEN_ALLOWLIST, buffer));
}
END_TEST

/* As release 1.0 wrote it beside the selector opencl:gpu, for the second tile of the card below. */
static const char *version_1(void)
{
    static char line[TEXT_MAX];
    char *text = file_read(SOURCE_DIR "/tests/stored/1.0/task_allocation.txt", TEXT_MAX, NULL);

    ck_assert_ptr_nonnull(text);
    span_copy(line, sizeof(line), span_trim(span_of(text)));
    free(text);
    return line;
}

START_TEST(a_job_of_release_1_0_keeps_its_share)
{
    struct card card = {.type = SYCLDEV_TYPE_GPU,
                        .vendor_id = VENDOR_INTEL,
                        .tiles = 2,
                        .pci = "0000:3a:00.0",
                        .uuid = "8680d50b-2f00-0000-3a00-000000000000"};
    struct step step = {.inventory = &(struct sycldev_inventory){.cards = &card, .card_count = 1}};
    struct tile_set share = {0};

    ck_assert_int_eq(read_text(version_1(), &step, &share), 0);
    ck_assert_int_eq(share.tiles[0], BIT(1));
}
END_TEST

/* Its steps have no other record of the user's backend. */
START_TEST(a_job_of_release_1_0_hands_its_selector_to_its_steps)
{
    char variable[TEXT_MAX] = JOB_RECEIPT_VARIABLE "=";
    char *const environment[] = {(char[]){SELECTOR_VARIABLE "=opencl:gpu"}, variable, NULL};
    char buffer[TEXT_MAX];

    text_append(variable, sizeof(variable), "%s", version_1());
    ck_assert(task_allocation_gave_selector(version_1(), "opencl:gpu"));
    ck_assert_pstr_eq(task_allocation_user_value(environment, WRITTEN_SELECTOR, buffer),
                      "opencl:gpu");
}
END_TEST

START_TEST(a_text_that_is_cut_short_grants_no_more)
{
    char text[TEXT_MAX];

    TEXT_COPY(text, launch_last_of_four_tasks());
    for (size_t length = strlen(text); length-- > 0;) {
        struct step step = {.inventory = fixture.inventory};
        struct tile_set share = {0};

        text[length] = '\0';
        if (read_text(text, &step, &share) == 0)
            ck_assert(step.allocation.tiles[0] == 0 && share.tiles[1] == 0 && share.tiles[2] == 0);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, NULL, fixture_fini);
    tcase_add_test(tests, the_share_is_found_where_the_other_cards_are_hidden);
    tcase_add_test(tests, a_missing_card_of_the_share_is_an_error);
    tcase_add_test(tests, the_selector_that_was_written_is_recognised);
    tcase_add_test(tests, an_allowlist_that_was_written_is_not_the_users);
    tcase_add_test(tests, a_job_of_release_1_0_keeps_its_share);
    tcase_add_test(tests, a_job_of_release_1_0_hands_its_selector_to_its_steps);
    tcase_add_test(tests, a_text_that_is_cut_short_grants_no_more);
}
