// A normal form of addresses, in which `(y + 1) * pitch + x` and `y * pitch + x + pitch` are equal. SCEV's is not one,
// as it does not multiply sums out.
#pragma once

#include <llvm/IR/Value.h>

#include <map>
#include <vector>

namespace rvx::compiler::lanes {

class Polynomials {
public:
  /// Each product of numbered unknowns, with its factor modulo 2^64.
  using Polynomial = std::map<std::vector<unsigned>, uint64_t>;

  /// Of an integer or a pointer. Two values of one type that have equal polynomials are equal, unless one is poison.
  const Polynomial &of(const llvm::Value *value) { return of(value, Reading::Wrapping); }

private:
  /// A value modulo its own width, or extended to 64 bits.
  enum class Reading { Wrapping, Signed, Unsigned };

  const Polynomial &of(const llvm::Value *value, Reading reading);
  Polynomial expand(const llvm::Value *value, Reading reading);
  Polynomial unknown(const llvm::Value *value, Reading reading);

  std::map<std::pair<const llvm::Value *, Reading>, Polynomial> known_;
  std::map<std::tuple<Reading, unsigned, Polynomial>, unsigned> extensions_; ///< of values that may have wrapped
  std::map<std::tuple<const llvm::Value *, Polynomial, Polynomial>, unsigned> calls_; ///< such as those of a clamp
  unsigned unknowns_ = 0;
};

} // namespace rvx::compiler::lanes
