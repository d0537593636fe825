#include "vectorize/analysis/guards.h"

#include "ir/primitives.h"
#include "vectorize/analysis/cost_table.h"

#include <cmath>

using namespace llvm;

namespace rvx::compiler::lanes {

constexpr unsigned max_guard_depth = 8;

double failure_of_guard(const Value *value, const Shapes &shapes, unsigned depth) {
  const unsigned lanes = shapes.chunk().lanes;
  const Shape shape = shapes[value];
  if (!shape.guarded || depth == max_guard_depth)
    return 0;
  const auto *instruction = cast<Instruction>(value);
  double share = 0;
  for (const Value *operand : instruction->operand_values())
    share = std::max(share, failure_of_guard(operand, shapes, depth + 1));
  if (shapes.guard_often_fails(value))
    return 1;
  if (shape.rule == Shape::Rule::Choice)
    return std::max(share, lanes / costs::unknown_row);
  if (shape.rule != Shape::Rule::Divide && shape.rule != Shape::Rule::Bits)
    return share;
  // The lanes must not cross a multiple of some width.
  const auto *constant = dyn_cast<ConstantInt>(instruction->getOperand(1));
  if (constant && shape.rule == Shape::Rule::Divide) {
    const uint64_t width = std::max<uint64_t>(constant->getLimitedValue(), 1);
    return std::max(share, width % lanes == 0 ? 0 : std::min(double(lanes) / width, 1.0));
  }
  if (constant)
    return std::max(share, std::min(std::ldexp(lanes, -shape.boundary), 1.0));
  if (shape.rule == Shape::Rule::Bits || primitive_of(*instruction->getOperand(0)))
    return std::max(share, std::min(std::pow(lanes / (2 * costs::unknown_team), 2), 1.0));
  return std::max(share, lanes / costs::unknown_row);
}

} // namespace rvx::compiler::lanes
