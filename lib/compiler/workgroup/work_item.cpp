// Legal when: with Variant::small_grid, every global id and size fits 31 bits. With Variant::zero_offset, the launch is
// the whole grid and has no offset. The driver picks the variant for each launch.
#include "workgroup/work_item.h"

#include "rvx/compiler/whole_grid.h"
#include "rvx_protocol.h"

#include <llvm/IR/MDBuilder.h>

using namespace llvm;

namespace rvx::compiler {

LoadInst *load_parameter(IRBuilderBase &builder, ItemParameter parameter, uint64_t offset, Type *type) {
  Value *block = builder.GetInsertBlock()->getParent()->getArg(parameter);
  const Align alignment = commonAlignment(
      parameter == ArgumentsParameter ? argument_block_alignment : Align::Of<rvx_group_context>(), offset);
  LoadInst *load = builder.CreateAlignedLoad(
      type, builder.CreateConstInBoundsGEP1_64(builder.getInt8Ty(), block, offset), alignment);
  load->setMetadata(LLVMContext::MD_invariant_load, MDNode::get(builder.getContext(), {}));
  load->setMetadata(LLVMContext::MD_noundef, MDNode::get(builder.getContext(), {}));
  return load;
}

// In a small grid, ids are computed in 32 bits, so that `int i = get_global_id(0)` is known not to wrap.
Value *WorkItem::to_index(Value *value) {
  if (!variant.small_grid)
    return to_size(value);
  return builder.CreateTrunc(value, builder.getInt32Ty(), "", true, true);
}

Value *WorkItem::to_size(Value *value) { return builder.CreateZExt(value, size_type(builder), "", true); }

Value *WorkItem::multiply_add(Value *a, uint64_t factor, Value *b) {
  const bool fits = a->getType()->isIntegerTy(32);
  return builder.CreateAdd(builder.CreateMul(a, ConstantInt::get(a->getType(), factor), "", true, fits), b, "", true,
                           fits);
}

Value *WorkItem::load_size(ItemParameter block, uint64_t offset, uint64_t least, uint64_t most_in_small_grid) {
  LoadInst *load = load_parameter(builder, block, offset, builder.getInt64Ty());
  if (variant.small_grid)
    load->setMetadata(LLVMContext::MD_range,
                      MDBuilder(builder.getContext()).createRange(APInt(64, least), APInt(64, most_in_small_grid + 1)));
  return builder.CreateTrunc(load, size_type(builder));
}

// A group that is laid out as one row (see choose_grid) has only a linear id, which is taken apart here.
Value *WorkItem::narrow_local_id(unsigned dimension) {
  if (grid == variant.local_size)
    return create_local_id(builder, dimension, grid[dimension]);
  uint64_t stride = 1;
  for (unsigned inner = 0; inner < dimension; ++inner)
    stride *= variant.local_size[inner];
  return builder.CreateURem(builder.CreateUDiv(local_linear_id(), builder.getInt32(stride)),
                            builder.getInt32(variant.local_size[dimension]));
}

Value *WorkItem::local_id(unsigned dimension) { return to_size(narrow_local_id(dimension)); }

Value *WorkItem::local_size(unsigned dimension) { return size_constant(builder, variant.local_size[dimension]); }

Value *WorkItem::load_whole_grid(size_t member, unsigned dimension) {
  return load_size(ArgumentsParameter, whole_grid_offset(argument_bytes) + member + dimension * sizeof(uint64_t), 0,
                   INT32_MAX);
}

Value *WorkItem::enqueued_local_size(unsigned dimension) {
  return variant.zero_offset ? local_size(dimension) : load_whole_grid(offsetof(WholeGrid, local_size), dimension);
}

Value *WorkItem::launch_group_id(unsigned dimension) {
  Value *id = builder.GetInsertBlock()->getParent()->getArg(FirstGroupIdParameter + dimension);
  return builder.CreateTrunc(id, size_type(builder));
}

Value *WorkItem::group_id(unsigned dimension) {
  if (variant.zero_offset)
    return launch_group_id(dimension);
  return builder.CreateNUWAdd(launch_group_id(dimension), load_whole_grid(offsetof(WholeGrid, first_group), dimension));
}

Value *WorkItem::num_groups(unsigned dimension) {
  if (!variant.zero_offset)
    return load_whole_grid(offsetof(WholeGrid, groups), dimension);
  return load_size(ContextParameter, offsetof(rvx_group_context, num_groups) + dimension * sizeof(uint64_t), 1,
                   INT32_MAX / variant.local_size[dimension]);
}

Value *WorkItem::launch_offset(unsigned dimension) {
  if (variant.zero_offset)
    return size_constant(builder, 0);
  return load_size(ContextParameter, offsetof(rvx_group_context, global_offset) + dimension * sizeof(uint64_t), 0,
                   INT32_MAX);
}

Value *WorkItem::global_offset(unsigned dimension) {
  return variant.zero_offset ? size_constant(builder, 0) : load_whole_grid(offsetof(WholeGrid, offset), dimension);
}

Value *WorkItem::global_id(unsigned dimension) {
  Value *group = to_index(launch_group_id(dimension));
  Value *first = multiply_add(group, variant.local_size[dimension], to_index(launch_offset(dimension)));
  Value *id = builder.CreateAdd(first, to_index(narrow_local_id(dimension)), "", true, variant.small_grid);
  return to_size(id);
}

Value *WorkItem::global_size(unsigned dimension) {
  if (!variant.zero_offset || variant.padded[dimension])
    return load_whole_grid(offsetof(WholeGrid, size), dimension);
  return builder.CreateMul(num_groups(dimension), local_size(dimension), "", true, variant.small_grid);
}

Value *WorkItem::global_linear_id() {
  Value *linear = size_constant(builder, 0);
  for (unsigned dimension = 3; dimension-- > 0;) {
    Value *first = builder.CreateNUWMul(group_id(dimension), enqueued_local_size(dimension));
    Value *id = builder.CreateNUWAdd(first, local_id(dimension));
    linear = builder.CreateNUWAdd(builder.CreateNUWMul(linear, global_size(dimension)), id);
  }
  return linear;
}

Value *WorkItem::is_inside_whole_grid() {
  Value *inside = builder.getTrue();
  for (unsigned dimension = 0; dimension < 3; ++dimension)
    if (variant.padded[dimension]) {
      Value *id = multiply_add(to_index(launch_group_id(dimension)), variant.local_size[dimension],
                               to_index(narrow_local_id(dimension)));
      inside = builder.CreateAnd(builder.CreateICmpULT(id, to_index(global_size(dimension))), inside);
    }
  return inside;
}

Value *WorkItem::enqueued_items() {
  Value *plane = builder.CreateMul(enqueued_local_size(0), enqueued_local_size(1));
  return builder.CreateTrunc(builder.CreateMul(plane, enqueued_local_size(2)), builder.getInt32Ty());
}

Value *WorkItem::local_linear_id() {
  Value *linear = builder.getInt32(0);
  for (unsigned dimension = 3; dimension-- > 0;)
    linear = multiply_add(linear, grid[dimension], create_local_id(builder, dimension, grid[dimension]));
  return linear;
}

Value *WorkItem::work_dim() {
  return load_parameter(builder, ContextParameter, offsetof(rvx_group_context, work_dim), builder.getInt32Ty());
}

Value *WorkItem::lane() {
  Value *id = grid[0] % sub_group_size == 0 ? create_local_id(builder, 0, grid[0]) : local_linear_id();
  return builder.CreateAnd(id, sub_group_size - 1);
}

Value *WorkItem::sub_group_id() { return builder.CreateUDiv(local_linear_id(), builder.getInt32(sub_group_size)); }

Value *WorkItem::sub_group_items() {
  const unsigned rest = group_items() % sub_group_size;
  if (rest == 0)
    return builder.getInt32(sub_group_size);
  return builder.CreateSelect(builder.CreateICmpULT(local_linear_id(), builder.getInt32(group_items() - rest)),
                              builder.getInt32(sub_group_size), builder.getInt32(rest));
}

} // namespace rvx::compiler
