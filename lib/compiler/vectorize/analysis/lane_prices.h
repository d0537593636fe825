// What one instruction of the item function costs for all lanes of a chunk.
#pragma once

#include "vectorize/analysis/registers.h"

namespace rvx::compiler::lanes {

/// For the instructions that RegisterUse says are needed.
class LanePrices {
public:
  LanePrices(const Shapes &shapes, const FieldGroups &fields, const RegisterUse &registers)
      : shapes_(shapes), order_(shapes.order()), fields_(fields), registers_(registers), costs_(*shapes.device().costs),
        lanes_(shapes.chunk().lanes) {}

  /// Adds the vector instructions of its usual path.
  void add_vector_part(Schedule &schedule, llvm::Instruction &instruction, Form form, bool masked) const;
  /// What it costs beyond that path, and all that a scalarised one does.
  double fallback_cycles(llvm::Instruction &instruction, Form form, bool masked) const;

private:
  unsigned bits_of(const llvm::Value *value) const;
  MachineOps offset_ops(llvm::Instruction &access) const;
  MachineOps indexed_ops(llvm::Instruction &access, bool masked) const;
  MachineOps usual_ops(llvm::Instruction &instruction, Form form, bool masked) const;
  MachineOps operation_ops(llvm::Instruction &instruction) const;
  double scalarized_cycles(llvm::Instruction &instruction, bool masked) const;

  const Shapes &shapes_;
  const BlockOrder &order_;
  const FieldGroups &fields_;
  const RegisterUse &registers_;
  const CostTable &costs_;
  const unsigned lanes_;
};

} // namespace rvx::compiler::lanes
