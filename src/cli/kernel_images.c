/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The records are the structures of DPC++'s compiler.hpp, in ordinary data. Nothing but code points
 * at them, so they are found by their first eight bytes and their target.
 */
#include "cli/kernel_images.h"

#include <ar.h>
#include <string.h>

#include "cli/dpcpp_aspects.h"
#include "cli/elf_image.h"
#include "inventory/architectures.h"

#define REQUIREMENTS "SYCL/device requirements"
/* The runtime adds such an image to kernels that need it, as for bfloat16. */
#define DEVICE_LIBRARY "SYCL/devicelib metadata"

/* Offsets and sizes in bytes. A range is two pointers, to its start and its end. */
enum {
    POINTER = 8,
    RECORD_TARGET = 8,
    RECORD_CODE = 32, /* then the entries and the property sets; before version 3, a range later */
    RANGE = 16,
    SET_PROPERTIES = 8,
    SET_SIZE = 24,
    PROPERTY_VALUE = 8,
    PROPERTY_TYPE = 16,
    PROPERTY_NUMBER = 24, /* the value itself, or the size of its bytes */
    PROPERTY_SIZE = 32,
    OLD_ENTRY_NAME = 8,
    OLD_ENTRY_SIZE = 32,
    NEW_ENTRY_NAME = 24, /* with --offload-new-driver; an old entry has zeros here */
    NEW_ENTRY_SIZE = 56,
};

enum {
    KIND_SYCL = 4,
    LAST_VERSION = 3,
    TYPE_NUMBER = 1,
    TYPE_BYTES = 2,
    NAME_MAX_LENGTH = 64,
    KERNEL_NAME_MAX = 256,
    IMAGES_MAX = 50000,
    /* Records could all point at one long list, so the work has a limit of its own. */
    STEPS_MAX = 5000000,
};

struct reader {
    struct elf_image elf;
    size_t steps, image_count;
    bool is_damaged;
    void (*found)(void *context, const struct kernel_image *image);
    void *context;
};

struct range {
    uint64_t start, end;
};

static bool step(struct reader *reader)
{
    if (++reader->steps > STEPS_MAX)
        reader->is_damaged = true;
    return !reader->is_damaged;
}

static struct range read_range(struct reader *reader, uint64_t address)
{
    const uint64_t start = elf_image_pointer(&reader->elf, address);
    const uint64_t end = elf_image_pointer(&reader->elf, address + POINTER);

    if (end >= start && elf_image_bytes(&reader->elf, start, end - start).length == end - start)
        return (struct range){start, end};
    reader->is_damaged = true;
    return (struct range){0};
}

static bool is_named(const struct reader *reader, uint64_t address, const char *name)
{
    return span_equals_nocase(elf_image_text(&reader->elf, address, NAME_MAX_LENGTH), name);
}

/* They follow their count, which is in bits. */
static struct span property_bytes(struct reader *reader, uint64_t property)
{
    const uint64_t size = elf_image_number(&reader->elf, property + PROPERTY_NUMBER, POINTER);
    const struct span bytes = elf_image_bytes(
        &reader->elf, elf_image_pointer(&reader->elf, property + PROPERTY_VALUE), size);

    if (bytes.length == size && size >= sizeof(uint64_t))
        return span_skip(bytes, sizeof(uint64_t));
    reader->is_damaged = true;
    return span_of("");
}

static void add_aspects(struct reader *reader, struct kernel_image *image, struct span numbers)
{
    for (int32_t number; numbers.length >= sizeof(number) && step(reader);
         numbers = span_skip(numbers, sizeof(number))) {
        memcpy(&number, numbers.start, sizeof(number));
        /* The compiler keeps negative numbers for itself. */
        if (number < 0)
            continue;
        image->aspects |= dpcpp_aspect((uint32_t)number);
        if (dpcpp_aspect((uint32_t)number) == 0)
            image->has_unknown_aspect = true;
    }
}

/* Returns whether the name was a word, and had room. */
static bool add_architecture(struct kernel_image *image, struct span name)
{
    const size_t used = strlen(image->architectures);

    if (!span_is_word(name, "_.-") || used + name.length + 2 > sizeof(image->architectures))
        return false;
    if (!list_has_nocase(image->architectures, name))
        text_append(image->architectures, sizeof(image->architectures), "%s%.*s",
                    used > 0 ? "," : "", SPAN_ARG(name));
    return true;
}

