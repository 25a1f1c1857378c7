/* SPDX-License-Identifier: BSD-3-Clause */
#include "usage/reading.h"

void reading_add_client(struct reading *reading, const struct client *client)
{
    struct card_reading *card = &reading->cards[client->card];
    const bool is_full = reading->client_count == CLIENTS_MAX;

    for (size_t i = 0; i < reading->client_count; i++)
        if (reading->clients[i].id == client->id && reading->clients[i].card == client->card)
            return;
    card->is_open = true;
    if (is_full || (client->busy == ABSENT && card->busy_percent == ABSENT))
        card->lacks_busy = true;
    if (is_full || client->memory == ABSENT)
        card->lacks_memory = true;
    if (!is_full)
        reading->clients[reading->client_count++] = *client;
}
