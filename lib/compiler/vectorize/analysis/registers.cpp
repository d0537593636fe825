#include "vectorize/analysis/registers.h"

#include "ir/primitives.h"
#include "vectorize/analysis/cost_table.h"

#include <llvm/IR/IntrinsicInst.h>

#include <numeric>

using namespace llvm;

namespace rvx::compiler::lanes {

RegisterUse::RegisterUse(const Shapes &shapes, const FieldGroups &fields)
    : shapes_(shapes), order_(shapes.order()), fields_(fields), lanes_(shapes.chunk().lanes) {
  find_vectors();
  measure_pressure();
}

unsigned RegisterUse::registers(Type *type) const {
  if (type->isVoidTy())
    return 0;
  const uint64_t bits = order_.function().getDataLayout().getTypeSizeInBits(type);
  return divideCeil(bits * lanes_, shapes_.device().vlen);
}

/// The values that the usual path of `instruction` wants in vector registers.
SmallVector<Value *, 4> RegisterUse::vector_operands(Instruction &instruction) const {
  SmallVector<Value *, 4> operands;
  if (auto *branch = dyn_cast<BranchInst>(&instruction)) {
    if (branch->isConditional() && !shapes_.is_mostly_uniform(branch->getCondition()))
      operands.push_back(branch->getCondition());
    return operands;
  }
  const Form form = form_of(instruction, shapes_);
  if (form == Form::Scalar || (form == Form::Affine && !shapes_[&instruction].guarded))
    return operands;
  if (form == Form::Scalarized) {
    copy_if(instruction.operand_values(), std::back_inserter(operands),
            [&](Value *operand) { return !shapes_[operand].is_always_affine(); });
  } else if (!isa<LoadInst, StoreInst, GetElementPtrInst>(instruction)) {
    append_range(operands, instruction.operand_values());
  } else {
    if (isa<StoreInst>(instruction))
      operands.push_back(instruction.getOperand(0));
    if (form == Form::Indexed || form == Form::Table || isa<GetElementPtrInst>(instruction)) {
      const AddressParts parts = split_address(getPointerOperand(&instruction), shapes_);
      operands.push_back(parts.root);
      for (const auto &term : parts.varying)
        operands.push_back(term.index);
    }
  }
  erase_if(operands, [&](Value *operand) { return shapes_.is_uniform(operand); });
  return operands;
}

/// Fills `needed_` with the instructions that have an effect, and those that compute vectors for them.
void RegisterUse::find_vectors() {
  SmallVector<Instruction *> pending;
  for (BasicBlock &block : order_.function())
    for (Instruction &instruction : block)
      if (instruction.mayHaveSideEffects() || instruction.isTerminator())
        pending.push_back(&instruction);
  while (!pending.empty()) {
    Instruction *instruction = pending.pop_back_val();
    const auto [entry, is_new] = needed_.try_emplace(instruction);
    if (!is_new)
      continue;
    entry->second = vector_operands(*instruction);
    for (Value *operand : entry->second)
      pending.push_back(cast<Instruction>(operand));
  }
}

/// Each vector is live from its definition to its last use in the block order, and through loops that use it.
void RegisterUse::measure_pressure() {
  std::vector<unsigned> start(order_.size() + 1);
  for (unsigned index = 0; index < order_.size(); ++index) {
    start[index + 1] = start[index];
    if (order_[index].block)
      for (Instruction &instruction : *order_[index].block)
        position_[&instruction] = start[index + 1]++;
  }
  // The fields of a group are all loaded or stored where its anchor is.
  for (auto &[instruction, position] : position_)
    if (const FieldGroup *group = fields_.of(instruction))
      position = position_.at(group->anchor);
  DenseMap<const Instruction *, std::pair<unsigned, unsigned>> ranges;
  const auto extend = [&](const Instruction *value, unsigned position) {
    auto &range = ranges.try_emplace(value, position_[value], position_[value]).first->second;
    range = {std::min(range.first, position), std::max(range.second, position)};
  };
  const auto use = [&](const Value *operand, const Instruction *place) {
    const auto *value = cast<Instruction>(operand);
    const Loop *loop = order_.loops().getLoopFor(place->getParent()), *outermost = nullptr;
    for (; loop && !loop->contains(value); loop = loop->getParentLoop())
      outermost = loop;
    if (outermost || !shapes_[value].is_always_affine())
      extend(value, outermost ? start[order_.end_of_loop(outermost)] : position_[place]);
  };
  for (const auto &[user, operands] : needed_) {
    if (const auto *phi = dyn_cast<PHINode>(user); phi && !shapes_[phi].is_affine()) {
      for (auto [value, block] : zip(phi->incoming_values(), phi->blocks())) {
        if (!shapes_.is_uniform(value))
          use(value, block->getTerminator());
        if (shapes_.divergence()[order_.index_of(phi->getParent())].joins &&
            position_[block->getTerminator()] < position_[phi])
          extend(phi, position_[block->getTerminator()]);
      }
      continue;
    }
    for (const Value *operand : operands)
      use(operand, user);
  }
  pressure_.assign(start.back() + 1, 0);
  for (const auto &[value, range] : ranges) {
    pressure_[range.first] += registers(value->getType());
    pressure_[range.second] -= registers(value->getType());
  }
  pressure_[0] += stored_splats();
  std::partial_sum(pressure_.begin(), pressure_.end(), pressure_.begin());

  // RVV's fma takes its addend only from a vector, so each constant of a polynomial needs a splat. As many as fit
  // in the spare registers are made once, and the others at each use.
  SmallPtrSet<const Value *, 16> addends;
  double wanted = 0;
  for (const auto &[user, operands] : needed_)
    if (has_splat_addend(*user) && addends.insert(user->getOperand(2)).second)
      wanted += registers(user->getType());
  splats_kept_ = std::clamp(
      (vector_registers - costs::reserved_registers - *max_element(pressure_)) / std::max(wanted, 1.0), 0.0, 1.0);
}

/// RVV stores only vectors, so a constant or an argument that all lanes store needs a splat. LLVM makes that once,
/// ahead of the loop over chunks. It counts where it takes one of the four largest groups, since the rest then spills.
unsigned RegisterUse::stored_splats() const {
  if (!calls_of(order_.function(), {Primitive::Barrier}).empty())
    return 0; // each region between barriers has its own loop over chunks
  SmallPtrSet<const Value *, 4> values;
  for (const auto &[user, operands] : needed_)
    if (const auto *store = dyn_cast<StoreInst>(user); store && !shapes_.is_uniform(store->getPointerOperand()))
      if (const Value *value = store->getValueOperand();
          isa<Constant, Argument>(value) && registers(value->getType()) >= max_register_group)
        values.insert(value);
  return values.size() * max_register_group;
}

/// The registers that an instruction needs while it runs, besides its operands and its result.
unsigned RegisterUse::temporaries(Instruction &instruction, Form form) const {
  if (const FieldGroup *group = fields_.of(&instruction))
    return group->anchor == &instruction ? group->registers(shapes_.chunk(), shapes_.device()) : 0;
  if (form == Form::Indexed)
    return registers(getPointerOperand(&instruction)->getType());
  return has_splat_addend(instruction) ? registers(instruction.getType()) : 0;
}

bool RegisterUse::has_splat_addend(const Instruction &instruction) const {
  const auto *call = dyn_cast<IntrinsicInst>(&instruction);
  return call && call->getIntrinsicID() == Intrinsic::fma && shapes_.is_uniform(call->getArgOperand(2));
}

unsigned RegisterUse::widest(Instruction &instruction) const {
  unsigned group = registers(instruction.getType());
  for (Value *operand : needed_.find(&instruction)->second)
    group = std::max(group, registers(operand->getType()));
  return std::max(group, isa<StoreInst>(instruction) ? registers(getLoadStoreType(&instruction)) : 1U);
}

} // namespace rvx::compiler::lanes
