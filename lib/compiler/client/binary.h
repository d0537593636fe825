// Program binaries. docs/compiler.md gives the format.
#pragma once

#include "rvx/compiler/compiler.h"

namespace rvx::compiler {

struct BinaryContent {
  ProgramKind kind;
  std::string_view bitcode; ///< a part of the bytes that were parsed
};

Outcome<BinaryContent> parse_binary(std::string_view binary);

} // namespace rvx::compiler
