// The Khronos translator misreads some valid SPIR-V, or crashes on it. This says the same in forms that it gets right.
#pragma once

#include <string>
#include <string_view>

namespace rvx::compiler {

/// `module` is made of whole instructions, in the host's byte order. What is not valid stays so.
std::string rewrite_for_translator(std::string_view module);

} // namespace rvx::compiler
