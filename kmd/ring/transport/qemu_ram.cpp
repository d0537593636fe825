#include "transport/qemu_ram.h"

#include "device_list.h"
#include "error.h"
#include "memory/workspace.h"

namespace rvx::kmd::ring {
namespace {

// Every boot writes a device tree into RAM: at its very end, but QEMU 7.2 no later than the first GiB's end.
constexpr uint64_t first_gib = 1024 * mib, device_tree_bytes = 4 * mib;

/// Enough that the device can always deliver its global memory. Memory that is never touched costs nothing.
uint64_t ample_bytes(const description::Device &device) {
  const uint64_t page_tables = device.global_memory_bytes / 8; // small buffers need a tenth of their size
  constexpr uint64_t firmware_and_modules = 256 * mib;
  return device.global_memory_bytes + page_tables + Workspace::bytes_needed(device) + firmware_and_modules;
}

} // namespace

std::shared_ptr<const QemuRam> QemuRam::of(const description::Device &device, int ordinal) {
  // Without paging nothing would keep a kernel out of the other devices' memory, so such a device gets its own file.
  // Nor can a card share memory.
  if (!device.paging || !device.coherent) {
    std::vector<uint64_t> part_bytes(ordinal + 1);
    part_bytes.back() = round_up(ample_bytes(device), part_alignment) * (device.coherent ? 1 : stand_in_copies);
    return std::make_shared<QemuRam>(part_bytes);
  }
  struct Common {
    std::mutex mutex;
    std::shared_ptr<const QemuRam> ram;
  };
  static Common &common = *new Common;
  const std::lock_guard lock(common.mutex);
  if (!common.ram) {
    std::vector<uint64_t> part_bytes;
    for (const DescribedDevice &described : fixed_devices()) {
      const description::Device &each = described.description();
      part_bytes.push_back(each.paging && each.coherent && !each.attach ? ample_bytes(each) : 0);
    }
    common.ram = std::make_shared<QemuRam>(part_bytes);
  }
  return common.ram;
}

QemuRam::QemuRam(const std::vector<uint64_t> &part_bytes) : file(make_memory_file("rvx-device-memory")) {
  for (const uint64_t size : part_bytes)
    bytes = parts.emplace_back(Extent{bytes, round_up(size, part_alignment)}).end();
  bytes += device_tree_bytes;
  if (bytes > first_gib) {
    bytes += first_gib;
    for (Extent &part : parts)
      part.offset += first_gib;
  }
  size_memory_file(file.get(), bytes);
}

} // namespace rvx::kmd::ring
