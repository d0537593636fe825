// Device descriptions: the TOML files that say what a device is. docs/devices.md has the format.
#pragma once

#include "rvx/description/instruction.h"
#include "rvx/description/timing.h"
#include "rvx/support/result.h"

#include <cstdint>
#include <filesystem>
#include <optional>
#include <set>
#include <span>
#include <string_view>
#include <vector>

namespace rvx::description {

inline constexpr int format_version = 1;
#ifdef __riscv
inline constexpr bool host_is_riscv = true;
#else
inline constexpr bool host_is_riscv = false;
#endif
/// On a RISC-V host the default device is the host itself.
inline constexpr const char *default_preset = host_is_riscv ? "agent" : "rv64gcv";

struct Isa {
  std::string text; ///< lower case and without version numbers, as -march takes it
  /// Every extension, the implied ones included: "i", "m", "d", "zicsr", "zve32x" and so on.
  std::set<std::string, std::less<>> extensions;
  /// Those that were named and are in neither of the above: as they mean nothing to kernels, or as a tool lacks them.
  std::vector<std::string> ignored, not_in_llvm, not_in_qemu;

  bool has(std::string_view extension) const { return extensions.contains(extension); }
  bool has_vectors() const { return has("zve32x"); }
  bool has_doubles() const { return has("d"); }
  unsigned least_vlen() const; ///< 0 without a vector unit
};

/// What parse_isa leaves out.
struct IsaLimits {
  bool to_qemus_extensions = false;
  unsigned most_zvl_bits = UINT32_MAX; ///< extensions that ask for a larger VLEN are dropped
};

inline constexpr unsigned least_qemu_vlen = 128, most_qemu_vlen = 1024;

enum class Mmu { Sv39, Sv48 };

/// A register that the firmware answers for.
struct Csr {
  uint32_t number = 0;
  uint64_t value = 0;
  uint64_t writable = 0; ///< the bits that kernels may change; with none, a write is an illegal instruction
};

/// Where the harts' local memories lie, if the hardware fixes that. Kernels see them at these physical addresses.
struct Scratchpad {
  uint64_t address = 0;                   ///< of the first hart's
  uint64_t stride = 0;                    ///< from one core's to the next; 0 if each sees its own at `address`
  std::optional<uint64_t> cluster_stride; ///< without it, the clusters' scratchpads follow each other
};

/// Registers that kernels see at their physical address.
struct Window {
  uint64_t address = 0, bytes = 0;
  bool read_only = false;
};

struct BuiltinKernel {
  std::string name;
  std::filesystem::path file; ///< OpenCL C that defines the kernel `name`
};

/// How many maps a device of Linux's UIO can have.
inline constexpr unsigned uio_maps = 5;

struct UioRegister {
  unsigned map = 0;
  uint64_t offset = 0;
};

/// How to reach a device that someone else started.
struct Attachment {
  std::filesystem::path memory;   ///< a file that can be mapped
  std::filesystem::path doorbell; ///< a Unix socket or a character device
  uint64_t offset = 0;            ///< where in `memory` the firmware starts
  uint64_t size = 0;              ///< the bytes from there that the driver may use; 0 for the rest of the file
  std::optional<unsigned> map;    ///< `memory` is a UIO device, and `offset` counts from the start of this map
  std::optional<UioRegister> doorbell_register; ///< of `doorbell`; with it, a store there rings and not a write
};

/// How to reach rvx-agent, the program that makes a RISC-V Linux machine a device.
struct Agent {
  /// Its standard input and output lead to the agent. Empty for an agent on this host, which shares memory with us.
  std::vector<std::string> command;
  unsigned timeout_seconds = 30; ///< how long the command may be silent while an answer is due
  bool reads_cycle_csr = false;  ///< to measure cycles, in place of Linux's perf
};

/// What drives the device. `Ring` is the firmware's backend, which the key calls `qemu` or `attach`.
enum class Backend { Ring, Agent, Accel, Library };

/// All paths are absolute; those that a file gives are relative to its folder.
struct Device {
  std::filesystem::path path; ///< of the description itself
  std::string name;
  std::string vendor = "pocl-rvx";
  uint32_t vendor_id = 0;
  bool is_gpu = false;                                  ///< OpenCL offers it as a GPU, and not as an accelerator
  std::string platform_name, device_name, version_text; ///< what OpenCL's queries answer; empty for our own wording
  unsigned clusters = 0;                                ///< 0: the KMD chooses by the host's cores
  unsigned cores = 0;                                   ///< in each cluster; 0 as for `clusters`
  unsigned max_work_group_size = 4096;
  Isa isa;
  std::string abi;   ///< as -mabi takes it
  unsigned vlen = 0; ///< bits; 0 without a vector unit
  uint64_t global_memory_bytes = uint64_t{4} << 30;
  uint64_t local_memory_bytes = 1 << 20; ///< for each hart
  uint64_t stack_bytes = 64 << 20;       ///< for each hart
  bool paging = true;
  std::optional<Mmu> mmu; ///< without it, the widest that the harts have
  bool host_mapping = true;
  bool coherent = true; ///< false for a card whose memory the host can only read and write, behind the harts' caches
  std::optional<Scratchpad> scratchpad;
  std::vector<Window> windows;
  Timing timing = *default_timing();

