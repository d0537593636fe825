// The item function: the form that a kernel has between its first optimisation and barrier lowering.
//
//   void _pocl_kernel_<name>_workgroup(ptr arguments, ptr context, i64 group_x, i64 group_y, i64 group_z)
//
// It has the work-group function's signature and the riscv64 triple, but its body is that of one work-item.
// - Its parameters are the same for the whole group, and so is every `!invariant.load` from a uniform address, which
//   is how the kernel's arguments and the launch's sizes are read. Local sizes are constants.
// - Work-items differ only through the primitives below and through their allocas, which are private.
// - With Variant::small_grid, a global id is `zext nneg` of 32-bit `nuw nsw` arithmetic on the local id.
// - Address spaces are still OpenCL's. `local` variables and arguments are external globals in address space 3.
// - Work-group and sub-group functions are already written in terms of the primitives. If there is a sub-group
//   primitive, each sub-group is 8 consecutive ids along x starting at a multiple of 8, cut short by the local size.
//
// A vectoriser makes a chunk function out of it: the same, but for a box of work-items, with LocalId giving the first
// of them. It keeps LocalId and Barrier, removes the sub-group primitives, and uses only vectors of fixed length. It
// must mask off the lanes whose ids are past the local size. A chunk must pass a barrier if any of its work-items does.
#pragma once

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

#include <optional>

namespace rvx::compiler {

/// OpenCL's address spaces, with the numbers that SPIR gives them.
enum AddressSpace : unsigned { PrivateSpace, GlobalSpace, ConstantSpace, LocalSpace, GenericSpace };

/// The widths of OpenCL C's `int` and `long`, on any device. It has no wider scalar type.
inline constexpr unsigned int_bits = 32, long_bits = 64;

/// The protocol promises a work-group function this alignment of its argument block.
inline constexpr llvm::Align argument_block_alignment = llvm::Align::Constant<128>();

/// OpenCL C's size_t: the integer that is as wide as a pointer. Fields that the host writes, such as those of the
/// argument block's header, have 64 bits whatever this is.
inline llvm::IntegerType *size_type(const llvm::Module &module) {
  return module.getDataLayout().getIntPtrType(module.getContext());
}
inline llvm::IntegerType *size_type(const llvm::IRBuilderBase &builder) {
  return size_type(*builder.GetInsertBlock()->getModule());
}
inline llvm::ConstantInt *size_constant(const llvm::IRBuilderBase &builder, uint64_t value) {
  return llvm::ConstantInt::get(size_type(builder), value);
}

/// The parameters of the item function.
enum ItemParameter : unsigned { ArgumentsParameter, ContextParameter, FirstGroupIdParameter };

/// The five calls in terms of which all built-ins about local ids, barriers and collectives are written.
enum class Primitive {
  /// `i32 __rvx_local_id(i32 constant dimension)`: no memory access, speculatable, with a `range` attribute.
  LocalId,
  /// `void __rvx_barrier()`: for the work-group. Convergent, as are those below.
  Barrier,
  /// `void __rvx_sub_group_barrier()`: orders the memory accesses of a sub-group's active work-items.
  SubGroupBarrier,
  /// `i32 __rvx_sub_group_ballot(i1)`: bit n is set if lane n of the caller's sub-group is active and passed true.
  Ballot,
  /// `iN __rvx_sub_group_shuffle.iN(iN value, i32 lane)`, N = 32 or 64, lane < 8: what that lane of the caller's
  /// sub-group passed. Any value, but not poison, if the lane is inactive.
  Shuffle,
};

/// The primitive that `value` is a call of.
std::optional<Primitive> primitive_of(const llvm::Value &value);

/// The dimension that a LocalId call asks for.
unsigned local_id_dimension(const llvm::Value &call);

llvm::SmallVector<llvm::CallInst *> calls_of(llvm::Function &function, llvm::ArrayRef<Primitive> primitives);

/// A call of LocalId, whose result is below `size`; the constant 0 if `size` is 1.
llvm::Value *create_local_id(llvm::IRBuilderBase &builder, unsigned dimension, uint64_t size);
llvm::CallInst *create_barrier(llvm::IRBuilderBase &builder);
llvm::CallInst *create_sub_group_barrier(llvm::IRBuilderBase &builder);
llvm::CallInst *create_ballot(llvm::IRBuilderBase &builder, llvm::Value *predicate);
llvm::CallInst *create_shuffle(llvm::IRBuilderBase &builder, llvm::Value *value, llvm::Value *lane);

} // namespace rvx::compiler
