// Turns a captured launch into the sources of a bare-metal program.
#pragma once

#include "rvx/description/description.h"
#include "rvx/export/capture.h"

namespace rvx::tool {

/// Writes main.c, memory.S, the data that it includes, and kernel.so. Throws std::runtime_error.
void write_sources(const std::filesystem::path &folder, const capture::Launch &launch,
                   const description::Device &device);

/// Throws std::runtime_error.
void write_file(const std::filesystem::path &path, std::string_view content);

} // namespace rvx::tool
