#pragma once

#include "wire/messages.h"

#include <filesystem>

namespace rvx::compiler {

std::filesystem::path worker_path();

/// Has one of the compiler's processes serve `request`, starting one if none is idle. Fills in its conditions.
Reply ask_worker(Request &request);

} // namespace rvx::compiler
