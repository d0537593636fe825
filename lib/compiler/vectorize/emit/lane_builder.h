// Builds, for the values of an item function, their counterparts in a chunk function.
#pragma once

#include "vectorize/analysis/fields.h"

#include <llvm/Analysis/InstSimplifyFolder.h>
#include <llvm/IR/IRBuilder.h>

namespace rvx::compiler::lanes {

/// The scalars that describe an affine value. Base and stride mean nothing unless the guard is true.
struct Affine {
  llvm::Value *base = nullptr, *stride = nullptr, *guard = nullptr;
};

/// Scalar conditions that prove a vector condition true in all active lanes, or false in all. Both may be false.
struct ScalarTest {
  llvm::Value *all_true = nullptr, *all_false = nullptr;
};

class LaneBuilder : public llvm::IRBuilder<llvm::InstSimplifyFolder> {
public:
  using Emit = llvm::function_ref<llvm::Value *()>;

  LaneBuilder(const Shapes &shapes, llvm::Function &chunk_function);

  const Shapes &shapes;
  const unsigned lanes;
  /// Of offsets and of pointers' strides. It is also as wide as a scalar register, which RVV's intrinsics take.
  llvm::IntegerType *const index_type;
  llvm::ConstantInt *index_constant(int64_t value) const { return llvm::ConstantInt::getSigned(index_type, value); }

  /// Starts on a block of the item function, in which `mask` has at least one lane active.
  void enter(llvm::Value *mask);
  /// Call this on moving to a block that the code emitted last does not dominate.
  void clear_block_cache() { block_cache_.clear(); }
  llvm::Value *mask() const { return mask_; }
  bool is_masked() const { return mask_ != all_lanes(); }

  void emit(llvm::Instruction &instruction);

  // The counterparts of a value of the item function.
  llvm::Value *scalar(llvm::Value *uniform);
  llvm::Value *vector(llvm::Value *value);
  Affine affine(llvm::Value *value);
  ScalarTest scalar_test(llvm::Value *condition);
  /// The vector of a condition, on the path where its scalar test has proved nothing.
  llvm::Value *undecided(llvm::Value *condition);
  /// Whether on that path the condition is sure to be true in some lane and false in another.
  bool splits_lanes_if_undecided(llvm::Value *condition) const;
  void define(llvm::Value *value, llvm::Value *counterpart) { values_[value] = counterpart; }
  void define(llvm::Value *value, const Affine &parts) { affine_values_[value] = parts; }

  /// One of `type` for each lane. Lanes of an OpenCL vector stay together, and a struct becomes a struct of vectors.
  llvm::Type *widen(llvm::Type *type) const;
  llvm::Type *stride_type(llvm::Type *type) { return type->isPointerTy() ? index_type : type; }
  llvm::Constant *all_lanes() const { return llvm::ConstantInt::getTrue(mask_type_); }
  llvm::Constant *no_lanes() const { return llvm::ConstantInt::getFalse(mask_type_); }
  llvm::Value *broadcast(llvm::Value *value);
  llvm::Constant *lane_numbers(llvm::Type *element) const;
  llvm::Value *any(llvm::Value *mask);
  llvm::Value *all(llvm::Value *mask);
  llvm::Value *count(llvm::Value *mask);
  /// Repeats each bit of a mask for the components of a value of `wide_type`.
  llvm::Value *fit_mask(llvm::Value *mask, llvm::Type *wide_type);
  llvm::Value *blend(llvm::Value *mask, llvm::Value *chosen, llvm::Value *otherwise);
  llvm::Value *local_ids(unsigned dimension);
  llvm::Value *first_local_id(unsigned dimension);

  llvm::BasicBlock *create_block(const llvm::Twine &name);
  llvm::AllocaInst *create_variable(llvm::Type *type);
  /// Keeps LLVM's loop vectoriser from the loop that this branch closes.
  void keep_scalar(llvm::Instruction &back_edge);
  void unroll(llvm::Instruction &back_edge, unsigned count);
  enum class Odds { Even, Likely };
  void branch(llvm::Value *condition, llvm::BasicBlock *taken, llvm::BasicBlock *otherwise, Odds odds);
  /// `condition ? usual() : rare()` with real branches. Both return null if there is no result.
  llvm::Value *if_else(llvm::Value *condition, Emit usual, Emit rare, Odds odds = Odds::Likely);
  /// Runs `emit` for a path that is seldom taken: the vectors that only it needs are computed there, and stay there.
  llvm::Value *on_rare_path(Emit emit);

private:
  // lane_builder.cpp
  llvm::Value *expand(const Affine &parts);
  llvm::Value *repeat_elements(llvm::Value *integers, unsigned factor);
  llvm::Value *opaque(llvm::Value *scalar);
  llvm::Value *in_register(llvm::Value *vector); ///< in the scalable type that RVV's intrinsics take
  llvm::Instruction *insert_copy(llvm::Instruction &original, llvm::function_ref<llvm::Value *(llvm::Value *)> operand);
  llvm::Value *emit_vector(llvm::Instruction &instruction);
  llvm::Value *emit_vector_call(llvm::CallInst &call);
  llvm::Value *emit_vector_division(llvm::Instruction &division);

