/* SPDX-License-Identifier: BSD-3-Clause */
#include <stdlib.h>
#include <unistd.h>

#include "fixture.h"
#include "main.h"
#include "node/gres_devices.h"

static struct settings settings;
static sycldev_error error;
static char directory[] = "/tmp/sycl-settings-XXXXXX";
static const char *const file_names[] = {"plugstack.conf", "more.conf"};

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
     "\toptional  spank_sycl.so\tGRES=GPU Unit = Tile " REST " # unit=card"),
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
    {"exclude=n/1@gpu", "not a list of nodes"},
    {"exclude=@gpu", "not a list of nodes"},
    {"exclude=n1@", "the request is empty"},
    {"exclude=;", "the request is empty"},
    {"nodes=n/1", "not a list of nodes"},
    {"nodes=,", "not a list of nodes"},
    {"node=n1", "did you mean \"nodes\"?"},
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

/* What is in doubt, each exclusion with * for a part that is unknown, and the strict values. */
static const struct {
    const char *words, *outcome;
} outcomes[] = {
    {"gres=gup", "gres?"},
    {"gers=gpu", "gres?"},
    {"gres:gpu", "gres?"},
    {"gres=gpu,unit=tile", "gres? unit?"},
    {"unit=slice", "unit?"},
    {"unit tile", "unit?"},
    {"node=n1", "nodes?"},
    {"nodes=n/1", "nodes?"},
    {"typed=alwayz", "always"},
    {"typde=always", "always"},
    {"typed=atuo", ""},
    {"confine=off confine=atuo", ""},
    {"confine=of", ""},
    {"bind=tlie", ""},
    {"hierarchy=falt", ""},
    {"probe_timeout=1m", ""},
    {"colour=blue", ""},
    {"exclide=n1@name=UHD", "n1@name=UHD"},
    {"exclude:n1@name=UHD", "n1@name=UHD"},
    {"hide:n1@name=UHD", "*@name=UHD"},
    {"exclude=n/1@name=UHD", "*@name=UHD"},
    {"exclude=n1@", "n1@*"},
    {"exclude=n1@naem=UHD", "n1@*"},
    {"exclude=naem=UHD", "*@*"},
    {"exclude n1@name=UHD", "*@* n1@name=UHD"},
    {"exclude=n1@pci=3a:00.0 pci=9a:00.0", "n1@pci=3a:00.0 n1@pci=9a:00.0"},
    {"exclude=n1@name=UHD n2@name=Arc", "n1@name=UHD n2@name=Arc"},
    {"bind=tileexclude=n1@name=UHD", "*@*"},
};

START_TEST(a_mistake_loosens_nothing_and_the_later_settings_hold)
{
    char text[256] = "";

    text_append(text, sizeof(text), "required spank_sycl.so %s hierarchy=combined\n",
                outcomes[_i].words);
    write_file("plugstack.conf", text);
    (void)settings_read(&settings, "plugstack.conf", NULL);
    (void)excludes_check(&settings, NULL);
    ck_assert(settings_have_mistake(&settings));
    ck_assert_int_eq(settings.hierarchy, HIERARCHY_COMBINED);
    ck_assert(!settings.confine_is_off);

    text[0] = '\0';
    text_append(text, sizeof(text), "%s%s%s%s", settings.doubts.gres ? " gres?" : "",
                settings.doubts.unit ? " unit?" : "", settings.doubts.nodes ? " nodes?" : "",
                settings.always_typed ? " always" : "");
    for (size_t i = 0; i < settings.exclude_count; i++) {
        const struct exclude *exclude = &settings.excludes[i];

        text_append(text, sizeof(text), " %s@%s", exclude->nodes[0] != '\0' ? exclude->nodes : "*",
                    exclude->request[0] != '\0' ? exclude->request : "*");
    }
    ck_assert_str_eq(text + strspn(text, " "), outcomes[_i].outcome);
}
END_TEST

START_TEST(a_line_that_slurm_would_ignore_is_refused)
{
    write_file("plugstack.conf", "Optional spank_sycl.so\n");
    ck_assert_int_eq(settings_read(&settings, "plugstack.conf", &error), -1);
    ck_assert_contains(error.text, "plugstack.conf:1: Slurm ignores the line");
}
END_TEST

START_TEST(a_line_that_slurm_would_cut_is_refused)
{
    char text[2 * PLUGSTACK_LINE_MAX] = "";

    text_append(text, sizeof(text), "%-*s\n", PLUGSTACK_LINE_MAX + _i, "required spank_sycl.so");
    write_file("plugstack.conf", text);
    ck_assert_int_eq(settings_read(&settings, "plugstack.conf", &error), -_i);
    if (_i == 1)
        ck_assert_str_eq(error.text,
                         "plugstack.conf:1: the line has 4096 bytes, and Slurm cuts it after 4095");
}
END_TEST

