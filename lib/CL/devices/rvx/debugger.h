// What `rvx debug` needs to hear from the driver. Both functions do nothing without RVX_DEBUG_FOLDER.
#pragma once

#include "program.h"

namespace rvx::umd {

/// The name to compile a source under. For a debugger, it is that of a new file with the source in it.
std::string name_for_source(std::string_view source);

/// Has the debugger read a kernel's symbols before the kernel runs. The first call waits for the debugger to start.
void announce_to_debugger(const LoadedKernel &kernel, size_t size, rvxContext context);

} // namespace rvx::umd
