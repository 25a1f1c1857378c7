/* SPDX-License-Identifier: BSD-3-Clause */
/* Its input is a file and not a text, so it does without main.c. */
#include <stdlib.h>
#include <string.h>

#include "cli/kernel_images.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_image(void *context, const struct kernel_image *image)
{
    const struct span architectures = span_of(image->architectures);

    ++*(size_t *)context;
    if (!span_is_word(image->target, "_-") ||
        memchr(image->first_kernel.start, '\0', image->first_kernel.length) != NULL ||
        (architectures.length > 0 ? !span_is_word(architectures, ",_.-")
                                  : image->needs_architecture))
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    sycldev_error error = {""};
    size_t count = 0;

    /* libFuzzer checks that nothing writes to the data. */
    if (kernel_images_read((char *)data, size, check_image, &count, &error) == 0
            ? count == 0
            : error.text[0] == '\0')
        abort();
    return 0;
}
