#include "vectorize/analysis/cost.h"

#include "attributes.h"
#include "ir/primitives.h"
#include "vectorize/analysis/fields.h"
#include "vectorize/analysis/guards.h"
#include "vectorize/analysis/lookups.h"
#include "vectorize/prepare/unroll_walks.h"

#include <llvm/IR/IntrinsicInst.h>

#include <cmath>
#include <numeric>

using namespace llvm;

namespace rvx::compiler::lanes {
namespace {

using enum InstructionClass;

class Estimator {
public:
  Estimator(const Shapes &shapes, const Frequencies &frequencies)
      : shapes_(shapes), order_(shapes.order()), frequencies_(frequencies), fields_(shapes),
        costs_(*shapes.device().costs), lanes_(shapes.chunk().lanes),
        unmasks_(order_.function().getInstructionCount() <= max_unmasked_instructions &&
                 calls_of(order_.function(), {Primitive::Barrier}).empty()) {}

  Estimate run() {
    find_vectors();
    measure_pressure();
    std::vector<double> frequency(order_.size(), 1);
    double total = cycles_of(bookkeeping(costs::next_chunk), costs_);
    for (unsigned index = 0; index < order_.end(); ++index) {
      frequency[index] = std::min(costs::max_frequency, frequency[order_[index].parent] * relative_frequency(index));
      if (!order_[index].block)
        continue;
      const double cost = frequency[index] * block_cost(index, frequency[index] >= costs::worth_reporting);
      total += cost;
      if (const Loop *loop = order_[index].loop; loop && loop->isInnermost()) {
        Estimate::Iteration &iteration = result_.iterations[loop];
        iteration.cycles += cost / frequency[order_.index_of(loop->getHeader())] / shapes_.chunk().items() /
                            getIntLoopAttribute(loop, unrolled_hint, 1);
        iteration.vector_values = vectors_crossing(*loop);
        iteration.has_varying_trips = shapes_.has_varying_trips(*loop);
        iteration.may_have_few_lanes = may_have_few_lanes(order_.index_of(loop->getLoopPreheader()));
      }
    }
    const Chunk &chunk = shapes_.chunk();
    result_.cycles = total * chunk.count() / volume(chunk.local_size);
    return result_;
  }

private:
  /// The registers that all lanes of a value take.
  unsigned registers(Type *type) const {
    if (type->isVoidTy())
      return 0;
    const uint64_t bits = order_.function().getDataLayout().getTypeSizeInBits(type);
    return divideCeil(bits * lanes_, shapes_.device().vlen);
  }

  bool is_masked(unsigned node) const {
    const Chunk &chunk = shapes_.chunk();
    return chunk.count() * chunk.items() != volume(chunk.local_size) ||
           (shapes_.divergence()[node].mask_owner != 0 && !(unmasks_ && shapes_.is_mostly_full(order_[node].block)));
  }

  /// The varying values that a loop takes, carries and gives.
  unsigned vectors_crossing(const Loop &loop) const {
    SmallPtrSet<const Value *, 8> values;
    for (const BasicBlock *block : loop.blocks())
      for (const Instruction &instruction : *block) {
        if (instruction.isUsedOutsideOfBlock(block) && block == loop.getLoopLatch())
          values.insert(&instruction);
        for (const Value *operand : instruction.operand_values())
          if (loop.isLoopInvariant(operand))
            values.insert(operand);
      }
    return count_if(values, [&](const Value *value) { return !shapes_[value].is_always_affine(); });
  }

  bool may_have_few_lanes(unsigned node) const {
    for (; node != 0; node = order_[node].parent)
      if (const unsigned parent = order_[node].parent;
          order_[node].is_header()
              ? shapes_.has_varying_trips(*order_[node].loop)
              : !order_[node].follows_parent && (shapes_.diverges_on_data(parent) || share_at_boundary(parent) != 0))
        return true;
    return false;
  }

  /// For a branch such as `local_id < step`, the share of chunks whose lanes disagree: one in each row of the group.
  /// A test of the global id has only one such chunk in the whole launch, which counts as none.
  double share_at_boundary(unsigned node) const {
    if (!shapes_.divergence()[node].diverges || shapes_.diverges_on_data(node) || !frequencies_.tests_local_id(node))
      return 0;
    return 1.0 / shapes_.chunk().count_along(shapes_.chunk().dimension().value_or(0));
  }

