// Joins the two compiles of a translation unit. Both are unoptimised modules from Clang.
#pragma once

#include "rvx/support/result.h"

#include <filesystem>
#include <functional>
#include <vector>

namespace rvx::offload {

using Folders = std::vector<std::filesystem::path>;

/// Gives the path of the device's bitcode. With `quietly` it prints no diagnostics.
using DeviceCompile = std::function<Result<std::filesystem::path>(bool quietly)>;

/// Rewrites the bitcode file `host` so that it holds the image of each kernel that it launches and, with `may_export`,
/// that of its functions which other files' kernels could call. Only if there is any does it compile for the device.
/// An error is whole diagnostics, each a line or more. Code from headers in the folders `libraries` takes the line of
/// the user's code that calls it.
Result<> embed_kernels(const std::filesystem::path &host, const Folders &libraries, bool may_export,
                       const DeviceCompile &compile_for_device);

} // namespace rvx::offload
