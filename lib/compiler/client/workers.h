#pragma once

#include "wire/messages.h"

namespace rvx::compiler {

/// Changes whenever the compiler or the kernel library is rebuilt or replaced.
std::string compiler_identity();

/// Has one of the compiler's processes serve `request`, starting one if none is idle. Fills in its conditions.
Reply ask_worker(Request &request);

} // namespace rvx::compiler
