#include "vectorize/analysis/cost.h"

#include "ir/primitives.h"
#include "vectorize/analysis/fields.h"

#include <llvm/IR/IntrinsicInst.h>

#include <cmath>
#include <numeric>

using namespace llvm;

namespace rvx::compiler::lanes {
namespace {

class Estimator {
public:
  Estimator(const Shapes &shapes, const Frequencies &frequencies)
      : shapes_(shapes), order_(shapes.order()), frequencies_(frequencies), fields_(shapes),
        lanes_(shapes.chunk().lanes) {}

  Estimate run() {
    find_vectors();
    measure_pressure();
    std::vector<double> frequency(order_.size(), 1);
    double total = costs::next_chunk;
    for (unsigned index = 0; index < order_.end(); ++index) {
      frequency[index] = std::min(costs::max_frequency, frequency[order_[index].parent] * relative_frequency(index));
      if (!order_[index].block)
        continue;
      const double cost = frequency[index] * block_cost(index, frequency[index] >= costs::worth_reporting);
      total += cost;
      if (const Loop *loop = order_[index].loop; loop && loop->isInnermost()) {
        Estimate::Iteration &iteration = result_.iterations[loop];
        iteration.slots += cost / frequency[order_.index_of(loop->getHeader())] / shapes_.chunk().items();
        iteration.has_varying_trips = has_varying_trips(*loop);
        iteration.may_have_few_lanes = may_have_few_lanes(order_.index_of(loop->getLoopPreheader()));
      }
    }
    const Chunk &chunk = shapes_.chunk();
    result_.slots = total * chunk.count() / volume(chunk.local_size);
    return result_;
  }

private:
  /// The registers that all lanes of a value take, which is also the cost of a simple operation on them.
  unsigned registers(Type *type) const {
    if (type->isVoidTy())
      return 0;
    const uint64_t bits = order_.function().getDataLayout().getTypeSizeInBits(type);
    return divideCeil(bits * lanes_, shapes_.device().vlen);
  }

  bool is_masked(unsigned node) const {
    return shapes_.divergence()[node].mask_owner != 0 || shapes_.chunk().has_idle_lanes();
  }

  bool has_varying_trips(const Loop &loop) const {
    SmallVector<BasicBlock *> exiting;
    loop.getExitingBlocks(exiting);
    return any_of(exiting, [&](BasicBlock *block) { return diverges_on_data(order_.index_of(block)); });
  }

  bool may_have_few_lanes(unsigned node) const {
    for (; node != 0; node = order_[node].parent)
      if (const unsigned parent = order_[node].parent;
          order_[node].is_header()
              ? has_varying_trips(*order_[node].loop)
              : !order_[node].follows_parent && (diverges_on_data(parent) || share_at_boundary(parent) != 0))
        return true;
    return false;
  }

  /// For a branch such as `local_id < step`, the share of chunks whose lanes disagree: one in each row of the group.
  /// A test of the global id has only one such chunk in the whole launch, which counts as none.
  double share_at_boundary(unsigned node) const {
    if (!shapes_.divergence()[node].diverges || diverges_on_data(node) || !frequencies_.tests_local_id(node))
      return 0;
    return 1.0 / shapes_.chunk().count_along(shapes_.chunk().dimension().value_or(0));
  }

  double relative_frequency(unsigned index) const {
    const BlockOrder::Node &node = order_[index];
    const double probability = frequencies_.probability(index);
    if (node.is_header()) {
      // A chunk stays in a loop until its slowest lane is done.
      const double slowest = costs::slowest_lane + costs::slowest_lane_per_doubling * Log2_32(lanes_);
      return frequencies_.trips(node.loop) * (has_varying_trips(*node.loop) ? slowest : 1);
    }
    if (diverges_on_data(node.parent))
      return 1 - std::pow(1 - probability, lanes_);
    return std::min(1.0, probability + share_at_boundary(node.parent) * (1 - probability));
  }

  bool diverges_on_data(unsigned node) const {
    return shapes_.divergence()[node].diverges &&
           !shapes_.is_mostly_uniform(order_[node].block->getTerminator()->getOperand(0));
  }

