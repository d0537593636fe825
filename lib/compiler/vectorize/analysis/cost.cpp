// Adds up what the blocks of a chunk cost, each weighted by how often a chunk runs it.
#include "vectorize/analysis/cost.h"

#include "ir/primitives.h"
#include "vectorize/analysis/lane_prices.h"
#include "vectorize/prepare/unroll_walks.h"

#include <cmath>

using namespace llvm;

namespace rvx::compiler::lanes {
namespace {

using enum InstructionClass;

class Estimator {
public:
  Estimator(const Shapes &shapes, const Frequencies &frequencies)
      : shapes_(shapes), order_(shapes.order()), frequencies_(frequencies), fields_(shapes),
        registers_(shapes, fields_), prices_(shapes, fields_, registers_), costs_(*shapes.device().costs),
        lanes_(shapes.chunk().lanes), unmasks_(order_.function().getInstructionCount() <= max_unmasked_instructions &&
                                               calls_of(order_.function(), {Primitive::Barrier}).empty()) {}

  Estimate run() {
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
      if (form == Form::Scalar || !registers_.is_needed(instruction))
        continue;
      prices_.add_vector_part(schedule, instruction, form, masked);
      // A mask must be in v0, so the group that contains v0 cannot hold a value.
      const unsigned values = registers_.live_at(instruction, form);
      const unsigned with_mask = values + std::min(max_register_group, registers_.widest(instruction));
      const unsigned live = uses_mask ? with_mask : values;
      off_schedule += prices_.fallback_cycles(instruction, form, masked) + spill_cycles(instruction, live);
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
    const double unrolled = schedule.cycles(costs::overlapped_iterations);
    // The scheduler for a named core finds more to overlap than the estimate does.
    const bool is_scheduled = costs_.window == 0 && order_.function().hasFnAttribute("tune-cpu");
    if ((!is_scheduled && unrolled >= costs::more_code_pays * cycles) || node.block->size() > costs::max_unrolled_loop)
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

  double spill_cycles(Instruction &instruction, double live) const {
    const unsigned group = registers_.widest(instruction), bytes = group * shapes_.device().vlen / 8;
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

  const Shapes &shapes_;
  const BlockOrder &order_;
  const Frequencies &frequencies_;
  const FieldGroups fields_;
  const RegisterUse registers_;
  const LanePrices prices_;
  const CostTable &costs_;
  const unsigned lanes_;
  const bool unmasks_; ///< full chunks will get copies without masks
  Estimate result_;
};

} // namespace

Estimate estimate(const Shapes &shapes, const Frequencies &frequencies) { return Estimator(shapes, frequencies).run(); }

} // namespace rvx::compiler::lanes
