// What the cost model has to assume, beside the device's own table (schedule.h): how many instructions our sequences
// have, and how often things happen. They decide only speed.
#pragma once

namespace rvx::compiler::lanes::costs {

// Numbers of scalar instructions.
inline constexpr double often_folded = 0.5; ///< comparisons and extensions
inline constexpr double barrier = 4;
inline constexpr double sub_group_function = 40;
inline constexpr double call = 80;
inline constexpr double next_work_item = 2;
inline constexpr double next_chunk = 6;
inline constexpr double next_vector_iteration = 4; ///< in a loop made by LLVM's loop vectoriser
inline constexpr double vector_loop_set_up = 30;   ///< before such a loop
inline constexpr double guard = 2;
inline constexpr double access_set_up = 1;       ///< a vector access has no offset, so its address takes a sum
inline constexpr double across_lanes_set_up = 8; ///< before a loop over lanes, or a reduction of them
inline constexpr double affine_operand_per_lane = 2;
inline constexpr double next_lane = 0.25;
inline constexpr double next_active_lane = 1;
inline constexpr double spill_set_up = 3; ///< the address of a vector's place on the stack

// Numbers of vector instructions.
inline constexpr double slides_per_unsupported_element = 2; ///< of a type that the vector unit lacks
inline constexpr double sub_group_steps = 3;

/// The share of an in-order core's stalls that remain after the machine scheduler has reordered a block.
inline constexpr double stalls_left_by_scheduler = 0.3;
/// The iterations of an unrolled loop that the scheduler overlaps.
inline constexpr double overlapped_iterations = 2;
inline constexpr double overlapped_scalar_iterations = 1.5;      ///< as a short loop never reaches its unrolled copy
inline constexpr unsigned unrolling = 4, max_unrolled_loop = 30; ///< copies, and the instructions of one

// The table's costs are those of accesses that hit the first cache. These few cycles are added for global memory, so
// that of two plans which compute equally fast, the one that asks less of the caches wins.
inline constexpr double cache_line_bytes = 64;
inline constexpr double global_access = 2, global_line = 1;
inline constexpr double line_for_one_load = 0.1, line_for_one_store = 0.5; ///< where each lane has a line of its own

// Register pressure. Past the 32 registers, a share of the operations each cost some spills and reloads.
inline constexpr double reserved_registers = 2;
inline constexpr double spills_per_operation = 2;  ///< and as many reloads
inline constexpr double least_share_spilled = 0.2; ///< even one group too many makes the allocator move others
inline constexpr double oversized = 0.25;          ///< more work on a vector that no register group holds

// Guesses of how often things happen.
inline constexpr double rare_path = 1.0 / 1024;
inline constexpr double passes_bounds_check = 0.9, passes_flag = 0.5;
inline constexpr double below_unknown_bound = 0.25; ///< the share of work-items with `local_id < n`
inline constexpr double unknown_local_size = 256;
inline constexpr double unknown_row = 512; ///< the `width` in `i % width` or in a clamp
inline constexpr double unknown_team = 32; ///< the `width` in `id & (width - 1)` or in `local_id / width`
inline constexpr double unknown_trips = 24;
inline constexpr double trips_left = 6;     ///< for the last lanes of a loop whose trips depend on the data
inline constexpr double slowest_lane = 1.1; ///< its trips over the mean, where they depend on the data
inline constexpr double slowest_lane_per_doubling = 0.1;
inline constexpr double worth_reporting = 0.1; ///< a block that runs less often is left out of the remark
inline constexpr double max_frequency = 1e12;

// Choosing between estimates: the most that a rival may cost, as a share of the best so far.
inline constexpr double other_chunk_pays = 0.98;
inline constexpr double more_code_pays = 0.93;
inline constexpr double more_rows_pay = 0.99; ///< they also ask less of the caches, which the estimate leaves out

} // namespace rvx::compiler::lanes::costs
