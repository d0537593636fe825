// The plain data that goes into and comes out of the compiler. No LLVM type appears here.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace rvx::compiler {

using Size3 = std::array<uint64_t, 3>;

/// The device that code is generated for.
struct Target {
  std::string isa = "rv64gcv"; ///< as -march takes it
  std::string abi = "lp64d";
  unsigned vlen = 256; ///< bits; 0 without a vector unit
  uint64_t local_memory_bytes = 0;
  uint64_t stack_bytes = 0;
  std::vector<std::string> builtin_files; ///< C (.c) or OpenCL C files whose functions kernels may call
  std::string sysroot;                    ///< the vendor's, for the headers that those files include; may be empty
  uint64_t max_buffer_bytes = UINT64_MAX; ///< no allocation is larger, so an index within one cannot have wrapped
  std::string cpu;                        ///< the LLVM processor to tune for; may be empty
  std::string timing;                     ///< where the core's costs differ from those of `cpu`: see core_keys.h
  std::string emulator;                   ///< C source with the models of the device's own instructions; may be empty
};

/// CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE, which both the host and kernels can ask for.
inline uint64_t max_global_variable_bytes(const Target &target) {
  return std::min<uint64_t>(target.max_buffer_bytes, 1 << 20);
}

/// Work-items in a sub-group, on every device and in every mode. A group's last sub-group may be smaller.
inline constexpr unsigned sub_group_size = 8;

/// The start of every argument block. The kernel's own arguments follow at their ArgumentInfo::offset.
struct ArgumentHeader {
  uint64_t printf_buffer;   ///< 0 unless KernelInfo::uses_printf
  uint64_t program_globals; ///< the program-scope variables; 0 if there are none
  uint64_t check_table;     ///< the allocations that a bounds-checked kernel may touch, else 0
};

enum class ArgumentKind {
  Value,           ///< its bytes, structs included
  GlobalPointer,   ///< a 64-bit address
  ConstantPointer, ///< a 64-bit address
  LocalPointer,    ///< a 64-bit offset into the hart's local memory
  Image,           ///< the 64-bit address of an rvx_image
  Sampler,         ///< a 64-bit word of OpenCL C's CLK_ sampler bits
};

enum class ImageAccess { None, ReadOnly, WriteOnly, ReadWrite };

/// For which values of an integer argument it pays to compile the kernel with that value as a constant.
enum class PaysAsConstant { Never, IfSmall, Always };

struct ArgumentInfo {
  std::string name;
  std::string type_name;
  ArgumentKind kind = ArgumentKind::Value;
  ImageAccess access = ImageAccess::None;
  bool is_const = false, is_restrict = false, is_volatile = false;
  uint32_t size = 0;   ///< bytes in the argument block
  uint32_t offset = 0; ///< from the start of the block
  PaysAsConstant pays_as_constant = PaysAsConstant::Never;
};

struct KernelInfo {
  std::string name;
  std::string attributes; ///< for CL_KERNEL_ATTRIBUTES
  std::vector<ArgumentInfo> arguments;
  uint32_t argument_bytes = 0;     ///< the whole block, header included
  Size3 required_local_size{};     ///< zeros if there is none
  uint64_t static_local_bytes = 0; ///< `local` variables, which lie at the start of the hart's local memory
  uint64_t private_bytes = 0;      ///< for one work-item, before optimisation
  bool uses_printf = false;
  /// It has barriers, local memory or collectives, or asks about its group, so the local size can change its result.
  bool uses_work_group = false;
  /// The local size must divide the global size: OpenCL C before 2.0, or -cl-uniform-work-group-size.
  bool needs_uniform_groups = false;
  bool optimize = true; ///< false if any of its code was compiled with -cl-opt-disable
};

enum class ProgramKind { Object, Library, Executable };

/// A kernel without arguments that sets up the program-scope variables: run one work-item of it before any other.
inline constexpr const char *globals_initializer = "__rvx_init_globals";

