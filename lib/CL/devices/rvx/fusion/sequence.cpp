#include "fusion/sequence.h"

#include "base/settings.h"
#include "memory/svm.h"

#include <bit>
#include <cstring>
#include <set>

namespace rvx::umd {
namespace {

using compiler::ArgumentKind;
using Kind = fusion::Argument::Kind;

/// Padding between the merged kernel's arguments can at most double what a part's take.
constexpr uint64_t argument_padding_factor = 2;
/// Far more than an instruction takes on an emulator that shares its host.
constexpr uint64_t slowest_instruction_ns = 1'000;
constexpr fusion::Range anywhere{0, UINT64_MAX};

} // namespace

fusion::Statement statement_of(const Launch &launch, const Context &context, const fusion::Summary *summary) {
  const compiler::KernelInfo &info = launch.kernel->info;
  fusion::Statement statement{.grid = launch.grid};
  statement.argument_bytes = argument_padding_factor * info.argument_bytes;
  statement.local_bytes = info.static_local_bytes ? info.static_local_bytes + max_local_alignment : 0;
  statement.arguments.resize(info.arguments.size());
  for (uint32_t index = 0; index < info.arguments.size(); ++index) {
    const compiler::ArgumentInfo &declared = info.arguments[index];
    fusion::Argument &argument = statement.arguments[index];
    const bool is_index = summary && std::ranges::count(summary->index_arguments, index) != 0;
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
      statement.local_bytes += memory.size + max_local_alignment;
      continue;
    }
    argument.allocation = {memory.address - memory.offset, memory.address - memory.offset + memory.buffer->size()};
    argument.is_shared_with_host = (!summary || summary->synchronizes) && find_svm(context, memory.address);
    if (argument.kind == Kind::Other)
      argument.value = memory.address;
  }
  return statement;
}

void complete_statement(fusion::Statement &statement, const fusion::Summary &summary,
                        const fusion::Footprint &footprint) {
  statement.summary = &summary;
  statement.footprint = &footprint;
  statement.may_time_out =
      settings().timeout_ns != 0 && footprint.most_instructions > settings().timeout_ns / slowest_instruction_ns;
}

fusion::Limits limits_of(const Device &device, bool may_reorder) {
  return {.argument_bytes = device.max_argument_bytes,
          .local_bytes = device.target.local_memory_bytes,
          .may_reorder = may_reorder};
}

void Sequence::reserve(size_t commands) {
  statements_.reserve(commands);
  variants_.reserve(commands);
  kernels_.reserve(commands);
  analyses_.reserve(commands);
  footprints_.reserve(commands);
}

std::optional<fusion::Range> Sequence::range_of(Buffer &buffer, size_t offset, size_t size) const {
  const auto place = buffer.place_on(context_->index_of(*device_));
  if (!place)
    return std::nullopt;
  return fusion::Range{place->address + offset, place->address + offset + size};
}

void Sequence::add(const Launch &launch, Waits waits) {
  kernels_.push_back(launch.kernel);
  variants_.push_back({launch.variant(), launch.padded});
  // Which buffers lie apart in a merged kernel is for its recipe to say.
  std::ranges::copy_if(launch.code->facts(), std::back_inserter(variants_.back().variant.facts),
                       [](const auto &fact) { return fact.kind != compiler::ArgumentFact::Kind::Disjoint; });
  fusion::Statement &statement =
      statements_.emplace_back(statement_of(launch, *context_, launch.kernel->analysis()->summary()));
  statement.after = std::move(waits.inside);
  statement.waits_outside = waits.has_outside;
  complete_statement(statement, *analyses_.emplace_back(launch.kernel->analysis())->summary(),
                     *footprints_.emplace_back(KernelHistory::of(*launch.kernel).footprint(launch)));
}

void Sequence::add(const Transfer &transfer, Waits waits) {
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
  kernels_.push_back(nullptr);
  variants_.emplace_back();
  fusion::Statement &statement =
      statements_.emplace_back(fusion::Statement{std::move(waits.inside), waits.has_outside});
  statement.source = transfer.pattern ? fusion::Range() : range(transfer.from);
  statement.destination = range(transfer.to);
  // Only a buffer is sure to be the memory that a kernel wrote: a host address may merely equal a device address.
  statement.is_dense =
      transfer.to.memory && statement.destination.end - statement.destination.begin == transfer.region.bytes();
}

void Sequence::add_released(Buffer &buffer) {
  const std::optional<fusion::Range> range = range_of(buffer, 0, buffer.size());
  if (range && std::ranges::count(released_, *range) == 0)
    released_.insert(std::ranges::upper_bound(released_, range->begin, {}, &fusion::Range::begin), *range);
}

uint64_t Sequence::fingerprint() const {
  // A multiplicative hash. The factor is 2^64 over the golden ratio, and the rotation brings the high bits back down.
  constexpr uint64_t factor = 0x9e3779b97f4a7c15;
  constexpr int rotation = 23;
  uint64_t mixed = 0;
  const auto mix = [&](uint64_t word) { mixed = std::rotl(mixed ^ word, rotation) * factor; };
  for (const fusion::Statement &statement : statements_) {
    mix(reinterpret_cast<uintptr_t>(statement.summary) + statement.destination.begin);
    for (const fusion::Argument &argument : statement.arguments)
      mix(argument.value);
  }
  return mixed;
}

// Without the facts and the padding that its parts have, a merged kernel could be slower than they are.
compiler::Variant Sequence::merged_variant(const fusion::Step &step) const {
  const uint32_t first = step.statements.front();
  // Only kernels that know nothing of their groups are padded. They may be regrouped together, unless a dependence
  // needs a barrier in the groups that the plan was made for.
  const bool keeps_padding = std::ranges::none_of(step.recipe.parts, &fusion::Recipe::Part::after_barrier) &&
                             std::ranges::all_of(step.statements, [&](uint32_t index) {
                               return variants_[index].padded == variants_[first].padded;
                             });
  compiler::Variant merged = keeps_padding ? variants_[first].variant : variant_for(statements_[first].grid);
  std::set<compiler::ArgumentFact> facts;
  for (size_t part = 0; part < step.statements.size(); ++part)
    for (const compiler::ArgumentFact &fact : variants_[step.statements[part]].variant.facts)
      facts.insert({step.recipe.parts[part].parameters[fact.argument], fact.kind, fact.value});
  merged.facts.assign(facts.begin(), facts.end());
  return merged;
}

void Sequence::make_plan(bool may_reorder) {
  plan_ = fusion::make_plan(statements_, released_, limits_of(*device_, may_reorder));
  const std::vector<Kernel *> kernels = std::exchange(kernels_, {});
  for (const fusion::Step &step : plan_.steps) {
    std::shared_ptr<FusedKernel> &fused = fused_kernels_.emplace_back();
    if (step.statements.size() == 1)
      continue;
    std::vector<Kernel *> parts;
    for (const uint32_t index : step.statements)
      parts.push_back(kernels[index]);
    fused = KernelHistory::of(*parts.front()).fused_kernel(parts, step.recipe, merged_variant(step));
  }
}

} // namespace rvx::umd
