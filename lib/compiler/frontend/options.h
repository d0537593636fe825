// The options of clBuildProgram, clCompileProgram and clLinkProgram.
#pragma once

#include "rvx/compiler/compiler.h"

namespace rvx::compiler {

enum class OptionStage { Compile, Link };

struct Options {
  std::string standard = "CL1.2";
  std::vector<std::string> clang; ///< arguments for `clang -cc1`
  bool full_debug_info = false;
  bool optimize = true;
  bool uniform_groups = false;
  bool create_library = false;
};

/// Splits at white space. Double quotes group and are dropped; so are single ones that open a word or a path.
/// A backslash protects a following quote or space.
Outcome<std::vector<std::string>> split_options(std::string_view text);

Outcome<Options> parse_options(std::string_view text, OptionStage stage);

} // namespace rvx::compiler
