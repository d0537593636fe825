// Work-group and sub-group functions, in terms of the primitives.
#pragma once

#include "workgroup/work_item.h"

namespace rvx::compiler {

/// A reduction or a scan, as described by the name of its built-in, such as `sub_group_non_uniform_scan_inclusive_max`.
struct Reduction {
  enum class Scope { WorkGroup, SubGroup, ActiveLanes, Cluster } scope = Scope::WorkGroup;
  enum class Form { Reduce, InclusiveScan, ExclusiveScan } form = Form::Reduce;
  enum class Operation { Add, Mul, Min, Max, And, Or, Xor } operation = Operation::Add;
  bool is_logical = false;
  bool is_signed = false;

  static std::optional<Reduction> parse(llvm::StringRef name);
};

/// `cluster_size` is for Scope::Cluster. It may leave the builder in a new block.
llvm::Value *emit_reduction(WorkItem &item, const Reduction &reduction, llvm::Value *value,
                            llvm::Value *cluster_size = nullptr);

llvm::Value *emit_work_group_broadcast(WorkItem &item, llvm::Value *value, llvm::Value *linear_id);

/// A shuffle of any scalar or vector of numbers, with `lane` taken modulo the sub-group size.
llvm::Value *emit_shuffle(llvm::IRBuilderBase &builder, llvm::Value *value, llvm::Value *lane);

/// The position of a set bit in a sub-group's mask; 0 if the mask is empty.
llvm::Value *lowest_bit(llvm::IRBuilderBase &builder, llvm::Value *mask);
llvm::Value *highest_bit(llvm::IRBuilderBase &builder, llvm::Value *mask);

/// The lowest `count` bits; `count` is below 32.
llvm::Value *low_bits(llvm::IRBuilderBase &builder, llvm::Value *count);

} // namespace rvx::compiler