/* It may also be a target such as spir64_x86_64. Only Intel's GPUs take no code of an older one. */
static void add_compile_target(struct kernel_image *image, struct span target)
{
    const struct span name = architecture_without_prefix(span_cut(target, NAME_MAX_LENGTH));

    if (target.length <= NAME_MAX_LENGTH && name.length < target.length &&
        add_architecture(image, name))
        image->needs_architecture =
            span_equals_nocase(image->target, "spir64_gen") && architecture_is_known(name);
}

static void read_requirements(struct reader *reader, struct kernel_image *image, uint64_t set)
{
    const struct range properties = read_range(reader, set + SET_PROPERTIES);

    for (uint64_t at = properties.start; at < properties.end && step(reader); at += PROPERTY_SIZE) {
        const uint64_t type = elf_image_number(&reader->elf, at + PROPERTY_TYPE, sizeof(uint32_t));

        if (type == TYPE_BYTES && is_named(reader, at, "aspects"))
            add_aspects(reader, image, property_bytes(reader, at));
        else if (type == TYPE_BYTES && is_named(reader, at, "compile_target"))
            add_compile_target(image, property_bytes(reader, at));
        else if (type == TYPE_NUMBER && is_named(reader, at, "reqd_sub_group_size"))
            image->subgroup =
                (uint32_t)elf_image_number(&reader->elf, at + PROPERTY_NUMBER, sizeof(uint32_t));
    }
}

/* A member is "64." and a version such as 12.60.7, or a name. Returns whether that is known. */
static bool add_member(struct kernel_image *image, struct span device)
{
    struct span rest = device, part;
    uint64_t numbers[3] = {0};
    size_t count = 0;

    while (count < COUNT_OF(numbers) && span_next(&rest, '.', &part) &&
           span_number(part, UINT8_MAX, &numbers[count]))
        count++;

    const uint32_t version = (uint32_t)(numbers[0] << 22 | numbers[1] << 14 | numbers[2]);
    const struct architecture *known =
        count == COUNT_OF(numbers) ? architecture_of_version(SYCLDEV_TYPE_GPU, version) : NULL;
    const struct span name = known != NULL ? span_of(known->name) : device;

    return add_architecture(image, name) && architecture_is_known(name);
}

/* For "-device A,B", ocloc makes an archive. From its generic_ir a driver builds for other GPUs. */
static void read_archive(struct reader *reader, struct kernel_image *image, struct span code)
{
    bool is_exact = true;

    if (code.length < SARMAG || memcmp(code.start, ARMAG, SARMAG) != 0)
        return;
    code = span_skip(code, SARMAG);
    for (struct ar_hdr header; code.length >= sizeof(header) && step(reader);) {
        struct span rest = {header.ar_name, sizeof(header.ar_name)}, name;
        uint64_t size = 0;

        memcpy(&header, code.start, sizeof(header));
        if (!span_number(span_trim((struct span){header.ar_size, sizeof(header.ar_size)}),
                         code.length, &size))
            return;
        span_next(&rest, '/', &name);
        if (span_equals_nocase(span_cut(name, strlen("64.")), "64."))
            is_exact &= add_member(image, span_skip(name, strlen("64.")));
        else if (!span_equals_nocase(span_cut(name, strlen("pad_")), "pad_"))
            is_exact = false;
        code = span_skip(code, minimum(code.length, sizeof(header) + size + size % 2));
    }
    image->needs_architecture = is_exact && image->architectures[0] != '\0';
}

static void read_entries(struct reader *reader, struct kernel_image *image, struct range entries)
{
    if (entries.start == entries.end)
        return;

    const bool is_new = elf_image_pointer(&reader->elf, entries.start + NEW_ENTRY_NAME) != 0;
    image->kernel_count =
        (entries.end - entries.start) / (is_new ? NEW_ENTRY_SIZE : OLD_ENTRY_SIZE);
    image->first_kernel = elf_image_text(
        &reader->elf, entries.start + (is_new ? NEW_ENTRY_NAME : OLD_ENTRY_NAME), KERNEL_NAME_MAX);
}

