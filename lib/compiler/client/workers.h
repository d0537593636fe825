#pragma once

#include "wire/messages.h"

namespace rvx::compiler {

/// Changes whenever the compiler or the kernel library is rebuilt or replaced.
std::string compiler_identity();

/// Sends `request` to a worker, one of the compiler's processes, and starts one if none is idle. It first fills in
/// `request.conditions`: the working folder, and the limits on time and memory.
Reply ask_worker(Request &request);

} // namespace rvx::compiler