  /// The values that the usual path of `instruction` wants in vector registers.
  SmallVector<Value *, 4> vector_operands(Instruction &instruction) const {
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
      if (form == Form::Indexed || isa<GetElementPtrInst>(instruction)) {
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
  void find_vectors() {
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
  void measure_pressure() {
    std::vector<unsigned> start(order_.size() + 1);
    for (unsigned index = 0; index < order_.size(); ++index) {
      start[index + 1] = start[index];
      if (order_[index].block)
        for (Instruction &instruction : *order_[index].block)
          position_[&instruction] = start[index + 1]++;
    }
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

  double block_cost(unsigned index, bool is_common) {
    const Divergence::Step &step = shapes_.divergence()[index];
    result_.divergent_branches += step.diverges;
    double cost = (step.diverges ? costs::divergent_branch : 0) + (step.may_be_empty ? costs::test_for_empty_mask : 0) +
                  share_at_boundary(index) * (costs::boundary_mask + lanes_ * costs::boundary_mask_per_lane);
    unsigned strided[2] = {}; // loads, stores
    bool uses_mask = is_masked(index);
    for (const Instruction &instruction : *order_[index].block)
      uses_mask |= isa<SelectInst>(instruction) && !shapes_.is_uniform(instruction.getOperand(0));
    for (Instruction &instruction : *order_[index].block) {
      const Form form = instruction.isTerminator() ? Form::Scalar : form_of(instruction, shapes_);
      if (form == Form::Scalar || form == Form::Affine)
        cost += scalar_cost(instruction) + (shapes_[&instruction].guarded ? costs::guard : 0);
      if (form == Form::Scalar || !needed_.contains(&instruction))
        continue;
      const unsigned group = widest(instruction);
      cost += vector_cost(instruction, form, group, is_masked(index));
      // LLVM splits a vector that no register group holds, and its mask too, and stops using vector-scalar forms.
      if (group > max_register_group)
        cost += group * costs::oversized_per_register;
      if (is_common && (instruction.mayReadOrWriteMemory() || form == Form::Scalarized))
        ++(fields_.of(&instruction) ? result_.field_accesses : result_.forms[form]);
      if (form == Form::Strided && ++strided[isa<StoreInst>(instruction)] > 1)
        result_.has_neighbouring_accesses = true;

      // A mask must be in v0, so the group that contains v0 cannot hold a value.
      const unsigned group_size = std::min(max_register_group, group);
      const double live =
          pressure_[position_[&instruction]] + (uses_mask ? group_size : 0) + temporaries(instruction, form);
      if (live > vector_registers)
        cost += (group + costs::spill_set_up) * costs::spills_per_operation *
                std::max(costs::least_share_spilled, (live - vector_registers) / live);
      if (is_common)
        result_.registers = std::max<unsigned>(result_.registers, live);
    }
    return cost;
  }

  /// The registers that an instruction needs while it runs, besides its operands and its result.
  unsigned temporaries(Instruction &instruction, Form form) const {
    if (const FieldGroup *group = fields_.of(&instruction))
      return group->anchor == &instruction ? group->registers : 0;
    if (form == Form::Indexed)
      return registers(getPointerOperand(&instruction)->getType());
    return has_splat_addend(instruction) ? registers(instruction.getType()) : 0;
  }

  bool has_splat_addend(const Instruction &instruction) const {
    const auto *call = dyn_cast<IntrinsicInst>(&instruction);
    return call && call->getIntrinsicID() == Intrinsic::fma && shapes_.is_uniform(call->getArgOperand(2));
  }

  unsigned widest(Instruction &instruction) const {
    unsigned group = registers(instruction.getType());
    for (Value *operand : needed_.find(&instruction)->second)
      group = std::max(group, registers(operand->getType()));
    return std::max(group, isa<StoreInst>(instruction) ? registers(getLoadStoreType(&instruction)) : 1U);
  }

  double indexed_cost(Instruction &access) const {
    const AddressParts parts = split_address(getPointerOperand(&access), shapes_);
    const unsigned bits = parts.reach == AddressParts::Reach::Anywhere ? shapes_.device().pointer_bits : 32;
    const Loop *loop = order_.loops().getLoopFor(access.getParent());
    const auto changes = [&](const AddressParts::Term &term) { return !loop || !loop->isLoopInvariant(term.index); };
    const double offsets = costs::offset_term_per_register * count_if(parts.varying, changes) *
                           registers(Type::getIntNTy(access.getContext(), bits));
    const bool has_gathers = shapes_.device().supports(parts.root->getType());
    return offsets + costs::indexed_set_up + lanes_ * (has_gathers ? 1 : costs::emulated_gather_per_lane);
  }

  double scalarized_cost(Instruction &instruction, bool masked) const {
    const double moves = needed_.find(&instruction)->second.size() + (instruction.use_empty() ? 0 : 1);
    const auto affine = count_if(instruction.operand_values(), [&](Value *operand) {
      return shapes_[operand].is_always_affine() && !shapes_.is_uniform(operand);
    });
    const double per_lane = scalar_cost(instruction) + moves + costs::affine_operand_per_lane * affine +
                            (masked ? costs::next_active_lane : costs::next_lane);
    return costs::across_lanes_set_up + costs::through_stack_per_register * moves * widest(instruction) +
           lanes_ * per_lane;
  }

  double vector_cost(Instruction &instruction, Form form, unsigned group, bool masked) const {
    double guard = 0;
    // The guard of a strided access fails only on a wrap, which is too rare to count.
    if (Value *address = getLoadStorePointerOperand(&instruction); address && shapes_[address].guarded)
      guard = costs::guard + (form == Form::Strided ? 0 : costs::guard_fails * costs::failed_guard_per_lane * lanes_);
    switch (form) {
    case Form::Contiguous:
      return guard + group +
             (masked && getLoadStoreType(&instruction)->isVectorTy() ? costs::widen_mask : costs::contiguous_set_up);
    case Form::Strided:
      if (const FieldGroup *fields = fields_.of(&instruction))
        return fields->anchor == &instruction ? fields->slots : 0;
      return guard + shapes_.chunk().items() + costs::strided_set_up;
    case Form::Broadcast:
      return guard + costs::broadcast_load + group;
    case Form::Indexed:
      return indexed_cost(instruction);
    case Form::LastLane:
    case Form::CombinedAtomic:
      return costs::across_lanes_set_up + costs::reduction_per_register * group;
    case Form::SubGroup:
      return costs::across_lanes_set_up + costs::sub_group_per_register * group +
             (primitive_of(instruction) == Primitive::Shuffle ? lanes_ : 0);
    case Form::Scalarized:
      return scalarized_cost(instruction, masked);
    default:
      return shapes_[&instruction].is_always_affine() ? costs::affine_per_register * group
                                                      : operation_cost(instruction, group);
    }
  }

  double operation_cost(Instruction &instruction, unsigned group) const {
    if (auto *phi = dyn_cast<PHINode>(&instruction))
      return shapes_.divergence()[order_.index_of(phi->getParent())].joins ? group : 0;
    if (isa<BitCastInst, FreezeInst, AddrSpaceCastInst, PtrToIntInst, PtrToAddrInst, IntToPtrInst, ExtractValueInst>(
            instruction))
      return 0;
    const double elements = lanes_ * components_of(instruction.getType());
    if (splat_source(instruction))
      return isa<ShuffleVectorInst>(instruction) ? elements + costs::splat_per_register * group : 0;
    const auto is_supported = [&](const Value *value) {
      Type *type = value->getType()->getScalarType();
      return type->isAggregateType() || shapes_.device().supports(type) ||
             (type->isIntegerTy() && type->getIntegerBitWidth() < shapes_.device().integer_bits);
    };
    if (!is_supported(&instruction) || !all_of(needed_.find(&instruction)->second, is_supported))
      return elements * (costs::unsupported_element + costs::unsupported_element_per_register * group);
    if (instruction.isIntDivRem() && isa<Constant>(instruction.getOperand(1)))
      return costs::division_by_constant_per_register * group;
    if (instruction.isIntDivRem() || instruction.getOpcode() == Instruction::FDiv)
      return shapes_[&instruction].guarded && !shapes_.guard_often_fails(&instruction)
                 ? costs::affine_per_register * group + costs::guard_fails * elements
                 : elements;
    const auto *call = dyn_cast<IntrinsicInst>(&instruction);
    if (call && call->getIntrinsicID() == Intrinsic::sqrt)
      return elements;
    if (isa<CastInst>(instruction))
      return group + costs::change_of_width;
    return has_splat_addend(instruction) ? group + (1 - splats_kept_) * (group + 1) : group;
  }

  const Shapes &shapes_;
  const BlockOrder &order_;
  const Frequencies &frequencies_;
  const FieldGroups fields_;
  const unsigned lanes_;
  DenseMap<const Instruction *, SmallVector<Value *, 4>> needed_; ///< to its vector operands
  DenseMap<const Instruction *, unsigned> position_;
  std::vector<int> pressure_; ///< live registers, by position
  double splats_kept_ = 0;    ///< the share of fma addends that stay in registers
  Estimate result_;
};

} // namespace

Estimate estimate(const Shapes &shapes, const Frequencies &frequencies) { return Estimator(shapes, frequencies).run(); }

} // namespace rvx::compiler::lanes
