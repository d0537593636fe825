// Keeps the cache within RVX_CACHE_SIZE.
#pragma once

#include <filesystem>

namespace rvx::compiler {

/// Call after storing `entry`, a folder under `root`. Now and then it deletes the entries that were unused for longest.
void trim_cache(const std::filesystem::path &root, const std::filesystem::path &entry);

/// Makes `entry` the last to be deleted.
void note_use(const std::filesystem::path &entry);

} // namespace rvx::compiler
