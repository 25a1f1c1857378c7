/* SPDX-License-Identifier: BSD-3-Clause */
#include "fuzz.h"

#include "node/features.h"
#include "request/mismatch.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

void fuzz_require(bool condition)
{
    if (!condition)
        abort();
}

void fuzz_require_message(const sycldev_error *error)
{
    fuzz_require(error->text[0] && !strpbrk(error->text, "\n\r\033"));
}

void fuzz_match(const struct sycldev_request *request, const struct sycldev_inventory *inventory)
{
    const struct device_granularity granularity = {request_hierarchy(request, HIERARCHY_FLAT),
                                                   false};
    struct mismatch mismatch = {0};
    sycldev_error error = {""};

    for (size_t card = 0; card < inventory->card_count; card++) {
        const unsigned backends = request_card_backends(request, inventory, card, granularity);
        size_t count = 0;
        const struct sycldev_device *devices = inventory_card_devices(inventory, card, &count);

        for (size_t i = 0; i < count; i++)
            if (backends & BIT(devices[i].backend) && granularity_shows(granularity, &devices[i]))
                fuzz_require(request_holds(request, &devices[i], granularity.hierarchy));
        mismatch_consider_card(&mismatch, request, inventory, card, granularity);
    }
    (void)mismatch_report(&mismatch, request, &error);
    fuzz_require_message(&error);
    sycldev_selection_free(sycldev_inventory_select(inventory, request, NULL));
}

void fuzz_use_inventory(const struct sycldev_inventory *inventory)
{
    static struct settings settings;
    struct sycldev_request *request = sycldev_request_parse("gpu;driver>=2;mem>1G;name=x", NULL);
    struct gres_devices gres_devices;
    struct configured_devices configured;

    fuzz_match(request, inventory);
    sycldev_request_free(request);

    char *json = sycldev_inventory_to_json(inventory, NULL);
    struct sycldev_inventory *copy = sycldev_inventory_from_json(json, NULL);
    char *again = sycldev_inventory_to_json(copy, NULL);
    fuzz_require(again && strcmp(json, again) == 0);
    sycldev_inventory_free(copy);
    free(again);
    free(json);

    char *features = gres_devices_build(&gres_devices, inventory, &settings, NULL) == 0
                         ? features_encode(inventory, &gres_devices, NULL, NULL)
                         : NULL;
    if (!features)
        return;
    fuzz_require(!features[0] || span_is_word(span_of(features), ".-_:+/@,"));
    fuzz_require(configured_devices_decode(&configured, features, NULL) == 0);
    configured_devices_fini(&configured);
    free(features);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup(size ? (const char *)data : "", size);
    fuzz_text(text);
    free(text);
    return 0;
}
