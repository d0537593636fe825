// Every number of the cost model. Costs are in slots (docs/profiling.md), in which a simple vector operation costs one
// for each register of its group, and a strided or indexed access one for each element. They decide only speed.
#pragma once

namespace rvx::compiler::lanes::costs {

// Scalar instructions. Any other costs one slot, or none if it makes no code.
inline constexpr double address = 1.5;      ///< a GEP with a variable index
inline constexpr double often_folded = 0.5; ///< comparisons, conditional branches and extensions
inline constexpr double select = 2;         ///< also min and max
inline constexpr double barrier = 4;
inline constexpr double sub_group_function = 20;
inline constexpr double call = 40;

// Loop overheads.
inline constexpr double next_work_item = 2;
inline constexpr double next_scalar_iteration = 1;
inline constexpr double next_chunk = 4;
inline constexpr double next_vector_iteration = 3; ///< in a loop made by LLVM's loop vectoriser
inline constexpr double vector_loop_set_up = 15;   ///< before such a loop

// Control flow in a chunk.
inline constexpr double divergent_branch = 5;
inline constexpr double test_for_empty_mask = 1;
inline constexpr double boundary_mask = 8; ///< making the mask of `local_id < n` where the lanes disagree
inline constexpr double boundary_mask_per_lane = 1.0 / 16;
inline constexpr double guard = 1;
inline constexpr double failed_guard_per_lane = 3; ///< the indexed access that then runs

// Vector operations. Those per register are multiplied by the registers of the widest operand or result.
inline constexpr double change_of_width = 1;     ///< a vsetvli
inline constexpr double affine_per_register = 2; ///< making the vector from a base and a stride
inline constexpr double splat_per_register = 2;  ///< of a varying scalar over an OpenCL vector, besides a gather
inline constexpr double division_by_constant_per_register = 4;
inline constexpr double unsupported_element = 4; ///< for each element of a type that the vector unit lacks
inline constexpr double unsupported_element_per_register = 2;
inline constexpr double oversized_per_register = 0.5; ///< extra, for a vector that no register group holds

// Loads and stores.
inline constexpr double contiguous_set_up = 0.25;
inline constexpr double widen_mask = 4; ///< repeating each bit for the components of an OpenCL vector
inline constexpr double broadcast_load = 1;
inline constexpr double strided_set_up = 2; ///< also of a segment access
inline constexpr double indexed_set_up = 2;
inline constexpr double offset_term_per_register = 1.5;
inline constexpr double emulated_gather_per_lane = 6; ///< where vectors cannot hold pointers
inline constexpr double compress_set_up = 5;
inline constexpr double compress_per_field = 2;
inline constexpr double shifts_set_up = 4;
inline constexpr double shifts_per_register = 2; ///< for each field: a shift and a change of width

// Work across lanes.
inline constexpr double across_lanes_set_up = 6;
inline constexpr double reduction_per_register = 2;
inline constexpr double sub_group_per_register = 3;
inline constexpr double through_stack_per_register = 2; ///< each vector operand or result of a scalarised instruction
inline constexpr double affine_operand_per_lane = 2;
inline constexpr double next_lane = 0.25;
inline constexpr double next_active_lane = 1;

// Register pressure. Past the 32 registers, a share of the operations each cost some spills and reloads.
inline constexpr double reserved_registers = 2;
inline constexpr double spill_set_up = 2;
inline constexpr double spills_per_operation = 4;
inline constexpr double least_share_spilled = 0.2; ///< even one group too many makes the allocator move others

// Guesses of how often things happen.
inline constexpr double guard_fails = 0.1;
inline constexpr double rare_path = 1.0 / 1024;
inline constexpr double passes_bounds_check = 0.9;
inline constexpr double below_unknown_bound = 0.25; ///< the share of work-items with `local_id < n`
inline constexpr double unknown_local_size = 256;
inline constexpr double unknown_trips = 24;
inline constexpr double slowest_lane = 1.1; ///< its trips over the mean, where they depend on the data
inline constexpr double slowest_lane_per_doubling = 0.1;
inline constexpr double worth_reporting = 0.1; ///< a block that runs less often is left out of the remark
inline constexpr double max_frequency = 1e12;

// Choosing between estimates: the most that a rival may cost, as a share of the best so far.
inline constexpr double other_chunk_pays = 0.98;
inline constexpr double more_code_pays = 0.93;

} // namespace rvx::compiler::lanes::costs
