// The steps that the front end's jobs are made of.
#pragma once

#include "frontend/frontend.h"
#include "frontend/options.h"

namespace rvx::compiler {

/// One translation unit of OpenCL C. `name` is what logs and line tables call it.
struct SourceUnit {
  std::string name, text;
  std::span<const Header> headers;
};

/// A parameter or result of a function that a device's built-ins define.
struct ExportedType {
  std::string name; ///< in OpenCL C; of the pointee, for a pointer; empty if kernels cannot pass it
  bool is_pointer = false;
  bool points_to_const = false;
  std::string space; ///< the pointee's address space; empty for any
};

struct ExportedFunction {
  std::string name, symbol;
  ExportedType result;
  std::vector<ExportedType> parameters;
};

/// Runs `clang -cc1 arguments`, which may read `memory_files` as well as the disk. Logs its diagnostics.
Outcome<ModulePointer> run_clang(Session &session, const std::vector<std::string> &arguments,
                                 std::span<const Header> memory_files, std::vector<ExportedFunction> *exported);

Outcome<ModulePointer> compile_opencl(Session &session, const SourceUnit &unit, const Options &options,
                                      std::vector<ExportedFunction> *exported = nullptr);

/// Clang names the function that has a kernel's code with this, and the kernel's name.
inline constexpr llvm::StringLiteral kernel_body_prefix = "__clang_ocl_kern_imp_";

/// For OpenCL C: gives each kernel its own code, where Clang has made it a stub, and makes float casts plain.
void simplify_clang_output(llvm::Module &module);

Outcome<ModulePointer> translate_spirv(Session &session, const SpirvJob &job);

/// Replaces the calls that stand for SPIR-V instructions which OpenCL C has no function for.
void expand_spirv_calls(llvm::Module &module);

/// Renames the built-ins that another producer has mangled differently from the kernel library.
void reconcile_builtin_names(llvm::Module &module);

/// Wraps the annotated functions of a riscv64 module in kernels, and drops all that they do not reach.
llvm::Error adopt_riscv_kernels(llvm::Module &module);

/// Gives a module from any producer the form that pipeline.h describes, in which any two can be linked.
void normalize(llvm::Module &module);

/// Keeps the options that matter when a kernel is launched, as attributes of functions, so that a program binary has
/// them.
void record_options(llvm::Module &module, const Options &options);
bool needs_uniform_groups(const llvm::Function &function);

Outcome<ModulePointer> read_module(Session &session, llvm::StringRef bitcode);
std::string write_module(const llvm::Module &module);
Outcome<void> link_modules(Session &session, llvm::Module &into, ModulePointer other);
Outcome<void> link_device_builtins(Session &session, llvm::Module &program);

/// Checks that a linked module is complete and within the limits, and describes its kernels. It changes the module,
/// which is of no use afterwards.
Outcome<void> describe_executable(Session &session, llvm::Module &module, Program &program);

/// Describes a kernel's arguments and attributes. What needs a look at its code, such as the memory that it uses, is
/// left for describe_executable.
llvm::Expected<KernelInfo> describe_interface(const llvm::Function &kernel);

} // namespace rvx::compiler
