/* SPDX-License-Identifier: BSD-3-Clause */
/* sycl-gres needs: what a compiled DPC++ program needs of a device, and a request to start from. */
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/cli.h"
#include "cli/kernel_images.h"
#include "cli/table.h"

enum {
    TERMS_MAX = 4 * REQUEST_LENGTH_MAX /* what is cut short here is too long for a request */
};

/* The targets that run on one kind of device alone. */
static const struct target {
    const char *name;
    const char *type, *vendor;
} targets[] = {
    {"spir64_gen", "gpu", "intel"}, {"nvptx64", "gpu", "nvidia"},
    {"amdgcn", "gpu", "amd"},       {"spir64_x86_64", "cpu", NULL},
    {"native_cpu", "cpu", NULL},    {"spir64_fpga", "accelerator", NULL},
};

/* Values of which a device must have one. */
struct choice {
    bool is_free; /* some image runs on others too */
    char list[REQUEST_LENGTH_MAX];
};

/* What a device needs to run all kernels of at least one target. */
struct needs {
    struct json_object *images;
    struct choice types, vendors, architectures;
    aspect_set aspects;
    bool has_unknown_aspect;
    uint64_t subgroups;
};

/* values is a list, or NULL for any value. */
static void choice_add(struct choice *choice, const char *values)
{
    struct span rest = span_of(values), value;

    if (values == NULL)
        choice->is_free = true;
    while (!choice->is_free && span_next(&rest, ',', &value)) {
        if (!list_has_nocase(choice->list, value) &&
            !text_append(choice->list, sizeof(choice->list), "%s%.*s",
                         choice->list[0] != '\0' ? "," : "", SPAN_ARG(value)))
            choice->is_free = true;
    }
}

static void add_needs(struct needs *needs, const struct kernel_image *image)
{
    struct target target = {0};

    for (size_t index = 0; index < COUNT_OF(targets); index++) {
        if (span_equals_nocase(image->target, targets[index].name))
            target = targets[index];
    }
    choice_add(&needs->types, target.type);
    choice_add(&needs->vendors, target.vendor);
    choice_add(&needs->architectures, image->needs_architecture ? image->architectures : NULL);
    needs->aspects |= image->aspects;
    needs->has_unknown_aspect |= image->has_unknown_aspect;
    if (__builtin_popcount(image->subgroup) == 1)
        needs->subgroups |= image->subgroup;
}

static void add_image(void *context, const struct kernel_image *image)
{
    struct needs *needs = context;
    struct json_object *object = json_put_object(needs->images, NULL);
    struct span rest = span_of(image->architectures), name;

    add_needs(needs, image);
    json_put_span(object, "target", image->target);

    struct json_object *list = json_put_array(object, "architectures");
    while (image->architectures[0] != '\0' && span_next(&rest, ',', &name))
        json_put_span(list, NULL, name);
    list = json_put_array(object, "aspects");
    for (size_t aspect = 0; aspect < ASPECT_COUNT; aspect++) {
        if (image->aspects & ASPECT_BIT(aspect))
            json_put_text(list, NULL, aspect_names[aspect]);
    }
    if (image->has_unknown_aspect)
        json_put_text(list, NULL, "unknown");
    if (image->subgroup != 0)
        json_put_number(object, "subgroup", image->subgroup);
    json_put_number(object, "kernels", (int64_t)image->kernel_count);
    json_put_span(object, "first_kernel", image->first_kernel);
}

static void append_term(char text[TERMS_MAX], const char *key, const char *values)
{
    if (values[0] != '\0')
        text_append(text, TERMS_MAX, "%s%s=%s", text[0] != '\0' ? ";" : "", key, values);
}

