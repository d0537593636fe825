// How long a run of machine instructions takes on the device, by the cost table that `rvx prof` counts with.
#pragma once

#include "rvx/compiler/types.h"
#include "rvx/description/cost_table.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/SmallVector.h>

namespace llvm {
class Value;
}

namespace rvx::compiler::lanes {

using description::CostTable;
using description::InstructionClass;

/// The table of the target's core, with its description's overrides. It lives as long as the thread.
const CostTable &costs_of(const Target &target);

/// Machine instructions of one kind that do not depend on each other.
struct MachineOp {
  InstructionClass kind;
  double count = 1;                ///< a fraction stands for an instruction that is often folded into another
  unsigned bits = 0, elements = 0; ///< of a vector; see description::VectorShape for which operand counts
  bool masked = false;
};

/// Each needs the result of the one before.
using MachineOps = llvm::SmallVector<MachineOp, 3>;

/// A block of straight code that runs again and again, as the body of a loop or of the loop over work-items.
class Schedule {
public:
  explicit Schedule(const CostTable &costs) : costs_(costs) {}

  /// Appends the instructions that make `result`, which may be null. An operand that was not added is ready at once.
  void add(const llvm::Value *result, llvm::ArrayRef<const llvm::Value *> operands, llvm::ArrayRef<MachineOp> ops);
  void add(llvm::ArrayRef<MachineOp> ops) { add(nullptr, {}, ops); }

  /// Says that `phi` is the value that `next` had in the run before. Both must have been added.
  void carry(const llvm::Value *phi, const llvm::Value *next);

  /// For one run among many. `unrolled` is how many of them the machine scheduler sees at once.
  double cycles(double unrolled = 1) const;

private:
  struct Entry {
    uint32_t pipes = 0;
    double issue = 0, occupancy = 0; ///< the cycles for which they take the issue slots, and their pipes
    double last_start = 0;           ///< from the first of them starting to the last
    double latency = 0;              ///< from the first of them starting to the result of the last
    llvm::SmallVector<unsigned, 3> after;
  };
  Entry priced(const MachineOp &op) const;
  double cycles_in_given_order() const;

  const CostTable &costs_;
  llvm::SmallVector<Entry, 0> entries_;
  llvm::DenseMap<const llvm::Value *, unsigned> producers_;
};

/// Of a block that has only these.
double cycles_of(llvm::ArrayRef<MachineOp> ops, const CostTable &costs);

} // namespace rvx::compiler::lanes
