// The compiler as its callers see it. LLVM runs in a process of its own, so no input can take the caller down.
// Results are cached on disk. Every function may be called from any thread.
#pragma once

#include "rvx/compiler/types.h"
#include "rvx/support/result.h"

#include <optional>
#include <span>
#include <string_view>

namespace rvx::compiler {

template <typename T>
using Outcome = Result<T, Error>;

/// False in an installation that only runs native binaries. All that would compile then fails with a message.
bool has_compiler();

struct Header {
  std::string name, text;
};

/// What logs and line tables call a source.
inline constexpr const char *default_source_name = "program.cl";

/// `options` is the application's own string. An Executable is linked; an Object is only compiled.
Outcome<Program> compile_source(const Target &target, std::string_view source, std::string_view options,
                                std::span<const Header> headers, ProgramKind kind,
                                std::string_view name = default_source_name);

struct SpecConstant {
  uint32_t id = 0;
  uint32_t size = 0;
  uint64_t value = 0;
};

/// The specialisation constants that a SPIR-V module declares; an error if it is not well-formed.
Outcome<std::vector<SpecConstant>> inspect_spirv(std::string_view spirv);

/// The SPIR-V versions that can be compiled, as CL_DEVICE_IL_VERSION lists them. Empty without a translator.
std::string spirv_versions();

Outcome<Program> compile_spirv(const Target &target, std::string_view spirv, std::string_view options,
                               std::span<const SpecConstant> constants, ProgramKind kind);

/// Takes LLVM bitcode for spir64 or riscv64. In a riscv64 module, as Clang makes from C++, the kernels are the
/// functions with __attribute__((annotate("rvx.kernel"))); their pointer arguments are global, and all they do not
/// reach is dropped.
Outcome<Program> compile_bitcode(const Target &target, std::string_view bitcode, ProgramKind kind);

/// Links objects and libraries. It makes a Library if `options` has -create-library, else an Executable.
Outcome<Program> link(const Target &target, std::span<const Program *const> inputs, std::string_view options);

/// The bytes for CL_PROGRAM_BINARIES.
std::string save_binary(const Program &program);

/// What kind of program the bytes hold; an error if they are foreign, truncated or corrupt. Starts no process.
/// Plain LLVM bitcode counts as an Executable, and load_binary gives it to compile_bitcode.
Outcome<ProgramKind> inspect_binary(std::string_view binary);

/// The program in a binary, of the kind that was saved.
Outcome<Program> load_binary(const Target &target, std::string_view binary);

/// From program.bc through parallel.bc and kernel.so.o to kernel.so.
Outcome<KernelCode> build_kernel(const Target &target, const Program &program, std::string_view kernel,
                                 const Variant &variant);

/// The same, with the product of every stage and the assembly.
Outcome<KernelArtifacts> build_kernel_artifacts(const Target &target, const Program &program, std::string_view kernel,
                                                const Variant &variant);

/// All the code of a kernel.so, by rising address. The file itself says which extensions it uses.
Outcome<Disassembly> disassemble(std::string_view elf);

/// The text with this checksum, if it was ever compiled into the cache that is in use. Starts no process.
std::optional<SourceText> cached_source(std::string_view checksum);

/// The OpenCL extensions that kernels for `target` may use, and the OpenCL C 3.0 features.
std::vector<std::string> language_extensions(const Target &target);
std::vector<std::string> language_features(const Target &target);

} // namespace rvx::compiler
