// Program binaries. docs/compiler.md gives the format.
#pragma once

#include "rvx/compiler/compiler.h"

namespace rvx::compiler {

struct BinaryContent {
  ProgramKind kind;
  std::string_view bitcode;
  std::string_view native; ///< machine code, in the form of native.cpp; empty if there is none
};

std::string join_binary(const BinaryContent &content);

/// The result points into `binary`.
Outcome<BinaryContent> parse_binary(std::string_view binary);

} // namespace rvx::compiler
