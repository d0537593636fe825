// Legal when: sums and products are multiplied out modulo their width. An extension is moved inside one only if the
// matching wrap flag says that it cannot overflow. Whatever else there is counts as an unknown of its own.
#include "vectorize/analysis/polynomials.h"

#include "vectorize/analysis/shapes.h"

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>

using namespace llvm;

namespace rvx::compiler::lanes {
namespace {

using Polynomial = Polynomials::Polynomial;

constexpr size_t max_products = 32, max_degree = 4;

Polynomial constant(uint64_t value) { return {{{}, value}}; }

void add_product(Polynomial &sum, const Polynomial &left, const Polynomial &right) {
  for (const auto &[first, first_factor] : left)
    for (const auto &[second, second_factor] : right) {
      std::vector<unsigned> unknowns;
      std::ranges::merge(first, second, std::back_inserter(unknowns));
      sum[unknowns] += first_factor * second_factor;
    }
}

} // namespace

const Polynomial &Polynomials::of(const Value *value, Reading reading) {
  if (const auto found = known_.find({value, reading}); found != known_.end())
    return found->second;
  Polynomial result = expand(value, reading);
  if (result.size() > max_products || any_of(result, [](const auto &term) { return term.first.size() > max_degree; }))
    result = {{{unknowns_++}, 1}};
  if (reading == Reading::Wrapping && value->getType()->isIntegerTy())
    for (auto &[unknowns, factor] : result)
      factor &= maskTrailingOnes<uint64_t>(std::min(value->getType()->getIntegerBitWidth(), 64U));
  std::erase_if(result, [](const auto &term) { return term.second == 0; });
  return known_[{value, reading}] = std::move(result);
}

Polynomial Polynomials::unknown(const Value *value, Reading reading) {
  if (reading == Reading::Wrapping) {
    if (!isa<MinMaxIntrinsic, SaturatingInst>(value))
      return {{{unknowns_++}, 1}};
    const auto &call = *cast<CallInst>(value);
    const std::tuple key{call.getCalledOperand(), of(call.getArgOperand(0)), of(call.getArgOperand(1))};
    return {{{calls_.try_emplace(key, unknowns_++).first->second}, 1}};
  }
  const std::tuple key{reading, value->getType()->getIntegerBitWidth(), of(value)};
  return {{{extensions_.try_emplace(key, unknowns_++).first->second}, 1}};
}

Polynomial Polynomials::expand(const Value *value, Reading reading) {
  using namespace PatternMatch;
  Polynomial sum;
  if (const auto *address = dyn_cast<GetElementPtrInst>(value); address && !address->getType()->isVectorTy()) {
    sum = of(address->getPointerOperand());
    for (const auto &[index, scale] : terms_of(*address))
      add_product(sum, of(index, Reading::Signed), constant(scale));
    return sum;
  }
  if (!value->getType()->isIntegerTy() || value->getType()->getIntegerBitWidth() > 64)
    return {{{unknowns_++}, 1}};
  if (reading != Reading::Wrapping && value->getType()->isIntegerTy(64))
    return of(value);
  if (const auto *number = dyn_cast<ConstantInt>(value))
    return constant(reading == Reading::Signed ? number->getSExtValue() : number->getZExtValue());

  const Value *left = nullptr, *right = nullptr;
  if (match(value, m_SExtLike(m_Value(left))) && reading != Reading::Unsigned)
    return of(left, Reading::Signed);
  if (match(value, m_ZExt(m_Value(left))))
    return of(left, Reading::Unsigned);
  const auto *operation = dyn_cast<OverflowingBinaryOperator>(value);
  if (operation && reading != Reading::Wrapping &&
      !(reading == Reading::Signed ? operation->hasNoSignedWrap() : operation->hasNoUnsignedWrap()))
    return unknown(value, reading);
  uint64_t amount = 0;
  if (match(value, m_AddLike(m_Value(left), m_Value(right))) || match(value, m_Sub(m_Value(left), m_Value(right)))) {
    sum = of(left, reading);
    add_product(sum, of(right, reading), constant(isa<SubOperator>(value) ? -1 : 1));
  } else if (match(value, m_Mul(m_Value(left), m_Value(right)))) {
    add_product(sum, of(left, reading), of(right, reading));
  } else if (match(value, m_Shl(m_Value(left), m_ConstantInt(amount))) && amount < 64) {
    add_product(sum, of(left, reading), constant(uint64_t{1} << amount));
  } else {
    return unknown(value, reading);
  }
  return sum;
}

} // namespace rvx::compiler::lanes
