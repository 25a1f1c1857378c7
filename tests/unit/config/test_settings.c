/* SPDX-License-Identifier: BSD-3-Clause */
#include <stdlib.h>
#include <unistd.h>

#include "config/slurm_conf.h"
#include "fixture.h"
#include "main.h"
#include "node/gres_devices.h"

static struct settings settings;
static sycldev_error error;
static char directory[] = "/tmp/sycl-settings-XXXXXX";
static const char *const file_names[] = {"plugstack.conf", "slurm.conf", "more.conf"};

static void enter_directory(void)
{
    TEXT_COPY(directory, "/tmp/sycl-settings-XXXXXX");
    ck_assert_ptr_nonnull(mkdtemp(directory));
    ck_assert_int_eq(chdir(directory), 0);
    settings_init(&settings);
}

static void leave_directory(void)
{
    for (size_t i = 0; i < COUNT_OF(file_names); i++)
        (void)unlink(file_names[i]);
    ck_assert_int_eq(rmdir(directory), 0);
}

static void write_file(const char *name, const char *text)
{
    FILE *file = fopen(name, "w");
    ck_assert_ptr_nonnull(file);
    ck_assert_int_ge(fputs(text, file), 0);
    ck_assert_int_eq(fclose(file), 0);
}

START_TEST(no_file_gives_the_defaults)
{
    ck_assert_int_eq(settings_read(&settings, "plugstack.conf", &error), 0);
    ck_assert(settings.gres == GRES_SYCL && !settings.unit_is_tile && !settings.always_typed);
    ck_assert(settings.hierarchy == HIERARCHY_FLAT && settings.bind.grain == BIND_NONE);
    ck_assert_uint_eq(settings.probe_timeout, 30);
    ck_assert_str_eq(settings.spank_plugin, "");
}
END_TEST

#define REST                                                                                       \
    "hierarchy=combined bind=tile,mask typed=always exclude=n[1-2]@name=UHD probe_timeout=5"

static const char *const spellings[] = {
    "required /usr/lib/slurm/spank_sycl.so gres=gpu unit=tile " REST "\n",
    "\xef\xbb\xbfrequired spank_sycl.so gres=gpu unit=tile " REST " \r\n\r\n",
    ("\n# required spank_sycl.so gres=none\noptional other.so gres=bad\n"
     "\tOptional  spank_sycl.so\tGRES=GPU Unit = Tile " REST " # unit=card"),
    "required spank_sycl.so gres =gpu unit= tile " REST,
    "include mor*.conf\ninclude /no/such/*.conf\n",
};

START_TEST(files_read_alike_however_they_are_typed)
{
    write_file("more.conf", spellings[0]);
    write_file("plugstack.conf", spellings[_i]);
    ck_assert_msg(settings_read(&settings, "./plugstack.conf", &error) == 0, "%s", error.text);
    ck_assert(settings.gres == GRES_GPU && settings.unit_is_tile && settings.always_typed);
    ck_assert(settings.hierarchy == HIERARCHY_COMBINED && settings.probe_timeout == 5);
    ck_assert(settings.bind.grain == BIND_TILE && settings.bind.mask && !settings.bind.verbose);
    ck_assert_uint_eq(settings.exclude_count, 1);
    ck_assert_str_eq(settings.excludes[0].nodes, "n[1-2]");
    ck_assert_str_eq(settings.excludes[0].request, "name=UHD");
}
END_TEST

static const struct {
    const char *word, *message;
} mistakes[] = {
    {"uint=tile", "unknown key \"uint\"; did you mean \"unit\"?"},
    {"gres=mps", "setting \"gres=mps\": unknown value \"mps\"; the choices are sycl, gpu, none"},
    {"hierarchy=falt", "did you mean \"flat\"?"},
    {"unit", "needs a value"},
    {"unit=", "needs a value"},
    {"bind=tile,card", "cannot be both tile and card"},
    {"bind=tile,", "unknown binding \"\""},
    {"confine=yes", "unknown value \"yes\""},
    {"probe_timeout=0", "from 1 to 3600"},
    {"probe_timeout=99999999999999999999", "from 1 to 3600"},
    {"exclude=n[1@gpu", "no list of nodes"},
    {"exclude=n1@", "the request is empty"},
    {"exclude=;", "the request is empty"},
};

