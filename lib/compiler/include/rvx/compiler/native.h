// Program binaries with machine code, which run where there is no compiler. docs/compiler.md gives the format.
#pragma once

#include "rvx/compiler/compiler.h"

namespace rvx::compiler {

/// A kernel's code for the launches that have this local size and these two properties: see Variant.
struct NativeVariant {
  std::string kernel;
  Size3 local_size{};
  bool zero_offset = true, small_grid = true;
  KernelCode code;
};

using NativeCode = std::vector<NativeVariant>;

struct NativeProgram {
  Program program;
  NativeCode code;
};

/// Every extension of a device's ISA, sorted. Two ISA strings that have the same are one ISA.
using IsaExtensions = std::vector<std::string>;

/// Compiles each kernel of an executable for all launches with one of `local_sizes`, or with its required size. A
/// kernel without one also gets groups of one work-item, so that a launch that gives no local size can always run.
/// A device may load the binary if its extensions are one of the sets in `extensions`.
Outcome<std::string> make_native_binary(const Target &target, const std::vector<IsaExtensions> &extensions,
                                        const Program &program, std::span<const Size3> local_sizes,
                                        VectorizeMode vectorize);

bool is_native_binary(std::string_view binary);

/// An error that names the difference if the code was made for another kind of device. Starts no process.
Outcome<NativeProgram> load_native_binary(const Target &target, const IsaExtensions &extensions,
                                          std::string_view binary);

/// Code that is right for every launch that `wanted` stands for, or null.
const KernelCode *find_native_code(const NativeCode &code, std::string_view kernel, const Variant &wanted);

/// The local sizes that the kernel has code for, the largest groups first.
std::vector<Size3> native_local_sizes(const NativeCode &code, std::string_view kernel);

} // namespace rvx::compiler
