/* SPDX-License-Identifier: BSD-3-Clause */
/* Prints the devices that a SYCL program sees; --json tells all, and --kernel computes on one. */
#include <sycl/sycl.hpp>

#include <iomanip>
#include <iostream>
#include <sstream>
#include <string>
#include <vector>

#include "witness.h"

namespace
{

namespace experimental = sycl::ext::oneapi::experimental;
namespace intel_info = sycl::ext::intel::info::device;
namespace info = sycl::info::device;

/* The runtime's own lists, so that nothing here can drift from it. */
const std::pair<const char *, int> aspects[] = {
#define __SYCL_ASPECT(name, id) {#name, id},
#define __SYCL_ASPECT_DEPRECATED(name, id, message) {#name, id},
#include <sycl/info/aspects.def>
#include <sycl/info/aspects_deprecated.def>
};

const char *architecture_of(const sycl::device &device)
{
    switch (device.get_info<experimental::info::device::architecture>()) {
#define __SYCL_ARCHITECTURE(name, value)                                                           \
    case experimental::architecture::name:                                                         \
        return #name;
#define __SYCL_ARCHITECTURE_ALIAS(name, value)
#include <sycl/ext/oneapi/experimental/device_architecture.def>
    }
    return "unknown";
}

const char *backend_of(const sycl::device &device)
{
    switch (device.get_backend()) {
    case sycl::backend::ext_oneapi_level_zero:
        return "level_zero";
    case sycl::backend::opencl:
        return "opencl";
    case sycl::backend::ext_oneapi_cuda:
        return "cuda";
    case sycl::backend::ext_oneapi_hip:
        return "hip";
    default:
        return "other";
    }
}

/* Owns the text that its line points to. */
struct Identity {
    std::string name;
    std::array<unsigned char, WITNESS_UUID_SIZE> uuid{};
    witness_device line{};

    explicit Identity(const sycl::device &device) : name(device.get_info<info::name>())
    {
        line.backend = backend_of(device);
        line.type = device.is_gpu() ? "gpu" : device.is_cpu() ? "cpu" : "accelerator";
        line.name = name.c_str();
        line.intel_gpu = device.is_gpu() && device.get_info<info::vendor_id>() == WITNESS_INTEL;
        line.fp64 = device.has(sycl::aspect::fp64);
        if (device.has(sycl::aspect::ext_intel_device_info_uuid)) {
            uuid = device.get_info<intel_info::uuid>();
            line.uuid = uuid.data();
        }
        if (device.has(sycl::aspect::ext_intel_pci_address))
            read_address(device);
    }

    Identity(const Identity &) = delete;

    /* Level Zero devices claim the aspect even where the query then fails. */
    void read_address(const sycl::device &device)
    {
        unsigned domain, bus, slot, function;

        try {
            std::string text = device.get_info<intel_info::pci_address>();

            if (sscanf(text.c_str(), "%x:%x:%x.%x", &domain, &bus, &slot, &function) == 4)
                witness_set_pci(&line, domain, bus, slot, function);
        } catch (const sycl::exception &) {
            line.pci[0] = '\0';
        }
    }
};

std::string quote(const std::string &text)
{
    std::ostringstream stream;

    stream << std::quoted(text.c_str());
    return stream.str();
}

std::string join(char open, const std::vector<std::string> &items, char close)
{
    std::string text(1, open);

    for (const std::string &item : items)
        text += (text.size() > 1 ? ", " : "") + item;
    return text + close;
}

std::string field(const char *key, const std::string &json)
{
    return quote(key) + ": " + json;
}

std::string aspects_of(const sycl::device &device)
{
    std::vector<std::string> names;

    for (const auto &[name, id] : aspects) {
        if (device.has(static_cast<sycl::aspect>(id)))
            names.push_back(quote(name));
    }
    return join('[', names, ']');
}

std::string subgroups_of(const sycl::device &device)
{
    std::vector<std::string> sizes;

    for (size_t size : device.get_info<info::sub_group_sizes>())
        sizes.push_back(std::to_string(size));
    return join('[', sizes, ']');
}

std::string describe(const sycl::device &device)
{
    const Identity identity(device);
    const sycl::platform platform = device.get_platform();
    const int tile = witness_tile(&identity.line);
    char uuid[WITNESS_TEXT_MAX] = "";

    if (identity.line.uuid)
        witness_format_uuid(uuid, identity.line.uuid);
    return join(
        '{',
        {field("backend", quote(identity.line.backend)), field("type", quote(identity.line.type)),
         field("name", quote(identity.name)), field("pci", quote(identity.line.pci)),
         field("tile", tile < 0 ? "null" : std::to_string(tile)), field("uuid", quote(uuid)),
         field("vendor", quote(device.get_info<info::vendor>())),
         field("vendor_id", std::to_string(device.get_info<info::vendor_id>())),
         field("version", quote(device.get_info<info::version>())),
         field("driver_version", quote(device.get_info<info::driver_version>())),
         field("platform", quote(platform.get_info<sycl::info::platform::name>())),
         field("platform_vendor", quote(platform.get_info<sycl::info::platform::vendor>())),
         field("platform_version", quote(platform.get_info<sycl::info::platform::version>())),
         field("memory", std::to_string(device.get_info<info::global_mem_size>())),
         field("compute_units", std::to_string(device.get_info<info::max_compute_units>())),
         field("sub_devices", std::to_string(device.get_info<info::partition_max_sub_devices>())),
         field("subgroups", subgroups_of(device)),
         field("architecture", quote(architecture_of(device))),
         field("aspects", aspects_of(device))},
        '}');
}

std::string describe(const std::vector<sycl::device> &devices)
{
    std::vector<std::string> items;

    for (const sycl::device &device : devices)
        items.push_back(describe(device));
    return join('[', items, ']');
}

void print_json()
{
    const std::vector<sycl::device> devices = sycl::device::get_devices();

    std::cout << join('{',
                      {field("rank", quote(witness_rank())), field("devices", describe(devices)),
                       field("composites", describe(experimental::get_composite_devices())),
                       field("default", devices.empty() ? "null" : describe(sycl::device()))},
                      '}')
              << std::endl;
}

int run_kernel()
{
    std::vector<double> results(WITNESS_KERNEL_ITEMS);
    sycl::queue queue;

    {
        sycl::buffer<double> buffer(results);

        queue.submit([&](sycl::handler &handler) {
            sycl::accessor out(buffer, handler, sycl::write_only);

            handler.parallel_for(buffer.get_range(), [=](sycl::id<1> i) {
                out[i] = 1.0 + static_cast<double>(i[0]) * WITNESS_STEP;
            });
        });
    }
    return witness_judge(results.data(), queue.get_device().get_info<info::name>().c_str());
}

int run(const std::string &mode)
{
    if (mode == "--kernel")
        return run_kernel();
    if (mode == "--json") {
        print_json();
    } else if (mode.empty()) {
        for (const sycl::device &device : sycl::device::get_devices()) {
            const Identity identity(device);

            witness_print(&identity.line);
        }
    } else {
        std::cerr << "usage: sycl-witness [--json | --kernel]\n";
        return 2;
    }
    return EXIT_SUCCESS;
}

} // namespace

int main(int argc, char **argv)
{
    try {
        return run(argc > 1 ? argv[1] : "");
    } catch (const sycl::exception &error) {
        std::cerr << "sycl-witness: " << error.what() << '\n';
        return EXIT_FAILURE;
    }
}
