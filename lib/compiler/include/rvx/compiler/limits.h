// Past these the compiler refuses its input with Error::Kind::OverLimit. Local and private memory are the Target's.
#pragma once

#include <cstdint>

namespace rvx::compiler::limits {

inline constexpr uint64_t source_bytes = 64 << 20; ///< a source with its embedded headers, or one included file
inline constexpr uint64_t option_bytes = 1 << 20;
inline constexpr uint64_t binary_bytes = 256 << 20; ///< a program binary, bitcode or SPIR-V
inline constexpr uint64_t argument_count = 1024;
inline constexpr uint64_t argument_bytes = 32 << 10;  ///< the sum of a kernel's arguments
inline constexpr uint64_t variable_bytes = 256 << 20; ///< the program-scope variables and constants together

/// The lines of a file whose text is kept for profiles. A longer file is not refused.
inline constexpr uint64_t lines_with_text = 200'000;

} // namespace rvx::compiler::limits
