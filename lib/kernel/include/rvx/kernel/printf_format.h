// The grammar of OpenCL C's printf formats.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace rvx::kernel {

/// Literal text, or one conversion specification.
struct FormatPiece {
  std::string_view text;
  char conversion = 0; ///< 0 for literal text, which a malformed specification is too
  std::string flags;
  int width = 0;
  int precision = -1;             ///< negative if there is none
  bool width_is_argument = false; ///< it was given as *
  bool precision_is_argument = false;
  unsigned lanes = 1;
  unsigned element_bytes = 0; ///< from the length modifier; 0 without one
};

/// Widths and precisions above this are reduced to it.
inline constexpr int max_field_width = 1 << 16;

/// The pieces point into `format`.
std::vector<FormatPiece> parse_format(std::string_view format);

} // namespace rvx::kernel
