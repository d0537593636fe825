#include "vectorize/print_analyses.h"

#include "vectorize/analysis/barriers.h"
#include "vectorize/analysis/fields.h"
#include "vectorize/analysis/guessed_uniformity.h"
#include "vectorize/given_chunk.h"
#include "vectorize/plan.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/Support/FormatVariadic.h>

using namespace llvm;

namespace rvx::compiler::lanes {
namespace {

/// A value's name. A store has none, so it goes by its address, and anything else without a result by its opcode.
std::string name_of(const Instruction &instruction) {
  if (const auto *store = dyn_cast<StoreInst>(&instruction))
    return "store to " + store->getPointerOperand()->getNameOrAsOperand();
  return instruction.getType()->isVoidTy() ? instruction.getOpcodeName() : instruction.getNameOrAsOperand();
}

std::string name_of(const BlockOrder::Node &node) {
  if (node.block)
    return node.block->getNameOrAsOperand();
  return node.loop ? "end of " + node.loop->getHeader()->getNameOrAsOperand() : "end";
}

std::string name_of(const Shape &shape) {
  if (shape.is_uniform() || !shape.is_affine())
    return shape.is_uniform() ? "uniform" : "varying";
  return "stride " + (shape.stride ? std::to_string(*shape.stride) : "unknown") + (shape.guarded ? ", guarded" : "");
}

StringRef name_of(Form form) {
  switch (form) {
  case Form::Scalar:
    return "scalar";
  case Form::Affine:
    return "affine";
  case Form::Vector:
    return "vector";
  case Form::Contiguous:
    return "contiguous";
  case Form::Strided:
    return "strided";
  case Form::Indexed:
    return "indexed";
  case Form::Repeated:
    return "repeated";
  case Form::Table:
    return "table";
  case Form::Broadcast:
    return "broadcast";
  case Form::LastLane:
    return "last lane";
  case Form::CombinedAtomic:
    return "combined atomic";
  case Form::SubGroup:
    return "sub-group";
  case Form::Scalarized:
    return "scalarised";
  }
  llvm_unreachable("every form has a name");
}

} // namespace

void print_guessed_uniformity(raw_ostream &out, Function &function) {
  const Uniformity uniformity = guess_uniformity(function);
  out << "function " << function.getName() << '\n';
  for (const Instruction &instruction : instructions(function))
    if (!instruction.getType()->isVoidTy())
      out << "  " << name_of(instruction) << (uniformity.is_uniform(&instruction) ? ": uniform\n" : ": divergent\n");
}

llvm::Error print_block_order(raw_ostream &out, Function &function) {
  if (llvm::Error error = check_control_flow(function))
    return error;
  const BlockOrder order(function);
  out << "function " << function.getName() << "\n  " << name_of(order[0]) << '\n';
  for (unsigned index = 1; index < order.end(); ++index)
    out << "  " << name_of(order[index]) << (order[index].follows_parent ? ": always after " : ": sometimes after ")
        << name_of(order[order[index].parent]) << '\n';
  return llvm::Error::success();
}

llvm::Error print_frequencies(raw_ostream &out, Function &function, const Target &target) {
  if (llvm::Error error = check_analysable(function, target))
    return error;
  const BlockOrder order(function);
  const Frequencies frequencies(order, Device::of(target, function.getDataLayout()));
  out << "function " << function.getName() << '\n';
  for (unsigned index = 1; index < order.end(); ++index)
    if (const BlockOrder::Node &node = order[index]; node.is_header())
      out << formatv("  {0}: {1} {2:F0} trips\n", name_of(node),
                     frequencies.has_constant_trips(node.loop) ? "exactly" : "about", frequencies.trips(node.loop));
    else if (node.block)
      out << formatv("  {0}: {1:F3} of {2}\n", name_of(node), frequencies.probability(index),
                     name_of(order[node.parent]));
  out << formatv("  {0:F1} cycles without lanes\n", frequencies.cycles_without_lanes());
  return llvm::Error::success();
}

llvm::Error print_unit_stride_loops(raw_ostream &out, Function &function, const Target &target) {
  if (llvm::Error error = check_analysable(function, target))
    return error;
  const BlockOrder order(function);
  const Frequencies frequencies(order, Device::of(target, function.getDataLayout()));
  out << "function " << function.getName() << '\n';
  for (const Loop *loop : order.loops().getLoopsInPreorder()) {
    out << "  " << loop->getHeader()->getNameOrAsOperand();
    if (const UnitStrideLoop *found = frequencies.unit_stride(loop))
      out << formatv(": {0} iterations at a time, {1:F2} cycles each\n", found->iterations, found->cycles);
    else
      out << ": no\n";
  }
  return llvm::Error::success();
}

llvm::Error print_plan(raw_ostream &out, Function &function, const Size3 &local_size, const Target &target) {
  if (llvm::Error error = check_analysable(function, target))
    return error;
  const BlockOrder order(function);
  const Device device = Device::of(target, function.getDataLayout());
  const std::optional<Plan> plan = choose_plan(order, Frequencies(order, device), local_size, {}, device);
  out << "function " << function.getName() << "\n  " << (plan ? describe(*plan) : "no chunk is possible") << '\n';
  return llvm::Error::success();
}

llvm::Error print_for_chunk(ChunkPrinter &print, raw_ostream &out, Function &function, const Size3 &local_size,
                            const Target &target, StringRef parameters) {
  Expected<Chunk> chunk = given_chunk(function, local_size, target, parameters);
  if (!chunk)
    return chunk.takeError();
  const BlockOrder order(function);
  out << "function " << function.getName() << '\n';
  print(out, Shapes(order, *chunk, Device::of(target, function.getDataLayout())));
  return llvm::Error::success();
}

void print_masks(raw_ostream &out, const Shapes &shapes) {
  const BlockOrder &order = shapes.order();
  for (unsigned index = 0; index < order.end(); ++index) {
    const Divergence::Step &step = shapes.divergence()[index];
    out << "  " << name_of(order[index]) << ": mask of " << name_of(order[step.mask_owner]);
    for (const auto &[is_so, words] :
         {std::pair{order[index].is_header() && shapes.divergence().is_divergent(order[index].loop), "divergent loop"},
          {step.may_be_empty, "may be empty"},
          {step.joins, "joins"},
          {step.accumulates, "accumulates"},
          {step.diverges, "diverges"}})
      if (is_so)
        out << ", " << words;
    out << '\n';
  }
}

void print_shapes(raw_ostream &out, const Shapes &shapes) {
  for (const Instruction &instruction : instructions(shapes.order().function())) {
    if (instruction.getType()->isVoidTy())
      continue;
    out << "  " << name_of(instruction) << ": " << name_of(shapes[&instruction]);
    if (!shapes.is_uniform(&instruction) && shapes.has_scalar_test(&instruction))
      out << (shapes.is_mostly_uniform(&instruction) ? ", mostly uniform" : ", with a scalar test");
    out << '\n';
  }
}

void print_forms(raw_ostream &out, const Shapes &shapes) {
  for (const Instruction &instruction : instructions(shapes.order().function()))
    if (!instruction.isTerminator())
      out << "  " << name_of(instruction) << ": " << name_of(form_of(instruction, shapes)) << '\n';
}

void print_field_groups(raw_ostream &out, const Shapes &shapes) {
  const FieldGroups groups(shapes);
  for (const Instruction &instruction : instructions(shapes.order().function())) {
    const FieldGroup *group = groups.of(&instruction);
    if (!group || group->anchor != &instruction)
      continue;
    using Method = FieldGroup::Method;
    out << (group->method == Method::Shifts  ? "  shifts: "
            : group->method == Method::Words ? "  words: "
                                             : "  segments: ");
    const auto print_word = [&](const FieldGroup::Word &word) {
      interleaveComma(word.fields, out, [&](const Instruction *field) { out << (field ? name_of(*field) : "-"); });
    };
    interleave(group->words, out, print_word, " | ");
    out << '\n';
  }
}

void print_barrier_steps(raw_ostream &out, const Shapes &shapes) {
  out << (may_reach_barrier_out_of_step(shapes) ? "  lanes may come to a barrier in different iterations\n"
                                                : "  lanes come to each barrier together\n");
}

void print_cost(raw_ostream &out, const Shapes &shapes) {
  const Estimate cost = estimate(shapes, Frequencies(shapes.order(), shapes.device()));
  out << formatv("  {0:F0} cycles for 100 work-items\n  {1} registers\n", 100 * cost.cycles, cost.registers);
  for (const Loop *loop : shapes.order().loops().getLoopsInPreorder())
    if (const auto found = cost.iterations.find(loop); found != cost.iterations.end())
      out << formatv("  {0}: {1:F2} cycles an iteration{2}{3}\n", loop->getHeader()->getNameOrAsOperand(),
                     found->second.cycles, found->second.has_varying_trips ? ", varying trips" : "",
                     found->second.may_have_few_lanes ? ", may have few lanes" : "");
}

} // namespace rvx::compiler::lanes
