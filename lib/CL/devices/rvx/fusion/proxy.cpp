#include "fusion/proxy.h"

#include <cstring>

namespace rvx::umd {
namespace {

class MovedTransfer final : public TransferWork {
public:
  explicit MovedTransfer(const Original &original) : TransferWork(*original.transfer), outcome_(*original.outcome) {}

  ClResult<> run(size_t device_index) override {
    return TransferWork::run(device_index).map([&] { outcome_ = Outcome(); });
  }

private:
  std::optional<Outcome> &outcome_;
};

class MovedLaunch final : public DeviceWork {
public:
  explicit MovedLaunch(const Original &original) : DeviceWork(*original.launch), outcome_(*original.outcome) {}

  void conclude(const Outcome &outcome, bool has_run) override {
    if (has_run)
      outcome_ = outcome;
  }

private:
  std::optional<Outcome> &outcome_;
};

/// The part whose line is the last at or before `pc`; nothing in a helper such as memcpy.
std::optional<uint32_t> part_at(const FusedKernel::Code &code, rvxAddress pc) {
  const std::vector<compiler::LineRow> &lines = code.loaded->code().lines;
  auto row = std::ranges::upper_bound(lines, pc - code.loaded->base(), {}, &compiler::LineRow::address);
  if (!code.loaded->contains(pc) || row == lines.begin() || (--row)->line == 0)
    return std::nullopt;
  return code.part_of_file[row->file];
}

class FusedLaunch final : public DeviceWork {
public:
  FusedLaunch(std::vector<Original> originals, std::shared_ptr<FusedKernel> kernel, bool is_repeatable)
      : originals_(std::move(originals)), kernel_(std::move(kernel)), is_repeatable_(is_repeatable) {}

  // The launch is put together only now, since its kernel may still have to be compiled and loaded.
  ClResult<> stage(Context &context, size_t device_index) override {
    const Launch &first = *originals_.front().launch;
    if (code_ = kernel_->code(first.code->space()); !code_)
      return cl_failure(CL_OUT_OF_RESOURCES, "the merged kernel could not be built");
    Launch &fused = launch();
    fused.kernel = first.kernel;
    fused.code = code_->loaded.get();
    fused.grid = first.grid;
    if (first.padded && kernel_->variant().local_size == first.padded->local_size)
      fused.padded = first.padded;
    fused.parts = originals_.size();
    fused.recipe = &kernel_->recipe();
    std::string name;
    fused.memory.reserve(code_->info.arguments.size() + originals_.size());
    fused.merged_from.reserve(originals_.size());
    for (const Original &original : originals_) {
      name.append(name.empty() ? "" : "+").append(original.launch->name());
      fused.merged_from.push_back(original.launch);
      std::ranges::copy_if(original.launch->memory, std::back_inserter(fused.memory),
                           [](const MemoryArgument &argument) { return argument.buffer != nullptr; });
    }
    fused.label = std::make_shared<const std::string>(std::move(name));
    if (merge_arguments(fused) > first.device().target.local_memory_bytes)
      return cl_failure(CL_OUT_OF_RESOURCES, "the merged kernel does not fit in local memory");
    return DeviceWork::stage(context, device_index);
  }

  // Where they can, the originals run again by themselves, which gives each the very outcome that it has without
  // fusion. Otherwise they all fail, and the report names the part that faulted.
  std::optional<Launch> attribute_fault(const rvxFault &fault) override {
    parts_run_again_ = is_repeatable_;
    if (parts_run_again_)
      return std::nullopt;
    const uint32_t part = part_at(*code_, fault.pc).value_or(part_at(*code_, fault.return_address - 1).value_or(0));
    Launch faulty = *originals_[part].launch;
    faulty.code = code_->loaded.get();
    return faulty;
  }

  // Each part gets an equal share of the time, one after the other.
  void conclude(const Outcome &outcome, bool has_run) override {
    if (!has_run || parts_run_again_)
      return;
    const auto boundary = [&](size_t part) {
      return outcome.start_ns + (outcome.end_ns - outcome.start_ns) * part / originals_.size();
    };
    for (size_t part = 0; part < originals_.size(); ++part)
      *originals_[part].outcome = Outcome{outcome.status, boundary(part), boundary(part + 1)};
  }

private:
  /// Returns how much local memory the launch takes.
  uint64_t merge_arguments(Launch &fused) const {
    const compiler::KernelInfo &info = code_->info;
    fused.arguments.resize(info.argument_bytes);
    uint64_t local_used = info.static_local_bytes;
    for (size_t index = 0; index < info.arguments.size(); ++index) {
      const fusion::Recipe::Parameter &parameter = kernel_->recipe().parameters[index];
      const Launch &part = *originals_[parameter.part].launch;
      const compiler::ArgumentInfo &from = part.kernel->info.arguments[parameter.argument], &to = info.arguments[index];
      std::memcpy(&fused.arguments[to.offset], &part.arguments[from.offset], to.size);
      if (to.kind == compiler::ArgumentKind::LocalPointer) {
        const uint64_t offset = (local_used + max_local_alignment - 1) & ~(max_local_alignment - 1);
        local_used = offset + std::ranges::find(part.memory, parameter.argument, &MemoryArgument::index)->size;
        std::memcpy(&fused.arguments[to.offset], &offset, sizeof offset);
      }
      for (const auto &[offset, image] : part.images)
        if (offset == from.offset)
          fused.images.emplace_back(to.offset, image);
    }
    return local_used;
  }

  const std::vector<Original> originals_;
  const std::shared_ptr<FusedKernel> kernel_;
  const bool is_repeatable_;
  const FusedKernel::Code *code_ = nullptr;
  bool parts_run_again_ = false;
};

} // namespace

Work make_proxy_work(std::vector<Original> originals, std::shared_ptr<FusedKernel> fused, bool is_repeatable) {
  if (fused)
    return std::make_unique<FusedLaunch>(std::move(originals), std::move(fused), is_repeatable);
  if (originals.front().launch)
    return std::make_unique<MovedLaunch>(originals.front());
  return std::make_unique<MovedTransfer>(originals.front());
}

} // namespace rvx::umd
