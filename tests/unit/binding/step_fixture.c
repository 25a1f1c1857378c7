/* SPDX-License-Identifier: BSD-3-Clause */
#include "step_fixture.h"

#include "main.h"

enum {
    TASKS_MAX = 4,
};

struct step_fixture fixture;

static struct tile_set read_tiles(const char *text)
{
    struct tile_set tiles = {0};
    struct span rest = span_of(text);
    struct span word, number;

    while (span_next(&rest, ' ', &word)) {
        uint64_t card = 0, tile = 0;

        if (word.length == 0)
            continue;
        ck_assert(span_next(&word, '.', &number) &&
                  span_number(number, fixture.inventory->card_count - 1, &card));
        const bool has_tile = span_next(&word, '.', &number);
        ck_assert(!has_tile || span_number(number, TILES_MAX - 1, &tile));
        tile_set_add(&tiles, fixture.inventory,
                     (struct unit){card, has_tile ? (int)tile : WHOLE_CARD});
    }
    return tiles;
}

int fixture_prepare_step(const struct step_spec *spec)
{
    struct settings settings;

    settings_init(&settings);
    if (spec->setting != NULL)
        ck_assert_int_eq(settings_apply(&settings, spec->setting, NULL), 0);
    if (fixture.inventory == NULL)
        fixture.inventory = fixture_inventory(spec->node);
    fixture.request = fixture_request(spec->request);
    ck_assert_int_eq(gres_devices_build(&fixture.gres_devices, fixture.inventory, &settings, NULL),
                     0);
    fixture.step = (struct step){
        .inventory = fixture.inventory,
        .gres_devices = &fixture.gres_devices,
        .allocation = read_tiles(spec->granted),
        .request = fixture.request,
        .least_units = spec->least_units,
        .unit_is_tile = settings.unit_is_tile,
        .site_hierarchy = settings.hierarchy,
        .user_hierarchy = spec->user_hierarchy,
        .user_selector = spec->user_selector,
    };
    if (spec->bind != NULL)
        ck_assert_int_eq(bind_option_parse(spec->bind, &fixture.step.bind, NULL), 0);

    const struct tile_set unmanaged = read_tiles(spec->unmanaged);
    const struct tile_set denied = read_tiles(spec->denied);
    for (size_t card = 0; card < fixture.inventory->card_count; card++) {
        fixture.step.unmanaged[card] = unmanaged.tiles[card] != 0;
        fixture.task.denied[card] = denied.tiles[card] != 0;
    }
    return binding_prepare(&fixture.binding, &fixture.step, &fixture.error);
}

int fixture_launch_task(const struct step_spec *spec)
{
    struct tile_set shares[TASKS_MAX];

    ck_assert_uint_le(spec->tasks, TASKS_MAX);
    if (fixture_prepare_step(spec) < 0)
        return -1;
    binding_divide(&fixture.binding, NULL, NULL, spec->tasks > 0 ? spec->tasks : 1, shares);
    fixture.task.share = shares[spec->rank];
    return environment_build(&fixture.changes, &fixture.binding, &fixture.task, &fixture.error);
}

void fixture_fini(void)
{
    sycldev_inventory_free(fixture.inventory);
    sycldev_request_free(fixture.request);
    memset(&fixture, 0, sizeof(fixture));
}

const char *fixture_variable(const char *name)
{
    for (size_t index = 0; index < fixture.changes.count; index++) {
        const struct variable *variable = &fixture.changes.variables[index];

        if (strcmp(variable->name, name) == 0)
            return variable->value != NULL ? variable->value : UNSET;
    }
    return NULL;
}
