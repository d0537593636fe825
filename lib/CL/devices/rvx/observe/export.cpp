// Captures one launch for `rvx export`. Just before the wanted launch starts, it is run on one hart in the order that
// the exported program will use. What it read and wrote is saved, and the memory is put back as it was.
// Then it runs once more with other leftovers on the stack and in local memory. Bytes that come out differently, such
// as a struct's padding, are not the kernel's doing, and no other machine has to match them.
#include "observe/observers.h"

#include "base/settings.h"
#include "memory/svm.h"
#include "observe/snapshot.h"
#include "rvx/export/serial_launch.h"
#include "rvx/kernel/printf.h"
#include "rvx/support/files.h"
#include "rvx/support/layout.h"
#include "rvx/support/log.h"

#include <algorithm>
#include <cstring>
#include <fstream>

namespace rvx::umd {
namespace fs = std::filesystem;
namespace {

using LoadedKernels = std::vector<std::shared_ptr<const LoadedKernel>>;

void require(rvxStatus status) {
  if (status != RVX_SUCCESS)
    throw std::runtime_error(rvxGetLastError());
}

template <typename T>
T required(ClResult<T> result) {
  if (!result)
    throw std::runtime_error(result.error().message);
  return std::move(*result);
}

/// 0 unless the kernel's module has models of the device's instructions.
rvxAddress emulator_of(const LoadedKernel &code) {
  rvxAddress address = 0;
  return rvxModuleGetSymbol(&address, "__rvx_emulate", code.module()) == RVX_SUCCESS ? address : 0;
}

/// Runs a launch's groups in turn on one hart, through a helper that is itself a launch of one group.
class SerialRunner {
public:
  explicit SerialRunner(const StagedLaunch &launch)
      : launch_(launch), arguments_(required(launch.space->allocate(launch.arguments.size(), 0))) {
    const Result<std::string> elf = read_file(layout::share() / "export/serial_launch.so");
    if (!elf)
      throw std::runtime_error(elf.error());
    rvxModule module = nullptr;
    require(rvxModuleLoad(&module, elf->data(), elf->size(), context()));
    module_.reset(module);
    require(rvxModuleGetSymbol(&entry_, "rvx_run_serially", module));
    require(rvxMemcpyHtoD(arguments_.place().address, launch.arguments.data(), launch.arguments.size(), context()));
  }

  /// A device runs its launches in order.
  void wait_for_earlier_launches() {
    if (const LaunchEnd end = submit({}); end.status != RVX_SUCCESS)
      throw std::runtime_error(end.message);
  }

  /// Each group finds `filler` in the stack and local memory that `captured` says it uses.
  LaunchEnd run(const capture::Launch &captured, uint64_t filler) {
    constexpr uint64_t own_stack_bytes = 1024, word = sizeof filler;
    const Grid &grid = launch_.device_grid();
    rvx_serial_launch request{launch_.code->entry(), arguments_.place().address, {.work_dim = grid.dimensions}};
    std::ranges::copy(grid.groups, request.context.num_groups);
    std::ranges::copy(grid.local_size, request.context.local_size);
    std::ranges::copy(grid.offset, request.context.global_offset);
    request.stack_bytes = std::min(captured.stack_bytes, launch_.device().target.stack_bytes - own_stack_bytes);
    request.stack_bytes -= request.stack_bytes % word;
    request.local_bytes = captured.local_bytes;
    request.filler = filler;
    const compiler::Target &target = launch_.device().target;
    request.float_bits = target.abi == "lp64d" ? 64 : target.abi == "lp64f" ? 32 : 0;
    request.vlen = target.vlen;
    request.emulator = emulator_of(*launch_.code);
    return submit(request);
  }

private:
  rvxContext context() const { return launch_.space->kmd().get(); }

  LaunchEnd submit(const rvx_serial_launch &request) {
    const rvxLaunchConfig config{.function = entry_,
                                 .work_dim = 1,
                                 .num_groups = {1, 1, 1},
                                 .local_size = {1, 1, 1},
                                 .arguments = &request,
                                 .argument_bytes = sizeof request,
                                 .timeout_ns = settings().timeout_ns};
    return launch_.device().run_and_wait(config, context());
  }

