#include "fusion_sequence.h"

#include "options.h"
#include "svm.h"
#include "transfer.h"

#include <bit>
#include <cstring>

namespace rvx::umd {
namespace {

using compiler::ArgumentKind;
using Kind = fusion::Argument::Kind;

constexpr uint64_t max_alignment = 128;
/// Far more than an instruction takes on an emulator that shares its host.
constexpr uint64_t slowest_instruction_ns = 1'000;
constexpr fusion::Range anywhere{0, UINT64_MAX};

Grid grid_of(const fusion::Grid &planned) {
  return {planned.dimensions, planned.offset.data(), planned.local_size.data(), planned.groups.data()};
}

/// A memory object whose content nobody can see once it has been released.
bool is_plain_buffer(cl_mem memory) {
  return memory->type == CL_MEM_OBJECT_BUFFER && !(memory->flags & CL_MEM_USE_HOST_PTR) && !memory->parent &&
         !memory->mem_host_ptr_is_svm;
}

} // namespace

void Sequence::reserve(size_t commands) {
  statements_.reserve(commands);
  histories_.reserve(commands);
  footprints_.reserve(commands);
}

std::optional<fusion::Range> Sequence::range_of(Buffer &buffer, size_t offset, size_t size) const {
  const auto place = buffer.place_on(context_->index_of(*device_));
  if (!place)
    return std::nullopt;
  return fusion::Range{place->address + offset, place->address + offset + size};
}

fusion::Statement &Sequence::add_statement(Waits waits) {
  return statements_.emplace_back(fusion::Statement{std::move(waits.inside), waits.has_outside});
}

void Sequence::add(const Launch &launch, Waits waits) {
  const compiler::KernelInfo &info = launch.kernel->info;
  KernelHistory &history = *histories_.emplace_back(KernelHistory::of(*launch.kernel));
  fusion::Statement &statement = add_statement(std::move(waits));
  statement.summary = history.summary();
  statement.grid = {launch.grid.dimensions, launch.grid.offset, launch.grid.local_size, launch.grid.groups};
  statement.footprint = footprints_.emplace_back(history.footprint(statement.grid, launch.arguments)).get();
  statement.argument_bytes = 2 * info.argument_bytes;
  statement.local_bytes = info.static_local_bytes ? info.static_local_bytes + max_alignment : 0;
  statement.may_time_out = options().timeout_ns != 0 &&
                           statement.footprint->most_instructions > options().timeout_ns / slowest_instruction_ns;

  statement.arguments.resize(info.arguments.size());
  for (uint32_t index = 0; index < info.arguments.size(); ++index) {
    const compiler::ArgumentInfo &declared = info.arguments[index];
    fusion::Argument &argument = statement.arguments[index];
    const bool is_index = std::ranges::count(statement.summary->index_arguments, index) != 0;
    argument.kind = declared.kind == ArgumentKind::GlobalPointer     ? Kind::Global
                    : declared.kind == ArgumentKind::ConstantPointer ? Kind::Constant
                    : is_index                                       ? Kind::Index
                                                                     : Kind::Other;
    argument.bytes = declared.size;
    if (argument.kind != Kind::Other)
      std::memcpy(&argument.value, &launch.arguments[declared.offset], declared.size);
  }
  for (const MemoryArgument &memory : launch.memory) {
    fusion::Argument &argument = statement.arguments[memory.index];
    if (!memory.buffer) {
      argument.local_bytes = memory.size;
      statement.local_bytes += memory.size + max_alignment;
      continue;
    }
    argument.allocation = {memory.address - memory.offset, memory.address - memory.offset + memory.buffer->size()};
    argument.is_shared_with_host = statement.summary->synchronizes && find_svm(*context_, memory.address);
    if (argument.kind == Kind::Other)
      argument.value = memory.address;
  }
}

void Sequence::add(const _cl_command_node &node, Waits waits) {
  const Transfer transfer = *as_transfer(node);
  // Where the host can point into device memory at all, it does so with the device's addresses.
  const auto range = [&](const Surface &surface) -> fusion::Range {
    const size_t span = surface.span(transfer.region);
    if (surface.memory)
      return range_of(*surface.memory->buffer, surface.memory->offset + surface.offset, span).value_or(anywhere);
    if (device_->host_mapping && !device_->equal_addresses)
      return anywhere;
    const uint64_t begin = reinterpret_cast<uintptr_t>(surface.host) + surface.offset;
    return {begin, begin + span};
  };
  histories_.emplace_back();
  fusion::Statement &statement = add_statement(std::move(waits));
  statement.source = transfer.pattern ? fusion::Range() : range(transfer.from);
  statement.destination = range(transfer.to);
  // Only a buffer is sure to be the memory that a kernel wrote: a host address may merely equal a device address.
  statement.is_dense =
      transfer.to.memory && statement.destination.end - statement.destination.begin == transfer.region.bytes();
}

void Sequence::find_released(std::span<const cl_event> events) {
  std::vector<cl_mem> uses;
  uses.reserve(4 * events.size());
  for (const cl_event event : events)
    uses.insert(uses.end(), event->mem_objs, event->mem_objs + event->num_buffers);
  std::ranges::sort(uses);
  for (auto first = uses.begin(), last = first; first != uses.end(); first = last) {
    last = std::upper_bound(first, uses.end(), *first);
    cl_mem memory = *first;
    if (is_plain_buffer(memory) && __atomic_load_n(&memory->pocl_refcount, __ATOMIC_ACQUIRE) == last - first)
      if (const auto range = range_of(*MemoryView::of(memory, events.front()->queue->device).buffer, 0, memory->size))
        released_.push_back(*range);
  }
}

uint64_t Sequence::fingerprint() const {
  uint64_t mixed = 0;
  const auto mix = [&](uint64_t word) { mixed = std::rotl(mixed ^ word, 23) * 0x9e3779b97f4a7c15; };
  for (const fusion::Statement &statement : statements_) {
    mix(reinterpret_cast<uintptr_t>(statement.summary) + statement.destination.begin);
    for (const fusion::Argument &argument : statement.arguments)
      mix(argument.value);
  }
  return mixed;
}

void Sequence::make_plan() {
  plan_ = fusion::make_plan(statements_, released_, {device_->max_argument_bytes, device_->target.local_memory_bytes});
  for (const fusion::Step &step : plan_.steps) {
    std::vector<HistoryPtr> parts;
    for (const uint32_t index : step.statements)
      parts.push_back(histories_[index]);
    const Grid grid = grid_of(statements_[step.statements.front()].grid);
    mergers_.push_back(parts.size() == 1 ? nullptr : parts.front()->merger(parts, step.recipe, grid.variant()));
  }
}

} // namespace rvx::umd
