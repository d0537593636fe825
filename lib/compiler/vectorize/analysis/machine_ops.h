// The machine instructions that the code generator makes of an instruction, near enough to price it.
#pragma once

#include "vectorize/analysis/schedule.h"
#include "vectorize/chunk.h"

namespace llvm {
class BasicBlock;
}

namespace rvx::compiler::lanes {

/// For one work-item. An OpenCL vector is in a vector register.
MachineOps scalar_ops(const llvm::Instruction &instruction, const Device &device);

/// For arithmetic, a comparison, a cast or a call of an intrinsic, on so many elements.
MachineOps vector_ops(const llvm::Instruction &instruction, unsigned elements, const Device &device);

enum class Addressing { Contiguous, Strided, Indexed };
MachineOp access_op(Addressing addressing, bool is_store, unsigned bits, unsigned elements, bool masked = false);

/// Takes elements of `from` bits down to `to` bits, which RVV does by halves.
MachineOps narrowing_ops(unsigned from, unsigned to, unsigned elements);

/// Scalar instructions that nothing waits for, such as those of a loop's counter.
inline MachineOp bookkeeping(double count) { return {InstructionClass::Integer, count}; }

/// Lets the phis of a block that is a whole loop wait for their values from the iteration before.
void carry_phis(Schedule &schedule, const llvm::BasicBlock &block);

} // namespace rvx::compiler::lanes