static bool is_target(struct span text)
{
    static const char *const starts[] = {"spir", "nvptx", "amdgcn", "native_cpu"};

    for (size_t index = 0; index < COUNT_OF(starts); index++) {
        if (span_equals_nocase(span_cut(text, strlen(starts[index])), starts[index]))
            return span_is_word(text, "_-");
    }
    return false;
}

static void read_record(struct reader *reader, uint64_t record, unsigned version)
{
    const uint64_t ranges = record + RECORD_CODE + (version < LAST_VERSION ? RANGE : 0);
    struct kernel_image image = {
        .target = elf_image_text(&reader->elf, record + RECORD_TARGET, NAME_MAX_LENGTH),
        .first_kernel = span_of(""),
    };

    if (!is_target(image.target))
        return;

    const struct range code = read_range(reader, ranges);
    const struct range sets = read_range(reader, ranges + RANGE + RANGE);

    read_entries(reader, &image, read_range(reader, ranges + RANGE));
    for (uint64_t at = sets.start; at < sets.end && step(reader); at += SET_SIZE) {
        if (is_named(reader, at, DEVICE_LIBRARY))
            return;
        if (is_named(reader, at, REQUIREMENTS))
            read_requirements(reader, &image, at);
    }
    if (image.architectures[0] == '\0')
        read_archive(reader, &image,
                     elf_image_bytes(&reader->elf, code.start, code.end - code.start));
    if (!reader->is_damaged && ++reader->image_count <= IMAGES_MAX)
        reader->found(reader->context, &image);
}

/* A record starts with two bytes of version, one of kind, one of format, and four of padding. */
static void scan(struct reader *reader, uint64_t address, struct span data)
{
    const uint64_t ignored = UINT64_C(0xff000000) | LAST_VERSION;

    for (size_t at = -address % POINTER; at + POINTER <= data.length; at += POINTER) {
        uint64_t start;

        memcpy(&start, data.start + at, sizeof(start));
        if ((start & ~ignored) == KIND_SYCL << 16 && (start & LAST_VERSION) != 0 && step(reader))
            read_record(reader, address + at, start & LAST_VERSION);
    }
}

static bool has_images(const struct reader *reader)
{
    const char *name = NULL;
    GElf_Shdr header;

    for (Elf_Scn *section = NULL;
         (section = elf_image_next_section(&reader->elf, section, &header, &name)) != NULL;) {
        if (strcmp(name, ".tgtimg") == 0)
            return true;
    }
    return false;
}

static int read_images(struct reader *reader, sycldev_error *error)
{
    size_t unread = reader->elf.file.length;
    const char *name = NULL;
    GElf_Shdr header;

    if (!has_images(reader))
        return error_set(error, "it has no kernels from DPC++; a library that it loads may have");
    if (elf_image_relocate(&reader->elf, error) < 0)
        return -1;
    for (Elf_Scn *section = NULL;
         (section = elf_image_next_section(&reader->elf, section, &header, &name)) != NULL;) {
        if (strstr(name, "data") == NULL || header.sh_type != SHT_PROGBITS)
            continue;
        /* Sections of a damaged file may overlap. */
        const struct span data =
            elf_image_bytes(&reader->elf, header.sh_addr, minimum(header.sh_size, unread));

        unread -= data.length;
        scan(reader, header.sh_addr, data);
    }
    if (reader->image_count > IMAGES_MAX)
        return error_set(error, "it has more than %d kernel images", IMAGES_MAX);
    if (reader->is_damaged || reader->image_count == 0)
        return error_set(error, "its kernel images are damaged, or are not from a DPC++ that this "
                                "release knows");
    return 0;
}

int kernel_images_read(char *bytes, size_t size,
                       void (*found)(void *context, const struct kernel_image *image),
                       void *context, sycldev_error *error)
{
    struct reader reader = {.found = found, .context = context};
    const int result =
        elf_image_init(&reader.elf, bytes, size, error) < 0 ? -1 : read_images(&reader, error);

    elf_image_fini(&reader.elf);
    return result;
}
