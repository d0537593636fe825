// Built programs, and the compiled copies of their kernels that are resident on the device.
#pragma once

#include "launch/analysis.h"
#include "launch/specializer.h"
#include "memory/context.h"
#include "rvx/compiler/native.h"

#include <deque>

namespace rvx::umd {

/// A kernel.so on the device.
class LoadedKernel {
public:
  static ClResult<std::shared_ptr<const LoadedKernel>> load(AddressSpace &space, compiler::KernelCode code,
                                                            compiler::ArgumentFacts facts = {});

  const compiler::KernelCode &code() const { return code_; }
  /// What the code relies on.
  const compiler::ArgumentFacts &facts() const { return facts_; }
  AddressSpace &space() const { return *space_; }
  rvxModule module() const { return module_.get(); }
  rvxAddress entry() const { return entry_; }
  /// Unique in the process. An address is not, since it is used again after an unload.
  uint64_t serial() const { return serial_; }
  rvxAddress base() const { return base_; }
  size_t size() const { return size_; }
  bool contains(rvxAddress address) const { return address - base_ < size_; }

  /// "file:line" of the user's source that the instruction at `pc` comes from; empty if there is none.
  std::string source_line(rvxAddress pc) const;

private:
  LoadedKernel() = default;

  compiler::KernelCode code_;
  compiler::ArgumentFacts facts_;
  AddressSpace *space_ = nullptr;
  std::shared_ptr<rvxContext_st> context_; ///< keeps the module's KMD context alive
  std::unique_ptr<rvxModule_st, decltype(&rvxModuleUnload)> module_{nullptr, rvxModuleUnload};
  rvxAddress entry_ = 0, base_ = 0;
  size_t size_ = 0;
  uint64_t serial_ = 0;
};

class Program;

/// The base of what a folder above this one keeps for each kernel. Fusion keeps its history of the kernel so.
struct KernelAttachment {
  virtual ~KernelAttachment() = default;
};

/// One kernel function of a program, shared by all OpenCL kernel objects made from it.
class Kernel {
public:
  Kernel(Program &program, const compiler::KernelInfo &info, std::string name)
      : program(program), info(info), name(std::move(name)) {}

  /// Compiles and loads the variant when it is first asked for. `wanted.facts` are all that hold in a launch, and the
  /// code relies on those that the Specializer chooses.
  ClResult<const LoadedKernel *> variant(compiler::Variant wanted);
  /// The same for the kernel's probe, which relies on no facts: see rvx/compiler/probe.h.
  ClResult<const LoadedKernel *> probe(const compiler::Variant &wanted);

  /// Whether a variant is loaded that differs from `general` at most in its facts.
  bool has_code_for(const compiler::Variant &general);
  /// Whether a local size that few other launches would share may have a variant. Only the first few may.
  bool admits_odd_local_size(const compiler::Size3 &local_size);
  /// The same for groups that take the place of the application's.
  struct Regrouping {
    compiler::Size3 local_size{};
    std::array<bool, 3> padded{};
    bool operator==(const Regrouping &) const = default;
  };
  bool admits(const Regrouping &regrouping);

  /// Made when it is first asked for, since it copies the program's bitcode.
  const std::shared_ptr<KernelAnalysis> &analysis();

  /// Made from this kernel when it is first asked for. Every caller must name the same type.
  template <std::derived_from<KernelAttachment> T>
  T &attachment() {
    std::call_once(has_attachment_, [&] { attachment_ = std::make_unique<T>(*this); });
    return static_cast<T &>(*attachment_);
  }

  Program &program;
  const compiler::KernelInfo &info;
  const std::string name; ///< as the application knows it, which for a built-in kernel is not the function's

private:
  using Variants = std::map<compiler::Variant, std::shared_ptr<const LoadedKernel>>;

  ClResult<const Variants::value_type *> find_or_load(const compiler::Variant &wanted) REQUIRES(mutex_);

  Mutex mutex_;
  Specializer specializer_ GUARDED_BY(mutex_);
  std::vector<compiler::Size3> odd_local_sizes_ GUARDED_BY(mutex_);
  std::vector<Regrouping> regroupings_ GUARDED_BY(mutex_);
  Variants variants_ GUARDED_BY(mutex_), probes_ GUARDED_BY(mutex_);
  /// The entry of `variants_` that was asked for last. Every launch asks, and mostly for the same one as before.
  std::atomic<const Variants::value_type *> latest_variant_ = nullptr;

  std::once_flag has_analysis_, has_attachment_;
  std::shared_ptr<KernelAnalysis> analysis_;
  std::unique_ptr<KernelAttachment> attachment_;
};

/// A built program, for one device.
class Program {
public:
  /// `names` renames kernel functions for the application. If it is not empty, the others are left out.
  Program(Context &context, const Device &device, compiler::Program compiled,
          const std::map<std::string, std::string> &names = {}, compiler::NativeCode native = {});

  const compiler::Program &compiled() const { return compiled_; }
  /// Empty unless it comes from a binary with machine code.
  const compiler::NativeCode &native() const { return native_; }
  const Device &device() const { return device_; }
  std::deque<Kernel> &kernels() { return kernels_; }

  ClResult<std::shared_ptr<const LoadedKernel>>
  compile_and_load(const compiler::Program &source, std::string_view kernel, const compiler::Variant &variant);

  /// Allocates the program-scope variables, and loads the kernel that gives them their first values, once.
  ClResult<> prepare_globals();
  /// Runs that kernel, unless it has succeeded before. This waits for the device.
  ClResult<> initialize_globals();
  bool has_uninitialized_globals() const { return has_uninitialized_globals_.load(std::memory_order_acquire); }
  /// They do not change once prepare_globals has succeeded, as it has before any launch.
  const Allocation &globals() const { return globals_; }

private:
  const std::shared_ptr<Context> context_;
  const Device &device_;
  const compiler::Program compiled_;
  const compiler::NativeCode native_;
  std::deque<Kernel> kernels_;
  Mutex globals_mutex_, initializing_mutex_;
  std::atomic<bool> has_uninitialized_globals_ = false;
  Allocation globals_;
  std::shared_ptr<const LoadedKernel> initializer_; ///< set with `globals_`. The variables may point at its constants
};

} // namespace rvx::umd
