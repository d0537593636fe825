#include "launch/program.h"

#include "base/settings.h"
#include "launch/facts.h"
#include "launch/observer.h"
#include "rvx/compiler/compiler.h"
#include "rvx/compiler/probe.h"
#include "rvx/support/log.h"

#include <algorithm>
#include <atomic>

namespace rvx::umd {
namespace {

std::string size_text(const compiler::Size3 &size) {
  return std::to_string(size[0]) + "," + std::to_string(size[1]) + "," + std::to_string(size[2]);
}

/// Why a launch cannot run in an installation without the compiler.
auto missing_code(const std::vector<compiler::Size3> &stored, const compiler::Size3 &wanted) {
  if (std::ranges::count(stored, wanted) != 0)
    return cl_failure(CL_COMPILER_NOT_AVAILABLE,
                      "checking, verifying and debugging need the compiler, and this installation has none");
  std::string options;
  for (const compiler::Size3 &size : stored)
    options += " -l " + size_text(size);
  return cl_failure(CL_INVALID_WORK_GROUP_SIZE,
                    "this installation has no compiler, and the program binary has code only for" + options +
                        "; give `rvx compile --native` -l " + size_text(wanted) + " too");
}

/// Adds it to `first` if there is room.
template <typename T>
bool is_among_first(std::vector<T> &first, const T &candidate, size_t most) {
  if (std::ranges::count(first, candidate) != 0)
    return true;
  if (first.size() == most)
    return false;
  first.push_back(candidate);
  return true;
}

} // namespace

ClResult<std::shared_ptr<const LoadedKernel>> LoadedKernel::load(AddressSpace &space, compiler::KernelCode code,
                                                                 compiler::ArgumentFacts facts) {
  std::shared_ptr<LoadedKernel> loaded(new LoadedKernel);
  static std::atomic<uint64_t> count;
  loaded->serial_ = ++count;
  loaded->space_ = &space;
  loaded->context_ = space.kmd();
  rvxModule module = nullptr;
  rvxStatus status = rvxModuleLoad(&module, code.elf.data(), code.elf.size(), space.kmd().get());
  if (status == RVX_SUCCESS) {
    loaded->module_.reset(module);
    status = rvxModuleGetSymbol(&loaded->entry_, code.entry.c_str(), module);
  }
  if (status == RVX_SUCCESS)
    status = rvxModuleGetRange(&loaded->base_, &loaded->size_, module);
  if (status != RVX_SUCCESS)
    return cl_failure(CL_OUT_OF_RESOURCES, rvxGetLastError());
  loaded->code_ = std::move(code);
  loaded->facts_ = std::move(facts);
  for (const auto &observer : observers())
    observer->kernel_loaded(loaded);
  return loaded;
}

std::string LoadedKernel::source_line(rvxAddress pc) const {
  if (!contains(pc))
    return {};
  const auto next = std::ranges::upper_bound(code_.lines, pc - base_, {}, &compiler::LineRow::address);
  if (next == code_.lines.begin())
    return {};
  // A row without a line ends a function. What follows it is a helper such as memcpy, which has no lines.
  const compiler::LineRow &row = *std::prev(next);
  return row.line != 0 && row.file < code_.files.size() ? code_.files[row.file] + ":" + std::to_string(row.line) : "";
}

ClResult<const LoadedKernel *> Kernel::variant(compiler::Variant wanted) {
  if (const auto *latest = latest_variant_.load(std::memory_order_acquire); latest && latest->first == wanted)
    return latest->second.get();
  const Lock lock(mutex_);
  // A launch without facts, such as the one that --verify compares with, says nothing of the application's.
  if (!wanted.facts.empty())
    wanted.facts = specializer_.choose(wanted.facts);
  return find_or_load(wanted).map([&](const Variants::value_type *entry) {
    latest_variant_.store(entry, std::memory_order_release);
    return entry->second.get();
  });
}

ClResult<const Kernel::Variants::value_type *> Kernel::find_or_load(const compiler::Variant &wanted) {
  if (const auto known = variants_.find(wanted); known != variants_.end())
    return &*known;
  auto loaded = program.prepare_globals().and_then(
      [&] { return program.compile_and_load(program.compiled(), info.name, wanted); });
  if (loaded) {
    RVX_LOG(Info, "loaded kernel `", name, "` for a local size of ", wanted.local_size[0], " x ", wanted.local_size[1],
            " x ", wanted.local_size[2], describe_facts(wanted.facts, info), ": ", (*loaded)->code().remark);
  } else if (!wanted.facts.empty()) {
    compiler::Variant general = wanted;
    general.facts.clear();
    loaded = find_or_load(general).map([](const Variants::value_type *entry) { return entry->second; });
  }
  if (!loaded)
    return pass_on(loaded);
  return &*variants_.emplace(wanted, std::move(*loaded)).first;
}

bool Kernel::has_code_for(const compiler::Variant &general) {
  const auto shape_of = [](const compiler::Variant &variant) {
    return std::tie(variant.local_size, variant.zero_offset, variant.small_grid, variant.vectorize, variant.padded);
  };
  const auto suits = [&](const Variants::value_type &entry) { return shape_of(entry.first) == shape_of(general); };
  if (const auto *latest = latest_variant_.load(std::memory_order_acquire); latest && suits(*latest))
    return true;
  const Lock lock(mutex_);
  const auto next = variants_.lower_bound(general);
  return next != variants_.end() && suits(*next);
}

bool Kernel::admits_odd_local_size(const compiler::Size3 &local_size) {
  constexpr size_t max_odd_local_sizes = 2;
  const Lock lock(mutex_);
  return is_among_first(odd_local_sizes_, local_size, max_odd_local_sizes);
}

bool Kernel::admits(const Regrouping &regrouping) {
  constexpr size_t max_regroupings = 4;
  const Lock lock(mutex_);
  return is_among_first(regroupings_, regrouping, max_regroupings);
}

ClResult<const LoadedKernel *> Kernel::probe(const compiler::Variant &wanted) {
  const Lock lock(mutex_);
  if (const auto known = probes_.find(wanted); known != probes_.end())
    return known->second.get();
  compiler::Program marked = program.compiled();
  marked.kernels = {info};
  marked.kernels.front().attributes = compiler::probe_attribute;
  auto loaded = program.compile_and_load(marked, info.name, wanted);
  if (!loaded)
    return pass_on(loaded);
  return (probes_[wanted] = std::move(*loaded)).get();
}

const std::shared_ptr<KernelAnalysis> &Kernel::analysis() {
  std::call_once(has_analysis_, [&] {
    analysis_ = std::make_shared<KernelAnalysis>(program.device().target,
                                                 compiler::KernelSource{program.compiled().bitcode, info});
  });
  return analysis_;
}

Program::Program(Context &context, const Device &device, compiler::Program compiled,
                 const std::map<std::string, std::string> &names, compiler::NativeCode native)
    : context_(context.shared_from_this()), device_(device), compiled_(std::move(compiled)),
      native_(std::move(native)) {
  for (const compiler::KernelInfo &info : compiled_.kernels)
    if (names.empty() || names.contains(info.name))
      kernels_.emplace_back(*this, info, names.empty() ? info.name : names.at(info.name));
}

ClResult<std::shared_ptr<const LoadedKernel>>
Program::compile_and_load(const compiler::Program &source, std::string_view kernel, const compiler::Variant &variant) {
  // A probe has another source, and no binary holds its code.
  const compiler::KernelCode *stored =
      &source == &compiled_ ? compiler::find_native_code(native_, kernel, variant) : nullptr;
  if (!stored && !compiler::has_compiler())
    return missing_code(compiler::native_local_sizes(native_, kernel), variant.local_size);
  auto code = stored ? *stored : compiler::build_kernel(device_.target, source, kernel, variant);
  if (!code)
    return cl_failure(CL_OUT_OF_RESOURCES, code.error().log);
  return context_->space(context_->index_of(device_)).and_then([&](AddressSpace *space) {
    return LoadedKernel::load(*space, std::move(*code), variant.facts);
  });
}

ClResult<> Program::prepare_globals() {
  const Lock lock(globals_mutex_);
  if (compiled_.global_bytes == 0 || globals_)
    return {};
  auto initializer =
      compile_and_load(compiled_, compiler::globals_initializer, {.vectorize = compiler::VectorizeMode::Off});
  if (!initializer)
    return pass_on(initializer);
  auto storage = (*context_->space(context_->index_of(device_)))->allocate(compiled_.global_bytes, 0);
  if (!storage)
    return pass_on(storage);
  globals_ = std::move(*storage);
  initializer_ = std::move(*initializer);
  has_uninitialized_globals_.store(true, std::memory_order_release);
  return {};
}

ClResult<> Program::initialize_globals() {
  if (!has_uninitialized_globals())
    return {};
  // A lock of its own, so that enqueuing another kernel of the program does not wait for the device.
  const Lock lock(initializing_mutex_);
  if (!has_uninitialized_globals())
    return {};
  const compiler::ArgumentHeader header{.program_globals = globals_.place().address};
  const rvxLaunchConfig config{.function = initializer_->entry(),
                               .work_dim = 1,
                               .num_groups = {1, 1, 1},
                               .local_size = {1, 1, 1},
                               .arguments = &header,
                               .argument_bytes = sizeof header,
                               .timeout_ns = settings().timeout_ns};
  if (LaunchEnd end = device_.run_and_wait(config, globals_.place().context); end.status != RVX_SUCCESS)
    return cl_failure(CL_OUT_OF_RESOURCES, std::move(end.message));
  has_uninitialized_globals_.store(false, std::memory_order_release);
  return {};
}

} // namespace rvx::umd
