// What the timing model needs to know of an instruction: its class, its registers and the memory that it touches.
#pragma once

#include "encoding.h"
#include "rvx/description/cost_table.h"

namespace rvx::counter {

/// The x registers are 0 to 31, the f registers follow, and then the v registers.
inline constexpr unsigned first_float_register = 32, first_vector_register = 64, register_count = 96;

enum class Control : uint8_t { None, ForwardBranch, BackwardBranch, Jump, IndirectJump };

/// An instruction under one vector state, with its cost on the device.
struct Operation {
  description::Cost cost;
  uint32_t vector_reads = 0, vector_writes = 0; ///< a bit for each register
  uint8_t reads[3]{}, write = 0;                ///< x and f registers; x0 stands for none
  Control control = Control::None;              ///< a return is a Jump, since its target is always predicted
  bool is_load = false, is_float = false;
  uint32_t arithmetic = 0; ///< operations on one element each
};

Operation decode(uint32_t bits, VectorState state, const description::CostTable &costs);

/// How the counter learns the addresses of an instruction.
enum class Addressing {
  None,
  Reported, ///< QEMU reports each element
  Computed, ///< from its registers. To report the elements of such a vector access, QEMU would leave its fast path.
};

Addressing addressing_of(uint32_t bits);
bool is_store(uint32_t bits);

/// What a Computed access touches: `count` pieces of `bytes`, from the address in rs1, the stride in rs2 apart.
struct Footprint {
  uint64_t bytes = 0, count = 1;
};

Footprint footprint_of(uint32_t bits, VectorState state, uint64_t register_bytes);

} // namespace rvx::counter
