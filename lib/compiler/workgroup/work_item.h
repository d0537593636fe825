#pragma once

#include "ir/primitives.h"
#include "ir/volume.h"
#include "rvx/compiler/types.h"

namespace rvx::compiler {

/// A load from the argument block or the group context, neither of which changes during a launch.
llvm::LoadInst *load_parameter(llvm::IRBuilderBase &builder, ItemParameter parameter, uint64_t offset,
                               llvm::Type *type);

/// Emits the code for work-item functions such as get_global_id. Dimensions are below 3.
class WorkItem {
public:
  /// `grid` is ItemFunction::grid.
  WorkItem(llvm::IRBuilderBase &builder, const Variant &variant, const Size3 &grid, uint64_t argument_bytes)
      : builder(builder), variant(variant), grid(grid), argument_bytes(argument_bytes) {}

  // These are size_t.
  llvm::Value *local_id(unsigned dimension);
  llvm::Value *local_size(unsigned dimension);
  llvm::Value *enqueued_local_size(unsigned dimension);
  llvm::Value *group_id(unsigned dimension);
  llvm::Value *num_groups(unsigned dimension);
  llvm::Value *global_id(unsigned dimension);
  llvm::Value *global_size(unsigned dimension);
  llvm::Value *global_offset(unsigned dimension);
  llvm::Value *global_linear_id();

  /// Whether the work-item is one of the application's, and not one of those that Variant::padded adds.
  llvm::Value *is_inside_whole_grid();

  // These are uint.
  llvm::Value *local_linear_id();
  llvm::Value *enqueued_items();
  llvm::Value *work_dim();
  llvm::Value *lane();
  llvm::Value *sub_group_id();
  llvm::Value *sub_group_items();

  uint64_t group_items() const { return volume(variant.local_size); }
  unsigned max_sub_group_items() const { return std::min<uint64_t>(sub_group_size, group_items()); }

  llvm::IRBuilderBase &builder;

private:
  llvm::Value *narrow_local_id(unsigned dimension);
  llvm::Value *load_size(ItemParameter block, uint64_t offset, uint64_t least, uint64_t most_in_small_grid);
  llvm::Value *load_whole_grid(size_t member, unsigned dimension);
  // These two are relative to this launch, which may be only one part of the application's grid: see WholeGrid.
  llvm::Value *launch_group_id(unsigned dimension);
  llvm::Value *launch_offset(unsigned dimension);
  llvm::Value *to_index(llvm::Value *value);
  llvm::Value *to_size(llvm::Value *value);
  llvm::Value *multiply_add(llvm::Value *a, uint64_t factor, llvm::Value *b);

  const Variant &variant;
  Size3 grid;
  uint64_t argument_bytes;
};

} // namespace rvx::compiler