  const StagedLaunch &launch_;
  Allocation arguments_;
  std::unique_ptr<rvxModule_st, decltype(&rvxModuleUnload)> module_{nullptr, rvxModuleUnload};
  rvxAddress entry_ = 0;
};

constexpr const char *printf_name = "printf";

/// Memory may hold pointers to the constants of any of the `loaded` kernels.
void add_memory(Snapshot &snapshot, const StagedLaunch &launch, const Context &context, const LoadedKernels &loaded) {
  const auto add = [&](const char *name, const Allocation &memory, Access access, bool holds_pointers) {
    if (memory)
      snapshot.add({name, memory.place().address, memory.size(), access, holds_pointers});
  };
  for (const MemoryArgument &argument : launch.memory)
    if (argument.buffer)
      snapshot.add(
          {launch.kernel->info.arguments[argument.index].name, argument.address, argument.size, argument.access});
  add("program_variables", launch.kernel->program.globals(), Access::Write, true);
  add(printf_name, launch.printf_buffer, Access::Write, false);
  if (!launch.images.empty())
    snapshot.add({"image_descriptors", launch.tables.place().address, launch.images.size() * sizeof(rvx_image),
                  Access::Read, true});
  for (const SvmRange &svm : all_svm(context))
    snapshot.offer({"svm", svm.address, svm.size, Access::Write, /*holds_pointers=*/false, /*is_svm=*/true});

  for (const auto &kernel : loaded)
    if (kernel.get() != launch.code)
      snapshot.offer_module("constants", kernel->base(), kernel->code().elf);
  snapshot.offer_module("kernel", launch.code->base(), launch.code->code().elf);
}

/// The words of the argument block that are addresses for certain.
std::vector<uint64_t> pointer_arguments(const compiler::KernelInfo &info) {
  using compiler::ArgumentKind;
  std::vector<uint64_t> offsets{offsetof(compiler::ArgumentHeader, printf_buffer),
                                offsetof(compiler::ArgumentHeader, program_globals)};
  for (const compiler::ArgumentInfo &argument : info.arguments)
    if (argument.kind == ArgumentKind::GlobalPointer || argument.kind == ArgumentKind::ConstantPointer ||
        argument.kind == ArgumentKind::Image)
      offsets.push_back(argument.offset);
  return offsets;
}

/// Cuts the printf buffer down to what the launch used, which leaves room for the same records.
void trim_printf(capture::Launch &captured, uint64_t address) {
  const auto buffer = std::ranges::find(captured.regions, address, &capture::Region::address);
  const auto records = std::as_bytes(std::span(buffer->after.bytes));
  captured.printed = kernel::format_printf_buffer(records).text;
  const uint64_t used = kernel::printf_bytes_used(records, records.size());
  const uint64_t capacity = used - kernel::printf_header_bytes;
  buffer->unchecked.resize(std::min(buffer->unchecked.size(), (used + 7) / 8));
  for (capture::Content *content : {&buffer->before, &buffer->after}) {
    content->bytes.resize(used);
    std::memcpy(content->bytes.data(), &capacity, sizeof capacity);
    std::erase_if(content->pointers, [&](const capture::Pointer &pointer) { return pointer.at >= used; });
  }
}

capture::Launch describe(const Launch &launch) {
  const compiler::KernelInfo &info = launch.kernel->info;
  const char *description = "";
  require(rvxDeviceGetString(&description, RVX_STRING_DESCRIPTION, launch.device().kmd));
  capture::Launch captured{.kernel = launch.name(),
                           .description = fs::absolute(description),
                           .elf = launch.code->code().elf,
                           .dimensions = launch.device_grid().dimensions,
                           .groups = launch.device_grid().groups,
                           .local_size = launch.device_grid().local_size,
                           .offset = launch.device_grid().offset,
                           .stack_bytes = launch.code->code().stack_bytes,
                           .local_bytes = info.static_local_bytes};
  for (const compiler::ArgumentInfo &argument : info.arguments)
    captured.arguments.push_back({argument.type_name + " " + argument.name, argument.offset});
  for (const MemoryArgument &argument : launch.memory)
    if (!argument.buffer)
      captured.local_bytes = std::max(captured.local_bytes, argument.address + argument.size);
  return captured;
}

capture::Fault describe_fault(const LoadedKernel &code, const LaunchEnd &end) {
  using Kind = capture::Fault::Kind;
  const rvxFault &fault = end.result.fault;
  const Kind kind = fault.cause == RVX_FAULT_LOAD                                          ? Kind::Load
                    : fault.cause == RVX_FAULT_STORE || fault.cause == RVX_FAULT_READ_ONLY ? Kind::Store
                    : fault.cause == RVX_FAULT_STACK_OVERFLOW                              ? Kind::StackOverflow
                                                                                           : Kind::Other;
  const std::string line = code.source_line(fault.pc);
  return {kind, fault.address, end.message + (line.empty() ? "" : ", at " + line)};
}

capture::Launch rehearse(const StagedLaunch &launch, const Context &context, const LoadedKernels &loaded) {
  SerialRunner runner(launch);
  runner.wait_for_earlier_launches();

  capture::Launch captured = describe(launch);
  Snapshot snapshot(launch.space->kmd().get());
  add_memory(snapshot, launch, context, loaded);
  captured.entry = snapshot.reach(launch.code->entry());
  if (const rvxAddress emulator = emulator_of(*launch.code))
    captured.emulator = static_cast<int64_t>(emulator - launch.code->entry());
  captured.argument_block.bytes.assign(reinterpret_cast<const char *>(launch.arguments.data()),
                                       launch.arguments.size());
  snapshot.read_before(captured.argument_block, pointer_arguments(launch.kernel->info));
  const LaunchEnd end = runner.run(captured, 0);
  Snapshot::Contents after = snapshot.read_and_undo(), other;
  if (end.status == RVX_SUCCESS) {
    const bool succeeded_again = runner.run(captured, UINT64_MAX).status == RVX_SUCCESS;
    other = snapshot.read_and_undo();
    if (!succeeded_again)
      other.clear();
  } else if (end.status != RVX_ERROR_LAUNCH_FAULT) {
    throw std::runtime_error("it does not end on the device: " + end.message);
  }
  captured.regions = snapshot.regions(std::move(after), other);
  if (launch.printf_buffer)
    trim_printf(captured, launch.printf_buffer.place().address);
  if (end.faulted()) {
    captured.fault = describe_fault(*launch.code, end);
    for (capture::Region &region : captured.regions)
      region.after = {};
  }
  return captured;
}

class Exporter final : public Observer {
public:
  explicit Exporter(fs::path folder) : folder_(std::move(folder)) {}