  /// The share of chunks that run a masked copy because they are at an end of the grid's rows. If the grid has only one
  /// row, that counts as none.
  double share_at_edge() const {
    const Size3 &group = shapes_.chunk().local_size;
    return group[1] * group[2] == 1 ? 0 : std::min(1.0, 2 * lanes_ / costs::unknown_row);
  }

  double relative_frequency(unsigned index) const {
    const BlockOrder::Node &node = order_[index];
    const double probability = frequencies_.probability(index);
    if (node.is_header()) {
      // A chunk stays in a loop until its slowest lane is done.
      const double slowest = costs::slowest_lane + costs::slowest_lane_per_doubling * Log2_32(lanes_);
      return frequencies_.trips(node.loop) * (shapes_.has_varying_trips(*node.loop) ? slowest : 1);
    }
    if (shapes_.diverges_on_data(node.parent))
      return 1 - std::pow(1 - probability, lanes_);
    return std::min(1.0, probability + share_at_boundary(node.parent) * (1 - probability));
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
    BasicBlock &block = *order_[index].block;
    const bool masked = is_masked(index);
    const bool uses_mask = masked || any_of(block, [&](const Instruction &instruction) {
                             return isa<SelectInst>(instruction) && !shapes_.is_uniform(instruction.getOperand(0));
                           });
    Schedule schedule(costs_);
    double off_schedule = 0;  // rare paths, loops over lanes and spills
    unsigned strided[2] = {}; // loads, stores
    // Where the mask takes the last free group, the allocator spills all through the block.
    bool spills_at_edge = false;
    double edge_cycles = 0;
    const double at_edge = masked || shapes_.divergence()[index].mask_owner == 0 ? 0 : share_at_edge();
    for (Instruction &instruction : make_range(block.begin(), std::prev(block.end()))) {
      const Form form = form_of(instruction, shapes_);
      if (form == Form::Scalar || form == Form::Affine)
        add_scalar_part(schedule, instruction);
      if (form == Form::Scalar || !needed_.contains(&instruction))
        continue;
      add_vector_part(schedule, instruction, form, masked);
      // A mask must be in v0, so the group that contains v0 cannot hold a value.
      const unsigned values = pressure_[position_[&instruction]] + temporaries(instruction, form);
      const unsigned with_mask = values + std::min(max_register_group, widest(instruction));
      const unsigned live = uses_mask ? with_mask : values;
      off_schedule += fallback_cycles(instruction, form, masked) + spill_cycles(instruction, live);
      spills_at_edge |= live <= vector_registers && with_mask > vector_registers;
      edge_cycles += at_edge * spill_cycles(instruction, vector_registers + 1);
      off_schedule += cache_cycles(instruction, form);
      result_.has_strided_walks |= isa<LoadInst>(instruction) && form == Form::Strided && order_[index].loop;
      if (form == Form::Strided && ++strided[isa<StoreInst>(instruction)] > 1)
        result_.has_neighbouring_accesses = true;
      if (!is_common)
        continue;
      result_.registers = std::max(result_.registers, live);
      if (instruction.mayReadOrWriteMemory() || form == Form::Scalarized)
        ++(fields_.of(&instruction) ? result_.field_accesses : result_.forms[form]);
      result_.has_strided_locals |= form == Form::Strided && getLoadStoreAddressSpace(&instruction) == LocalSpace;
    }
    add_branch(schedule, index);
    carry_phis(schedule, block);
    off_schedule += spills_at_edge ? edge_cycles : 0;
    return unrolled_cycles(schedule, order_[index]) + off_schedule + share_at_boundary(index) * boundary_cycles();
  }

  /// A short loop is unrolled if that lets the scheduler fill its stalls with the next iteration's work.
  double unrolled_cycles(const Schedule &schedule, const BlockOrder::Node &node) {
    const double cycles = schedule.cycles();
    if (!node.is_header() || node.loop->getNumBlocks() != 1 || shapes_.divergence().is_divergent(node.loop) ||
        getIntLoopAttribute(node.loop, remainder_hint) != 0 || shapes_.is_scalar(*node.loop))
      return cycles;
    // Each merged row increments a pointer of its own. Unrolling lets several iterations share that increment.
    const bool has_rows = any_of(*node.block, [](const Instruction &each) { return each.hasMetadata(row_metadata); });
    const double unrolled = schedule.cycles(costs::overlapped_iterations);
    if (!has_rows && (unrolled >= costs::more_code_pays * cycles || node.block->size() > costs::max_unrolled_loop))
      return cycles;
    result_.iterations[node.loop].gains_from_unrolling = true;
    return unrolled;
  }

