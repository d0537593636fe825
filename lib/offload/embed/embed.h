// Joins the two compiles of a translation unit. Both are unoptimised modules from Clang.
#pragma once

#include "rvx/support/result.h"

#include <filesystem>
#include <functional>
#include <vector>

namespace rvx::offload {

using Folders = std::vector<std::filesystem::path>;

/// Rewrites the bitcode file `host` so that it holds the image of each kernel that it launches. Only if there is one
/// does it call `compile_for_device`, which gives the path of the device's bitcode. An error is whole diagnostics, each
/// a line or more. Code from headers in the folders `libraries` takes the line of the user's code that calls it.
Result<> embed_kernels(const std::filesystem::path &host, const Folders &libraries,
                       const std::function<Result<std::filesystem::path>()> &compile_for_device);

} // namespace rvx::offload
