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

std::string size_text(uint64_t bytes) {
  const char *units[] = {"bytes", "KiB", "MiB", "GiB"};
  size_t unit = 0;
  for (; bytes >= 1024 && bytes % 1024 == 0 && unit + 1 < std::size(units); ++unit)
    bytes /= 1024;
  return std::to_string(bytes) + " " + units[unit];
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
  const auto row = [](const char *name) -> std::ostream & {
    return std::cout << "\n  " << std::left << std::setw(20) << name;
  };

  char name[256];
  check(rvxDeviceGetName(name, sizeof name, device));
  size_t free_bytes = 0, total_bytes = 0;
  check(rvxMemGetInfo(&free_bytes, &total_bytes, device));

  std::cout << "device " << ordinal << ": " << name;
  row("description") << text(RVX_STRING_DESCRIPTION);
  row("backend") << text(RVX_STRING_BACKEND);
  row("vendor") << text(RVX_STRING_VENDOR) << ", id 0x" << std::hex << number(RVX_ATTRIBUTE_VENDOR_ID) << std::dec;
  row("clusters") << number(RVX_ATTRIBUTE_CLUSTERS);
  row("cores per cluster") << number(RVX_ATTRIBUTE_CORES_PER_CLUSTER);
  row("ISA") << text(RVX_STRING_ISA);
  row("ABI") << text(RVX_STRING_ABI);
  row("VLEN") << (number(RVX_ATTRIBUTE_VLEN) ? std::to_string(number(RVX_ATTRIBUTE_VLEN)) : "no vector unit");
  row("global memory") << size_text(total_bytes);
  row("local memory") << size_text(number(RVX_ATTRIBUTE_LOCAL_MEMORY_BYTES)) << " per core";
  row("stack") << size_text(number(RVX_ATTRIBUTE_STACK_BYTES)) << " per core";
  row("largest work-group") << number(RVX_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  row("paging") << yes_no(RVX_ATTRIBUTE_PAGING);
  row("host mapping") << yes_no(RVX_ATTRIBUTE_HOST_MAPPING);
  row("SVM") << yes_no(RVX_ATTRIBUTE_EQUAL_ADDRESSES) << "\n";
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