struct SourceLine {
  uint32_t number = 0;
  std::string text;
};

/// A file's text, with its lines numbered as line tables number them: that is, after `#line`.
struct SourceText {
  std::string checksum;          ///< it tells files of one name apart, such as each unit's `program.cl`
  std::vector<SourceLine> lines; ///< by rising number
};

struct Program {
  ProgramKind kind = ProgramKind::Executable;
  std::string bitcode; ///< program.bc
  std::string key;     ///< a hex digest of the bitcode
  std::string log;
  std::vector<KernelInfo> kernels; ///< of an executable, without globals_initializer
  uint64_t global_bytes = 0;       ///< program-scope variables
  /// The text that its code came from, if it was just compiled from source. A program binary holds none of this.
  std::vector<SourceText> sources;
};

enum class VectorizeMode { Auto, Loop, Off };

/// Something that is true of one argument in a launch.
struct ArgumentFact {
  enum class Kind : uint32_t {
    Disjoint,    ///< its memory overlaps that of no other argument
    Value,       ///< an integer has the bits of `value`
    Sampler,     ///< a sampler has them
    ImageFormat, ///< `value` is the image's kernel::Format
  };

  uint32_t argument = 0;
  Kind kind = Kind::Disjoint;
  uint64_t value = 0;

  auto operator<=>(const ArgumentFact &) const = default;
};

using ArgumentFacts = std::vector<ArgumentFact>; ///< sorted

/// What one compiled copy of a kernel may assume of its launches.
struct Variant {
  Size3 local_size{1, 1, 1};
  bool zero_offset = true; ///< the global offset is 0 and all groups are alike; else see WholeGrid
  bool small_grid = true;  ///< in each dimension, offset + global size <= 2^31 - 1
  VectorizeMode vectorize = VectorizeMode::Auto;
  bool check = false; ///< exact bounds and barrier checks
  bool debug = false; ///< unoptimised, with variables that a debugger can print
  /// The dimensions in which the last group may reach past WholeGrid::size. The work-items out there do nothing. Only
  /// for a kernel without KernelInfo::uses_work_group.
  std::array<bool, 3> padded{};
  ArgumentFacts facts; ///< empty in the general variant, which is right for any arguments

  auto operator<=>(const Variant &) const = default;
};

/// The code from `address` (in the ELF file's terms) to the next row's comes from this line of the user's source.
struct LineRow {
  uint64_t address = 0;
  uint32_t file = 0; ///< an index into KernelCode::files
  uint32_t line = 0; ///< 0 where there is none
};

struct KernelCode {
  std::string elf;          ///< kernel.so
  std::string entry;        ///< the symbol of its work-group function
  unsigned lanes = 1;       ///< work-items that run side by side in vector registers
  std::string remark;       ///< what the vectoriser did and why, in one line
  uint64_t stack_bytes = 0; ///< what the work-group function needs
  std::vector<std::string> files;
  std::vector<LineRow> lines;         ///< sorted by address
  std::vector<std::string> checksums; ///< for each of `files`, as in SourceText; empty where it is not known
  double compile_seconds = 0;         ///< the processor time that making it took; 0 if it came from the cache
};

struct DecodedInstruction {
  uint64_t address = 0; ///< in the ELF file's terms
  std::string text;
  std::string function; ///< the name of the one that starts here, if any
};

using Disassembly = std::vector<DecodedInstruction>;

/// The products of the stages, for the cache and for `rvx compile`.
struct KernelArtifacts {
  KernelCode code;
  std::string parallel_bitcode; ///< parallel.bc
  std::string object;           ///< kernel.so.o
  std::string assembly;         ///< only when asked for
};

struct Error {
  enum class Kind { InvalidOptions, InvalidBinary, Failed, OverLimit };
  Kind kind = Kind::Failed;
  std::string log;
};

} // namespace rvx::compiler
