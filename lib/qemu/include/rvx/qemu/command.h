// QEMU's command line, for the KMD and for exported launches.
#pragma once

#include "rvx/description/description.h"

#include <variant>

namespace rvx::qemu {

inline constexpr const char *program_name = "qemu-system-riscv64";

/// Where the `virt` machine has its RAM.
inline constexpr uint64_t ram_address = 0x80000000;

enum class Cpu {
  Exact,         ///< only the device's extensions. It starts from `rv64i`, which QEMU 7.2 lacks.
  ExactForQemu7, ///< the same for QEMU 7.2, as far as that knows the extensions
  Superset,      ///< QEMU's default CPU, with what the device has beyond it. One command suits every version.
};

/// The harts start in firmware that lies in a memory file, and the UART is the doorbell.
struct FirmwareBoot {
  int memory_fd = -1, doorbell_fd = -1; ///< as QEMU inherits them
  uint64_t firmware_offset = 0;         ///< in the memory file
  std::filesystem::path plugin;         ///< the cost counter, or empty
  std::string gdb_socket;               ///< or empty
  int timing_fd = -1;                   ///< a TimingFile for the cost counter, as QEMU inherits it
};

/// Hart 0 runs a bare-metal program, and the UART is QEMU's standard output.
struct ProgramBoot {
  std::filesystem::path elf;
  uint64_t address = ram_address; ///< that it is linked for
};

struct Machine {
  Cpu cpu = Cpu::Exact;
  uint64_t memory_bytes = 0;
  // By default QEMU keeps the elements that RVV calls agnostic, and always sets the longest vector length. A chip need
  // do neither, so code that relies on them would pass here and fail there.
  bool fills_agnostic_elements = false;
  bool halves_vector_length = false; ///< QEMU 7.2 cannot
  std::variant<FirmwareBoot, ProgramBoot> boot;
};

/// The arguments that follow the program's name. Fails if the kind of CPU cannot have the device's extensions.
Result<std::vector<std::string>> arguments(const description::Device &device, const Machine &machine);

/// The words that go before a riscv64 Linux program to run it on harts like the device's: qemu-riscv64 and its options.
Result<std::vector<std::string>> user_mode_command(const description::Device &device);

/// Whether Cpu::Superset has to name an extension other than V. QEMU 7.2 lacks many of those.
bool needs_extra_extensions(const description::Device &device);

/// Where the QEMU that came with us is, if there is one.
std::filesystem::path bundled_program();

/// RVX_QEMU, or the QEMU that came with us, or the one in PATH.
Result<std::filesystem::path> choose_program();

} // namespace rvx::qemu
