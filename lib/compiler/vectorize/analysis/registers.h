// Which values of a chunk are in vector registers, and how many registers those take.
#pragma once

#include "vectorize/analysis/fields.h"

namespace rvx::compiler::lanes {

class RegisterUse {
public:
  RegisterUse(const Shapes &shapes, const FieldGroups &fields);

  /// Whether the instruction has an effect, or computes a vector for one that has.
  bool is_needed(const llvm::Instruction &instruction) const { return needed_.contains(&instruction); }

  // Of an instruction that is needed.
  llvm::ArrayRef<llvm::Value *> vectors_read_by(const llvm::Instruction &instruction) const {
    return needed_.find(&instruction)->second;
  }
  /// The registers that are in use while it runs, without the mask.
  unsigned live_at(llvm::Instruction &instruction, Form form) const {
    return pressure_[position_.at(&instruction)] + temporaries(instruction, form);
  }
  /// Its largest register group.
  unsigned widest(llvm::Instruction &instruction) const;

  /// Whether it is an fma whose addend is the same in all lanes, which RVV takes only from a vector.
  bool has_splat_addend(const llvm::Instruction &instruction) const;
  /// The share of those addends that stay in registers.
  double splats_kept() const { return splats_kept_; }

private:
  /// The registers that all lanes of a value take.
  unsigned registers(llvm::Type *type) const;
  unsigned stored_splats() const;
  unsigned temporaries(llvm::Instruction &instruction, Form form) const;
  llvm::SmallVector<llvm::Value *, 4> vector_operands(llvm::Instruction &instruction) const;
  void find_vectors();
  void measure_pressure();

  const Shapes &shapes_;
  const BlockOrder &order_;
  const FieldGroups &fields_;
  const unsigned lanes_;
  llvm::DenseMap<const llvm::Instruction *, llvm::SmallVector<llvm::Value *, 4>> needed_; ///< to its vector operands
  llvm::DenseMap<const llvm::Instruction *, unsigned> position_;
  std::vector<int> pressure_; ///< live registers, by position
  double splats_kept_ = 0;
};

} // namespace rvx::compiler::lanes
