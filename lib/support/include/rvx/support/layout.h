// Where the parts of a build tree or an installation are. Both have the same shape and may be moved.
#pragma once

#include <filesystem>

namespace rvx::layout {

/// The folder with bin, lib, libexec and share, found from the binary that holds this code.
const std::filesystem::path &root();

inline std::filesystem::path share() { return root() / "share/pocl-rvx"; }
inline std::filesystem::path libexec() { return root() / "libexec/pocl-rvx"; }
inline std::filesystem::path private_libraries() { return root() / "lib/pocl-rvx"; }

} // namespace rvx::layout
