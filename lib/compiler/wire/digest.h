#pragma once

#include <string>
#include <string_view>

namespace rvx::compiler {

inline constexpr size_t digest_length = 32;

/// XXH3-128 in hexadecimal. Program binaries hold it, so it can never change.
std::string digest(std::string_view bytes);

} // namespace rvx::compiler