  double cache_cycles(Instruction &access, Form form) const {
    const Value *address = getLoadStorePointerOperand(&access);
    if (!address || is_private_or_local(address) ||
        (form != Form::Contiguous && form != Form::Strided && form != Form::Indexed))
      return 0;
    const FieldGroup *group = fields_.of(&access);
    if (group && group->anchor != &access)
      return 0;
    const double bytes = std::abs(shapes_[address].stride.value_or(costs::cache_line_bytes));
    const double own_line = isa<StoreInst>(access) ? costs::line_for_one_store : costs::line_for_one_load;
    return costs::global_access +
           shapes_.chunk().items() * std::min(own_line, costs::global_line * bytes / costs::cache_line_bytes);
  }

  /// Making the mask of `local_id < n` where the lanes disagree.
  double boundary_cycles() const {
    return cycles_of({bookkeeping(costs::across_lanes_set_up),
                      {VectorIndex, 1, 8, lanes_},
                      {VectorCompare, 1, 8, lanes_},
                      {VectorMaskCount, 1, 8, lanes_},
                      {Branch}},
                     costs_);
  }

  void add_branch(Schedule &schedule, unsigned index) {
    const Divergence::Step &step = shapes_.divergence()[index];
    const Instruction &branch = *order_[index].block->getTerminator();
    result_.divergent_branches += step.diverges;
    if (step.may_be_empty)
      schedule.add(MachineOp{Branch});
    if (shapes_.diverges_on_data(index))
      schedule.add(nullptr, branch.getOperand(0),
                   {{VectorMask, 2, 8, lanes_}, {VectorMaskCount, 1, 8, lanes_}, {Branch}});
    else if (step.diverges)
      schedule.add({bookkeeping(costs::guard), {Branch}});
    else
      schedule.add(nullptr, to_vector(branch.operand_values()), scalar_ops(branch, shapes_.device()));
  }

  /// LLVM turns the arithmetic of addresses into counters, so nothing waits for it.
  void add_scalar_part(Schedule &schedule, const Instruction &instruction) const {
    if (frequencies_.is_hoisted(instruction))
      return;
    const MachineOps ops = scalar_ops(instruction, shapes_.device());
    if (isa<GetElementPtrInst, CastInst>(instruction) ||
        (instruction.getType()->isIntegerTy() && isa<BinaryOperator>(instruction) && !instruction.isIntDivRem()))
      schedule.add(bookkeeping(costs::often_folded * ops.size()));
    else
      schedule.add(&instruction, to_vector(instruction.operand_values()), ops);
    if (shapes_[&instruction].guarded)
      schedule.add(bookkeeping(costs::often_folded));
  }

  /// What an instruction costs beyond its usual path, and all that a scalarised one does.
  double fallback_cycles(Instruction &instruction, Form form, bool masked) const {
    if (form == Form::Scalarized)
      return scalarized_cycles(instruction, masked);
    if (form == Form::Affine && instruction.isIntDivRem() && !isa<Constant>(instruction.getOperand(1)))
      return failure_of_guard(&instruction, shapes_) *
             cycles_of(vector_ops(instruction, lanes_, shapes_.device()), costs_);
    Value *address = getLoadStorePointerOperand(&instruction);
    const double fails = address ? failure_of_guard(address, shapes_) : 0;
    if (fails == 0)
      return 0;
    if (irregular_form_of(instruction, shapes_) == Form::Scalarized)
      return fails * scalarized_cycles(instruction, masked);
    // The vector of the index is made there too.
    MachineOps ops{{VectorIndex, 1, int_bits, lanes_}, {VectorShift, 3, int_bits, lanes_}};
    ops.append(indexed_ops(instruction, masked));
    return fails * cycles_of(ops, costs_);
  }

  double spill_cycles(Instruction &instruction, double live) const {
    const unsigned group = widest(instruction), bytes = group * shapes_.device().vlen / 8;
    // LLVM splits a vector that no register group holds, and its mask too, and stops using vector-scalar forms.
    double cycles =
        group > max_register_group ? cycles_of(MachineOp{VectorCopy, costs::oversized, 8, bytes}, costs_) : 0;
    if (live > vector_registers)
      cycles += costs::spills_per_operation * std::max(costs::least_share_spilled, (live - vector_registers) / live) *
                spill_and_reload_cycles(group);
    return cycles;
  }