static void put_request(struct json_object *result, const struct needs *needs)
{
    char text[TERMS_MAX] = "", aspects[TERMS_MAX] = "", subgroups[TERMS_MAX] = "";
    sycldev_error error;

    for (size_t aspect = 0; aspect < ASPECT_COUNT; aspect++) {
        if (needs->aspects & ASPECT_BIT(aspect))
            text_append(aspects, sizeof(aspects), "%s%s", aspects[0] != '\0' ? "," : "",
                        aspect_names[aspect]);
    }
    for (uint64_t size = 1; size <= needs->subgroups; size *= 2) {
        if (needs->subgroups & size)
            text_append(subgroups, TERMS_MAX, "%s%" PRIu64, subgroups[0] != '\0' ? "," : "", size);
    }
    if (!needs->types.is_free)
        append_term(text, "type", needs->types.list);
    if (!needs->architectures.is_free)
        append_term(text, "arch", needs->architectures.list);
    else if (!needs->vendors.is_free)
        append_term(text, "vendor", needs->vendors.list);
    append_term(text, "aspect", aspects);
    append_term(text, "subgroup", subgroups);

    /* Not as a job's, which may be two requests joined and so twice as long. */
    struct sycldev_request *request = request_parse(text, REQUEST_FOR_NODE, &error);
    if (request != NULL)
        json_put_text(result, "request", text);
    else
        cli_warn("no request can hold all these needs: %s", error.text);
    sycldev_request_free(request);
}

static void add_list_cell(struct table *table, struct json_object *image, const char *key)
{
    char text[TERMS_MAX] = "";

    JSON_FOR_EACH (item, image, key)
        text_append(text, sizeof(text), "%s%s", text[0] != '\0' ? "," : "",
                    json_object_get_string(item));
    table_cell(table, "%s", text_or_dash(text));
}

static void print_text(struct json_object *result)
{
    struct table *table = table_new("TARGET\tARCH\tASPECTS\t>SUBGROUP\t>KERNELS\tFIRST KERNEL");
    const char *request = json_text(result, "request");

    JSON_FOR_EACH (image, result, "images") {
        table_cell(table, "%s", json_text(image, "target"));
        add_list_cell(table, image, "architectures");
        add_list_cell(table, image, "aspects");
        table_cell(table, "%s", text_or_dash(json_text(image, "subgroup")));
        table_cell(table, "%s", json_text(image, "kernels"));
        table_cell(table, "%s", text_or_dash(json_text(image, "first_kernel")));
    }
    table_print(table);
    table_free(table);
    if (request[0] != '\0')
        printf("\nTo run every kernel: --gres='sycl:%s:1'\n"
               "Leave out what only optional kernels need, and add the memory that you need.\n",
               request);
    else if (json_object_object_get(result, "request") != NULL)
        puts("\nThese kernels need nothing special: --gres=sycl:1");
}

static int read_images(int fd, struct needs *needs, sycldev_error *error)
{
    struct stat status;

    if (fstat(fd, &status) < 0)
        return error_set(error, "%s", strerror(errno));
    if (!S_ISREG(status.st_mode) || status.st_size == 0)
        return error_set(error, "it is %s",
                         S_ISREG(status.st_mode) ? "empty" : "not a regular file");

    const size_t size = (size_t)status.st_size;
    char *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (bytes == MAP_FAILED)
        return error_set(error, "%s", strerror(errno));

    const int result = kernel_images_read(bytes, size, add_image, needs, error);
    munmap(bytes, size);
    return result;
}

static enum status run(struct invocation *invocation)
{
    static const struct option options[] = {
        JSON_OPTION, {"help", no_argument, NULL, OPTION_HELP}, {0}};
    sycldev_error error;

    cli_next_option(invocation, "", options);
    if (invocation->argc - optind != 1)
        cli_exit("needs takes one file: a program or a shared library");

    const char *path = invocation->argv[optind];
    /* Opening a named pipe would wait for a writer. */
    const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0)
        return cli_fail(STATUS_USAGE, "cannot open %.*s: %s", QUOTE_MAX, path, strerror(errno));

    struct json_object *result = json_object_new_object();
    struct needs needs = {.images = cli_need(json_put_array(result, "images"))};
    const int status = read_images(fd, &needs, &error);

    close(fd);
    if (status < 0) {
        json_object_put(result);
        return cli_fail(STATUS_USAGE, "%.*s: %s", QUOTE_MAX, path, error.text);
    }
    if (needs.has_unknown_aspect)
        cli_warn("a kernel needs an aspect of a later DPC++, which the request lacks");
    put_request(result, &needs);
    cli_print_result(invocation, result, print_text);
    return STATUS_GOOD;
}

const struct command needs_command = {
    .name = "needs",
    .synopsis = "PROGRAM [--json]",
    .summary = "show what the kernels of a compiled DPC++ program need, without running it",
    .slurm_use = USES_NOTHING,
    .run = run,
};
