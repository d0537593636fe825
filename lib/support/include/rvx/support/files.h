#pragma once

#include "rvx/support/result.h"

#include <filesystem>
#include <string_view>

namespace rvx {

/// The whole of a file of at most `limit` bytes.
Result<std::string> read_file(const std::filesystem::path &path, size_t limit = size_t{1} << 30);

/// Writes a file so that readers see its old content or the new, never a part.
Result<> replace_file(const std::filesystem::path &path, std::string_view content);

/// Writes all of `content`, through short writes and interruptions.
Result<> write_all(int fd, std::string_view content);

/// Reads until the end of the file, which must come within `limit` bytes.
Result<std::string> read_all(int fd, size_t limit);

/// The text for the current errno.
std::string last_error();

} // namespace rvx
