// Built programs, and the compiled copies of their kernels that are resident on the device.
#pragma once

#include "context.h"
#include "fusion_marks.h"

#include <deque>

namespace rvx::umd {

/// A kernel.so on the device.
class LoadedKernel {
public:
  static ClResult<std::shared_ptr<const LoadedKernel>> load(AddressSpace &space, compiler::KernelCode code);

  const compiler::KernelCode &code() const { return code_; }
  rvxModule module() const { return module_.get(); }
  rvxAddress entry() const { return entry_; }
  /// Unique in the process, as an address is not.
  uint64_t serial() const { return serial_; }
  rvxAddress base() const { return base_; }
  bool holds(rvxAddress address) const { return address - base_ < size_; }

  /// "file:line" of the user's source that the instruction at `pc` comes from; empty if there is none.
  std::string source_line(rvxAddress pc) const;

private:
  LoadedKernel() = default;

  compiler::KernelCode code_;
  std::shared_ptr<rvxContext_st> context_;
  std::unique_ptr<rvxModule_st, decltype(&rvxModuleUnload)> module_{nullptr, rvxModuleUnload};
  rvxAddress entry_ = 0, base_ = 0;
  size_t size_ = 0;
  uint64_t serial_ = 0;
};

class Program;

/// One kernel function of a program, shared by all cl_kernels made from it.
class Kernel {
public:
  Kernel(Program &program, const compiler::KernelInfo &info, std::string name)
      : program(program), info(info), name(std::move(name)) {}

  /// Compiles and loads the variant when it is first asked for.
  ClResult<const LoadedKernel *> variant(const compiler::Variant &wanted);
  /// The same for the kernel's probe: see rvx/compiler/probe.h.
  ClResult<const LoadedKernel *> probe(const compiler::Variant &wanted);

  Program &program;
  const compiler::KernelInfo &info;
  const std::string name; ///< as the application knows it, which for a built-in kernel is not the function's
  FusionMarks fusion;

private:
  std::mutex mutex_;
  std::map<compiler::Variant, std::shared_ptr<const LoadedKernel>> variants_, probes_;
};

/// The driver's side of a cl_program, for one device.
class Program {
public:
  /// `names` renames kernel functions for the application. If it is not empty, the others are left out.
  Program(Context &context, const Device &device, compiler::Program compiled,
          const std::map<std::string, std::string> &names = {});

  const compiler::Program &compiled() const { return compiled_; }
  const Device &device() const { return device_; }
  std::deque<Kernel> &kernels() { return kernels_; }

  ClResult<std::shared_ptr<const LoadedKernel>>
  compile_and_load(const compiler::Program &source, std::string_view kernel, const compiler::Variant &variant);

  /// Allocates and initialises the program-scope variables, once.
  ClResult<> prepare_globals();
  const Allocation &globals() const { return globals_; }

private:
  const std::shared_ptr<Context> context_;
  const Device &device_;
  const compiler::Program compiled_;
  std::deque<Kernel> kernels_;
  std::mutex globals_mutex_;
  Allocation globals_;
  std::shared_ptr<const LoadedKernel> initializer_; ///< variables may point at its constants
};

/// The driver's side of a cl_kernel, for one device.
struct KernelHandle {
  Kernel &kernel;
  std::shared_ptr<const std::string> label; ///< of cl_rvx_kernel_label, or null

  static KernelHandle &of(cl_kernel kernel, cl_device_id device);
};

} // namespace rvx::umd
