#include "vectorize/analysis/lane_prices.h"

#include "ir/primitives.h"
#include "vectorize/analysis/cost_table.h"
#include "vectorize/analysis/guards.h"
#include "vectorize/analysis/lookups.h"

using namespace llvm;

namespace rvx::compiler::lanes {
namespace {

using enum InstructionClass;

/// Of the value that an access loads or stores.
const Value *data_of(const Instruction &access) { return isa<StoreInst>(access) ? access.getOperand(0) : &access; }

} // namespace

unsigned LanePrices::bits_of(const Value *value) const {
  Type *element = value->getType()->getScalarType();
  return element->isSingleValueType() ? order_.function().getDataLayout().getTypeSizeInBits(element).getFixedValue()
                                      : long_bits;
}

/// Those that turn the varying indices of an address into offsets.
MachineOps LanePrices::offset_ops(Instruction &access) const {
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

MachineOps LanePrices::indexed_ops(Instruction &access, bool masked) const {
  MachineOps ops = offset_ops(access);
  const unsigned bits = bits_of(data_of(access));
  if (shapes_.device().supports(getPointerOperand(&access)->getType()))
    ops.push_back(access_op(Addressing::Indexed, isa<StoreInst>(access), bits, lanes_, masked));
  else
    ops.push_back({VectorSlideDown, costs::slides_per_unsupported_element * lanes_, bits, lanes_});
  return ops;
}

/// Operands and result go through the stack, and a loop over the lanes runs the instruction.
double LanePrices::scalarized_cycles(Instruction &instruction, bool masked) const {
  const unsigned vectors = registers_.vectors_read_by(instruction).size(), results = instruction.use_empty() ? 0 : 1;
  const auto affine = count_if(instruction.operand_values(), [&](Value *operand) {
    return shapes_[operand].is_always_affine() && !shapes_.is_uniform(operand);
  });
  const unsigned bytes = registers_.widest(instruction) * shapes_.device().vlen / 8;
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

double LanePrices::fallback_cycles(Instruction &instruction, Form form, bool masked) const {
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

void LanePrices::add_vector_part(Schedule &schedule, Instruction &instruction, Form form, bool masked) const {
  SmallVector<const Value *> operands(registers_.vectors_read_by(instruction));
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

MachineOps LanePrices::usual_ops(Instruction &instruction, Form form, bool masked) const {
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

MachineOps LanePrices::operation_ops(Instruction &instruction) const {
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
  if (registers_.has_splat_addend(instruction))
    ops.insert(ops.begin(), {VectorMove, 1 - registers_.splats_kept(), bits, elements});
  return ops;
}

} // namespace rvx::compiler::lanes
