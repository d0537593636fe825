// Stride analysis: of the values that differ between the lanes of a chunk, which do so by a constant step.
#pragma once

#include "ir/uniformity.h"
#include "vectorize/analysis/divergence.h"
#include "vectorize/chunk.h"

#include <llvm/IR/Instructions.h>

namespace rvx::compiler::lanes {

/// A value is uniform, affine or varying. An affine value is `base + lane * stride` in every active lane, modulo its
/// width, and a uniform one is the special case of stride 0. A pointer's stride is in bytes.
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
  Shapes(const BlockOrder &order, const Chunk &chunk, const Device &device);
  Shapes(const Shapes &) = delete;
  Shapes &operator=(const Shapes &) = delete;

  Shape operator[](const llvm::Value *value) const;
  bool is_uniform(const llvm::Value *value) const { return (*this)[value].is_uniform(); }

  /// Whether all that a loop does is the same for all lanes.
  bool is_scalar(const llvm::Loop &loop) const;

  /// Whether scalar code can often prove that a condition is true in all lanes, or false in all, as for `x < n`.
  bool has_scalar_test(const llvm::Value *condition) const {
    return is_uniform(condition) || scalar_tests_.contains(condition);
  }
  /// Whether every part of a condition has such a test, so that lanes disagree only in a chunk at some boundary.
  bool is_mostly_uniform(const llvm::Value *condition) const {
    return is_uniform(condition) || scalar_tests_.lookup(condition);
  }

  /// Whether the lanes may disagree on a node's branch, or leave a loop at different times, in any chunk at all.
  bool diverges_on_data(unsigned node) const;
  bool has_varying_trips(const llvm::Loop &loop) const;
  /// A guess that all lanes come to a block, except in a chunk at some boundary.
  bool is_mostly_full(const llvm::BasicBlock *block) const;

  /// The guard of `x / d` or `x % d` fails if the lanes cross a multiple of `d`. That is rare for a divisor such as an
  /// image's width, but common for one that changes in a loop, as in trial division.
  bool guard_often_fails(const llvm::Value *value) const;

  /// The distance from the first lane to the last, for a stride that is known.
  int64_t span(const Shape &shape) const {
    assert(shape.stride && "the stride is known only at run time");
    return *shape.stride * (chunk_.lanes - 1);
  }

  /// Whether the lanes of an affine integer cannot wrap, so that its extension is affine with no further guard.
  bool extends_exactly(const llvm::Value *value, bool is_signed, unsigned depth = 0) const;
  /// One reason for that: wrap flags let the extension be applied to the operands instead.
  bool extends_by_parts(const llvm::Value *value, bool is_signed, unsigned depth = 0) const;
  /// The other reason: the value's own base and stride leave no room for a wrap.
  bool never_wraps(const llvm::Value *value) const;

  /// If `index` extends a 32-bit value, and a wrap among its lanes would put `address` outside the largest possible
  /// buffer, returns that extension, which then needs no guard. Otherwise null.
  const llvm::CastInst *bounded_index(const llvm::GetElementPtrInst &address, const llvm::Value *index,
                                      uint64_t scale) const;

  const BlockOrder &order() const { return order_; }
  const Divergence &divergence() const { return *divergence_; }
  const Chunk &chunk() const { return chunk_; }
  const Device &device() const { return device_; }

private:
  bool is_source_of_divergence(const llvm::Instruction &instruction) const;
  bool propagate();
  Shape infer(llvm::Instruction &instruction) const;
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
  const Device device_;
  Uniformity uniformity_;
  std::optional<Divergence> divergence_;
  llvm::DenseMap<const llvm::Value *, Shape> shapes_;
  llvm::DenseMap<const llvm::Value *, bool>
      scalar_tests_; ///< conditions that have one, to whether they are mostly uniform
};

/// An index of a GEP, with the bytes that it is multiplied by. A struct's field is the index 1 times its offset.
struct AddressTerm {
  llvm::Value *index;
  int64_t scale;
};
llvm::SmallVector<AddressTerm, 4> terms_of(const llvm::GetElementPtrInst &address);

} // namespace rvx::compiler::lanes
