/* SPDX-License-Identifier: BSD-3-Clause */
/* PROPERTY_SEED and PROPERTY_CASES choose the scenarios; a failure prints its own seed. */
#include <stdlib.h>

#include "main.h"
#include "oracle.h"

static uint64_t setting(const char *name, uint64_t otherwise)
{
    const char *text = getenv(name);

    return text != NULL ? strtoull(text, NULL, 10) : otherwise;
}

START_TEST(every_task_sees_its_share_and_nothing_else)
{
    const uint64_t first = setting("PROPERTY_SEED", 1);
    const uint64_t count = setting("PROPERTY_CASES", 20000);
    static struct scenario scenario;
    uint64_t refused = 0;

    for (uint64_t seed = first; seed < first + count; seed++) {
        scenario_draw(&scenario, seed, false);

        const struct outcome outcome = oracle_check(&scenario);

        if (outcome.broken) {
            outcome_print(&outcome, &scenario, stderr);
            ck_abort_msg("seed %llu: %s", (unsigned long long)seed, outcome.broken);
        }
        refused += outcome.refused;
    }
    /* Refusals keep the promise too, so they must not be all that was tested. */
    ck_assert(count < 1000 || (refused > 0 && refused < count / 2));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_set_timeout(tests, 3600);
    tcase_add_test(tests, every_task_sees_its_share_and_nothing_else);
}
