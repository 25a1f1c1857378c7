/* SPDX-License-Identifier: BSD-3-Clause */
/* Each part of the text between form feeds is an fdinfo, and an answer of the NVML helper. */
#include "fuzz.h"

#include "usage/fdinfo.h"
#include "usage/nvml_helper.h"
#include "usage/totals.h"

void fuzz_text(char *text)
{
    static const struct usage_card card = {.tiles = 2, .held = 3, .unit_tiles = 2};
    static const struct nvml_helper helper = {.count = 1};
    static struct reading reading;
    static struct totals totals;
    struct card_totals card_totals = {0};
    struct task_totals task = {.is_alive = true};
    struct span rest = span_of(text), part;

    totals = (struct totals){.cards = &card,
                             .card_totals = &card_totals,
                             .card_count = 1,
                             .tasks = &task,
                             .task_count = 1};
    for (uint64_t time = NANOSECONDS; span_next(&rest, '\f', &part); time += NANOSECONDS) {
        struct card_reading card_reading = {.busy_percent = ABSENT};
        struct client client = {0};
        sycldev_error error = {""};

        reading.time = time;
        reading.cards = &card_reading;
        reading.client_count = 0;
        if (fdinfo_parse(&client, part))
            reading_add_client(&reading, &client);
        if (nvml_answer_parse(&helper, part, NULL, &reading, &error) < 0)
            fuzz_require_message(&error);
        totals_add(&totals, &reading, NULL, NULL);

        const uint64_t percent = totals_task_usage(&totals, 0).busy_percent;

        fuzz_require(percent <= 100 || percent == ABSENT);
    }
}
