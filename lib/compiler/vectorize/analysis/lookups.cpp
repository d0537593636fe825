// Finds the loads that need no indexed access although their addresses are not affine.
//
// Legal when: the load is not volatile, and its address is a uniform base plus one index that counts its elements.
// - For a repetition, the index is an affine value of stride 1, divided by a power of two.
// - For a table, the index is not negative and has a bound: its known bits give one, or the base is the start of a
//   variable of known size, outside which no work-item may load.
// emit/lookups.cpp has what is left to test at run time.
#include "vectorize/analysis/lookups.h"

#include "vectorize/analysis/cost_table.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/PatternMatch.h>

using namespace llvm;

namespace rvx::compiler::lanes {
namespace {

using enum InstructionClass;

unsigned bits_of(const LoadInst &load) { return load.getType()->getScalarSizeInBits(); }

std::optional<AddressParts> base_and_index(const LoadInst &load, const Shapes &shapes) {
  if (load.isVolatile() || bits_of(load) == 0)
    return std::nullopt;
  const AddressParts parts = split_address(load.getOperand(0), shapes);
  if (!shapes.is_uniform(parts.root) || parts.varying.size() != 1 || parts.varying[0].scale != bits_of(load) / 8)
    return std::nullopt;
  return parts;
}

bool beats_indexed_load(ArrayRef<MachineOp> ops, const LoadInst &load, const Shapes &shapes) {
  const unsigned lanes = shapes.chunk().lanes;
  const MachineOps indexed{{VectorShift, 1, 32, lanes}, access_op(Addressing::Indexed, false, bits_of(load), lanes)};
  return cycles_of(ops, *shapes.device().costs) < costs::more_code_pays * cycles_of(indexed, *shapes.device().costs);
}

/// The number of values that the index can have.
uint64_t bound_of_index(const LoadInst &load, const AddressParts &parts) {
  const AddressParts::Term &term = parts.varying[0];
  const DataLayout &layout = load.getDataLayout();
  const ConstantRange range = computeConstantRangeIncludingKnownBits(term.index, false, SimplifyQuery(layout));
  uint64_t bound = UINT64_MAX;
  if (!term.is_signed || range.isAllNonNegative())
    bound = SaturatingAdd(range.getUnsignedMax().getLimitedValue(), uint64_t{1});
  const auto is_zero = [](const AddressParts::Term &each) { return match(each.index, PatternMatch::m_Zero()); };
  if (const auto *variable = dyn_cast<GlobalVariable>(parts.root);
      variable && variable->hasDefinitiveInitializer() && all_of(parts.uniform, is_zero))
    bound = std::min<uint64_t>(bound, layout.getTypeAllocSize(variable->getValueType()) / term.scale);
  return bound;
}

} // namespace

std::optional<Repetition> as_repetition(const LoadInst &load, const Shapes &shapes) {
  using namespace PatternMatch;
  const std::optional<AddressParts> parts = base_and_index(load, shapes);
  const unsigned lanes = shapes.chunk().lanes, bits = bits_of(load);
  if (!parts || 2 * bits > shapes.device().integer_bits || shapes.chunk().items() != lanes)
    return std::nullopt;
  Value *index = parts->varying[0].index, *dividend = nullptr;
  uint64_t factor = 0;
  if (match(index, m_Shr(m_Value(dividend), m_ConstantInt(factor))))
    factor = factor < Log2_32(max_lanes) ? 1 << factor : 0;
  else if (!match(index, m_IDiv(m_Value(dividend), m_ConstantInt(factor))))
    return std::nullopt;
  if (factor < 2 || factor >= lanes || !isPowerOf2_64(factor) || shapes[dividend].stride != 1 ||
      !shapes.is_mostly_full(load.getParent()))
    return std::nullopt;
  Repetition found{dividend, unsigned(factor)};
  found.ops = {bookkeeping(2 * costs::guard), access_op(Addressing::Contiguous, false, bits, lanes / factor)};
  for (unsigned elements = lanes / factor; elements < lanes; elements *= 2)
    found.ops.append(
        {{VectorConfigure}, {VectorExtend, 1, 2 * bits, elements}, {VectorMultiply, 1, 2 * bits, elements}});
  return beats_indexed_load(found.ops, load, shapes) ? std::optional(found) : std::nullopt;
}

std::optional<SmallTable> as_small_table(const LoadInst &load, const Shapes &shapes) {
  constexpr unsigned most_registers = 4; // and as many again for the indices and for the result
  const std::optional<AddressParts> parts = base_and_index(load, shapes);
  if (!parts)
    return std::nullopt;
  const unsigned lanes = shapes.chunk().lanes, bits = bits_of(load), vlen = shapes.device().vlen;
  const uint64_t entries = bound_of_index(load, *parts);
  // The indices are as wide as the entries.
  if (entries == 0 || entries > most_registers * vlen / bits || !isUIntN(bits, entries - 1) ||
      entries * bits > 8 * page_bytes)
    return std::nullopt;
  const unsigned group = std::max<unsigned>(PowerOf2Ceil(entries), vlen / bits);
  SmallTable found{unsigned(entries), std::min(group, lanes)};
  found.ops = narrowing_ops(parts->varying[0].index->getType()->getScalarSizeInBits(), bits, lanes);
  found.ops.append({bookkeeping(costs::guard),
                    access_op(Addressing::Contiguous, false, bits, entries),
                    {VectorGather, double(lanes) / found.lanes_at_once, bits, group}});
  return beats_indexed_load(found.ops, load, shapes) ? std::optional(found) : std::nullopt;
}

} // namespace rvx::compiler::lanes
