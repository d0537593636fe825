#include "rvx/description/description.h"
#include "rvx/kmd.h"
#include "subcommand.h"

#include <iomanip>
#include <iostream>

namespace rvx::tool {
namespace {

void check(rvxStatus status) {
  if (status != RVX_SUCCESS)
    throw std::runtime_error(rvxGetLastError());
}

using description::size_text;

std::ostream &row(const std::string &name) { return std::cout << "\n  " << std::left << std::setw(20) << name; }

void print_timing(const description::Timing &timing, unsigned vlen) {
  constexpr double giga = 1e9;
  constexpr const char *sharing[] = {"private", "shared by a cluster", "shared by the device"};
  row("cpu") << timing.cpu << ", " << timing.clock_hz / giga << " GHz, issues " << timing.issue_width
             << (timing.window == 0 ? " in order" : " out of order");
  if (vlen != 0)
    row("datapath") << (timing.datapath_bits == 0 ? vlen : std::min(timing.datapath_bits, vlen)) << " bits";
  for (size_t level = 0; level < timing.caches.size(); ++level) {
    const description::Cache &cache = timing.caches[level];
    row("L" + std::to_string(level + 1) + " cache")
        << size_text(cache.bytes) << ", " << cache.ways << " ways, " << cache.line_bytes << "-byte lines, "
        << cache.latency << " cycles, " << sharing[static_cast<size_t>(cache.sharing)];
  }
  row("main memory") << timing.memory_latency_ns << " ns, " << timing.memory_bytes_per_second / giga << " GB/s";
}

void print_extensions(const char *title, const std::vector<std::string> &names, const char *why) {
  if (names.empty())
    return;
  row(title);
  for (const std::string &name : names)
    std::cout << name << " ";
  std::cout << "(" << why << ")";
}

void print_unused_extensions(const description::Isa &isa) {
  print_extensions("unused", isa.not_in_llvm, "LLVM lacks support");
  print_extensions("unused", isa.not_in_qemu, "QEMU lacks support");
  print_extensions("ignored", isa.ignored, "of no use to kernels");
}

void print_device(int ordinal) {
  rvxDevice device = nullptr;
  check(rvxGetDevice(&device, ordinal));
  const auto number = [&](rvxDeviceAttribute attribute) {
    uint64_t value = 0;
    check(rvxDeviceGetAttribute(&value, attribute, device));
    return value;
  };
  const auto text = [&](rvxDeviceString which) -> std::string {
    const char *value = nullptr;
    check(rvxDeviceGetString(&value, which, device));
    return value;
  };
  const auto yes_no = [&](rvxDeviceAttribute attribute) { return number(attribute) ? "yes" : "no"; };

  char name[256];
  check(rvxDeviceGetName(name, sizeof name, device));
  size_t free_bytes = 0, total_bytes = 0;
  check(rvxMemGetInfo(&free_bytes, &total_bytes, device));

  const description::Device described = description::load(text(RVX_STRING_DESCRIPTION)).value_or(description::Device{});
  const uint64_t vlen = number(RVX_ATTRIBUTE_VLEN);

  std::cout << "device " << ordinal << ": " << name;
  row("description") << text(RVX_STRING_DESCRIPTION);
  row("backend") << text(RVX_STRING_BACKEND);
  row("vendor") << text(RVX_STRING_VENDOR) << ", id 0x" << std::hex << number(RVX_ATTRIBUTE_VENDOR_ID) << std::dec;
  row("type") << (number(RVX_ATTRIBUTE_IS_GPU) ? "gpu" : "accelerator");
  row("clusters") << number(RVX_ATTRIBUTE_CLUSTERS);
  row("cores per cluster") << number(RVX_ATTRIBUTE_CORES_PER_CLUSTER);
  row("ISA") << text(RVX_STRING_ISA);
  print_unused_extensions(described.isa);
  row("ABI") << text(RVX_STRING_ABI);
  row("VLEN") << (vlen != 0 ? std::to_string(vlen) : "no vector unit");
  if (described.runs_on_qemu() && described.vlen != vlen)
    std::cout << " (QEMU cannot run the description's " << described.vlen << ")";
  row("global memory") << size_text(total_bytes);
  row("local memory") << size_text(number(RVX_ATTRIBUTE_LOCAL_MEMORY_BYTES)) << " per core";
  row("stack") << size_text(number(RVX_ATTRIBUTE_STACK_BYTES)) << " per core";
  row("largest work-group") << number(RVX_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  row("paging") << yes_no(RVX_ATTRIBUTE_PAGING);
  if (described.paging && described.mmu)
    row("MMU") << (described.mmu == description::Mmu::Sv39 ? "sv39" : "sv48");
  row("host mapping") << yes_no(RVX_ATTRIBUTE_HOST_MAPPING);
  row("SVM") << yes_no(RVX_ATTRIBUTE_EQUAL_ADDRESSES);
  if (!described.coherent)
    row("coherent") << "no";
  if (described.scratchpad)
    row("scratchpad") << "0x" << std::hex << described.scratchpad->address << std::dec;
  for (const description::Window &window : described.windows)
    row("register window") << "0x" << std::hex << window.address << std::dec << ", " << size_text(window.bytes);
  for (const description::Instruction &instruction : described.instructions)
    row("instruction") << instruction.name << ", 0x" << std::hex << instruction.form.match << " under the mask 0x"
                       << instruction.form.mask << std::dec;
  print_timing(described.timing, vlen);
  std::cout << "\n";
}

Action declare(CLI::App &command) {
  add_device_option(command);
  return [] {
    int count = 0;
    check(rvxGetDeviceCount(&count));
    for (int ordinal = 0; ordinal < count; ++ordinal)
      print_device(ordinal);
    return 0;
  };
}

const Subcommand info("info", "Start the device in effect and show what it reports", "rvx info --device rv64gc",
                      declare);

} // namespace
} // namespace rvx::tool