  std::string cpu; ///< the LLVM processor to tune for; empty without the key, and for the generic core
  /// Whether `timing` has its caches from the description or its `cpu`, and not only from the generic core.
  bool states_caches = false;

  std::filesystem::path sysroot;   ///< the vendor's C headers and libraries, or empty
  std::filesystem::path toolchain; ///< the folder of the vendor's GNU toolchain, or empty

  std::vector<std::filesystem::path> builtin_sources; ///< .c and .cl files whose functions kernels may call
  std::vector<BuiltinKernel> builtin_kernels;
  std::vector<Csr> csrs;
  std::vector<Instruction> instructions;
  Backend backend = Backend::Ring;
  std::filesystem::path backend_library; ///< empty for a built-in backend
  std::optional<Attachment> attach;      ///< without it, the ring backend starts QEMU
  std::filesystem::path card;            ///< the node of the accel backend; empty for the first card
  Agent agent;

  std::vector<std::string> warnings; ///< a line for each thing that is allowed, but may not be what was meant

  bool runs_on_qemu() const { return backend == Backend::Ring && !attach; }
};

/// Errors are one line: "FILE:LINE: what is wrong; what to do". Each of `settings` is a KEY=VALUE that overrides
/// the text. An error that one of them causes starts with "--set" and that setting instead.
Result<Device> parse(std::string_view text, const std::filesystem::path &path,
                     std::span<const std::string_view> settings = {});

/// A preset by its name, or a description file, with the settings that `--set` has left in RVX_SET.
Result<Device> load(std::string_view preset_or_file);

/// One preset or file, or several with commas between them. An empty list is the default preset.
Result<std::vector<Device>> load_list(std::string_view list);

/// The devices that RVX_DEVICE names.
Result<std::vector<Device>> load_from_environment();

/// The agent's command, or else this installation's rvx-agent. The first word is the program's path.
Result<std::vector<std::string>> agent_command(const Agent &agent);

/// The presets' names, sorted.
std::vector<std::string> presets();

/// An ISA string as -march, /proc/cpuinfo or a device tree has it, or a profile such as "rva23u64".
Result<Isa> parse_isa(std::string_view text, IsaLimits limits = {});

/// Whether QEMU 10 runs this extension.
bool qemu_has(std::string_view extension);

/// Gives a device that runs on QEMU the nearest VLEN that QEMU has, with a warning if that is a change.
void fit_to_qemu(Device &device);

/// In the largest unit that gives a whole number, such as "48 KiB".
std::string size_text(uint64_t bytes);

/// A number of bytes, such as "4096", "512M", "512 MiB" or "1.5 GB". Every unit is a power of 1024.
Result<uint64_t> parse_size(std::string_view text);

} // namespace rvx::description
