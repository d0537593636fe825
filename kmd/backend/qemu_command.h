// QEMU's command line.
#pragma once

#include "rvx/description/description.h"

namespace rvx::kmd {

/// The descriptors that QEMU is started with, after the standard three.
inline constexpr int qemu_memory_fd = 3, qemu_doorbell_fd = 4;

struct QemuSetup {
  std::filesystem::path program;
  uint64_t memory_bytes = 0;
  uint64_t firmware_offset = 0; ///< in the memory file
  /// Whether this QEMU has the `rv64i` CPU, which starts without extensions. QEMU 7.2 has not.
  bool has_bare_cpu = true;
  bool is_strict = false;           ///< RVX_QEMU_STRICT
  bool halves_vector_length = true; ///< whether this QEMU has `rvv_vl_half_avl`. QEMU 7.2 has not.
  std::filesystem::path plugin;     ///< or empty
  std::string gdb_socket;           ///< or empty
};

/// RVX_QEMU, or the QEMU that came with us, or the one in PATH.
std::filesystem::path find_qemu();

std::vector<std::string> qemu_command(const description::Device &device, const QemuSetup &setup);

} // namespace rvx::kmd