  double spill_and_reload_cycles(unsigned group) const {
    const unsigned bytes = group * shapes_.device().vlen / 8;
    return cycles_of({bookkeeping(costs::spill_set_up), {VectorStore, 1, 8, bytes}}, costs_) +
           cycles_of({bookkeeping(costs::spill_set_up), {VectorLoad, 1, 8, bytes}}, costs_);
  }

  /// The registers that an instruction needs while it runs, besides its operands and its result.
  unsigned temporaries(Instruction &instruction, Form form) const {
    if (const FieldGroup *group = fields_.of(&instruction))
      return group->anchor == &instruction ? group->registers(shapes_.chunk(), shapes_.device()) : 0;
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

  unsigned bits_of(const Value *value) const {
    Type *element = value->getType()->getScalarType();
    return element->isSingleValueType() ? order_.function().getDataLayout().getTypeSizeInBits(element).getFixedValue()
                                        : long_bits;
  }

  /// Of the value that an access loads or stores.
  static const Value *data_of(const Instruction &access) {
    return isa<StoreInst>(access) ? access.getOperand(0) : &access;
  }

  /// Those that turn the varying indices of an address into offsets.
  MachineOps offset_ops(Instruction &access) const {
    const AddressParts parts = split_address(getPointerOperand(&access), shapes_);
    const unsigned bits = parts.reach == AddressParts::Reach::Anywhere ? shapes_.device().pointer_bits : int_bits;
    const Loop *loop = order_.loops().getLoopFor(access.getParent());
    MachineOps ops;
    for (const AddressParts::Term &term : parts.varying) {
      if (loop && loop->isLoopInvariant(term.index))
        continue;
      const bool is_first = ops.empty() && shapes_.is_uniform(parts.root);
      ops.push_back(bits_of(term.index) < bits ? MachineOp{VectorWidenMultiply, 1, bits / 2, lanes_}
                                               : MachineOp{VectorShift, 1, bits, lanes_});
      if (!is_first)
        ops.push_back({VectorInteger, 1, bits, lanes_});
    }
    return ops;
  }

  MachineOps indexed_ops(Instruction &access, bool masked) const {
    MachineOps ops = offset_ops(access);
    const unsigned bits = bits_of(data_of(access));
    if (shapes_.device().supports(getPointerOperand(&access)->getType()))
      ops.push_back(access_op(Addressing::Indexed, isa<StoreInst>(access), bits, lanes_, masked));
    else
      ops.push_back({VectorSlideDown, costs::slides_per_unsupported_element * lanes_, bits, lanes_});
    return ops;
  }

  /// Operands and result go through the stack, and a loop over the lanes runs the instruction.
  double scalarized_cycles(Instruction &instruction, bool masked) const {
    const unsigned vectors = needed_.find(&instruction)->second.size(), results = instruction.use_empty() ? 0 : 1;
    const auto affine = count_if(instruction.operand_values(), [&](Value *operand) {
      return shapes_[operand].is_always_affine() && !shapes_.is_uniform(operand);
    });
    const unsigned bytes = widest(instruction) * shapes_.device().vlen / 8;
    MachineOps once{bookkeeping(costs::across_lanes_set_up)};
    if (masked && !isa<CallInst>(instruction))
      once.push_back({VectorCompress, double(vectors + results), int_bits, lanes_});
    once.append({{VectorStore, double(vectors), 8, bytes}, {VectorLoad, double(results), 8, bytes}});

    MachineOps each{{Load, double(vectors)}};
    each.append(scalar_ops(instruction, shapes_.device()));
    each.push_back({Store, double(results)});
    Schedule lane(costs_);
    lane.add(each);
    lane.add(
        bookkeeping(costs::affine_operand_per_lane * affine + (masked ? costs::next_active_lane : costs::next_lane)));
    return cycles_of(once, costs_) + shapes_.chunk().items() * lane.cycles(costs::overlapped_iterations);
  }

  void add_vector_part(Schedule &schedule, Instruction &instruction, Form form, bool masked) const {
    SmallVector<const Value *> operands(needed_.find(&instruction)->second.begin(),
                                        needed_.find(&instruction)->second.end());
    if (Value *address = getLoadStorePointerOperand(&instruction))
      schedule.add(bookkeeping(costs::access_set_up + (shapes_[address].guarded ? costs::guard : 0)));
    else
      append_range(operands, instruction.operand_values());
    const FieldGroup *group = fields_.of(&instruction);
    if (!group)
      return schedule.add(&instruction, operands, usual_ops(instruction, form, masked));
    if (group->anchor != &instruction)
      return;
    const Value *offsets = &instruction;
    schedule.add(offsets, operands, group->is_indexed ? offset_ops(instruction) : MachineOps{});
    group->add_to(schedule, shapes_.chunk(), offsets);
  }

  MachineOps usual_ops(Instruction &instruction, Form form, bool masked) const {
    const bool is_store = isa<StoreInst>(instruction);
    const Value *data = data_of(instruction);
    const unsigned bits = bits_of(data), components = components_of(data->getType());
    const unsigned items = shapes_.chunk().items();
    switch (form) {
    case Form::Contiguous: {
      const MachineOp access = access_op(Addressing::Contiguous, is_store, bits, items * components, masked);
      if (!masked || components == 1)
        return {access};
      // Each bit of the mask is repeated for the components of an OpenCL vector.
      return {{VectorMerge, 2, 8, lanes_ * components}, {VectorCompare, 1, 8, lanes_ * components}, access};
    }
    case Form::Strided:
      return {access_op(Addressing::Strided, is_store, bits, items, masked)};
    case Form::Broadcast:
      return {{Load}, {VectorMove, 1, bits, lanes_}};
    case Form::Indexed:
      return indexed_ops(instruction, masked);
    case Form::Repeated:
      return as_repetition(cast<LoadInst>(instruction), shapes_)->ops;
    case Form::Table:
      return as_small_table(cast<LoadInst>(instruction), shapes_)->ops;
    case Form::LastLane:
      return {{masked ? VectorCompress : VectorStore, 1, bits, lanes_}, {Load}, {Store}};
    case Form::CombinedAtomic:
      return {bookkeeping(costs::across_lanes_set_up), {VectorReduce, 1, bits, lanes_}, {VectorToScalar}, {Atomic}};
    case Form::SubGroup:
      if (primitive_of(instruction) == Primitive::Shuffle)
        return {{VectorStore, 1, bits, lanes_},
                {VectorLogic, costs::sub_group_steps, bits, lanes_},
                access_op(Addressing::Indexed, false, bits, lanes_)};
      return {bookkeeping(costs::across_lanes_set_up), {VectorExtend, costs::sub_group_steps, int_bits, lanes_}};
    case Form::Scalarized:
      return {};
    default:
      return operation_ops(instruction);
    }
  }

  MachineOps operation_ops(Instruction &instruction) const {
    const unsigned bits = bits_of(&instruction), elements = lanes_ * components_of(instruction.getType());
    if (shapes_[&instruction].is_always_affine() ||
        (shapes_[&instruction].guarded && instruction.isIntDivRem() && !isa<Constant>(instruction.getOperand(1))))
      return {{VectorIndex, costs::often_folded, bits, lanes_}, {VectorInteger, 1, bits, lanes_}};
    if (auto *phi = dyn_cast<PHINode>(&instruction)) {
      const unsigned node = order_.index_of(phi->getParent());
      return shapes_.divergence()[node].joins ? MachineOps{{VectorMerge, 1, bits, elements}} : MachineOps{};
    }
    if (isa<GetElementPtrInst>(instruction))
      return offset_ops(instruction);
    if (splat_source(instruction))
      return isa<ShuffleVectorInst>(instruction) ? MachineOps{{VectorGather, 1, bits, elements}} : MachineOps{};
    MachineOps ops = vector_ops(instruction, elements, shapes_.device());
    if (has_splat_addend(instruction))
      ops.insert(ops.begin(), {VectorMove, 1 - splats_kept_, bits, elements});
    return ops;
  }

  const Shapes &shapes_;
  const BlockOrder &order_;
  const Frequencies &frequencies_;
  const FieldGroups fields_;
  const CostTable &costs_;
  const unsigned lanes_;
  const bool unmasks_;                                            ///< full chunks will get copies without masks
  DenseMap<const Instruction *, SmallVector<Value *, 4>> needed_; ///< to its vector operands
  DenseMap<const Instruction *, unsigned> position_;
  std::vector<int> pressure_; ///< live registers, by position
  double splats_kept_ = 0;    ///< the share of fma addends that stay in registers
  Estimate result_;
};

} // namespace

Estimate estimate(const Shapes &shapes, const Frequencies &frequencies) { return Estimator(shapes, frequencies).run(); }

} // namespace rvx::compiler::lanes
