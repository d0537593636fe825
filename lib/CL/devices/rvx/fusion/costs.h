// The model of costs behind RVX_FUSION=auto.
#pragma once

#include <cstdint>

namespace rvx::umd::costs {

inline constexpr uint64_t launch_ns = 5'000, byte_ns = 1;
/// What merging is guessed to save before the kernels have been analysed: the load of one word.
inline constexpr uint64_t guessed_bytes_per_item = 4;
inline constexpr uint64_t compile_base_ns = 40'000'000, compile_instruction_ns = 20'000;
/// A sequence that has come n times is expected to come this many times n more, in this run or, through the cache, in
/// later ones.
inline constexpr uint64_t expected_reuse = 100;
/// What comes this often in one run is remembered for the next, however little it saves.
inline constexpr uint64_t memorable_chances = 8;

} // namespace rvx::umd::costs
