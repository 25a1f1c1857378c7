/* SPDX-License-Identifier: BSD-3-Clause */
#include "main.h"

#include <stdlib.h>

int main(int argc, char **argv)
{
    (void)argc;
    Suite *suite = suite_create(basename(argv[0]));
    TCase *tests = tcase_create("all");

    tcase_set_timeout(tests, 120);
    add_tests(tests);
    suite_add_tcase(suite, tests);

    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    const int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