START_TEST(mistakes_are_named_with_their_line)
{
    char text[256] = "";
    text_append(text, sizeof(text), "\nrequired spank_sycl.so %s\n", mistakes[_i].word);
    write_file("more.conf", text);
    write_file("plugstack.conf", "include more.conf\n");
    ck_assert_int_eq(settings_read(&settings, "plugstack.conf", &error), -1);
    ck_assert_contains(error.text, "more.conf:2: ");
    ck_assert_contains(error.text, mistakes[_i].message);
}
END_TEST

START_TEST(endless_input_is_refused)
{
    write_file("plugstack.conf", "include plugstack.conf\n");
    ck_assert_int_eq(settings_read(&settings, "plugstack.conf", &error), -1);
    ck_assert_contains(error.text, "does a file include itself?");
    ck_assert_int_eq(settings_read(&settings, "/dev/zero", &error), -1);
    ck_assert_contains(error.text, "larger than the limit of 65536 bytes");
    for (size_t i = 0; i < EXCLUDES_MAX; i++)
        ck_assert_int_eq(settings_apply(&settings, "exclude=gpu", &error), 0);
    ck_assert_int_eq(settings_apply(&settings, "exclude=gpu", &error), -1);
    ck_assert_contains(error.text, "at most 64 exclusions");
}
END_TEST

START_TEST(slurm_conf_says_where_the_settings_are)
{
    char path[PATH_MAX];

    ck_assert_int_eq(setenv("SLURM_CONF", "./slurm.conf", 1), 0);
    write_file("slurm.conf", "#PlugStackConfig=/no\nClusterName=x\n");
    ck_assert_int_eq(slurm_conf_plugstack(path, &error), 0);
    ck_assert_str_eq(path, "./plugstack.conf");

    write_file("slurm.conf", "Include more.conf\r\n");
    write_file("more.conf", "A=\"b c\" plugstackconfig = \\\r\n /etc/stack # note\r\n");
    ck_assert_int_eq(slurm_conf_plugstack(path, &error), 0);
    ck_assert_str_eq(path, "/etc/stack");
}
END_TEST

static const struct {
    const char *word, *units;
} offers[] = {
    {"unit=card", "0 1 2 "},
    {"unit=tile", "0 1.0 1.1 2 "},
    {"exclude=name=UHD", "1 2 "},
    {"exclude=n[1-4]@pci=11:00.0", "0 2 "},
    {"exclude=n[2-4]@pci=11:00.0", "0 1 2 "},
    {"exclude=aspect!=fp64", "1 "},
    {"exclude=mem>100GB", "0 1 2 "},
    {"exclude=type=all", ""},
};

START_TEST(settings_decide_the_units)
{
    struct sycldev_inventory *inventory = fixture_inventory("uhd770 max1550 a770 cpu fpga");
    struct gres_devices gres_devices;
    char units[64] = "";

    ck_assert_int_eq(settings_apply(&settings, offers[_i].word, &error), 0);
    ck_assert_int_eq(gres_devices_build(&gres_devices, inventory, &settings, &error), 0);
    for (size_t i = 0; i < gres_devices.unit_count; i++)
        text_append(units, sizeof(units), gres_devices.units[i].tile < 0 ? "%zu " : "%zu.%d ",
                    gres_devices.units[i].card, gres_devices.units[i].tile);
    ck_assert_str_eq(units, offers[_i].units);
    sycldev_inventory_free(inventory);
}
END_TEST

START_TEST(an_exclusion_for_another_node_is_checked_too)
{
    ck_assert_int_eq(settings_apply(&settings, "exclude=n9@aspect=fp46", &error), 0);
    ck_assert_int_eq(excludes_check(&settings, &error), -1);
    ck_assert_contains(error.text, "setting \"exclude=aspect=fp46\"");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, enter_directory, leave_directory);
    tcase_add_test(tests, no_file_gives_the_defaults);
    ADD_TABLE_TEST(tests, files_read_alike_however_they_are_typed, spellings);
    ADD_TABLE_TEST(tests, mistakes_are_named_with_their_line, mistakes);
    tcase_add_test(tests, endless_input_is_refused);
    tcase_add_test(tests, slurm_conf_says_where_the_settings_are);
    ADD_TABLE_TEST(tests, settings_decide_the_units, offers);
    tcase_add_test(tests, an_exclusion_for_another_node_is_checked_too);
}
