// Captures one launch for `rvx export`. Both functions do nothing without RVX_EXPORT_FOLDER.
#pragma once

#include "launch.h"

namespace rvx::umd {

/// Memory may hold pointers to the constants of any kernel that is loaded.
void note_loaded_kernel(const std::shared_ptr<const LoadedKernel> &kernel, rvxContext context);

/// For a launch that is staged and about to start. If it is the wanted one, runs it on one hart in the order that the
/// exported program will, saves what it read and wrote, and puts the memory back as it was.
void capture_if_wanted(Launch &launch, Context &context);

} // namespace rvx::umd
