#include "memory/fixed_memory.h"

#include "error.h"

#include <algorithm>
#include <set>

namespace rvx::kmd::ring {
namespace {

bool overlap(Extent one, Extent other) { return one.offset < other.end() && other.offset < one.end(); }

std::vector<uint64_t> scratchpad_addresses(const description::Device &device) {
  std::vector<uint64_t> addresses;
  if (!device.scratchpad)
    return addresses;
  const auto &[first, stride, cluster_stride] = *device.scratchpad;
  for (unsigned cluster = 0; cluster < device.clusters; ++cluster)
    for (unsigned core = 0; core < device.cores; ++core)
      addresses.push_back(first + cluster * cluster_stride.value_or(device.cores * stride) + core * stride);
  // All harts use one page table, so the emulator cannot give each its own memory at one address.
  if (!device.attach && std::set(addresses.begin(), addresses.end()).size() != addresses.size())
    for (size_t hart = 0; hart < addresses.size(); ++hart)
      addresses[hart] = first + hart * device.local_memory_bytes;
  return addresses;
}

} // namespace

FixedMemory::FixedMemory(PhysicalMemory &memory, const description::Device &device, const AddressLayout &layout) {
  for (const uint64_t address : scratchpad_addresses(device)) {
    const auto same =
        std::ranges::find_if(ranges_, [&](const Range &each) { return each.addresses.offset == address; });
    scratchpads_.push_back(same - ranges_.begin());
    if (same == ranges_.end())
      ranges_.push_back({"the scratchpad at " + hex(address), {address, device.local_memory_bytes}});
  }
  for (const description::Window &window : device.windows)
    ranges_.push_back({"the window at " + hex(window.address),
                       {window.address, round_up(window.bytes, page_bytes)},
                       window.read_only ? pte_readable : pte_writable});

  for (Range &range : ranges_) {
    const auto refuse = [&](const std::string &reason) {
      throw Error(RVX_ERROR_NO_DEVICE, device.path.string() + ": " + range.name + " " + reason);
    };
    for (const Range &other : std::span(ranges_.data(), &range))
      if (overlap(range.addresses, other.addresses))
        refuse("overlaps " + other.name + "; correct an address, a size or a stride");
    if (device.attach && overlap(range.addresses, {memory.physical(0), memory.aperture().bytes()}))
      refuse("overlaps the memory that holds the firmware and the buffers; correct it, or lower `size` under [attach]");
    if (!device.attach && !device.paging)
      refuse("can be emulated only through page tables; run it with --set paging=true");
    if (device.paging && !layout.suits_an_allocation(range.addresses))
      refuse("has no place in a kernel's address space, which ends at " + hex(layout.end) + " and keeps " +
             hex(layout.workspace.offset) + " to " + hex(layout.workspace.end()) +
             " for stacks; use Sv48, or set paging = false");
    if (!device.attach)
      range.stand_in = memory.allocate_contiguous(range.addresses.bytes);
    // A buffer has the same address for kernels as on the host, so the host should not choose these for one.
    if (device.paging)
      range.reservation =
          reserve_addresses(range.addresses.bytes, reinterpret_cast<std::byte *>(range.addresses.offset));
  }
}

void FixedMemory::map_into(PageTable &table) const {
  for (const Range &range : ranges_)
    table.map(range.addresses.offset, range.physical(), range.addresses.bytes, range.bits);
}

bool FixedMemory::overlaps(Extent addresses) const {
  return std::ranges::any_of(ranges_, [&](const Range &range) { return overlap(range.addresses, addresses); });
}

std::optional<uint64_t> FixedMemory::local_memory(unsigned hart) const {
  return scratchpads_.empty() ? std::nullopt : std::optional(ranges_[scratchpads_[hart]].addresses.offset);
}

void FixedMemory::configure(rvx_configuration &configuration) const {
  for (size_t hart = 0; hart < scratchpads_.size(); ++hart) {
    const Range &scratchpad = ranges_[scratchpads_[hart]];
    configuration.hart[hart].local_memory = scratchpad.addresses.offset;
    configuration.scratchpads[hart] = scratchpad.physical();
    configuration.scratchpad_bytes = scratchpad.addresses.bytes;
  }
}

} // namespace rvx::kmd::ring
