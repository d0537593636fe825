// Uniformity and stride analysis: how each value differs between the lanes of a chunk.
#pragma once

#include "vectorize/analysis/divergence.h"
#include "vectorize/chunk.h"

#include <llvm/IR/Instructions.h>

namespace rvx::compiler::lanes {

/// An affine value is `base + lane * stride` in every active lane, modulo its width; a pointer's stride is in bytes.
struct Shape {
  /// Why a value is affine, which says how to compute its base, stride and guard.
  enum class Rule : uint8_t { None, Same, Lane, Sum, Product, Address, Cast, Extend, Bits, Divide, Choice, Phi };

  Rule rule = Rule::None;
  std::optional<int64_t> stride; ///< if it is known before the kernel runs
  bool guarded = false;          ///< affine only when a test at run time says so, as `i % width` is
  uint8_t aligned_bits = 0;      ///< low bits of the base that are zero
  uint8_t boundary = 0;          ///< for Bits: it is affine while the operand's lanes do not carry into this bit

  bool is_affine() const { return rule != Rule::None; }
  bool is_always_affine() const { return is_affine() && !guarded; }
  bool is_uniform() const { return is_always_affine() && stride == 0; }
  bool operator==(const Shape &) const = default;
};

class Shapes {
public:
  /// The function must be in LCSSA form.
  Shapes(const BlockOrder &order, const Chunk &chunk, const Machine &machine);

  Shape operator[](const llvm::Value *value) const;
  bool is_uniform(const llvm::Value *value) const { return (*this)[value].is_uniform(); }

  /// Whether all that a loop does is the same for all lanes.
  bool is_scalar(const llvm::Loop &loop) const;

  /// Whether scalar code can often tell that a condition is true in all lanes, or false in all.
  bool has_scalar_test(const llvm::Value *condition) const {
    return is_uniform(condition) || scalar_tests_.contains(condition);
  }
  /// Whether all of it is made of such tests, so that only a chunk at some boundary has lanes that disagree.
  bool is_mostly_uniform(const llvm::Value *condition) const {
    return is_uniform(condition) || scalar_tests_.lookup(condition);
  }

  /// A divisor such as a width is mostly larger than a chunk, but one that a loop steps through is not.
  bool guard_often_fails(const llvm::Value *value) const;

  /// The distance from the first lane to the last, for a stride that is known.
  int64_t span(const Shape &shape) const { return *shape.stride * (chunk_.lanes - 1); }

  /// Whether the lanes of an affine integer cannot wrap, so that its extension is affine with no further guard.
  bool extends_exactly(const llvm::Value *value, bool is_signed, unsigned depth = 0) const;
  /// The same, when the extension can be applied to its operands instead.
  bool extends_by_parts(const llvm::Value *value, bool is_signed, unsigned depth = 0) const;
  /// The same, when this is plain from the value's own base and stride.
  bool never_wraps(const llvm::Value *value) const;

  /// The extension that is this index of `address`, if a wrap among its lanes would put one outside any buffer.
  const llvm::CastInst *bounded_index(const llvm::GetElementPtrInst &address, const llvm::Value *index,
                                      uint64_t scale) const;

  const BlockOrder &order() const { return order_; }
  const Divergence &divergence() const { return *divergence_; }
  const Chunk &chunk() const { return chunk_; }
  const Machine &machine() const { return machine_; }

private:
  bool propagate();
  Shape infer(const llvm::Instruction &instruction) const;
  Shape infer_phi(const llvm::PHINode &phi) const;
  Shape infer_call(const llvm::CallInst &call) const;
  Shape infer_product(const llvm::Instruction &product) const;
  Shape infer_address(const llvm::GetElementPtrInst &address) const;
  Shape infer_extension(const llvm::CastInst &extension) const;
  Shape infer_bits(const llvm::Instruction &operation) const;
  Shape infer_division(const llvm::Instruction &division) const;
  Shape infer_choice(const llvm::Value *first, const llvm::Value *second, bool uniform_condition) const;
  bool infer_scalar_test(const llvm::Instruction &condition) const;
  bool can_compare(const llvm::Value *left, const llvm::Value *right) const;
  unsigned aligned_bits(const llvm::Value *value) const;

  const BlockOrder &order_;
  const Chunk chunk_;
  const Machine machine_;
  std::optional<Divergence> divergence_;
  llvm::DenseMap<const llvm::Value *, Shape> shapes_;
  llvm::DenseMap<const llvm::Value *, bool> scalar_tests_; ///< to whether it is mostly uniform
};

/// The bytes that one step of each index of `address` moves by, in operand order; a field is a step of its offset.
struct AddressTerm {
  llvm::Value *index;
  int64_t scale;
};
llvm::SmallVector<AddressTerm, 4> terms_of(const llvm::GetElementPtrInst &address);

} // namespace rvx::compiler::lanes
