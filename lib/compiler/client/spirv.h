// What can be done with SPIR-V before it is translated.
#pragma once

#include "rvx/compiler/compiler.h"

namespace rvx::compiler {

/// The module with `constants` as the default values of its specialisation constants.
Outcome<std::string> specialize_spirv(std::string_view spirv, std::span<const SpecConstant> constants);

/// Each is a path, or empty if there is none. They are looked for each time, so they can be installed later.
std::string find_spirv_translator();
std::string find_spirv_validator();

} // namespace rvx::compiler
