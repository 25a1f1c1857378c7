/* SPDX-License-Identifier: BSD-3-Clause */
#include <sys/mman.h>
#include <unistd.h>

#include "config/gres_conf_file.h"
#include "main.h"

enum {
    FILES_SIZE = 64
};

static int append_file(struct span line, void *files, sycldev_error *error)
{
    struct span value;

    (void)error;
    if (conf_value(line, "File", &value))
        text_append(files, FILES_SIZE, "%.*s", SPAN_ARG(value));
    return 0;
}

/* Returns the path of a new file with that text, which lasts as long as the process. */
static const char *file_with(const char *text)
{
    static char path[32];
    const int file = memfd_create("gres.conf", 0);

    ck_assert_int_eq(write(file, text, strlen(text)), strlen(text));
    ck_assert_int_gt(snprintf(path, sizeof(path), "/proc/self/fd/%d", file), 0);
    return path;
}

static const char *const spellings[] = {
    "Name=gpu File=/dev/a\n",
    "\xef\xbb\xbfName=gpu File=/dev/a\r\n\r\n",
    "#File=/dev/b\nName=gpu file = /dev/a # File=/dev/c",
    "Type=\"b File=/dev/c\" File=\"/dev/a\"\n",
    "Name=gpu File = \\\r\n /dev/a\r\n",
};

START_TEST(files_read_alike_however_they_are_typed)
{
    char files[FILES_SIZE] = "";

    ck_assert_int_eq(conf_visit(file_with(spellings[_i]), append_file, files, NULL), 0);
    ck_assert_str_eq(files, "/dev/a");
}
END_TEST

START_TEST(an_included_file_is_read)
{
    char files[FILES_SIZE] = "", text[FILES_SIZE] = "";

    text_append(text, sizeof(text), "Include %s\r\n", file_with(spellings[0]));
    ck_assert_int_eq(conf_visit(file_with(text), append_file, files, NULL), 0);
    ck_assert_str_eq(files, "/dev/a");
}
END_TEST

void add_tests(TCase *tests)
{
    ADD_TABLE_TEST(tests, files_read_alike_however_they_are_typed, spellings);
    tcase_add_test(tests, an_included_file_is_read);
}
