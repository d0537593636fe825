#include "launch/facts.h"

#include "memory/svm.h"

#include <algorithm>
#include <cstring>

namespace rvx::umd {
namespace {

using compiler::ArgumentKind;
using compiler::PaysAsConstant;
using Kind = compiler::ArgumentFact::Kind;

/// Up to here a stride may be that of a record, and a loop may be worth unrolling.
constexpr uint64_t max_small_value = 16;

uint64_t bits_of(const Launch &launch, const compiler::ArgumentInfo &argument) {
  uint64_t bits = 0;
  std::memcpy(&bits, &launch.arguments[argument.offset], std::min<size_t>(argument.size, sizeof bits));
  return bits;
}

bool is_pointer(const compiler::ArgumentInfo &argument) {
  return argument.kind == ArgumentKind::GlobalPointer || argument.kind == ArgumentKind::ConstantPointer;
}

/// Whether each pointer is null, or can only be meant for the memory that `launch.memory` has for it. An SVM pointer
/// just past the end of one allocation may be outside all of them, or be the start of the next.
bool are_pointers_known(const Launch &launch, const Context &context) {
  const auto &arguments = launch.kernel->info.arguments;
  for (uint32_t index = 0; index < arguments.size(); ++index) {
    const uint64_t address = is_pointer(arguments[index]) ? bits_of(launch, arguments[index]) : 0;
    if (address == 0)
      continue;
    const auto memory = std::ranges::find(launch.memory, index, &MemoryArgument::index);
    if (memory == launch.memory.end() ||
        (memory->is_svm_pointer && address == memory->address && find_svm(context, address - 1)))
      return false;
  }
  return true;
}

/// Device addresses tell, so sub-buffers, images of buffers and buffers in SVM need no rules of their own.
bool overlaps_another(const Launch &launch, uint32_t index) {
  const auto own = std::ranges::find(launch.memory, index, &MemoryArgument::index);
  return own != launch.memory.end() && std::ranges::any_of(launch.memory, [&](const MemoryArgument &other) {
           return other.buffer && other.index != index && other.address < own->address + own->size &&
                  own->address < other.address + other.size;
         });
}

} // namespace

compiler::ArgumentFacts facts_of(const Launch &launch, const Context &context) {
  const auto &arguments = launch.kernel->info.arguments;
  const bool compares_pointers =
      std::ranges::count_if(arguments, is_pointer) > 1 && are_pointers_known(launch, context);
  compiler::ArgumentFacts facts;
  facts.reserve(arguments.size());
  auto image = launch.images.begin();
  for (uint32_t index = 0; index < arguments.size(); ++index) {
    const compiler::ArgumentInfo &argument = arguments[index];
    const uint64_t bits = bits_of(launch, argument);
    if (is_pointer(argument) && compares_pointers && !overlaps_another(launch, index)) {
      facts.push_back({index, Kind::Disjoint});
    } else if (argument.kind == ArgumentKind::Image) {
      const rvx_image &descriptor = image++->second;
      facts.push_back({index, Kind::ImageFormat, kernel::format_of(descriptor.channel_order, descriptor.channel_type)});
    } else if (argument.kind == ArgumentKind::Sampler) {
      facts.push_back({index, Kind::Sampler, bits});
    } else if (argument.pays_as_constant == PaysAsConstant::Always ||
               (argument.pays_as_constant == PaysAsConstant::IfSmall && bits <= max_small_value)) {
      facts.push_back({index, Kind::Value, bits});
    }
  }
  return facts;
}

std::string describe_facts(const compiler::ArgumentFacts &facts, const compiler::KernelInfo &kernel) {
  std::string text;
  for (const compiler::ArgumentFact &fact : facts)
    text += ", `" + kernel.arguments[fact.argument].name + "` " +
            (fact.kind == Kind::Value      ? "= " + std::to_string(fact.value)
             : fact.kind == Kind::Disjoint ? "disjoint"
                                           : "as bound");
  return text;
}

} // namespace rvx::umd
