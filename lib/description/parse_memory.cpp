// Whether the ranges overlap depends on the number of harts, so the KMD checks that.
#include "parse_memory.h"

#include "rvx/support/text.h"
#include "rvx_protocol.h"

namespace rvx::description {
namespace {

constexpr size_t most_windows = 64;
constexpr uint64_t address_limit = uint64_t{1} << 56, most_window_bytes = uint64_t{1} << 30,
                   longest_stride = uint64_t{1} << 40;

uint64_t whole_pages(const Table &section, std::string_view key, uint64_t value) {
  if (value % RVX_PAGE_BYTES != 0)
    section.refuse(key, quote(key) + " is not a whole number of pages; write a multiple of 4096");
  return value;
}

uint64_t read_address(const Table &section) {
  section.require("address", "0x4000_0000");
  // The first page stays unmapped, so that a null pointer faults.
  return whole_pages(section, "address", *section.number("address", RVX_PAGE_BYTES, address_limit - 1));
}

void read_scratchpad(const Table &table, Device &device) {
  const auto section = table.table("scratchpad", {"address", "stride", "cluster_stride"});
  if (!section)
    return;
  if (!table.has("local_memory"))
    section->refuse("address", "a scratchpad's size is 'local_memory'; add that key above the first [section]");
  const uint64_t bytes = whole_pages(table, "local_memory", device.local_memory_bytes);
  Scratchpad scratchpad{read_address(*section),
                        whole_pages(*section, "stride", section->size("stride", 0, longest_stride).value_or(bytes))};
  if (scratchpad.stride != 0 && scratchpad.stride < bytes)
    section->refuse("stride", "scratchpads of " + size_text(bytes) + " cannot be " + size_text(scratchpad.stride) +
                                  " apart; raise 'stride', or write 0 if each hart sees its own at 'address'");
  if (const auto stride = section->size("cluster_stride", 0, longest_stride))
    scratchpad.cluster_stride = whole_pages(*section, "cluster_stride", *stride);
  device.scratchpad = scratchpad;
}

void read_windows(const Table &table, Device &device) {
  for (const Table &entry : table.tables("register_window", {"address", "size", "read_only"})) {
    if (device.windows.size() == most_windows)
      entry.refuse("address", "there are too many windows; keep to " + std::to_string(most_windows));
    device.windows.push_back({read_address(entry), entry.size("size", 1, most_window_bytes).value_or(RVX_PAGE_BYTES),
                              entry.flag("read_only").value_or(false)});
  }
}

} // namespace

void read_memory_system(const Table &table, Device &device) {
  for (const char *key : {"scratchpad", "register_window", "coherent"})
    if (table.has(key) && (device.backend == Backend::Agent || device.backend == Backend::Accel))
      table.refuse(key, "this backend cannot honour " + quote(key) + "; remove it, or use \"qemu\" or \"attach\"");
  read_scratchpad(table, device);
  read_windows(table, device);
  device.coherent = table.flag("coherent").value_or(true);
  device.host_mapping &= device.coherent;
}

} // namespace rvx::description