  // affine.cpp
  Affine emit_affine(llvm::Instruction &instruction);
  Affine affine_arithmetic(llvm::Instruction &operation, const Affine &left, const Affine &right);
  Affine affine_address(llvm::GetElementPtrInst &address);
  Affine affine_extension(llvm::Value *narrow, bool is_signed);
  Affine exact_affine_extension(llvm::Value *narrow, bool is_signed);
  Affine affine_bits(llvm::Instruction &operation);
  Affine affine_division(llvm::Instruction &division);
  Affine affine_choice(llvm::Instruction &choice);
  ScalarTest compare(llvm::CmpInst::Predicate predicate, llvm::Value *left, llvm::Value *right);
  llvm::Value *by_lane_numbers(llvm::Value *condition, unsigned depth = 0);
  llvm::Value *compare_lane_numbers(llvm::CmpInst::Predicate predicate, llvm::Value *lane);
  llvm::Value *span_of(llvm::Value *value);

  // memory.cpp
  llvm::Value *emit_access(llvm::Instruction &access, Form form);
  llvm::Value *emit_regular_access(llvm::Instruction &access, Form form);
  llvm::Value *emit_contiguous(llvm::Instruction &access, llvm::Value *address);
  /// These two store `stored`, or load if that is null.
  llvm::Value *move_strided(llvm::Value *base, llvm::Value *stride, llvm::Type *wide_type, llvm::Value *stored);
  llvm::Value *move_indexed(llvm::Value *pointers, llvm::Type *wide_type, llvm::Value *stored);
  llvm::Value *emit_strided(llvm::Instruction &access, const Affine &address);
  llvm::Value *emit_indexed(llvm::Instruction &access);
  llvm::Value *uniform_offset(const AddressParts &parts);
  llvm::Value *addresses(llvm::Value *address, bool is_accessed, int64_t displacement = 0);
  llvm::Value *load_first(llvm::Type *vector_type, llvm::Value *address, unsigned elements);
  llvm::Value *is_on_one_page(llvm::Value *start, uint64_t bytes);

  // lookups.cpp
  llvm::Value *emit_repeated(llvm::LoadInst &load);
  llvm::Value *emit_table_lookup(llvm::LoadInst &load);

  // fields.cpp
  using Fields = llvm::SmallDenseMap<llvm::Instruction *, llvm::Value *, 8>; ///< to its vector, as integers
  void emit_fields(const FieldGroup &group);
  llvm::Value *first_word_address(const FieldGroup &group);
  llvm::Value *can_move_together(const FieldGroup &group);
  llvm::Value *join_fields(llvm::ArrayRef<llvm::Instruction *> fields, const Fields &values);
  void split_word(llvm::Value *word, llvm::ArrayRef<llvm::Instruction *> fields, Fields &values);
  void move_segments(const FieldGroup &group, Fields &values);
  void move_records(const FieldGroup &group, Fields &values);

  // across_lanes.cpp
  llvm::Value *emit_scalarized(llvm::Instruction &instruction);
  llvm::Value *emit_combined_atomic(llvm::AtomicRMWInst &atomic);
  llvm::Value *emit_sub_group(llvm::CallInst &call);
  llvm::Value *last_active(llvm::Value *vector);
  llvm::Value *rank_among_active();
  llvm::Value *scratch(llvm::Type *wide_type);
  llvm::Value *spill(llvm::Value *vector, bool active_only);

  llvm::Function &function_;
  const FieldGroups fields_;
  llvm::VectorType *const mask_type_;
  llvm::Value *mask_ = nullptr;

  bool rare_ = false;                                   ///< inside on_rare_path
  llvm::DenseMap<llvm::Value *, llvm::Value *> values_; ///< scalars of uniform values, vectors of varying ones
  llvm::DenseMap<llvm::Value *, Affine> affine_values_;
  llvm::DenseMap<llvm::Value *, ScalarTest> scalar_tests_;
  llvm::DenseMap<llvm::Value *, llvm::Value *> block_cache_; ///< vectors made at their use, valid until the block ends
  llvm::SmallVector<llvm::AllocaInst *> scratch_;
  unsigned scratch_in_use_ = 0;
};

} // namespace rvx::compiler::lanes