  void kernel_loaded(const std::shared_ptr<const LoadedKernel> &kernel) override {
    const Lock lock(mutex_);
    kernels_.push_back(kernel);
  }

  void launch_staged(const StagedLaunch &launch, const Context &context) override {
    const fs::path folder = folder_ / capture::result_folder;
    // Of several processes, the one that makes the folder captures its launch.
    if (std::error_code ignored; !is_wanted(launch) || !fs::create_directory(folder, ignored))
      return;
    RVX_LOG(Warning, "capturing a launch of `", launch.name(), "`");
    Result<> saved;
    try {
      saved = capture::save(folder / capture::launch_file, rehearse(launch, context, loaded_in(*launch.space)));
    } catch (const std::exception &error) {
      saved = failure(error.what());
    }
    if (!saved)
      std::ofstream(folder / capture::refusal_file) << "cannot export `" << launch.name() << "`: " << saved.error();
  }

private:
  /// Counts the launch, and lists it for the message that `rvx export` gives if no launch matches.
  bool is_wanted(const Launch &launch) {
    const Lock lock(mutex_);
    if (matching_launches_ >= wanted_launch_)
      return false;
    std::ofstream(folder_ / capture::launches_file, std::ios::app) << launch.name() + "\n";
    const bool matches =
        wanted_kernel_.empty() || wanted_kernel_ == launch.name() || wanted_kernel_ == launch.kernel->name;
    return matches && ++matching_launches_ == wanted_launch_;
  }

  LoadedKernels loaded_in(const AddressSpace &space) {
    LoadedKernels loaded;
    const Lock lock(mutex_);
    for (const auto &known : kernels_)
      if (auto kernel = known.lock(); kernel && &kernel->space() == &space)
        loaded.push_back(std::move(kernel));
    return loaded;
  }

  const fs::path folder_;
  const std::string wanted_kernel_ = options::export_kernel(); ///< empty for any
  const uint64_t wanted_launch_ = options::export_launch();

  Mutex mutex_;
  std::vector<std::weak_ptr<const LoadedKernel>> kernels_ GUARDED_BY(mutex_);
  uint64_t matching_launches_ GUARDED_BY(mutex_) = 0;
};

} // namespace

std::unique_ptr<Observer> make_exporter() {
  const std::string folder = options::export_folder();
  return folder.empty() ? nullptr : std::make_unique<Exporter>(folder);
}

} // namespace rvx::umd
