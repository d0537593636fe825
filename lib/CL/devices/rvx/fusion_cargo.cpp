#include "fusion_cargo.h"

#include <cstring>

namespace rvx::umd {
namespace {

constexpr uint64_t local_alignment = 128;

/// The part whose line is the last at or before `pc`; nothing in a helper such as memcpy.
std::optional<uint32_t> part_at(const Merger::Code &code, rvxAddress pc) {
  const std::vector<compiler::LineRow> &lines = code.loaded->code().lines;
  auto row = std::ranges::upper_bound(lines, pc - code.loaded->base(), {}, &compiler::LineRow::address);
  if (!code.loaded->holds(pc) || row == lines.begin() || (--row)->line == 0)
    return std::nullopt;
  return code.part_of_file[row->file];
}

} // namespace

CommandPtr Cargo::make_carrier(std::vector<CommandPtr> originals, std::shared_ptr<Merger> merger, bool is_repeatable) {
  const Command &first = *originals.front();
  auto carrier = std::make_shared<Command>();
  carrier->queue = first.queue;
  carrier->host_work = first.host_work;
  carrier->is_launch = carrier->pipelined = first.is_launch;
  if (first.is_launch)
    carrier->launch = std::make_unique<Launch>();
  carrier->cargo = std::make_shared<Cargo>();
  carrier->cargo->originals_ = std::move(originals);
  carrier->cargo->merger_ = std::move(merger);
  carrier->cargo->is_repeatable_ = is_repeatable;
  return carrier;
}

ClResult<> Cargo::assemble(Launch &launch, Context &context, size_t device_index) {
  const Launch &first = *originals_.front()->launch;
  launch.kernel = first.kernel;
  launch.grid = first.grid;
  if (!merger_) {
    launch.label = first.label;
    launch.arguments = first.arguments;
    launch.memory = first.memory;
    launch.images = first.images;
    launch.code = first.code;
    return {};
  }
  std::vector<const Launch *> parts;
  parts.reserve(originals_.size());
  for (const CommandPtr &original : originals_)
    parts.push_back(original->launch.get());
  const auto space = context.space(device_index);
  if (!space || !(code_ = merger_->code(**space)))
    return cl_failure(CL_OUT_OF_RESOURCES, "the merged kernel could not be built");
  std::string name;
  launch.memory.reserve(code_->info.arguments.size() + parts.size());
  for (const Launch *part : parts) {
    name.append(name.empty() ? "" : "+").append(part->name());
    std::ranges::copy_if(part->memory, std::back_inserter(launch.memory),
                         [](const MemoryArgument &argument) { return argument.buffer != nullptr; });
  }
  if (merge_arguments(launch, code_->info) > (*space)->device().target.local_memory_bytes)
    return cl_failure(CL_OUT_OF_RESOURCES, "the merged kernel does not fit in local memory");
  launch.label = std::make_shared<const std::string>(std::move(name));
  launch.code = code_->loaded.get();
  launch.parts = originals_.size();
  launch.merged_from = parts;
  launch.recipe = &merger_->recipe();
  return {};
}

uint64_t Cargo::merge_arguments(Launch &launch, const compiler::KernelInfo &info) const {
  launch.arguments.resize(info.argument_bytes);
  uint64_t local_used = info.static_local_bytes;
  for (size_t index = 0; index < info.arguments.size(); ++index) {
    const fusion::Recipe::Parameter &parameter = merger_->recipe().parameters[index];
    const Launch &part = *originals_[parameter.part]->launch;
    const compiler::ArgumentInfo &from = part.kernel->info.arguments[parameter.argument], &to = info.arguments[index];
    std::memcpy(&launch.arguments[to.offset], &part.arguments[from.offset], to.size);
    if (to.kind == compiler::ArgumentKind::LocalPointer) {
      const uint64_t offset = (local_used + local_alignment - 1) & ~(local_alignment - 1);
      local_used = offset + std::ranges::find(part.memory, parameter.argument, &MemoryArgument::index)->size;
      std::memcpy(&launch.arguments[to.offset], &offset, sizeof offset);
    }
    for (const auto &[offset, image] : part.images)
      if (offset == from.offset)
        launch.images.emplace_back(to.offset, image);
  }
  return local_used;
}

const Launch *Cargo::blame(const Launch &launch, const rvxFault &fault) {
  runs_again_ = merger_ && is_repeatable_;
  if (runs_again_)
    return nullptr;
  uint32_t part = 0;
  if (merger_)
    part = part_at(*code_, fault.pc).value_or(part_at(*code_, fault.return_address - 1).value_or(0));
  Launch &culprit = *originals_[part]->launch;
  culprit.code = launch.code;
  culprit.space = launch.space;
  return &culprit;
}

void Cargo::settle(cl_int status) {
  if (status != CL_COMPLETE && (!has_started_ || runs_again_))
    return;
  for (const CommandPtr &original : originals_) {
    original->launch = nullptr;
    original->is_launch = false;
    original->host_work = nullptr;
    if (status != CL_COMPLETE)
      original->status = status;
  }
}

} // namespace rvx::umd
