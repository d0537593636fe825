#include "capture.h"

#include "options.h"
#include "rvx/export/serial_launch.h"
#include "rvx/kernel/printf.h"
#include "rvx/support/files.h"
#include "rvx/support/layout.h"
#include "snapshot.h"
#include "svm.h"

#include <algorithm>
#include <cstring>
#include <fstream>

namespace rvx::umd {
namespace fs = std::filesystem;
namespace {

struct State {
  std::mutex mutex;
  std::map<rvxContext, std::vector<std::weak_ptr<const LoadedKernel>>> kernels;
  uint64_t matching_launches = 0;
};

State &state() {
  static State &only = *new State;
  return only;
}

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

/// Runs a launch's groups in turn on one hart, through a helper that is itself a launch of one group.
class SerialRunner {
public:
  explicit SerialRunner(Launch &launch)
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
  void wait_for_earlier_launches() { submit({}); }

  void run() {
    const Grid &grid = launch_.grid;
    rvx_serial_launch request{launch_.code->entry(), arguments_.place().address, {.work_dim = grid.dimensions}};
    std::ranges::copy(grid.groups, request.context.num_groups);
    std::ranges::copy(grid.local_size, request.context.local_size);
    std::ranges::copy(grid.offset, request.context.global_offset);
    submit(request);
  }

private:
  rvxContext context() const { return launch_.space->kmd().get(); }

  void submit(const rvx_serial_launch &request) {
    const rvxLaunchConfig config{.function = entry_,
                                 .work_dim = 1,
                                 .num_groups = {1, 1, 1},
                                 .local_size = {1, 1, 1},
                                 .arguments = &request,
                                 .argument_bytes = sizeof request,
                                 .timeout_ns = options().timeout_ns};
    rvxTicket ticket = 0;
    require(rvxLaunch(&ticket, &config, context()));
    require(rvxLaunchWait(nullptr, ticket, RVX_WAIT_FOREVER, launch_.space->device().kmd));
  }

  Launch &launch_;
  Allocation arguments_;
  std::unique_ptr<rvxModule_st, decltype(&rvxModuleUnload)> module_{nullptr, rvxModuleUnload};
  rvxAddress entry_ = 0;
};

constexpr const char *printf_name = "printf";

void add_memory(Snapshot &snapshot, const Launch &launch, Context &context) {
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
    snapshot.offer({"svm", svm.address, svm.size, Access::Write});

  const std::lock_guard lock(state().mutex);
  for (const auto &known : state().kernels[launch.space->kmd().get()])
    if (const auto kernel = known.lock(); kernel && kernel.get() != launch.code)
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
  for (capture::Content *content : {&buffer->before, &buffer->after}) {
    content->bytes.resize(used);
    std::memcpy(content->bytes.data(), &capacity, sizeof capacity);
    std::erase_if(content->pointers, [&](const capture::Pointer &pointer) { return pointer.at >= used; });
  }
}

capture::Launch describe(const Launch &launch) {
  const compiler::KernelInfo &info = launch.kernel->info;
  const char *description = "";
  require(rvxDeviceGetString(&description, RVX_STRING_DESCRIPTION, launch.space->device().kmd));
  capture::Launch captured{.kernel = launch.name(),
                           .description = fs::absolute(description),
                           .elf = launch.code->code().elf,
                           .dimensions = launch.grid.dimensions,
                           .groups = launch.grid.groups,
                           .local_size = launch.grid.local_size,
                           .offset = launch.grid.offset,
                           .stack_bytes = launch.code->code().stack_bytes,
                           .local_bytes = info.static_local_bytes};
  for (const compiler::ArgumentInfo &argument : info.arguments)
    captured.arguments.push_back({argument.type_name + " " + argument.name, argument.offset});
  for (const MemoryArgument &argument : launch.memory)
    if (!argument.buffer)
      captured.local_bytes = std::max(captured.local_bytes, argument.address + argument.size);
  return captured;
}

capture::Launch rehearse(Launch &launch, Context &context) {
  SerialRunner runner(launch);
  runner.wait_for_earlier_launches();

  capture::Launch captured = describe(launch);
  Snapshot snapshot(launch.space->kmd().get());
  add_memory(snapshot, launch, context);
  captured.entry = snapshot.reach(launch.code->entry());
  captured.argument_block.bytes.assign(reinterpret_cast<const char *>(launch.arguments.data()),
                                       launch.arguments.size());
  snapshot.read_before(captured.argument_block, pointer_arguments(launch.kernel->info));
  try {
    runner.run();
  } catch (const std::runtime_error &error) {
    snapshot.read_after_and_undo();
    throw std::runtime_error(std::string("it fails on the device: ") + error.what());
  }
  captured.regions = snapshot.read_after_and_undo();
  if (launch.printf_buffer)
    trim_printf(captured, launch.printf_buffer.place().address);
  return captured;
}

bool is_wanted(const Launch &launch, const fs::path &folder) {
  const std::lock_guard lock(state().mutex);
  const Options::Export &wanted = options().exporting;
  if (state().matching_launches >= wanted.launch)
    return false;
  std::ofstream(folder / capture::launches_file, std::ios::app) << launch.name() + "\n";
  const bool matches = wanted.kernel.empty() || wanted.kernel == launch.name() || wanted.kernel == launch.kernel->name;
  return matches && ++state().matching_launches == wanted.launch;
}

} // namespace

void note_loaded_kernel(const std::shared_ptr<const LoadedKernel> &kernel, rvxContext context) {
  if (options().exporting.folder.empty())
    return;
  const std::lock_guard lock(state().mutex);
  state().kernels[context].push_back(kernel);
}

void capture_if_wanted(Launch &launch, Context &context) {
  if (options().exporting.folder.empty() || !is_wanted(launch, options().exporting.folder))
    return;
  const fs::path folder = fs::path(options().exporting.folder) / capture::result_folder;
  if (std::error_code ignored; !fs::create_directory(folder, ignored))
    return;
  print_error("capturing a launch of `" + launch.name() + "`");
  Result<> saved;
  try {
    saved = capture::save(folder / capture::launch_file, rehearse(launch, context));
  } catch (const std::exception &error) {
    saved = failure(error.what());
  }
  if (!saved)
    std::ofstream(folder / capture::refusal_file) << "cannot export `" << launch.name() << "`: " << saved.error();
}

} // namespace rvx::umd
