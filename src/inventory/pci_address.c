/* SPDX-License-Identifier: BSD-3-Clause */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "inventory/inventory.h"

static bool is_hex_number(struct span text, size_t digits, unsigned long *value)
{
    char copy[PCI_TEXT_MAX];
    if (text.length == 0 || text.length > digits)
        return false;
    (void)span_copy(copy, sizeof(copy), text);
    *value = strtoul(copy, NULL, 16);
    return strspn(copy, "0123456789abcdefABCDEF") == text.length;
}

bool pci_normalize(struct span text, char address[PCI_TEXT_MAX])
{
    struct span path = {"", 0};
    struct span fields[3] = {{"0", 1}};
    size_t count = 0;
    unsigned long domain = 0;
    unsigned long bus = 0;
    unsigned long slot = 0;
    unsigned long function = 0;

    if (!span_next(&text, '.', &path) || text.start == NULL)
        return false;
    for (struct span field; span_next(&path, ':', &field); count++) {
        if (count == COUNT_OF(fields))
            return false;
        fields[count] = field;
    }
    if (count < 2 || (count == 3 && !is_hex_number(fields[0], 8, &domain)) ||
        !is_hex_number(fields[count - 2], 2, &bus) || !is_hex_number(fields[count - 1], 2, &slot) ||
        !is_hex_number(text, 1, &function))
        return false;
    return snprintf(address, PCI_TEXT_MAX, "%04lx:%02lx:%02lx.%lx", domain, bus, slot, function) <
           PCI_TEXT_MAX;
}
