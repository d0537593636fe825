// What a kernel can ask of the device. The host has stand-ins, so that code for both sides compiles.
#pragma once

#include <cstddef>
#include <cstdint>

namespace rvx::offload::device {

#ifdef __RVX_DEVICE__

inline constexpr bool is_device = true;

[[gnu::const]] size_t global_id(unsigned dimension) noexcept asm("_Z13get_global_idj");
[[gnu::const]] size_t local_id(unsigned dimension) noexcept asm("_Z12get_local_idj");
[[gnu::const]] size_t local_size(unsigned dimension) noexcept asm("_Z14get_local_sizej");
[[gnu::const]] size_t group_id(unsigned dimension) noexcept asm("_Z12get_group_idj");
[[gnu::const]] size_t group_count(unsigned dimension) noexcept asm("_Z14get_num_groupsj");

/// A work-group stays on one core of one cluster.
unsigned cluster_id() noexcept asm("get_cluster_id");
unsigned core_id() noexcept asm("get_core_id");

/// Waits for the work-group, and orders its accesses to local and global memory.
void barrier() noexcept asm("__rvx_offload_barrier");

/// Ends the launch. The next fence throws, with the message.
[[noreturn]] void abort(const char *message) noexcept asm("__rvx_offload_abort");

/// Locks for atomics on values that the ISA has no instruction for. Several addresses may share a lock.
bool try_lock(const void *address) noexcept asm("__rvx_offload_try_lock");
void unlock(const void *address) noexcept asm("__rvx_offload_unlock");

/// Declares that this work-item may spin until another one makes progress. Its kernel is then not vectorised.
void may_wait() noexcept asm("__rvx_offload_takes_locks");

/// A constant, set by rvx-c++: whether the kernel is short enough to be worth a second copy of its body.
[[gnu::const]] bool is_small_kernel() noexcept asm("__rvx_offload_is_small");

/// A constant, set by rvx-c++: whether the work-items are the vector lanes of a team's one thread, and not its threads.
/// A kernel with vector ranges is made in both ways. The two markers stand around each such range.
[[gnu::const]] bool items_are_lanes() noexcept asm("__rvx_offload_items_are_lanes");
void start_vector_range() noexcept asm("__rvx_offload_start_vector_range");
void end_vector_range() noexcept asm("__rvx_offload_end_vector_range");

/// Tells rvx-c++ to reserve this many bytes of local memory for each thread of a team, through which the threads
/// exchange values. The number must be a constant.
void reserve_exchange(size_t bytes) noexcept asm("__rvx_offload_reserve_exchange");

#else

inline constexpr bool is_device = false;

inline size_t global_id(unsigned) noexcept { return 0; }
inline size_t local_id(unsigned) noexcept { return 0; }
inline size_t local_size(unsigned) noexcept { return 1; }
inline size_t group_id(unsigned) noexcept { return 0; }
inline size_t group_count(unsigned) noexcept { return 1; }
inline unsigned cluster_id() noexcept { return 0; }
inline unsigned core_id() noexcept { return 0; }
inline void barrier() noexcept {}
[[noreturn]] inline void abort(const char *) noexcept { __builtin_abort(); }
inline void may_wait() noexcept {}
inline bool is_small_kernel() noexcept { return false; }
inline bool items_are_lanes() noexcept { return false; }
inline void start_vector_range() noexcept {}
inline void end_vector_range() noexcept {}
inline void reserve_exchange(size_t) noexcept {}

#endif

} // namespace rvx::offload::device