START_TEST(the_long_line_of_another_plugin_is_left_alone)
{
    char text[2 * PLUGSTACK_LINE_MAX] = "optional other.so";

    for (int word = 0; word < 300; word++)
        text_append(text, sizeof(text), " a_long_option=%d", word);
    text_append(text, sizeof(text), "\nrequired spank_sycl.so unit=tile\n");
    write_file("plugstack.conf", text);
    ck_assert_int_eq(settings_read(&settings, "plugstack.conf", &error), 0);
    ck_assert(settings.unit_is_tile);
}
END_TEST

START_TEST(a_file_that_includes_itself_is_refused)
{
    write_file("plugstack.conf", "include plugstack.conf\n");
    ck_assert_int_eq(settings_read(&settings, "plugstack.conf", &error), -1);
    ck_assert_contains(error.text, "does a file include itself?");
}
END_TEST

START_TEST(lines_that_end_in_a_carriage_return_alone_are_refused)
{
    write_file("plugstack.conf", "# devices\rrequired spank_sycl.so unit=tile\r");
    ck_assert_int_eq(settings_read(&settings, "plugstack.conf", &error), -1);
    ck_assert_contains(error.text, "plugstack.conf: a line ends in CR alone");
    ck_assert(settings.doubts.gres && settings.doubts.unit && settings.doubts.exclude);
}
END_TEST

START_TEST(an_endless_file_is_refused)
{
    ck_assert_int_eq(settings_read(&settings, "/dev/zero", &error), -1);
    ck_assert_contains(error.text, "larger than the limit of 65536 bytes");
}
END_TEST

START_TEST(too_many_exclusions_are_refused)
{
    for (size_t i = 0; i < EXCLUDES_MAX; i++)
        ck_assert_int_eq(settings_apply(&settings, "exclude=gpu", &error), 0);
    ck_assert_int_eq(settings_apply(&settings, "exclude=gpu", &error), -1);
    ck_assert_contains(error.text, "at most 64 exclusions");
    ck_assert(settings.doubts.exclude);
}
END_TEST

/* On a node with a uhd770, a max1550 of two tiles, an a770, a CPU device and an emulator. */
static const struct {
    const char *word, *units;
} choices[] = {
    {"unit=card", "uhd770, max1550, a770"},
    {"unit=tile", "uhd770, max1550 tile 0, max1550 tile 1, a770"},
    {"exclude=name=UHD", "max1550, a770"},
    {"exclude=pci=11:00.0", "uhd770, a770"},
    {"exclude=aspect!=fp64", "max1550"},
    {"exclude=mem>100GB", "uhd770, max1550, a770"},
    {"exclude=type=all", ""},
};

START_TEST(settings_decide_the_units)
{
    struct sycldev_inventory *inventory = fixture_inventory("uhd770 max1550 a770 cpu fpga");
    struct gres_devices gres_devices;
    char units[64] = "";

    ck_assert_int_eq(settings_apply(&settings, choices[_i].word, &error), 0);
    ck_assert_int_eq(gres_devices_build(&gres_devices, inventory, &settings, &error), 0);
    for (size_t i = 0; i < gres_devices.unit_count; i++) {
        const struct unit unit = gres_devices.units[i];

        text_append(units, sizeof(units), "%s%s", i > 0 ? ", " : "",
                    inventory->cards[unit.card].model);
        if (unit.tile != WHOLE_CARD)
            text_append(units, sizeof(units), " tile %d", unit.tile);
    }
    ck_assert_str_eq(units, choices[_i].units);
    sycldev_inventory_free(inventory);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, enter_directory, leave_directory);
    tcase_add_test(tests, no_file_gives_the_defaults);
    ADD_TABLE_TEST(tests, files_read_alike_however_they_are_typed, spellings);
    ADD_TABLE_TEST(tests, mistakes_are_named_with_their_line, mistakes);
    ADD_TABLE_TEST(tests, a_mistake_loosens_nothing_and_the_later_settings_hold, outcomes);
    tcase_add_test(tests, a_line_that_slurm_would_ignore_is_refused);
    tcase_add_loop_test(tests, a_line_that_slurm_would_cut_is_refused, 0, 2);
    tcase_add_test(tests, the_long_line_of_another_plugin_is_left_alone);
    tcase_add_test(tests, a_file_that_includes_itself_is_refused);
    tcase_add_test(tests, lines_that_end_in_a_carriage_return_alone_are_refused);
    tcase_add_test(tests, an_endless_file_is_refused);
    tcase_add_test(tests, too_many_exclusions_are_refused);
    ADD_TABLE_TEST(tests, settings_decide_the_units, choices);
}
