// The host's side of printf. A launch that uses printf gets one buffer, aligned to 8 bytes, for all harts.
#pragma once

#include <cstddef>
#include <span>
#include <string>

namespace rvx::kernel {

/// The bytes at a buffer's start that reset_printf_buffer writes and printf_bytes_used reads.
inline constexpr size_t printf_header_bytes = 24;

/// Empties a buffer of `buffer_bytes`, given at least its first printf_header_bytes.
void reset_printf_buffer(std::span<std::byte> start, size_t buffer_bytes);
inline void reset_printf_buffer(std::span<std::byte> buffer) { reset_printf_buffer(buffer, buffer.size()); }

/// How much of a buffer format_printf_buffer needs, for a host that has to copy it from the device.
size_t printf_bytes_used(std::span<const std::byte> start, size_t buffer_bytes);

struct PrintfOutput {
  std::string text;
  bool dropped = false; ///< the buffer was full, or the kernel overwrote it
};

/// What the kernel printed. Any content is safe to pass.
PrintfOutput format_printf_buffer(std::span<const std::byte> buffer);

} // namespace rvx::kernel
