// The cores as their sources give them, before they are fitted to a device.
#pragma once

#include "rvx/description/cost_table.h"

namespace rvx::description {

struct CostRow {
  InstructionClass kind;
  VectorShape shape;
  Cost cost;
};

/// One of LLVM's scheduling models. It has no rows for the classes that it does not cover.
struct SchedulingModel {
  unsigned issue_width, window, mispredict_penalty;
  std::span<const CostRow> rows;
};

struct Processor {
  Cpu cpu;
  unsigned datapath_bits;
  const SchedulingModel *model; ///< null if LLVM has none
};

/// LLVM's pipes have the bits below this one, and the generic core's those from it on. So a core can borrow the generic
/// cost of a class that its model lacks.
inline constexpr unsigned first_generic_pipe = 24;

/// Written by tools/cost-tables when the project is built.
extern const std::span<const Processor> llvm_processors;

/// Null for the generic core, and for a name that LLVM does not know.
const Processor *find_processor(std::string_view cpu);

/// On the generic core, whose datapath is as wide as its registers.
Cost generic_cost(InstructionClass kind, VectorShape shape, unsigned vlen);

/// Replaces LLVM's figures by those that were measured on silicon. `table` has the processor's own VLEN and datapath.
void correct_from_silicon(CostTable &table, std::string_view cpu);

/// The least LMUL that holds an element of this size on every core.
constexpr int least_log2_lmul_for(int log2_element_bytes) { return log2_element_bytes + least_log2_lmul; }

inline Cost &entry(CostTable &table, InstructionClass kind, VectorShape shape) {
  return table.costs[static_cast<size_t>(kind)][shape.log2_element_bytes][shape.log2_lmul - least_log2_lmul];
}

} // namespace rvx::description
