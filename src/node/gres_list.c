/* SPDX-License-Identifier: BSD-3-Clause */
#include "node/gres_list.h"

#include <string.h>

/* A note in parentheses, such as (IDX:0,2), can hold commas. */
static struct span next_entry(struct span *rest)
{
    size_t length = 0;

    for (bool in_note = false; length < rest->length; length++) {
        const char c = rest->start[length];

        if (c == ',' && !in_note)
            break;
        if (c == '(' || c == ')')
            in_note = c == '(';
    }
    const struct span entry = {rest->start, length};
    const size_t taken = length < rest->length ? length + 1 : length;

    *rest = (struct span){rest->start + taken, rest->length - taken};
    return span_trim(entry);
}

static struct span without_prefix_and_note(struct span text)
{
    const size_t prefix = strlen("gres/");

    if (text.length > prefix &&
        (memcmp(text.start, "gres/", prefix) == 0 || memcmp(text.start, "gres:", prefix) == 0))
        text = (struct span){text.start + prefix, text.length - prefix};
    const char *note = memrchr(text.start, '(', text.length);

    if (note != NULL && text.start[text.length - 1] == ')')
        text.length = (size_t)(note - text.start);
    return text;
}

/* A count may end in k, m, g, t or p, for powers of 1024. */
static bool read_count(struct span text, unsigned *count)
{
    uint64_t number = 0, factor = 1;

    if (text.length > 1 && strchr("kmgtp", ascii_lower(text.start[text.length - 1])) != NULL)
        factor = ascii_lower(text.start[--text.length]) == 'k' ? 1024 : GRES_ITEM_COUNT_MAX;
    if (!span_number(text, UINT64_MAX, &number))
        return false;
    *count =
        number > GRES_ITEM_COUNT_MAX / factor ? GRES_ITEM_COUNT_MAX : (unsigned)(number * factor);
    return true;
}

bool gres_list_next(struct span *rest, struct gres_item *entry)
{
    *entry = (struct gres_item){.type = span_of(""), .count = 1};
    while (entry->text.length == 0) {
        if (rest->length == 0)
            return false;
        entry->text = next_entry(rest);
    }
    struct span fields = without_prefix_and_note(entry->text), field;
    const char *equals = memchr(fields.start, '=', fields.length);

    if (equals != NULL) {
        const size_t before = (size_t)(equals - fields.start);

        read_count((struct span){equals + 1, fields.length - before - 1}, &entry->count);
        fields.length = before;
    }
    span_next(&fields, ':', &entry->name);
    while (span_next(&fields, ':', &field)) {
        const bool is_last = fields.length == 0;

        if (is_last && equals == NULL && read_count(field, &entry->count))
            break;
        if (!span_equals_nocase(field, "no_consume") && !span_equals_nocase(field, "(null)"))
            entry->type = field;
    }
    return true;
}

bool gres_list_has_name(const char *list, const char *name)
{
    struct span rest = span_of(list);

    for (struct gres_item item; gres_list_next(&rest, &item);)
        if (span_equals_nocase(item.name, name))
            return true;
    return false;
}

static bool range_has(struct span range, unsigned index)
{
    struct span first, last;
    uint64_t low = 0, high = 0;

    if (!span_next(&range, '-', &first))
        return false;
    if (!span_next(&range, '-', &last))
        last = first;
    return span_number(first, UINT32_MAX, &low) && span_number(last, UINT32_MAX, &high) &&
           low <= index && index <= high;
}

bool gres_item_has_index(const struct gres_item *item, unsigned index)
{
    const struct span entry = item->text;
    static const char mark[] = "(IDX:";
    const char *start = memmem(entry.start, entry.length, mark, strlen(mark));
    struct span range;

    if (start == NULL)
        return false;
    struct span ranges = span_skip(entry, (size_t)(start - entry.start) + strlen(mark));

    if (ranges.length > 0)
        ranges.length--; /* the closing parenthesis */
    while (span_next(&ranges, ',', &range))
        if (range_has(range, index))
            return true;
    return false;
}

/* From 23.11 a job's shards are given for each card, as in "shard:2(0/4,2/4)". */
static bool has_shards_of(const struct gres_item *item, unsigned index)
{
    const char *start = memchr(item->text.start, '(', item->text.length);
    struct span cards = start != NULL
                            ? span_skip(item->text, (size_t)(start - item->text.start) + 1)
                            : (struct span){0};
    struct span card, used;
    uint64_t count = 0;

    for (unsigned number = 0; span_next(&cards, ',', &card); number++)
        if (number == index)
            return span_next(&card, '/', &used) && card.start != NULL &&
                   span_number(used, UINT64_MAX, &count) && count > 0;
    return false;
}

bool gres_list_has_index(const char *list, const char *name, unsigned index)
{
    struct span rest = span_of(list);

    for (struct gres_item item; gres_list_next(&rest, &item);) {
        const bool is_shared = strcmp(name, "gpu") == 0 && gres_name_is_shared(item.name);

        if ((is_shared || span_equals_nocase(item.name, name)) && gres_item_has_index(&item, index))
            return true;
        if (is_shared && has_shards_of(&item, index))
            return true;
    }
    return false;
}
